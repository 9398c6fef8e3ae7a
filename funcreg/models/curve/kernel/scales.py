"""Stan samples the kernel model's scales: from the curves themselves, or from a Chebyshev series of their sums."""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.engine.sampling import Run, Sample, StanStart, sample
from funcreg.models.curve.kernel.chebyshev import Box, ChebyshevSums, exact_sums, log_likelihood
from funcreg.models.curve.kernel.coefficients import CoefficientPrior
from funcreg.models.curve.kernel.series import Batch, stan_data
from funcreg.models.curve.kernel_scales import kernel_scales

START = {"log_total": 0.0, "log_excess": -2.0, "log_ratio": -1.0}
COSTLY = 3000  # values in the tables and covariances, from which a series is worth making
VERY_COSTLY = 15_000  # from which each of Stan's draws from the curves themselves is used twice
MOST_BOXES = 2
LARGEST_ERROR = 0.02  # of the series' log likelihood at the farthest draws: 2% of the density there
NO_SERIES: dict[str, object] = {"n_terms": 0, "box_centre": [0, 0], "box_half_width": [1, 1]}


@dataclass(frozen=True, kw_only=True)
class ScaleSampler:
    batches: list[Batch]
    scale_priors: list[list[float]]  # of alpha, rho, sigma and tau, as Stan takes them
    coefficient_prior: CoefficientPrior
    rho_floor: float
    prior_only: bool

    def sample(self, run: Run) -> Sample:
        """Laplace's draws place a Chebyshev series. NUTS's draws from it are kept if it is accurate where they lie."""
        if run.method == "laplace" or self.prior_only or self._cost < COSTLY:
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

    def _from_curves(self, run: Run) -> Sample:
        n_sums = self._n_columns * (self._n_columns + 1) // 2 + 1
        data = self._prior_data | stan_data(self.batches, self._n_columns) | NO_SERIES
        data |= {"n_values": 0, "chebyshev_weights": np.empty((n_sums, 0))}
        effort = 0.5 if self._cost > VERY_COSTLY else 1
        return sample("kernel", data, self._start, run, effort=effort, is_nearly_normal=True)

    def _from_series(self, sums: ChebyshevSums, run: Run) -> Sample:
        data = self._prior_data | stan_data([], self._n_columns) | sums.stan_data()
        data["n_values"] = sum(batch.n_points * batch.n_curves.sum() for batch in self.batches)
        log_excess, log_ratio = sums.box.centre
        start = {**self._start, "log_excess": log_excess, "log_ratio": log_ratio}
        return sample("kernel", data, start, replace(run, quiet=True), is_nearly_normal=True)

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
                self.coefficient_prior.sd_given(scales[farthest]),
            )
        ]
        return bool(np.abs(errors).max() < LARGEST_ERROR)


def _places(drawn: Sample) -> np.ndarray:
    return np.hstack([drawn.draws["log_excess"], drawn.draws["log_ratio"]])
