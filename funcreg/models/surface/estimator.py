"""Every coefficient as a weighted sum of the response's values at its own point.

The columns D have the coefficients M y, and V is the errors' covariance, as in ridge.py. With R = V^-1 (I - D M), the
slopes on the curves W in same(...) come first, and then the rest:

    delta(t) = (W(t)' R W(t))^-1 W(t)' R y(t),    c(t) = M (y(t) - W(t) delta(t))
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.models.surface.sharing import Sharing
from funcreg.numerics.linear import TINY, members

LEAST_VARIATION = 1e-10  # of a curve's sum of squares at its most variable point
DAMPING = 1e-7  # of a leverage of 1, so that a unit which is fitted exactly gets a residual of zero
LONE = 0.1 / DAMPING  # a gain that only such a unit has


@dataclass(frozen=True, kw_only=True)
class Estimator:
    columns: np.ndarray  # rows x columns: D
    weights: np.ndarray  # columns x rows: M
    same: np.ndarray  # slopes x rows x points: W
    slope_weights: np.ndarray  # slopes x rows x points
    is_determined: np.ndarray  # slopes x points: false where a curve does not vary, or only as the other terms do

    @staticmethod
    def of(columns: np.ndarray, weights: np.ndarray, same: np.ndarray, sharing: Sharing) -> "Estimator":
        """W'RW is inverted only in the directions where it is not zero, with each curve scaled to one size."""
        size = np.sqrt((same**2).sum(1).max(1)).clip(TINY)[:, None, None]
        weighted = np.array([sharing.solve(W - columns @ (weights @ W)) for W in same]).reshape(same.shape) / size
        variation, directions = np.linalg.eigh(np.einsum("git,hit->tgh", same / size, weighted))
        varies = variation > LEAST_VARIATION
        inverse = directions / np.where(varies, variation, np.inf)[:, None] @ directions.mT
        return Estimator(
            columns=columns,
            weights=weights,
            same=same,
            slope_weights=np.einsum("tgh,hit->git", inverse, weighted) / size,
            is_determined=np.isclose((directions**2 * varies[:, None]).sum(2), 1).T,
        )

    @cached_property
    def leak(self) -> np.ndarray:
        """Slopes x columns x points: M W, which a slope of 1 takes from the columns' coefficients."""
        return self.weights @ self.same

    def coefficients(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Columns x points, and slopes x points."""
        slopes = (self.slope_weights * values).sum(1)
        return self.weights @ values - (self.leak * slopes[:, None]).sum(0), slopes

    def of_slopes(self, values: np.ndarray) -> np.ndarray:
        """Rows x points: W delta."""
        return (self.same * (self.slope_weights * values).sum(1, keepdims=True)).sum(0)

    def fitted(self, values: np.ndarray) -> np.ndarray:
        on_columns, _ = self.coefficients(values)
        return self.columns @ on_columns + self.of_slopes(values)

    def held_out(self, values: np.ndarray, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each unit's residuals from a fit without it, (I - H_uu)^-1 e_u; and the units that none can predict."""
        residuals = values - self.fitted(values)
        is_lone = np.zeros(unit.max() + 1, bool)
        for number, rows in enumerate(members(unit)):
            restored, is_lone[number] = self._restored(np.array([residuals[rows], *self._left[:, rows]]), rows)
            own = restored[0]
            left = restored[1:]
            # The slopes' leverage differs from point to point, and comes in by Woodbury's identity.
            weights = self.slope_weights[:, rows]
            freedom = (1 + DAMPING) * np.eye(len(left)) - np.einsum("git,hit->tgh", weights, left)
            shifts = np.linalg.solve(freedom, np.einsum("git,it->tg", weights, own)[..., None])[..., 0]
            residuals[rows] = own + np.einsum("git,tg->it", left, shifts)
        return residuals, is_lone

    def _restored(self, values: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, bool]:
        """(I - D_u M_u)^-1 values, through the smaller of two inverses; and whether the unit is fitted exactly."""
        D = self.columns[rows]
        M = self.weights[:, rows] / (1 + DAMPING)
        if len(rows) <= len(M):
            gain = np.linalg.inv(np.eye(len(rows)) - D @ M)
            return gain @ values, np.trace(gain) > LONE
        gain = np.linalg.inv(np.eye(len(M)) - M @ D)
        return values + D @ (gain @ (M @ values)), np.trace(gain) > LONE

    @cached_property
    def _left(self) -> np.ndarray:
        """What the columns leave of W."""
        return self.same - self.columns @ self.leak
