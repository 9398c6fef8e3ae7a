"""Counts:  y ~ Poisson(exp(eta))."""

import numpy as np

from funcreg.families.family import (
    LARGEST_ETA,
    Family,
    HeldOutRows,
    LinkFamily,
    Outcomes,
    Predicted,
    Scores,
    Spread,
    error_scores,
)
from funcreg.journal import Journal
from funcreg.numerics.linear import tails

LARGEST_COUNT = 2**31 - 1  # that Stan's integers hold
LEAST_VARIANCE = 0.1  # so that one event at a tiny rate does not decide the dispersion
HARMLESS_DISPERSION = 1.2
DISPERSION_ERRORS = 3  # how many standard errors the dispersion must lie above that


class Poisson(LinkFamily):
    name = "poisson"
    stan_code = 2
    scale_of_effects = "the log rate of "

    def checked_event(self, outcomes: Outcomes, stated: str | None, journal: Journal) -> None:
        super().checked_event(outcomes, stated, journal)
        counts = outcomes.values[:, 0]
        is_wrong = (counts < 0) | (counts % 1 != 0) | (counts > LARGEST_COUNT)
        if is_wrong.any():
            row = is_wrong.argmax()
            raise outcomes.dataset.error(
                f"'{outcomes.variable.name}' is {counts[row]:g}, which is no count. "
                "For rates, give the counts and add offset(log(exposure)) to the formula.",
                row,
            )

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return np.exp(eta.clip(None, LARGEST_ETA))

    def level(self, y: np.ndarray, offset: np.ndarray) -> float:
        return np.log(y.sum()) - np.logaddexp.reduce(offset)

    def weights(self, mean: np.ndarray) -> np.ndarray:
        return mean

    def starting_eta(self, y: np.ndarray) -> np.ndarray:
        return np.log(y + 0.5)

    def log_density(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        from scipy.special import gammaln

        return y * eta - self.mean(eta) - gammaln(y + 1)

    def tail(self, y: np.ndarray, mean: np.ndarray, density: np.ndarray) -> np.ndarray:
        from scipy.special import pdtr, pdtrc

        at_most = pdtr(y, mean)
        at_least = np.where(y > 0, pdtrc((y - 1).clip(0), mean), 1)
        return np.maximum(np.minimum(at_most, at_least), density)

    def predict(self, spread: Spread, level: float) -> Predicted:
        rates = self.mean(spread.drawn)
        # Every row starts the same stream, so that a prediction does not depend on the rows beside it.
        counts = np.array([np.random.default_rng(0).poisson(row) for row in rates])
        lower, upper = np.quantile(counts, tails(level), axis=1, method="inverted_cdf")
        return Predicted(mean=rates.mean(1), lower=lower, upper=upper)

    def scores(self, held_out: HeldOutRows) -> Scores:
        return self.log_losses(held_out) | error_scores(held_out, self.mean(held_out.baseline))

    def warnings(self, y: np.ndarray, fitted: np.ndarray, covariates: np.ndarray) -> list[str]:
        dispersion = np.mean((y - fitted) ** 2 / fitted.clip(LEAST_VARIANCE))
        if dispersion > HARMLESS_DISPERSION + DISPERSION_ERRORS * np.sqrt(2 / len(y)):
            return [
                f"The counts vary {dispersion:.1f} times as much as Poisson counts do, "
                "so neither the regions nor the intervals can be trusted. Fit sqrt(counts) as Gaussian instead."
            ]
        return []

    def likelihood_in_words(self, event: str | None) -> str:
        return "a Poisson likelihood and a log link"


FAMILY: Family = Poisson()
