"""How far a blend of rates or probabilities can lie from its estimate.

Its limits are its least and its greatest value while the coefficients stay within so many standard errors of theirs.
They keep to what is possible, and for few events they are about the likelihood ratio's.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.models.curve.counts.blends import Blend
from funcreg.models.curve.counts.links import Link
from funcreg.numerics.linear import TINY

N_TURNS = 5  # of the direction in which a limit is sought
SMALL_ERROR = 1e-4  # of eta, for a derivative


@dataclass(frozen=True, kw_only=True)
class Range:
    """A term in one channel."""

    blend: Blend
    link: Link | None  # None on the link's own scale
    eta: np.ndarray  # bins x parts
    root: np.ndarray  # rank x bins x columns: of the coefficients' covariance
    covariance: np.ndarray  # bins x columns x columns

    @cached_property
    def parts(self) -> np.ndarray:
        return self.eta if self.link is None else self.link.mean(self.eta)

    @property
    def estimate(self) -> np.ndarray:
        return self.parts @ self.blend.shares

    @cached_property
    def gradient(self) -> np.ndarray:
        """Bins x columns."""
        return self._slopes * self.blend.shares @ self.blend.rows

    def variance_under(self, covariance: np.ndarray) -> np.ndarray:
        """Bins, to first order."""
        return np.einsum("ki,kij,kj->k", self.gradient, covariance, self.gradient).clip(TINY)

    def standardised_root(self) -> np.ndarray:
        """Rank x bins: of the correlation of its errors."""
        return np.einsum("rki,ki->rk", self.root, self.gradient) / np.sqrt(self.variance_under(self.covariance))

    def after(self, errors: np.ndarray) -> np.ndarray:
        """Its value after errors of the coefficients, which are anything x bins x columns."""
        return self._moved(errors @ self.blend.rows.T) @ self.blend.shares

    def limits(self, radius: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The lower and the upper, for a number of standard errors in each bin."""
        return self._limit(radius, side=-1), self._limit(radius, side=1)

    def averaged(self, widths: np.ndarray) -> "Range":
        """Over the axis, as a curve of one bin. Each part becomes a column of its own."""
        weights = widths / widths.sum()
        average = weights @ self.parts
        root = np.einsum("rki,kci->rc", self.root, (weights[:, None] * self._slopes)[..., None] * self.blend.rows)
        if self.link is not None:
            root /= self.link.variance(average)
        return Range(
            blend=Blend(rows=np.eye(len(average)), shares=self.blend.shares),
            link=self.link,
            eta=(average if self.link is None else self.link.of(average))[None],
            root=root[:, None],
            covariance=(root.T @ root)[None],
        )

    @property
    def _slopes(self) -> np.ndarray:
        return np.ones(self.eta.shape) if self.link is None else self.link.variance(self.parts)

    def _moved(self, errors: np.ndarray) -> np.ndarray:
        return self.parts + errors if self.link is None else self.link.moved(self.parts, errors)

    def _limit(self, radius: np.ndarray, side: int) -> np.ndarray:
        """Go as far as is allowed where the blend changes fastest, and turn to where it does so from there."""
        rows = self.blend.rows
        shares = side * self.blend.shares
        # A rate near zero has no slope, yet can rise far. So a second search starts from each part's own reach.
        own_sd = np.sqrt(((rows @ self.covariance) * rows).sum(2).clip(TINY))
        own_error = np.where(shares < 0, -1, 1) * radius[:, None].clip(SMALL_ERROR) * own_sd
        slopes = np.array([self._slopes, (self._moved(own_error) - self.parts) / own_error])
        furthest = self.parts @ shares
        for _ in range(N_TURNS if len(shares) > 1 else 1):
            gradient = slopes * shares @ rows
            direction = np.einsum("kij,skj->ski", self.covariance, gradient)
            length = np.sqrt((gradient * direction).sum(2).clip(TINY))
            errors = (direction * (radius / length)[..., None]) @ rows.T
            furthest = np.maximum(furthest, (self._moved(errors) @ shares).max(0))
            slopes = (self._moved(errors + SMALL_ERROR) - self._moved(errors - SMALL_ERROR)) / (2 * SMALL_ERROR)
        return side * furthest + 0.0  # which is never a negative zero
