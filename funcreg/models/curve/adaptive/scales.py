"""Stan samples the adaptive model's scales: from the curves themselves, or from a Chebyshev series of two sums.

With delta S = v (K + ratio I), the sums of stan/adaptive.stan depend on the length scale of K, the ratio and v.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from funcreg.engine.sampling import Run, Sample, sample
from funcreg.models.curve.adaptive.stan_data import Seen
from funcreg.models.curve.adaptive.unit_errors import VARIANCE_FLOOR
from funcreg.models.curve.kernel_scales import kernel_scales
from funcreg.models.curve.series_sampling import SeriesSampler
from funcreg.numerics.chebyshev import ChebyshevSeries
from funcreg.numerics.kernels import squared_distances

START = {"log_total": 0.0, "log_excess": -2.5, "log_ratio": -1.0, "log_delta": 1.5}
EFFORT = 0.5  # the bands use only the scales' medians, and more draws change those less than another seed does
COSTLY = 600  # values in the kernel and the residuals, from which a series is worth making
NO_SERIES: dict[str, object] = {
    "n_terms": [0, 0, 0],
    "box_centre": [0, 0, 0],
    "box_half_width": [1, 1, 1],
    "chebyshev_weights": np.empty((0, 0)),
}


@dataclass(frozen=True, kw_only=True)
class ScaleSampler(SeriesSampler):
    # v has delta's long tail, and its further terms cost little.
    n_terms = (11, 11, 33)
    margin = (1.8, 1.8, 3.0)

    seen: Seen
    priors: list[list[float]]  # of alpha, rho, sigma and delta, as Stan takes them
    rho_floor: float

    @property
    def is_costly(self) -> bool:
        return len(self.seen.place) ** 2 + sum(root.size for root in self.seen.roots) >= COSTLY

    def places(self, drawn: Sample) -> np.ndarray:
        alpha, _, sigma, delta = kernel_scales(drawn.draws, self.rho_floor).T
        v = delta * alpha**2
        noise_variance = delta * (sigma**2 + VARIANCE_FLOOR) + VARIANCE_FLOOR
        return np.column_stack([drawn.draws["log_excess"], np.log(noise_variance / v), np.log(v)])

    def sums(self, grid: Sequence[np.ndarray]) -> np.ndarray:
        excesses, ratios, v = map(np.exp, grid)
        return np.array([self._sums_at(self.rho_floor + excess, ratios, v) for excess in excesses])

    def log_likelihood(self, sums: np.ndarray, drawn: Sample, draw: int) -> float:
        delta = np.exp(drawn.draws["log_delta"][draw, 0])
        return float(-sums[0] - delta * sums[1])

    def from_curves(self, run: Run) -> Sample:
        return self._sample(NO_SERIES, run)

    def from_series(self, series: ChebyshevSeries, run: Run, near: Sample) -> Sample:
        data = {
            "n_terms": list(self.n_terms),
            "box_centre": series.box.centre,
            "box_half_width": series.box.half_width,
            "chebyshev_weights": series.weights.transpose(1, 0, 3, 2).reshape(-1, self.n_terms[-1]),
        }
        return self._sample(data, run, near)

    def _sample(self, series: Mapping[str, object], run: Run, near: Sample | None = None) -> Sample:
        data = {**self.seen.stan_data, **series, "rho_floor": self.rho_floor, "prior": self.priors}
        return sample("adaptive", data, START, run, effort=EFFORT, is_nearly_normal=True, near=near)

    def _sums_at(self, rho: float, ratios: np.ndarray, v: np.ndarray) -> np.ndarray:
        """Ratios x v x 2. In the eigenvectors of K, each ratio only reweighs the residuals."""
        of_kernel, directions = np.linalg.eigh(np.exp(-squared_distances(self.seen.place) / (2 * rho**2)))
        variances = of_kernel.clip(0) + ratios[:, None]  # ratios x points
        half_log_det = (np.log(variances).sum(1, keepdims=True) + len(directions) * np.log(v)) / 2
        sums = np.zeros((len(ratios), len(v), 2))
        for root, nu in zip(self.seen.roots, self.seen.nu):
            n_rows, n_channels, n_points = root.shape
            D = n_channels * n_points
            white = (root @ directions / np.sqrt(variances[:, None, None])).reshape(len(ratios), n_rows, D)
            of_scatter = np.linalg.eigvalsh(white @ white.mT).clip(0)
            # Half of log|I + R (delta S)^-1 R'|
            own = np.log1p(of_scatter[:, None] / v[:, None]).sum(2) / 2
            sums[..., 0] += nu * n_channels * half_log_det + (nu + D - 1) * own
            sums[..., 1] += own
        return sums
