"""The interface of a likelihood: its link, density, checks, scores and wording."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.errors import InputError, listing, not_found
from funcreg.formula.variables import Variable
from funcreg.io.cells import label_of
from funcreg.journal import Journal
from funcreg.numerics.linear import TINY, root_mean_square, tails

LARGEST_ETA = 35  # beyond it, exp() loses all precision against 1

Scores = dict[str, float | None]  # as in a cross-validation's summary.json
Shape = dict[str, np.ndarray]  # draws x entries of a likelihood's own parameters, such as the cuts between classes


@dataclass(frozen=True, kw_only=True)
class Outcomes:
    """A response as it was recorded, before it has a family."""

    variable: Variable
    values: np.ndarray  # rows x 1; for words, rows x levels of 0 and 1
    distinct: list[str]  # its words, or its first three numbers
    dataset: Dataset
    status: Variable | None = None  # of censored times
    from_curves: bool = True  # or else they are measurements of one signal
    offsets: tuple[str, ...] = ()  # the code of each in the formula


@dataclass(frozen=True, kw_only=True)
class Spread:
    """Draws of some rows' linear predictor, and of all that is uncertain about a new row besides."""

    eta: np.ndarray  # rows x draws; for classes and times, etas x rows x draws
    sd: np.ndarray  # rows x draws: of noise, gaps and unknown levels together
    scores: np.ndarray  # draws: standard normal
    excess: dict[str, np.ndarray] = field(default_factory=dict)  # draws of the scales of any overdispersion
    shape: Shape = field(default_factory=dict)

    @property
    def drawn(self) -> np.ndarray:
        return self.eta + self.sd * self.scores


@dataclass(frozen=True, kw_only=True)
class Predicted:
    """Each is rows."""

    mean: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    further: dict[str, np.ndarray] = field(default_factory=dict)  # columns that only this family has


@dataclass(frozen=True, kw_only=True)
class HeldOutRows:
    """Each is rows, predicted without their own fold."""

    y: np.ndarray
    predicted: Predicted
    log_density: np.ndarray
    baseline: np.ndarray  # eta with no predictor at all; for classes, rows x their probabilities


@dataclass(frozen=True, kw_only=True)
class Straightened:
    """Outcomes on the scale of eta, where gross ones can be told from the rest."""

    values: np.ndarray  # rows
    fitted: np.ndarray  # rows
    least_sd: np.ndarray | float = 0
    only_high: bool = False


class Family(ABC):
    name: ClassVar[str]
    model: ClassVar[str]  # the folder of funcreg/models/scalar that fits it
    default_smoothness: ClassVar[str] = "local"
    takes_known_noise: ClassVar[bool] = False
    takes_offsets: ClassVar[bool] = True
    fits_groupings: ClassVar[bool] = False  # in its own model, and not in that for mixed ones
    predicts_probability: ClassVar[bool] = False  # and no new observation
    scale_of_effects: ClassVar[str] = ""  # before the response's name, as in "the log odds of "

    def is_default_for(self, outcomes: Outcomes, noise_is_known: bool) -> bool:
        return False

    def note_default(self, outcomes: Outcomes, journal: Journal) -> None:
        """Say what a user who named no family should know."""
        return

    def suited_to(self, outcomes: Outcomes, stated_event: str | None, journal: Journal) -> "Family":
        """The family with what it must know of these outcomes, such as their classes."""
        return self

    def checked_event(self, outcomes: Outcomes, stated: str | None, journal: Journal) -> str | None:
        """Refuse a response that this family cannot take. Returns the value that counts as 1, if there is one."""
        variable = outcomes.variable
        self.refuse_event(stated)
        if variable.levels:
            raise InputError(
                f"The response '{variable.name}' holds text ({listing(variable.levels)}). It must be numbers for "
                f"the family {self.name}; bernoulli, ordinal and categorical take words."
            )
        return None

    def refuse_event(self, stated: str | None) -> None:
        if stated is not None:
            raise InputError(f"--event is for a binary response, and the family here is {self.name}.")

    def mean(self, eta: np.ndarray) -> np.ndarray:
        """The inverse of the link, where there is one."""
        return eta

    @abstractmethod
    def level(self, y: np.ndarray, offset: np.ndarray) -> float:
        """The intercept that fits these rows with no predictor."""

    def baseline(self, training_y: np.ndarray, training_offset: np.ndarray, offset: np.ndarray) -> np.ndarray:
        """For held-out rows with these offsets, as in `HeldOutRows`."""
        return self.level(training_y, training_offset) + offset

    @abstractmethod
    def precision_root(self, fitted: np.ndarray, sigma: float) -> np.ndarray:
        """Rows: one over the error with which each row measures its eta."""

    @abstractmethod
    def new_log_density(self, y: np.ndarray, spread: Spread) -> np.ndarray:
        """Rows x draws, of new observations `y` that are rows x 1."""

    @abstractmethod
    def surprise(self, y: np.ndarray, spread: Spread) -> np.ndarray:
        """Rows: the normal score of the tail probability of new observations `y` that are rows x 1."""

    @abstractmethod
    def predict(self, spread: Spread, level: float) -> Predicted: ...

    @abstractmethod
    def scores(self, held_out: HeldOutRows) -> Scores: ...

    @abstractmethod
    def likelihood_in_words(self, event: str | None) -> str:
        """Completes "fitted with ..."."""

    def straightened(self, y: np.ndarray, fitted: np.ndarray) -> Straightened | None:
        """None where no outcome can be gross."""
        return None

    def warnings(self, y: np.ndarray, fitted: np.ndarray, covariates: np.ndarray) -> list[str]:
        """Ways in which a fit shows that the family does not suit it."""
        return []

    def facts(self, response: str, event: str | None) -> list[str]:
        """Sentences that say how to read an effect."""
        return [f"Effects are on {self.scale_of_effects}{response}."] if self.scale_of_effects else []

    def effect_in_words(self, response: str) -> str:
        """Completes "the effect of x on ..."."""
        return self.scale_of_effects + response

    def outcome_in_words(self, response: str, event: str | None) -> str:
        """Completes "more x predicts a higher ..."."""
        return response


