"""Having Stan sample the kernel model's scales: from the curves themselves, or from a series that stands for them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from funcreg.engine.sampling import NEARLY_NORMAL_ACCEPTANCE, Run, Sample, StanStart, sample
from funcreg.models.curve.kernel.chebyshev import Box, ChebyshevSums, exact_sums, log_likelihood
from funcreg.models.curve.kernel.series import Batch, stan_data
from funcreg.models.curve.kernel_scales import kernel_scales

COSTLY = 3000  # values in the tables and covariances, from which a series is worth making
VERY_COSTLY = 15_000  # from which each of Stan's draws from the curves themselves is used twice
MOST_BOXES = 2
LARGEST_ERROR = 0.02  # of the series' log likelihood at the farthest draws: 2% of the density there
NO_SERIES: dict[str, object] = {"n_terms": 0, "box_centre": [0, 0], "box_half_width": [1, 1]}


@dataclass(frozen=True, kw_only=True)
class ScaleSampler:
    batches: list[Batch]
    priors: dict[str, object]  # as Stan's data
    start: StanStart
    rho_floor: float
    prior_sd: Callable[[np.ndarray], np.ndarray]  # of the coefficients, from draws x scales

    def sample(self, run: Run, prior_only: bool) -> Sample:
        if run.method == "laplace" or prior_only or self._cost < COSTLY:
            return self._from_curves(run)
        drawn = self._from_curves(replace(run, method="laplace"))
        if drawn.verdict.method == "nuts":  # there was no proper mode
            return drawn
        for _ in range(MOST_BOXES):
            sums = ChebyshevSums.of(self.batches, Box.around(_places(drawn)), self.rho_floor)
            if not self._is_accurate(sums, drawn):
                break
            drawn = self._from_series(sums, run)
            if drawn.verdict.converged and sums.box.holds(_places(drawn)) and self._is_accurate(sums, drawn):
                return drawn
        return self._from_curves(run)

    @property
    def _cost(self) -> int:
        return sum(batch.table.size + batch.n_rows * batch.n_points for batch in self.batches)

    @property
    def _n_columns(self) -> int:
        return self.batches[0].table.shape[2]

    def _from_curves(self, run: Run) -> Sample:
        n_sums = self._n_columns * (self._n_columns + 1) // 2 + 1
        data = self.priors | stan_data(self.batches, self._n_columns) | NO_SERIES
        data |= {"n_values": 0, "chebyshev_weights": np.empty((n_sums, 0))}
        effort = 0.5 if self._cost > VERY_COSTLY else 1
        return sample("kernel", data, self.start, run, effort=effort, acceptance=NEARLY_NORMAL_ACCEPTANCE)

    def _from_series(self, sums: ChebyshevSums, run: Run) -> Sample:
        data = self.priors | stan_data([], self._n_columns) | sums.stan_data()
        data["n_values"] = sum(batch.n_points * batch.n_curves.sum() for batch in self.batches)
        centre = dict(zip(("log_excess", "log_ratio"), sums.box.centre))
        return sample(
            "kernel", data, {**self.start, **centre}, replace(run, quiet=True), acceptance=NEARLY_NORMAL_ACCEPTANCE
        )

    def _is_accurate(self, sums: ChebyshevSums, drawn: Sample) -> bool:
        """At the draws that lie farthest out in each direction."""
        places = _places(drawn)
        farthest = np.r_[places.argmin(0), places.argmax(0)]
        scales = kernel_scales(drawn.draws, self.rho_floor)
        errors = [
            log_likelihood(approximate, alpha, prior_sd) - log_likelihood(exact, alpha, prior_sd)
            for approximate, exact, alpha, prior_sd in zip(
                sums.at(places[farthest]),
                exact_sums(self.batches, places[farthest], self.rho_floor),
                scales[farthest, 0],
                self.prior_sd(scales)[farthest],
            )
        ]
        return bool(np.abs(errors).max() < LARGEST_ERROR)


def _places(drawn: Sample) -> np.ndarray:
    return np.hstack([drawn.draws["log_excess"], drawn.draws["log_ratio"]])
