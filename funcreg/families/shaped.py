"""Likelihoods that stan/shaped.stan fits: those with parameters of their own, or a linear predictor for each class.

A likelihood's own parameters, such as the cuts between classes, are its shape. Here eta is always
etas x rows x draws, and there is one eta but for unordered classes.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from funcreg.families.family import Family, Shape, Spread, surprise_of


@dataclass(frozen=True, kw_only=True)
class ShapePrior:
    """The likelihood's own parameters are  centre + root z,  with z standard normal."""

    centre: np.ndarray
    root: np.ndarray

    def values(self, z: np.ndarray) -> np.ndarray:
        return self.centre + z @ self.root.T


NO_SHAPE = ShapePrior(centre=np.empty(0), root=np.empty((0, 0)))


@dataclass(frozen=True, kw_only=True)
class Derivatives:
    """The log likelihood's slope and information, averaged over the draws of eta."""

    slope: np.ndarray  # rows x etas
    information: np.ndarray  # rows x etas x etas
    across: np.ndarray  # rows x etas x shape
    shape_slope: np.ndarray  # shape
    shape_information: np.ndarray  # shape x shape


class Shaped(ABC):
    """Methods that take `y` beside the shape's `values` take the training rows', which set any knots."""

    stan_code: ClassVar[int]  # of stan/shaped.stan

    @property
    def contrasts(self) -> np.ndarray:
        """Free linear predictors x etas, with orthonormal rows."""
        return np.ones((1, 1))

    @abstractmethod
    def shape_prior(self, y: np.ndarray) -> ShapePrior: ...

    @abstractmethod
    def shape(self, y: np.ndarray, values: np.ndarray) -> Shape:
        """From draws x shape."""

    @abstractmethod
    def parameters(self, shape: Shape) -> dict[str, np.ndarray]:
        """The draws of each, by its name in the table of parameters."""

    @abstractmethod
    def log_likelihood(self, y: np.ndarray, eta: np.ndarray, shape: Shape) -> np.ndarray:
        """Rows x draws."""

    def tails(self, y: np.ndarray, eta: np.ndarray, shape: Shape) -> np.ndarray:
        """Sides x rows x draws: the chance of an outcome as far out as y, on each side that it has."""
        return np.exp(self.log_likelihood(y, eta, shape))[None]

    @abstractmethod
    def derivatives(self, y: np.ndarray, eta: np.ndarray, values: np.ndarray) -> Derivatives: ...

    @abstractmethod
    def outcome_data(self, y: np.ndarray) -> dict[str, np.ndarray]:
        """For Stan."""

    @abstractmethod
    def shape_in_words(self, shape: Shape) -> str:
        """A sentence for the methods paragraph."""

    def separates(self, y: np.ndarray, eta: np.ndarray, shape: Shape) -> bool:
        """Whether any multiple of this fit would be about as likely, so that the data set no limit on an effect."""
        return False


class OutcomeFamily(Shaped, Family):
    """Classes and times to an event, which have no mean to predict."""

    model = "shaped"
    default_smoothness = "uniform"
    fits_groupings = True
    predicted_name: ClassVar[str]  # of the number that a prediction's interval belongs to

    @property
    def classes(self) -> tuple[str, ...]:
        return ()

    def with_classes(self, classes: list[str]) -> "OutcomeFamily":
        return self

    @abstractmethod
    def as_numbers(self, y: np.ndarray) -> np.ndarray:
        """Rows x columns that a linear fit can follow, for the questions that come before the model."""

    @abstractmethod
    def fitted(self, y: np.ndarray, spread: Spread) -> np.ndarray:
        """Rows: what `precision_root` takes."""

    @abstractmethod
    def observed(self, y: np.ndarray) -> dict[str, np.ndarray]:
        """The columns that show y in a table."""

    @abstractmethod
    def from_observed(self, columns: dict[str, np.ndarray]) -> np.ndarray:
        """The reverse."""

    def new_log_density(self, y: np.ndarray, spread: Spread) -> np.ndarray:
        return self.log_likelihood(y[:, 0], spread.drawn, spread.shape)

    def surprise(self, y: np.ndarray, spread: Spread) -> np.ndarray:
        return surprise_of(self.tails(y[:, 0], spread.drawn, spread.shape).mean(2).min(0))


def some_draws(shape: Shape, draws: np.ndarray | slice) -> Shape:
    return {name: values[draws] for name, values in shape.items()}
