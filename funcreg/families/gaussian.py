"""Numbers:  y ~ Normal(eta, sigma)."""

import numpy as np

from funcreg.families.family import (
    Family,
    HeldOutRows,
    Outcomes,
    Predicted,
    Scores,
    Spread,
    Straightened,
    error_scores,
    surprise_of,
    with_interval,
)
from funcreg.families.skewed_counts import look_like_counts, may_have_an_exposure
from funcreg.journal import Journal
from funcreg.numerics.linear import TINY_SD


class Gaussian(Family):
    name = "gaussian"
    model = "gaussian"
    takes_known_noise = True

    def is_default_for(self, outcomes: Outcomes, noise_is_known: bool) -> bool:
        return True

    def note_default(self, outcomes: Outcomes, journal: Journal) -> None:
        if look_like_counts(outcomes):
            journal.warn(
                f"'{outcomes.variable.name}' holds skewed whole numbers near zero, and is fitted as Gaussian. If they "
                "count events, use --family poisson; if they are grades, --family ordinal."
            )
        elif may_have_an_exposure(outcomes):
            journal.warn(
                f"'{outcomes.variable.name}' holds whole numbers, and is fitted as Gaussian. If they count events and "
                "the offset is a log exposure, use --family poisson."
            )

    def checked_event(self, outcomes: Outcomes, stated: str | None, journal: Journal) -> None:
        super().checked_event(outcomes, stated, journal)
        if len(outcomes.distinct) == 2 and len(outcomes.dataset) > 2:
            journal.warn(
                f"'{outcomes.variable.name}' is binary, but is fitted as Gaussian. --family bernoulli suits it better."
            )

    def level(self, y: np.ndarray, offset: np.ndarray) -> float:
        return y.mean() - offset.mean()

    def precision_root(self, fitted: np.ndarray, sigma: float) -> np.ndarray:
        return np.full(len(fitted), 1 / sigma)

    def new_log_density(self, y: np.ndarray, spread: Spread) -> np.ndarray:
        return normal_log_density(y - spread.eta, spread.sd.clip(TINY_SD))

    def surprise(self, y: np.ndarray, spread: Spread) -> np.ndarray:
        from scipy.special import ndtr

        errors = (y - spread.eta) / spread.sd.clip(TINY_SD)
        return np.sign(errors[:, 0]) * surprise_of(ndtr(-np.abs(errors)).mean(1))

    def straightened(self, y: np.ndarray, fitted: np.ndarray) -> Straightened:
        return Straightened(values=y, fitted=fitted)

    def predict(self, spread: Spread, level: float) -> Predicted:
        return with_interval(spread.eta.mean(1), spread.drawn, level)

    def scores(self, held_out: HeldOutRows) -> Scores:
        return error_scores(held_out, held_out.baseline)

    def likelihood_in_words(self, event: str | None) -> str:
        return "Gaussian errors"


def normal_log_density(errors: np.ndarray, sd: np.ndarray) -> np.ndarray:
    return -0.5 * ((errors / sd) ** 2 + np.log(2 * np.pi)) - np.log(sd)


FAMILY: Family = Gaussian()
