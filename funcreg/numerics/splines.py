"""Cubic B-spline bases from patsy, on an open or a cyclic axis."""

from dataclasses import dataclass

import numpy as np
import patsy

LADDER = (6, 8, 11, 15, 20, 27, 36, 48, 64, 85, 113, 150, 200)


@dataclass(frozen=True)
class SplineBasis:
    knots: np.ndarray  # ascending on the unit axis, with 0 and 1
    cyclic: bool = False

    @staticmethod
    def of_size(size: int, t: np.ndarray, cyclic: bool) -> "SplineBasis":
        return SplineBasis.with_knots(size - 1 if cyclic else size - 4, t, cyclic)

    @staticmethod
    def with_knots(n_interior: int, t: np.ndarray, cyclic: bool) -> "SplineBasis":
        """Knots at even quantiles of the distinct times `t`, so that every piece has data."""
        points = np.unique(np.r_[0, t, 1])
        return SplineBasis(np.quantile(points, np.linspace(0, 1, n_interior + 2)), cyclic)

    @property
    def n_interior(self) -> int:
        return len(self.knots) - 2

    @property
    def size(self) -> int:
        return self.n_interior + (1 if self.cyclic else 4)

    def at(self, t: np.ndarray) -> np.ndarray:
        """The basis functions at times on the unit axis: points x size."""
        t = t.clip(0, 1)
        if not self.cyclic:
            return patsy.bs(t, knots=self.knots[1:-1], lower_bound=0, upper_bound=1, include_intercept=True)
        # Lay the knots out over the neighbouring cycles, and add up the functions that are shifts of each other.
        laid_out = np.concatenate([self.knots[:-1] + shift for shift in range(-4, 6)])
        knots = laid_out[4 * self.size - 4 : 5 * self.size + 5]
        pieces = patsy.bs(t, knots=knots[1:-1], lower_bound=knots[0], upper_bound=knots[-1], include_intercept=True)
        return pieces @ np.eye(self.size)[np.arange(pieces.shape[1]) % self.size]

    def smooth_and_rough(self) -> tuple[np.ndarray, np.ndarray]:
        """Coefficient vectors that span the curves free of a second-difference penalty, and the others.

        With standard normal weights, the rough ones give a curve of unit variance.
        """
        identity = np.eye(self.size)
        wrapped = np.vstack([identity, identity[:2]]) if self.cyclic else identity
        differences = np.diff(wrapped, 2, axis=0)
        penalty, vectors = np.linalg.eigh(differences.T @ differences)
        n_free = 1 if self.cyclic else 2
        rough = vectors[:, n_free:] / np.sqrt(penalty[n_free:])
        return vectors[:, :n_free] * np.sqrt(self.size), rough / np.sqrt((rough**2).sum() / self.size)
