"""The pixels of an image, row after row, with a squared-exponential prior.

Its covariance is the Kronecker product of the rows' and the columns', so each column of Z is the outer product of one
eigenvector of each, times the root of their eigenvalues. No curve is left unpenalised.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from funcreg.numerics.domains.domain import Domain
from funcreg.numerics.stored import State, entry

FAINT = 1e-3  # of the largest variance: a pattern with less is left out
MOST_PATTERNS = 1024  # a fit costs the cube of their number


@dataclass(frozen=True, kw_only=True)
class _Patterns:
    down: np.ndarray  # height x eigenvectors
    across: np.ndarray  # width x eigenvectors
    places: np.ndarray  # patterns: each one's place among all pairs of those
    sd: np.ndarray  # patterns


@dataclass(frozen=True)
class Image(Domain):
    name = "image"
    shape: tuple[int, int]
    lengths: tuple[float, float]  # in pixels, over which the coefficients stay alike: down, and across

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
        return {"shape": np.array(self.shape), "lengths": np.array(self.lengths)}

    @classmethod
    def restored(cls, state: State) -> Self:
        height, width = entry(state, "shape", np.ndarray).tolist()
        down, across = entry(state, "lengths", np.ndarray).tolist()
        return cls(np.arange(height * width, dtype=float), (height, width), (down, across))

    @cached_property
    def _patterns(self) -> _Patterns:
        (down_variance, down), (across_variance, across) = map(_eigenpairs, self.shape, self.lengths)
        variance = np.outer(down_variance, across_variance).ravel()
        n_kept = min(int((variance > FAINT).sum()), MOST_PATTERNS)
        places = np.argsort(-variance, kind="stable")[:n_kept]
        sd = np.sqrt(variance[places] * len(self.points) / variance[places].sum())
        return _Patterns(down=down, across=across, places=places, sd=sd)


def _eigenpairs(n_pixels: int, length: float) -> tuple[np.ndarray, np.ndarray]:
    """Of the kernel along one side, with the variances as shares of the largest."""
    distances = np.subtract.outer(np.arange(n_pixels), np.arange(n_pixels))
    variances, vectors = np.linalg.eigh(np.exp(-0.5 * (distances / length) ** 2))
    shares = variances / variances.max()
    return shares[shares > FAINT], vectors[:, shares > FAINT]
