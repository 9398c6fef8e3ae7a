"""The pixels of an image, row after row, with a squared-exponential prior.

Its size may be larger about one spot. The covariance is the Kronecker product of the rows' and the columns', so each
column of Z is the outer product of one eigenvector of each, times the root of their eigenvalues. No line is left free.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from funcreg.numerics.domains.domain import Domain
from funcreg.numerics.stored import State, entry

FAINT = 1e-3  # of the largest variance: a pattern with less is left out
BELL_REACH = 10  # sds, beyond which a bell is lost in rounding
FAR_SIZE = 0.3  # leaves room for a weaker effect far from the spot
MOST_PATTERNS = 1024  # a fit costs the cube of their number


def bells(n_pixels: int, sd: float) -> np.ndarray:
    """Along one side, a row for the bell of height 1 about each pixel. Its tails are cut: tiny numbers are slow."""
    distances = np.abs(np.subtract.outer(np.arange(n_pixels), np.arange(n_pixels))) / sd
    return np.where(distances < BELL_REACH, np.exp(-0.5 * distances**2), 0)


@dataclass(frozen=True, kw_only=True)
class _Patterns:
    down: np.ndarray  # height x eigenvectors
    across: np.ndarray  # width x eigenvectors
    places: np.ndarray  # patterns: each one's place among all pairs of those
    sd: np.ndarray  # patterns


@dataclass(frozen=True, kw_only=True)
class Spot:
    """Along each side, the prior's size falls from 1 at the centre to FAR_SIZE, as a bell of this sd. In pixels."""

    centre: tuple[float, float]
    widths: tuple[float, float]

    def sizes(self, side: int, n_pixels: int) -> np.ndarray:
        bell = np.exp(-0.5 * ((np.arange(n_pixels) - self.centre[side]) / self.widths[side]) ** 2)
        return FAR_SIZE + (1 - FAR_SIZE) * bell


@dataclass(frozen=True)
class Image(Domain):
    name = "image"
    shape: tuple[int, int]
    lengths: tuple[float, float]  # in pixels, over which the coefficients stay alike: down, and across
    spot: Spot | None = None

    @staticmethod
    def of(shape: tuple[int, int], lengths: tuple[float, float]) -> "Image":
        return Image(np.arange(shape[0] * shape[1], dtype=float), shape, lengths)

    @property
    def weights(self) -> np.ndarray:
        return np.ones(len(self.points))

    @property
    def shares(self) -> np.ndarray:
        return self.weights / len(self.points)

    @property
    def lines(self) -> np.ndarray:
        return np.empty((len(self.points), 0))

    @property
    def n_steps(self) -> int:
        return len(self._patterns.places)

    @property
    def lacks_detail(self) -> bool:
        """Whether the limit on patterns leaves out some that these lengths call for."""
        return self.n_steps == MOST_PATTERNS < len(self.points)

    def curves(self, steps: np.ndarray) -> np.ndarray:
        patterns = self._patterns
        shape = (len(steps), patterns.down.shape[1], patterns.across.shape[1])
        sizes = np.zeros((shape[0], shape[1] * shape[2]))
        sizes[:, patterns.places] = steps * patterns.sd
        return (patterns.down @ sizes.reshape(shape) @ patterns.across.T).reshape(len(steps), -1)

    def observe(self, rows: np.ndarray) -> np.ndarray:
        patterns = self._patterns
        sizes = patterns.down.T @ (rows.reshape(-1, *self.shape) @ patterns.across)
        return sizes.reshape(len(rows), -1)[:, patterns.places] * patterns.sd

    def state(self) -> State:
        spot = [self.spot.centre, self.spot.widths] if self.spot else []
        return {"shape": np.array(self.shape), "lengths": np.array(self.lengths), "spot": np.array(spot)}

    @classmethod
    def restored(cls, state: State) -> Self:
        height, width = entry(state, "shape", np.ndarray).tolist()
        down, across = entry(state, "lengths", np.ndarray).tolist()
        spot = [tuple(pair) for pair in entry(state, "spot", np.ndarray).tolist()]
        points = np.arange(height * width, dtype=float)
        return cls(points, (height, width), (down, across), Spot(centre=spot[0], widths=spot[1]) if spot else None)

    @cached_property
    def _patterns(self) -> _Patterns:
        down_variance, down = self._eigenpairs(0)
        across_variance, across = self._eigenpairs(1)
        variance = np.outer(down_variance, across_variance).ravel()
        n_kept = min(int((variance > FAINT).sum()), MOST_PATTERNS)
        places = np.argsort(-variance, kind="stable")[:n_kept]
        sd = np.sqrt(variance[places] * len(self.points) / variance[places].sum())
        return _Patterns(down=down, across=across, places=places, sd=sd)

    def _eigenpairs(self, side: int) -> tuple[np.ndarray, np.ndarray]:
        """Of the kernel along one side, with the variances as shares of the largest."""
        n_pixels = self.shape[side]
        sizes = self.spot.sizes(side, n_pixels) if self.spot else np.ones(n_pixels)
        kernel = np.outer(sizes, sizes) * bells(n_pixels, self.lengths[side])
        variances, vectors = np.linalg.eigh(kernel)
        shares = variances / variances.max()
        return shares[shares > FAINT], vectors[:, shares > FAINT]
