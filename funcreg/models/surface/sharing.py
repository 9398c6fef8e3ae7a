"""The working covariance of the rows, from what those of one subject, item or clinic share.

    V = I + sum over groupings of ratio Z Z',    with Z the indicators of a grouping's levels

V only weights the rows. The bands rest on the units' own residuals, and hold where it is wrong.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from funcreg.numerics.linear import TINY, evenly

if TYPE_CHECKING:
    from scipy.sparse import csc_array
    from scipy.sparse.linalg import SuperLU

LOG_RATIOS = (-7, 9)  # beyond these, the weights no longer change
MOST_POINTS = 32


@dataclass(frozen=True)
class Sharing:
    levels: list[np.ndarray]  # for each grouping, every row's level
    ratios: np.ndarray  # groupings: the variance between levels, over that of a single row's own part

    @staticmethod
    def learn(levels: list[np.ndarray], residuals: np.ndarray) -> "Sharing":
        """By maximum likelihood, with the same ratios at every point."""
        if not levels:
            return NOTHING_SHARED
        from scipy.optimize import minimize

        some = residuals[:, evenly(residuals.shape[1], MOST_POINTS)]

        def deviance(log_ratios: np.ndarray) -> float:
            sharing = Sharing(levels, np.exp(log_ratios))
            return sharing.log_determinant / len(some) + np.log(max((some * sharing.solve(some)).sum(), TINY))

        best = minimize(deviance, np.zeros(len(levels)), bounds=[LOG_RATIOS] * len(levels))
        return Sharing(levels, np.exp(best.x))

    def solve(self, values: np.ndarray) -> np.ndarray:
        """V^-1 values = values - Z (I + Z'Z)^-1 Z' values,  with the roots of the ratios inside Z."""
        if not self.levels:
            return values
        return values - self._indicators @ self._factors.solve(self._indicators.T @ values)

    @property
    def log_determinant(self) -> float:
        return float(np.log(np.abs(self._factors.U.diagonal())).sum())

    @cached_property
    def _indicators(self) -> "csc_array":
        from scipy.sparse import csc_array, hstack

        rows = np.arange(len(self.levels[0]))
        blocks = [csc_array((np.full(len(rows), sd), (rows, own))) for own, sd in zip(self.levels, self.ratios**0.5)]
        return hstack(blocks, format="csc")

    @cached_property
    def _factors(self) -> "SuperLU":
        from scipy.sparse import eye_array
        from scipy.sparse.linalg import splu

        Z = self._indicators
        return splu((eye_array(Z.shape[1]) + Z.T @ Z).tocsc())


NOTHING_SHARED = Sharing([], np.empty(0))
