"""What ordered and unordered classes share. y is the number of a row's class, from 0."""

from abc import abstractmethod

import numpy as np
import pandas as pd

from funcreg.errors import InputError, listing
from funcreg.families.bernoulli import SEPARATION_SLACK
from funcreg.families.family import HeldOutRows, Outcomes, Predicted, Scores, Shape, Spread
from funcreg.families.shaped import OutcomeFamily
from funcreg.io.cells import label_of
from funcreg.limits import LIMITS
from funcreg.numerics.linear import TINY, tails

UNSEEN_ROWS = 0.5  # counted in every class, so that one that a fold lacks is not impossible


class ClassFamily(OutcomeFamily):
    predicts_probability = True
    predicted_name = "probability"

    def __init__(self, classes: tuple[str, ...] = ()) -> None:
        self._classes = classes

    @property
    def classes(self) -> tuple[str, ...]:
        return self._classes

    def with_classes(self, classes: list[str]) -> "ClassFamily":
        return type(self)(tuple(classes))

    @abstractmethod
    def probabilities(self, eta: np.ndarray, shape: Shape) -> np.ndarray:
        """Classes x rows x draws."""

    def checked_classes(self, outcomes: Outcomes, stated_event: str | None) -> list[str]:
        """In the order of the variable's levels, or of its numbers."""
        variable = outcomes.variable
        self.refuse_event(stated_event)
        labels = labels_in(outcomes.values, variable.levels)
        classes = variable.levels or [label_of(value) for value in np.unique(outcomes.values)]
        if len(classes) > LIMITS["classes"]:
            remedy = "Is it a label? If not, merge some." if variable.levels else "Fit it as a number, or merge some."
            raise InputError(
                f"The response '{variable.name}' has {len(classes):,} different values, and the limit is "
                f"{LIMITS['classes']} classes. {remedy}"
            )
        lonely = np.flatnonzero(~pd.Series(labels).duplicated(keep=False))
        if len(lonely):
            which = "the class" if len(lonely) == 1 else "each of the classes"
            raise outcomes.dataset.error(
                f"{which} {listing(repr(str(label)) for label in labels[lonely])} of '{variable.name}' has only one "
                "row, which is too few to learn it from. Correct it, merge it with another, or leave it out.",
                lonely[0],
            )
        return classes

    def shares(self, y: np.ndarray) -> np.ndarray:
        counts = np.bincount(y.astype(int), minlength=len(self.classes)) + UNSEEN_ROWS
        return counts / counts.sum()

    def baseline(self, training_y: np.ndarray, training_offset: np.ndarray, offset: np.ndarray) -> np.ndarray:
        return np.tile(self.shares(training_y), (len(offset), 1))

    def outcome_data(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {"y": y.astype(int) + 1}

    def fitted(self, y: np.ndarray, spread: Spread) -> np.ndarray:
        """The probability of each row's own class."""
        return np.exp(self.new_log_density(y[:, None], spread)).mean(1)

    def separates(self, y: np.ndarray, eta: np.ndarray, shape: Shape) -> bool:
        return self._is_separated(y, np.exp(self.log_likelihood(y, eta, shape)).mean(1))

    def warnings(self, y: np.ndarray, fitted: np.ndarray, covariates: np.ndarray) -> list[str]:
        if not self._is_separated(y, fitted):
            return []
        return [
            "The predictors separate the classes wholly or nearly. The direction of the effects is clear, but under "
            "separation their size is set by the prior."
        ]

    def observed(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {"observed": np.array(self.classes)[y.astype(int)]}

    def from_observed(self, columns: dict[str, np.ndarray]) -> np.ndarray:
        return pd.Index(self.classes).get_indexer(columns["observed"]).astype(float)

    def predict(self, spread: Spread, level: float) -> Predicted:
        """The interval is that of the probability of the likeliest class."""
        draws = self.probabilities(spread.drawn, spread.shape)
        means = draws.mean(2)
        likeliest = means.argmax(0)
        lower, upper = np.quantile(draws[likeliest, np.arange(len(likeliest))], tails(level), axis=1)
        further = {"predicted": np.array(self.classes)[likeliest]}
        further |= {probability_column(label): mean for label, mean in zip(self.classes, means)}
        return Predicted(mean=means.max(0), lower=lower, upper=upper, further=further)

    def scores(self, held_out: HeldOutRows) -> Scores:
        y = held_out.y.astype(int)
        predicted = held_out.predicted.further["predicted"]
        baseline = -np.log(held_out.baseline[np.arange(len(y)), y].clip(TINY)).mean()
        return {
            "log_loss": -held_out.log_density.mean(),
            "baseline_log_loss": baseline,
            "baseline": baseline,
            "accuracy": (predicted == self.observed(y)["observed"]).mean(),
            "baseline_accuracy": np.bincount(y).max() / len(y),
            "coverage": None,
        }

    def _is_separated(self, y: np.ndarray, own_probability: np.ndarray) -> bool:
        n_doubtful = (own_probability <= 0.5).sum()
        return bool(n_doubtful <= SEPARATION_SLACK * np.unique(y, return_counts=True)[1].min())


def probability_column(label: str) -> str:
    return f"p({label})"


def labels_in(values: np.ndarray, levels: list[str] | None) -> np.ndarray:
    """Each row's class, from a variable's values."""
    if levels:
        return np.array(levels)[values.argmax(1)]
    return np.array([label_of(value) for value in values[:, 0]])
