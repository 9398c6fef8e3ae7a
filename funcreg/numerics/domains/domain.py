"""Where a coefficient curve lives, and its prior there:  beta = N line + tau Z u,  with u standard normal."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from funcreg.numerics.stored import State


@dataclass(frozen=True)
class Domain(ABC):
    """Z is scaled so that tau is the root mean square of Z u, and is never formed."""

    name: ClassVar[str]  # in a saved fit
    points: np.ndarray  # points, in the user's units

    @property
    @abstractmethod
    def weights(self) -> np.ndarray:
        """Points: a function's integral is its values times these."""

    @property
    @abstractmethod
    def shares(self) -> np.ndarray:
        """Points: the weights, scaled to sum to 1."""

    @property
    @abstractmethod
    def lines(self) -> np.ndarray:
        """N, points x lines: the curves that the prior leaves free, the constant first. Orthonormal under `shares`."""

    @abstractmethod
    def curves(self, steps: np.ndarray) -> np.ndarray:
        """Z u for each row u of draws x steps."""

    @abstractmethod
    def observe(self, rows: np.ndarray) -> np.ndarray:
        """A Z, from the rows x points of A."""

    @abstractmethod
    def state(self) -> State:
        """What a saved fit keeps. The keys belong to the format, and never change."""

    @classmethod
    @abstractmethod
    def restored(cls, state: State) -> Self: ...

    @property
    def n_steps(self) -> int:
        return len(self.points)

    @property
    def gaps_before(self) -> np.ndarray | None:
        """Points: the distance from the point before, or 0 if there is none. With None, no rougher prior applies."""
        return None

    def window_sizes(self, n_windows: int) -> list[int]:
        """How many neighbouring steps lie in each window, where every window has a step size of its own."""
        just_under = n_windows - 1e-9
        window = np.linspace(0, just_under, self.n_steps).astype(int)
        return np.unique(window, return_counts=True)[1].tolist()
