"""Yes or no:  y ~ Bernoulli(inv_logit(eta))."""

import numpy as np

from funcreg.errors import InputError, listing
from funcreg.families.family import (
    LARGEST_ETA,
    Family,
    HeldOutRows,
    LinkFamily,
    Outcomes,
    Predicted,
    Scores,
    Spread,
    stated_value,
    with_interval,
)
from funcreg.journal import Journal

EVENT_WORDS = ("yes", "y", "true", "present", "case", "patient", "positive", "correct", "hit", "success", "seen")
LEVEL_TOLERANCE = 1e-9
SEPARATION_SLACK = 0.1  # the share of the rarer outcome that may lie on the wrong side of a separating cut


class Bernoulli(LinkFamily):
    name = "bernoulli"
    stan_code = 1
    # Local step sizes are a little worse on smooth effects here, and very slow under separation.
    default_smoothness = "uniform"
    predicts_probability = True
    scale_of_effects = "the log odds of "

    def is_default_for(self, outcomes: Outcomes, noise_is_known: bool) -> bool:
        return len(outcomes.distinct) == 2 and not noise_is_known

    def checked_event(self, outcomes: Outcomes, stated: str | None, journal: Journal) -> str:
        name = outcomes.variable.name
        if len(outcomes.distinct) != 2:
            raise InputError(f"A binary response has two values, and '{name}' has more: {listing(outcomes.distinct)}.")
        event = _event(outcomes.distinct, stated)
        (other,) = (value for value in outcomes.distinct if value != event)
        journal.note(f"'{name}' is binary, so the family is bernoulli: '{event}' is the event, against '{other}'.")
        return event

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-eta.clip(-LARGEST_ETA, LARGEST_ETA)))

    def level(self, y: np.ndarray, offset: np.ndarray) -> float:
        """Where the probabilities average to the share of events, by bisection."""
        low = _log_odds(y) - offset.max()
        high = _log_odds(y) - offset.min()
        while high - low > LEVEL_TOLERANCE * max(abs(low), 1):
            middle = (low + high) / 2
            if self.mean(middle + offset).mean() < y.mean():
                low = middle
            else:
                high = middle
        return (low + high) / 2

    def weights(self, mean: np.ndarray) -> np.ndarray:
        return mean * (1 - mean)

    def starting_eta(self, y: np.ndarray) -> np.ndarray:
        return y - 0.5

    def log_density(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        # log(1 + exp(eta)), which NumPy's logaddexp computes several times more slowly.
        return y * eta - eta.clip(0) - np.log1p(np.exp(-np.abs(eta)))

    def tail(self, y: np.ndarray, mean: np.ndarray, density: np.ndarray) -> np.ndarray:
        return density

    def is_unbounded(self, eta: np.ndarray, y: np.ndarray) -> bool:
        return _nearly_separates(eta, y)

    def predict(self, spread: Spread, level: float) -> Predicted:
        probabilities = self.mean(spread.drawn)
        return with_interval(probabilities.mean(1), probabilities, level)

    def scores(self, held_out: HeldOutRows) -> Scores:
        y = held_out.y
        losses = self.log_losses(held_out)
        return losses | {
            "baseline": losses["baseline_log_loss"],
            "accuracy": ((held_out.predicted.mean > 0.5) == y).mean(),
            # An interval for a probability cannot be held against a single yes or no.
            "coverage": None,
            "baseline_accuracy": _baseline_accuracy(y, held_out.baseline),
        }

    def warnings(self, y: np.ndarray, fitted: np.ndarray, covariates: np.ndarray) -> list[str]:
        if _nearly_separates(fitted, y) or any(_wholly_separates(column, y) for column in covariates.T):
            return [
                "The predictors separate the two outcomes wholly or nearly. The direction of the effect "
                "is clear, but under separation its size is set by the prior."
            ]
        return []

    def likelihood_in_words(self, event: str | None) -> str:
        return f"a Bernoulli likelihood for the event '{event}' and a logit link"

    def facts(self, response: str, event: str | None) -> list[str]:
        return [f"Effects are on the log odds that {response} is '{event}'."]

    def outcome_in_words(self, response: str, event: str | None) -> str:
        return f"chance that {response} is '{event}'"


def _event(distinct: list[str], stated: str | None) -> str:
    if stated is None:
        return next((value for value in distinct if value.lower() in EVENT_WORDS), distinct[1])
    return stated_value(stated, distinct, "the response")


def _baseline_accuracy(y: np.ndarray, baseline: np.ndarray) -> float:
    """Of always naming the commoner outcome, or of following an offset if that does better."""
    return max(y.mean(), 1 - y.mean(), ((baseline > 0) == y).mean())


def _log_odds(y: np.ndarray) -> float:
    return np.log(y.mean() / (1 - y.mean()))


def _nearly_separates(score: np.ndarray, y: np.ndarray) -> bool:
    """Whether some cut in the score sorts the outcomes, but for a few."""
    order = np.argsort(score)
    n_events = y.sum()
    n_others = len(y) - n_events
    events_below = y[order].cumsum()
    others_above = n_others - (1 - y[order]).cumsum()
    is_cut = np.diff(score[order]) > 0
    n_wrong = (events_below + others_above)[:-1][is_cut]
    fewest_wrong = np.minimum(n_wrong, len(y) - n_wrong).min(initial=len(y))
    return bool(fewest_wrong <= SEPARATION_SLACK * min(n_events, n_others))


def _wholly_separates(score: np.ndarray, y: np.ndarray) -> bool:
    events = score[y == 1]
    others = score[y == 0]
    return bool(np.ptp(score) > 0 and (events.min() >= others.max() or others.min() >= events.max()))


FAMILY: Family = Bernoulli()