class LinkFamily(Family):
    """A family with no noise parameter, which stan/glm.stan fits through its link."""

    model = "glm"
    stan_code: ClassVar[int]  # of outcome_lpmf in stan/glm.stan

    @abstractmethod
    def weights(self, mean: np.ndarray) -> np.ndarray:
        """The information that a row with this mean holds about its eta."""

    @abstractmethod
    def starting_eta(self, y: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def log_density(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def tail(self, y: np.ndarray, mean: np.ndarray, density: np.ndarray) -> np.ndarray:
        """The chance of an outcome as far out as y, given its mean and the probability of y itself."""

    def is_unbounded(self, eta: np.ndarray, y: np.ndarray) -> bool:
        """Whether any multiple of this fit would be as likely, so that the data set no upper limit on an effect."""
        return False

    def varies_too_much(self, y: np.ndarray, mean: np.ndarray, leverage: np.ndarray) -> bool:
        """Whether the rows may vary more about these fitted means than the family allows."""
        return False

    def excess_variances(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        """By the name of its scale, each way in which they may: what a scale of 1 adds to 1 / weights."""
        return {}

    def excess_in_words(self) -> list[str]:
        """Sentences on those ways, for the methods paragraph."""
        return []

    def surprise(self, y: np.ndarray, spread: Spread) -> np.ndarray:
        density = np.exp(self.new_log_density(y, spread)).mean(1)
        return surprise_of(self.tail(y[:, 0], self.mean(spread.drawn).mean(1), density))

    def stan_data(self, y: np.ndarray) -> dict[str, int | np.ndarray]:
        return {"family": self.stan_code, "y": y.astype(int)}

    def precision_root(self, fitted: np.ndarray, sigma: float) -> np.ndarray:
        return np.sqrt(self.weights(fitted))

    def new_log_density(self, y: np.ndarray, spread: Spread) -> np.ndarray:
        return self.log_density(y, spread.drawn)

    def log_losses(self, held_out: HeldOutRows) -> Scores:
        return {
            "log_loss": -held_out.log_density.mean(),
            "baseline_log_loss": -self.log_density(held_out.y, held_out.baseline).mean(),
        }


def stated_value(stated: str, distinct: list[str], owner: str) -> str:
    """The one that --event names, in any case of letters. `owner` is for the message."""
    for value in distinct:
        if value.lower() == label_of(stated).lower():
            return value
    raise not_found(f"value of {owner} called", str(stated), distinct)


def surprise_of(tail: np.ndarray) -> np.ndarray:
    """The normal score of a tail probability, and zero for any above a half."""
    from scipy.special import ndtri

    return -ndtri(tail.clip(TINY, 0.5))


def with_interval(mean: np.ndarray, draws: np.ndarray, level: float) -> Predicted:
    lower, upper = np.quantile(draws, tails(level), axis=1)
    return Predicted(mean=mean, lower=lower, upper=upper)


def error_scores(held_out: HeldOutRows, baseline_mean: np.ndarray) -> Scores:
    y = held_out.y
    predicted = held_out.predicted
    baseline = root_mean_square(baseline_mean - y)
    return {
        "rmse": root_mean_square(predicted.mean - y),
        "baseline": baseline,
        "baseline_rmse": baseline,
        "coverage": ((predicted.lower <= y) & (y <= predicted.upper)).mean(),
    }
