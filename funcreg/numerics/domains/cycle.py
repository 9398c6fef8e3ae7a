"""A cyclic axis, with a second-order random walk that closes on itself.

It is the interval's walk with steps that sum to zero, tilted until it ends where it starts. Only a constant is free.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from funcreg.numerics.domains.domain import Domain
from funcreg.numerics.domains.interval import (
    blind_to_lines,
    integrated_twice,
    integrated_twice_backwards,
    without_lines,
)
from funcreg.numerics.quadrature import trapezoid_weights
from funcreg.numerics.stored import State, entry

MEAN_VARIANCE = 1 / 720  # of twice-integrated white noise on a cycle of length 1, about its mean


@dataclass(frozen=True)
class Cycle(Domain):
    name = "cycle"
    period: float

    @cached_property
    def t(self) -> np.ndarray:
        """The points on the unit axis."""
        return (self.points - self.points[0]) / self.period

    @property
    def weights(self) -> np.ndarray:
        return trapezoid_weights(self.points, self.period)

    @property
    def shares(self) -> np.ndarray:
        return trapezoid_weights(self.t, period=1)

    @property
    def lines(self) -> np.ndarray:
        return np.ones((len(self.t), 1))

    @property
    def gaps_before(self) -> np.ndarray:
        return np.diff(self.points, prepend=self.points[-1] - self.period).clip(0)

    def curves(self, steps: np.ndarray) -> np.ndarray:
        v = steps * np.sqrt(self.shares / MEAN_VARIANCE)
        v -= v.sum(1, keepdims=True) * self.shares
        tilt = np.outer(v @ (1 - self.t), self.t)
        return without_lines(self, integrated_twice(v, self.t) - tilt)

    def observe(self, rows: np.ndarray) -> np.ndarray:
        A = blind_to_lines(self, rows)
        product = integrated_twice_backwards(A, self.t) - np.outer(A @ self.t, 1 - self.t)
        product -= (product @ self.shares)[:, None]
        return product * np.sqrt(self.shares / MEAN_VARIANCE)

    def state(self) -> State:
        return {"points": self.points, "period": float(self.period)}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "points", np.ndarray), entry(state, "period", float))
