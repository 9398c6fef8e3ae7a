"""Cubic B-spline bases, on an open or a cyclic axis."""

from dataclasses import dataclass

import numpy as np

LADDER = (6, 8, 11, 15, 20, 27, 36, 48, 64, 85, 113, 150, 200)  # the sizes of basis that are tried, in turn
ORDER = 4  # of a cubic spline: its size on a window with no interior knots
NO_HOLES = np.empty((0, 2))


@dataclass(frozen=True)
class SplineBasis:
    knots: np.ndarray  # ascending on the unit axis, with 0 and 1; both ends of a hole stand twice
    cyclic: bool = False

    @staticmethod
    def of_size(size: int, t: np.ndarray, cyclic: bool, holes: np.ndarray = NO_HOLES) -> "SplineBasis":
        n_interior = size - 1 if cyclic else max(size - ORDER * (len(holes) + 1), 0)
        return SplineBasis.with_knots(n_interior, t, cyclic, holes)

    @staticmethod
    def with_knots(n_interior: int, t: np.ndarray, cyclic: bool, holes: np.ndarray = NO_HOLES) -> "SplineBasis":
        """Knots at even quantiles of the distinct times `t`, so that every piece has data.

        The windows between the `holes` have functions of their own, and share the knots by their spare points.
        """
        points = np.unique(np.r_[0, t, 1])
        windows = np.split(points, np.searchsorted(points, holes.mean(1)))
        spare = np.cumsum([max(len(window) - ORDER, 0) for window in windows])
        counts = np.diff(np.round(n_interior * spare[:-1] / max(spare[-1], 1)), prepend=0, append=n_interior)
        interior = [np.quantile(own, np.linspace(0, 1, int(n) + 2)[1:-1]) for own, n in zip(windows, counts)]
        return SplineBasis(np.sort(np.concatenate([[0, 1], *interior, holes.repeat(2)])), cyclic)

    @property
    def holes(self) -> np.ndarray:
        """Holes x (start, end)."""
        return self.knots[1:][np.diff(self.knots) == 0].reshape(-1, 2)

    @property
    def windows(self) -> list[np.ndarray]:
        """The knots of each, with its ends."""
        distinct = np.unique(self.knots)
        return np.split(distinct, np.searchsorted(distinct, self.holes[:, 1]))

    @property
    def n_interior(self) -> int:
        return sum(len(knots) - 2 for knots in self.windows)

    @property
    def size(self) -> int:
        return self.n_interior + (1 if self.cyclic else ORDER * len(self.windows))

    def at(self, t: np.ndarray) -> np.ndarray:
        """The basis functions at times on the unit axis: points x size."""
        t = t.clip(0, 1)
        if not self.cyclic:
            window = np.searchsorted(self.holes.mean(1), t)[:, None]
            return np.hstack([_open_basis(t, knots) * (window == own) for own, knots in enumerate(self.windows)])
        # Lay the knots out over the neighbouring cycles, and add up the functions that are shifts of each other.
        laps, positions = np.divmod(np.arange(-ORDER, self.size + ORDER + 1), self.size)
        knots = self.knots[positions] + laps
        pieces = _open_basis(t, knots)
        return pieces @ np.eye(self.size)[np.arange(pieces.shape[1]) % self.size]

    def smooth_and_rough(self) -> tuple[np.ndarray, np.ndarray]:
        """Coefficient vectors that span the curves free of a second-difference penalty, and the others.

        With standard normal weights, the rough ones give a curve of unit variance.
        """
        differences = self._second_differences()
        penalty, vectors = np.linalg.eigh(differences.T @ differences)
        n_free = 1 if self.cyclic else 2 * len(self.windows)
        rough = vectors[:, n_free:] / np.sqrt(penalty[n_free:])
        return vectors[:, :n_free] * np.sqrt(self.size), rough / np.sqrt((rough**2).sum() / self.size)

    def _second_differences(self) -> np.ndarray:
        """Of neighbouring coefficients: differences x size. On an open axis, those of a straight line are zero."""
        identity = np.eye(self.size)
        if self.cyclic:
            return np.diff(np.vstack([identity, identity[:2]]), 2, axis=0)
        sizes = [len(knots) + ORDER - 2 for knots in self.windows]
        differences = []
        for knots, own in zip(self.windows, np.split(identity, np.cumsum(sizes)[:-1])):
            # A line's coefficients are its values at Greville's points, which crowd at the ends.
            points = np.convolve(np.pad(knots, ORDER - 2, mode="edge"), np.ones(ORDER - 1) / (ORDER - 1), "valid")
            steps = np.diff(points)[:, None]
            differences.append(np.diff(np.diff(own, axis=0) / steps, axis=0) * (steps[1:] + steps[:-1]) / 2)
        return np.vstack(differences)


def _open_basis(t: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Cox and de Boor's recursion, for the four functions that are not zero in the piece that holds each time."""
    t = t.clip(knots[0], knots[-1])[:, None]
    piece = np.searchsorted(knots[1:-1], t, side="right")
    padded = np.pad(knots, ORDER - 1, mode="edge")
    values = np.ones(t.shape)
    for degree in range(1, ORDER):
        ends = piece + ORDER + np.arange(degree)
        high = padded[ends]
        low = padded[ends - degree]
        rising = values * (t - low) / (high - low)
        values = np.c_[values - rising, np.zeros(len(t))] + np.c_[np.zeros(len(t)), rising]
    basis = np.zeros((len(t), len(knots) + ORDER - 2))
    np.put_along_axis(basis, piece + np.arange(ORDER), values, axis=1)
    return basis
