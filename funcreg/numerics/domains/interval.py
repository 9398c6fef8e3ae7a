"""An open axis, with a second-order random walk.

Z[j,l] = max(t_j - t_l, 0) sqrt(w_l), with the weighted straight line projected out, and scaled to unit mean variance.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from funcreg.numerics.domains.domain import Domain
from funcreg.numerics.quadrature import trapezoid_weights
from funcreg.numerics.stored import State, entry

MEAN_VARIANCE = 1 / 420  # of twice-integrated white noise on [0, 1], about its line


@dataclass(frozen=True)
class Interval(Domain):
    name = "interval"

    @cached_property
    def t(self) -> np.ndarray:
        """The points on the unit axis."""
        return (self.points - self.points[0]) / (self.points[-1] - self.points[0])

    @property
    def weights(self) -> np.ndarray:
        return trapezoid_weights(self.points)

    @property
    def shares(self) -> np.ndarray:
        return trapezoid_weights(self.t)

    @property
    def lines(self) -> np.ndarray:
        centred = self.t - self.shares @ self.t
        return np.c_[np.ones(len(self.t)), centred / np.sqrt(self.shares @ centred**2)]

    @property
    def gaps_before(self) -> np.ndarray:
        return np.diff(self.points, prepend=self.points[0])

    def curves(self, steps: np.ndarray) -> np.ndarray:
        v = steps * np.sqrt(self.shares / MEAN_VARIANCE)
        return without_lines(self, integrated_twice(v, self.t))

    def observe(self, rows: np.ndarray) -> np.ndarray:
        A = blind_to_lines(self, rows)
        return integrated_twice_backwards(A, self.t) * np.sqrt(self.shares / MEAN_VARIANCE)

    def state(self) -> State:
        return {"points": self.points}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "points", np.ndarray))


def integrated_twice(v: np.ndarray, t: np.ndarray) -> np.ndarray:
    """The sum over l of max(t_j - t_l, 0) v_l, for each row:  t cumsum(v) - cumsum(t v)."""
    return t * v.cumsum(1) - (t * v).cumsum(1)


def integrated_twice_backwards(A: np.ndarray, t: np.ndarray) -> np.ndarray:
    """The sum over j of A_j max(t_j - t_l, 0), for each row:  rc(A t) - t rc(A),  with rc the reverse cumsum."""
    return reverse_cumsum(A * t) - t * reverse_cumsum(A)


def without_lines(domain: Domain, curves: np.ndarray) -> np.ndarray:
    lines = domain.lines
    return curves - (curves @ (domain.shares[:, None] * lines)) @ lines.T


def blind_to_lines(domain: Domain, rows: np.ndarray) -> np.ndarray:
    """Rows that measure any curve as these measure it without its lines."""
    lines = domain.lines
    return rows - (rows @ lines) @ (domain.shares[:, None] * lines).T


def reverse_cumsum(rows: np.ndarray) -> np.ndarray:
    return rows[:, ::-1].cumsum(1)[:, ::-1]
