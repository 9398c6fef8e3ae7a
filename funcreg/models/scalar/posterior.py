"""The posterior of a scalar regression, and its predictions."""

from dataclasses import dataclass, field

import numpy as np

from funcreg.families.family import Family, Spread
from funcreg.formula.terms import Term
from funcreg.models.estimate import Estimate, posterior_estimates
from funcreg.models.posterior import Posterior
from funcreg.models.scalar.effects import Effects
from funcreg.models.scalar.group_curves import fields_in
from funcreg.models.scalar.leave_one_out import HeldOut
from funcreg.models.scalar.predictors import Rows
from funcreg.numerics.linear import chunks, even_probabilities


@dataclass(frozen=True, kw_only=True)
class Coefficients:
    """Draws of everything in the linear predictor."""

    betas: dict[str, np.ndarray]  # for each field, draws x points
    fixed: np.ndarray  # draws x fixed columns
    effects: list[Effects]  # of each grouping

    def eta(self, rows: Rows, part: slice) -> np.ndarray:
        """For some rows: rows x draws. An unknown level adds nothing here."""
        eta = rows.offset[part, None] + rows.fixed[part] @ self.fixed.T
        for observation, beta in zip(rows.observations, self.betas.values()):
            eta += observation[part] @ beta.T
        for effects, level in zip(self.effects, rows.levels):
            eta += effects.of_known_levels(rows, level, part)
        return eta

    def variance_of_new_levels(self, rows: Rows, part: slice) -> np.ndarray | float:
        """For some rows: rows x draws."""
        return sum(own.variance_of_new_levels(rows, level, part) for own, level in zip(self.effects, rows.levels))


@dataclass(frozen=True, kw_only=True)
class ScalarPosterior(Posterior):
    family: Family
    coefficients: Coefficients
    sigma: np.ndarray  # draws; zero in a family that has no noise
    excess: dict[str, np.ndarray] = field(default_factory=dict)  # draws of the scales of any overdispersion
    held_out: HeldOut

    def estimates(self, family: list[Term], level: float, seed: int) -> list[Estimate]:
        return posterior_estimates([self._beta(term) for term in family], level)

    def draws(self, term: Term, estimate: Estimate, seed: int) -> np.ndarray:
        return self._beta(term)

    def predict(
        self, rows: Rows, gap_variance: np.ndarray, level: float, y: np.ndarray | None = None
    ) -> dict[str, np.ndarray]:
        """The mean and interval of a new observation (of its probability, if binary); with `y`, its log density too."""
        from scipy.special import ndtri

        n_rows = len(gap_variance)
        n_draws = len(self.sigma)
        # One set of normal scores for every row, so that a prediction does not depend on the rows beside it.
        scores = np.random.default_rng(0).permutation(ndtri(even_probabilities(n_draws)))
        mean, lower, upper, log_density = np.empty((4, n_rows))
        for part in chunks(n_rows, n_draws):
            of_new_levels = self.coefficients.variance_of_new_levels(rows, part)
            sd = np.sqrt(gap_variance[part, None] + of_new_levels + self.sigma**2)
            spread = Spread(eta=self.coefficients.eta(rows, part), sd=sd, scores=scores, excess=self.excess)
            predicted = self.family.predict(spread, level)
            mean[part] = predicted.mean
            lower[part] = predicted.lower
            upper[part] = predicted.upper
            if y is not None:
                densities = self.family.new_log_density(y[part, None], spread)
                log_density[part] = log_mean_density(densities)
        columns = {"mean": mean, "lower": lower, "upper": upper}
        return columns if y is None else columns | {"log_density": log_density}

    def _beta(self, term: Term) -> np.ndarray:
        if term.kind == "difference":
            high, low = (self.coefficients.betas[name][:, None] for name in fields_in(term))
            return high - low
        draws = self.coefficients.betas[term.name][:, None]
        draws.flags.writeable = False
        return draws


def log_mean_density(log_densities: np.ndarray) -> np.ndarray:
    """Rows, from rows x draws."""
    return np.logaddexp.reduce(log_densities, axis=1) - np.log(log_densities.shape[1])
