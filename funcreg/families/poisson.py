"""Counts:  y ~ Poisson(exp(eta)).

Where they may vary more than that, their variance is  (1 + burst_sd^2) mean + rate_sd^2 mean^2,  and a new count is
negative binomial with that variance.
"""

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
    Straightened,
    error_scores,
    surprise_of,
)
from funcreg.families.skewed_counts import LARGEST_COUNT, have_an_exposure
from funcreg.journal import Journal
from funcreg.numerics.linear import TINY_SD, tails

LEAST_VARIANCE = 0.1  # so that one event at a tiny rate does not decide the dispersion
# Standard errors. The test is lenient, since allowing for an excess that is not there costs little.
SUSPECT_EXCESS = 1.3
LARGEST_SHAPE = 1e7  # of the gamma distribution of a rate: beyond it, the density loses its precision
LEAST_LOG_SD = 0.3  # of a count, so that only a count of several times its mean is gross


class Poisson(LinkFamily):
    name = "poisson"
    stan_code = 2
    scale_of_effects = "the log rate of "

    def is_default_for(self, outcomes: Outcomes, noise_is_known: bool) -> bool:
        return not noise_is_known and have_an_exposure(outcomes)

    def note_default(self, outcomes: Outcomes, journal: Journal) -> None:
        journal.note(
            f"'{outcomes.variable.name}' holds whole numbers and its offset is a logarithm, so the family is poisson "
            "and effects are on the log rate. If it is a measurement, use --family gaussian."
        )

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

    def varies_too_much(self, y: np.ndarray, mean: np.ndarray, leverage: np.ndarray) -> bool:
        """Score tests for an excess in proportion to the mean, and to its square."""
        excess = (y - mean) ** 2 - y + leverage * mean  # of mean 0, and of variance about 2 (1 - leverage) mean^2
        variance = 2 * (1 - leverage).clip(0) * mean**2
        weightings = (1 / mean.clip(LEAST_VARIANCE), np.ones(len(y)))
        return any(own @ excess > SUSPECT_EXCESS * np.sqrt(own**2 @ variance) for own in weightings)

    def excess_variances(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        return {"burst_sd": 1 / weights, "rate_sd": np.ones(len(weights))}

    def excess_in_words(self) -> list[str]:
        return [
            "The counts were allowed to vary more than Poisson counts, by quasi-likelihood with a variance of "
            "(1 + burst_sd^2) mean + rate_sd^2 mean^2; new counts are negative binomial with that variance."
        ]

    def new_log_density(self, y: np.ndarray, spread: Spread) -> np.ndarray:
        if not spread.excess:
            return super().new_log_density(y, spread)
        rates = self.mean(spread.drawn)
        return negative_binomial_log_density(y, rates, _gamma_shape(rates, spread))

    def surprise(self, y: np.ndarray, spread: Spread) -> np.ndarray:
        if not spread.excess:
            return super().surprise(y, spread)
        rates = self.mean(spread.drawn)
        return surprise_of(negative_binomial_tails(y, rates, _gamma_shape(rates, spread)).mean(2).min(0))

    def straightened(self, y: np.ndarray, fitted: np.ndarray) -> Straightened | None:
        """Only high counts are gross: a low one may be a rate's own long tail on the scale of logs."""
        least_sd = np.maximum((fitted + 1) ** -0.5, LEAST_LOG_SD)
        return Straightened(values=np.log1p(y), fitted=np.log1p(fitted), least_sd=least_sd, only_high=True)

    def predict(self, spread: Spread, level: float) -> Predicted:
        rates = self.mean(spread.drawn)
        counts = np.empty(rates.shape)
        shapes = _gamma_shape(rates, spread) if spread.excess else None
        for row, own in enumerate(rates):
            # Every row starts the same stream, so that a prediction does not depend on the rows beside it.
            rng = np.random.default_rng(0)
            varied = own if shapes is None else rng.gamma(shapes[row], own / shapes[row])
            counts[row] = rng.poisson(varied.clip(None, np.exp(LARGEST_ETA)))
        lower, upper = np.quantile(counts, tails(level), axis=1, method="inverted_cdf")
        return Predicted(mean=rates.mean(1), lower=lower, upper=upper)

    def scores(self, held_out: HeldOutRows) -> Scores:
        return self.log_losses(held_out) | error_scores(held_out, self.mean(held_out.baseline))

    def likelihood_in_words(self, event: str | None) -> str:
        return "a Poisson likelihood and a log link"


def negative_binomial_log_density(y: np.ndarray, rates: np.ndarray, shape: np.ndarray) -> np.ndarray:
    from scipy.special import betaln, xlogy

    combinations = -betaln(shape, y + 1) - np.log(shape + y)
    return combinations - shape * np.log1p(rates / shape) + xlogy(y, rates / (rates + shape))


def negative_binomial_tails(y: np.ndarray, rates: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """The chance of at most y, stacked on that of at least y."""
    from scipy.special import betainc

    at_most = betainc(shape, y + 1, shape / (rates + shape))
    at_least = np.where(y > 0, betainc(y.clip(1), shape, rates / (rates + shape)), 1)
    return np.array([at_most, at_least])


def _gamma_shape(rates: np.ndarray, spread: Spread) -> np.ndarray:
    """A count about a gamma rate has the variance  mean + mean^2 / shape."""
    relative_variance = spread.excess.get("burst_sd", 0) ** 2 / rates.clip(TINY_SD) + spread.excess["rate_sd"] ** 2
    return 1 / relative_variance.clip(1 / LARGEST_SHAPE)


FAMILY: Family = Poisson()
