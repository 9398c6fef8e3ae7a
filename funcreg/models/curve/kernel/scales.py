"""Stan samples the kernel model's scales: from the curves themselves, or from a Chebyshev series of their sums.

With S = alpha^2 C, the sums of T' C^-1 T and of log|C| depend only on the length scale and on sigma / alpha.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from funcreg.engine.sampling import Run, Sample, StanStart, sample
from funcreg.models.curve.kernel.coefficients import CoefficientPrior
from funcreg.models.curve.kernel.series import Batch, stan_data
from funcreg.models.curve.kernel_scales import kernel_scales
from funcreg.models.curve.series_sampling import SeriesSampler
from funcreg.numerics.chebyshev import ChebyshevSeries

START = {"log_total": 0.0, "log_excess": -2.0, "log_ratio": -1.0}
COSTLY = 3000  # values in the tables and covariances, from which a series is worth making
VERY_COSTLY = 15_000  # from which each of Stan's draws from the curves themselves is used twice
NO_SERIES: dict[str, object] = {"n_terms": 0, "box_centre": [0, 0], "box_half_width": [1, 1]}


@dataclass(frozen=True, kw_only=True)
class ScaleSampler(SeriesSampler):
    n_terms = (9, 9)
    margin = (1.6, 1.6)  # about 5.5 standard deviations

    batches: list[Batch]
    scale_priors: list[list[float]]  # of alpha, rho, sigma and tau, as Stan takes them
    coefficient_prior: CoefficientPrior
    rho_floor: float
    prior_only: bool

    @property
    def is_costly(self) -> bool:
        return self._cost >= COSTLY and not self.prior_only

    def places(self, drawn: Sample) -> np.ndarray:
        return np.hstack([drawn.draws["log_excess"], drawn.draws["log_ratio"]])

    def sums(self, grid: Sequence[np.ndarray]) -> np.ndarray:
        """The upper triangle of the products and then half the log determinant, at alpha = 1."""
        triangle = np.triu_indices(self._n_columns)
        sums = np.zeros((*map(len, grid), len(triangle[0]) + 1))
        for (row, log_excess), (column, log_ratio) in product(*map(enumerate, grid)):
            scales = np.array([1, self.rho_floor + np.exp(log_excess), np.exp(log_ratio)])
            for batch in self.batches:
                products, half_log_determinant = batch.sums(scales)
                sums[row, column] += np.r_[products[triangle], half_log_determinant]
        return sums

    def log_likelihood(self, sums: np.ndarray, drawn: Sample, draw: int) -> float:
        """-(log|C| + y' S^-1 y + log|P| - b' P^-1 b) / 2, as in stan/kernel.stan."""
        scales = kernel_scales(drawn.draws, self.rho_floor)[[draw]]
        alpha = scales[0, 0]
        (prior_sd,) = self.coefficient_prior.sd_given(scales)
        rows, columns = np.triu_indices(self._n_columns)
        products = np.empty((self._n_columns, self._n_columns))
        products[rows, columns] = products[columns, rows] = sums[:-1] / alpha**2
        P = products[:-1, :-1] + np.diag(prior_sd**-2.0)
        b = products[:-1, -1]
        return float(-sums[-1] - (products[-1, -1] + np.linalg.slogdet(P).logabsdet - b @ np.linalg.solve(P, b)) / 2)

    def from_curves(self, run: Run) -> Sample:
        n_sums = self._n_columns * (self._n_columns + 1) // 2 + 1
        data = self._prior_data | stan_data(self.batches, self._n_columns) | NO_SERIES
        data |= {"n_values": 0, "chebyshev_weights": np.empty((n_sums, 0))}
        effort = 0.5 if self._cost > VERY_COSTLY else 1
        return sample("kernel", data, self._start, run, effort=effort, is_nearly_normal=True)

    def from_series(self, series: ChebyshevSeries, run: Run, near: Sample) -> Sample:
        data = self._prior_data | stan_data([], self._n_columns)
        data |= {
            "n_terms": len(series.weights),
            "n_values": sum(batch.n_points * batch.n_curves.sum() for batch in self.batches),
            "box_centre": series.box.centre,
            "box_half_width": series.box.half_width,
            "chebyshev_weights": series.weights.reshape(-1, series.weights.shape[-1]).T,
        }
        return sample("kernel", data, self._start, run, is_nearly_normal=True, near=near)

    @property
    def _cost(self) -> int:
        return sum(batch.table.size + batch.n_rows * batch.n_points for batch in self.batches)

    @property
    def _n_columns(self) -> int:
        return self.batches[0].table.shape[2]

    @property
    def _prior_data(self) -> dict[str, object]:
        return {
            "rho_floor": self.rho_floor,
            "n_tau": self.coefficient_prior.n_tau,
            "coefficient_sd": self.coefficient_prior.sd,
            "tau_of": self.coefficient_prior.tau_of,
            "prior": self.scale_priors,
            "prior_only": self.prior_only,
        }

    @property
    def _start(self) -> StanStart:
        return {**START, "log_tau": np.zeros(self.coefficient_prior.n_tau)}
