"""The second-order random walk beta = line + tau Z u, without ever forming Z.

Z[j,l] = max(t_j - t_l, 0) sqrt(w_l), with the weighted straight line projected out, and scaled to unit mean
variance. On a cyclic axis the steps sum to zero, the curve is tilted until it closes, and the line is a constant.
"""

from dataclasses import dataclass

import numpy as np

from funcreg.numerics.quadrature import trapezoid_weights

# The mean variance of twice-integrated white noise on [0, 1] about its line; and about its mean, when cyclic.
MEAN_VARIANCE = {False: 1 / 420, True: 1 / 720}


@dataclass(frozen=True)
class RandomWalk:
    t: np.ndarray  # points, on the unit axis
    weights: np.ndarray  # points, summing to 1
    cyclic: bool

    @staticmethod
    def on(t: np.ndarray, period: float | None) -> "RandomWalk":
        unit = (t - t[0]) / (period or t[-1] - t[0])
        return RandomWalk(unit, trapezoid_weights(unit, 1 if period else None), bool(period))

    @property
    def lines(self) -> np.ndarray:
        """N, points x 1 or 2: the curves that the walk leaves free, orthonormal under the weights."""
        centred = self.t - self.weights @ self.t
        lines = np.c_[np.ones(len(self.t)), centred / np.sqrt(self.weights @ centred**2)]
        return lines[:, :1] if self.cyclic else lines

    def curves(self, steps: np.ndarray) -> np.ndarray:
        """Z u for each row u:  t cumsum(v) - cumsum(t v),  with v = sqrt(w) u."""
        t, w = self.t, self.weights
        v = steps * np.sqrt(w / MEAN_VARIANCE[self.cyclic])
        if self.cyclic:
            v -= v.sum(1, keepdims=True) * w
        curves = t * v.cumsum(1) - (t * v).cumsum(1)
        if self.cyclic:
            curves -= np.outer(v @ (1 - t), t)
        return curves - (curves @ (w[:, None] * self.lines)) @ self.lines.T

    def observe(self, rows: np.ndarray) -> np.ndarray:
        """A Z:  (rc(A t) - t rc(A)) sqrt(w),  with rc the reverse cumulative sum."""
        t, w = self.t, self.weights
        A = rows - (rows @ self.lines) @ (w[:, None] * self.lines).T
        product = _reverse_cumsum(A * t) - t * _reverse_cumsum(A)
        if self.cyclic:
            product -= np.outer(A @ t, 1 - t)
            product -= (product @ w)[:, None]
        return product * np.sqrt(w / MEAN_VARIANCE[self.cyclic])


def _reverse_cumsum(rows: np.ndarray) -> np.ndarray:
    return rows[:, ::-1].cumsum(1)[:, ::-1]
