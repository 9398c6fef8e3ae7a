"""Counts about a gamma-distributed rate, with the variance  mean + rate_sd^2 mean^2.  The shape is log(rate_sd)."""

import numpy as np

from funcreg.families.family import Family, HeldOutRows, Outcomes, Scores, Shape
from funcreg.families.poisson import Poisson, negative_binomial_log_density, negative_binomial_tails
from funcreg.families.shaped import Derivatives, Shaped, ShapePrior
from funcreg.families.skewed_counts import need_negative_binomial
from funcreg.journal import Journal

USUAL_RATE_SD = 0.4
RATE_LOG_SD = 1.5  # so that anything from 0.02 to 8 is plausible
BASELINE_RATE_SDS = np.geomspace(0.02, 8, 60)  # a tenth apart, which the log loss hardly feels
DIFFERENCE = 0.02  # in the shape, for its slope and curvature


class NegativeBinomial(Shaped, Poisson):
    name = "negative-binomial"
    model = "shaped"
    stan_code = 1

    def is_default_for(self, outcomes: Outcomes, noise_is_known: bool) -> bool:
        return not noise_is_known and need_negative_binomial(outcomes)

    def note_default(self, outcomes: Outcomes, journal: Journal) -> None:
        journal.note(
            f"'{outcomes.variable.name}' looks like counts that vary more than Poisson counts, so the family is "
            "negative-binomial and effects are on the log rate. If it is a measurement, use --family gaussian."
        )

    def shape_prior(self, y: np.ndarray) -> ShapePrior:
        return ShapePrior(centre=np.log([USUAL_RATE_SD]), root=np.full((1, 1), RATE_LOG_SD))

    def shape(self, y: np.ndarray, values: np.ndarray) -> Shape:
        return {"rate_sd": np.exp(values[:, 0])}

    def parameters(self, shape: Shape) -> dict[str, np.ndarray]:
        return shape

    def log_likelihood(self, y: np.ndarray, eta: np.ndarray, shape: Shape) -> np.ndarray:
        return negative_binomial_log_density(y[:, None], self.mean(eta[0]), shape["rate_sd"] ** -2)

    def tails(self, y: np.ndarray, eta: np.ndarray, shape: Shape) -> np.ndarray:
        return negative_binomial_tails(y[:, None], self.mean(eta[0]), shape["rate_sd"] ** -2)

    def derivatives(self, y: np.ndarray, eta: np.ndarray, values: np.ndarray) -> Derivatives:
        """In expectation, the shape and eta share no information."""
        counts = y[:, None]
        mean = self.mean(eta[0])
        excess = np.exp(2 * values[0])
        before, here, after = (
            self.log_likelihood(y, eta, self.shape(y, values[None] + step)).mean(1)
            for step in (-DIFFERENCE, 0, DIFFERENCE)
        )
        slopes = (after - before) / (2 * DIFFERENCE)
        curvature = (2 * here - before - after).sum() / DIFFERENCE**2
        return Derivatives(
            slope=((counts - mean) / (1 + excess * mean)).mean(1)[:, None],
            information=(mean * (1 + excess * counts) / (1 + excess * mean) ** 2).mean(1)[:, None, None],
            across=np.zeros((len(y), 1, 1)),
            shape_slope=np.array([slopes.sum()]),
            shape_information=np.array([[max(curvature, abs(slopes.sum()))]]),
        )

    def log_losses(self, held_out: HeldOutRows) -> Scores:
        """The baseline has the spread that suits it best. As a Poisson's, it would lose even to a fit of noise."""
        rates = self.mean(held_out.baseline)
        best = max(negative_binomial_log_density(held_out.y, rates, sd**-2).mean() for sd in BASELINE_RATE_SDS)
        return super().log_losses(held_out) | {"baseline_log_loss": -best}

    def outcome_data(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {"y": y.astype(int)}

    def straightened(self, y: np.ndarray, fitted: np.ndarray) -> None:
        """Among many zeros, its own long tail would pass for gross."""
        return

    def excess_variances(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        return {"rate_sd": np.ones(len(weights))}

    def excess_in_words(self) -> list[str]:
        return ["The likelihood was approximated by the quasi-likelihood with its variance, mean + rate_sd^2 mean^2."]

    def likelihood_in_words(self, event: str | None) -> str:
        return "a negative binomial likelihood and a log link"

    def shape_in_words(self, shape: Shape) -> str:
        return (
            "The variance of a count was mean + rate_sd^2 mean^2, where rate_sd had a log-normal prior with median "
            f"{USUAL_RATE_SD:g} and log sd {RATE_LOG_SD:g}."
        )


FAMILY: Family = NegativeBinomial()
