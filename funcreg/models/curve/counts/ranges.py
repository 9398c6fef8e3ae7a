"""The limits of a weighted sum of rates or probabilities.

They are its least and its greatest value while the coefficients stay within so many standard errors of theirs.
They keep to what is possible, and for few events they are about the likelihood ratio's.

An error that all parts of a difference share, such as a subject's gain, changes its size and never its sign. So it is
applied last, and a difference of two rates is zero just where their ratio is 1.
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

    @cached_property
    def gradient_of_sign(self) -> np.ndarray:
        """Bins x columns: the gradient without the shared error. For two parts it is along their log ratio."""
        return self._chained(self._slopes, np.zeros_like(self.eta)) @ self.blend.rows

    def standardised_root(self) -> np.ndarray:
        """Rank x bins: of the correlation of the errors that can change its sign."""
        gradient = self.gradient_of_sign
        return np.einsum("rki,ki->rk", self.root, gradient) / np.sqrt(variance_along(gradient, self.covariance))

    def after(self, errors: np.ndarray, stretch: np.ndarray) -> np.ndarray:
        """Its value after errors of the coefficients, which are anything x bins x columns."""
        return self._moved(*self._split(errors @ self.blend.rows.T, stretch)) @ self.blend.shares

    def limits(self, radius: np.ndarray, stretch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The lower and the upper, for a number of standard errors in each bin. `stretch` multiplies the shared one."""
        return self._limit(radius, stretch, side=-1), self._limit(radius, stretch, side=1)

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

    @cached_property
    def _sharing(self) -> np.ndarray:
        """Bins x parts: the weights that average the parts' errors to the shared one. Only a difference has one."""
        if self.link is None or (self.blend.shares >= 0).all():
            return np.zeros_like(self.eta)
        weights = self._slopes * np.abs(self.blend.shares)
        return weights / weights.sum(1, keepdims=True).clip(TINY)

    def _split(self, errors: np.ndarray, stretch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The parts' own errors, and the shared one."""
        shared = (errors * self._sharing).sum(-1, keepdims=True)
        return errors - shared, shared * stretch[:, None]

    def _chained(self, in_own: np.ndarray, in_shared: np.ndarray) -> np.ndarray:
        """The blend's slope in each part's whole error, from the parts' slopes in their own and in the shared one."""
        shares = self.blend.shares
        return in_own * shares + self._sharing * ((in_shared - in_own) @ shares)[..., None]

    def _moved(self, own: np.ndarray, shared: np.ndarray) -> np.ndarray:
        if self.link is None:
            return self.parts + own
        apart = self.link.moved(self.parts, own)
        return self.link.moved_together(apart, shared) if self._sharing.any() else apart

    def _limit(self, radius: np.ndarray, stretch: np.ndarray, side: int) -> np.ndarray:
        """Fixed-point search on the confidence ellipsoid: go to its edge along the gradient, and take that anew."""
        rows = self.blend.rows
        shares = self.blend.shares
        # A rate near zero has no slope, yet can rise far. So a second search starts from each part's own reach.
        # A third heads for a change of sign.
        own_sd = np.sqrt(((rows @ self.covariance) * rows).sum(2).clip(TINY))
        reach = np.where(side * shares < 0, -1, 1) * radius[:, None].clip(SMALL_ERROR) * own_sd
        over_reach = (self._moved(reach, np.zeros(1)) - self.parts) / reach
        slopes = np.array([self._slopes * shares, over_reach * shares, self._chained(self._slopes, np.zeros(1))])
        furthest = side * self.estimate
        for _ in range(N_TURNS if len(shares) > 1 else 1):
            gradient = side * slopes @ rows
            direction = np.einsum("kij,skj->ski", self.covariance, gradient)
            length = np.sqrt((gradient * direction).sum(2).clip(TINY))
            own, shared = self._split((direction * (radius / length)[..., None]) @ rows.T, stretch)
            reached = self._moved(own, shared)
            furthest = np.maximum(furthest, (side * reached @ shares).max(0))
            in_own = (self._moved(own + SMALL_ERROR, shared) - reached) / SMALL_ERROR
            in_shared = (self._moved(own, shared + SMALL_ERROR) - reached) / SMALL_ERROR
            slopes = self._chained(in_own, in_shared * stretch[:, None])
        return side * furthest + 0.0  # which is never a negative zero


def variance_along(gradient: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Bins, to first order."""
    return np.einsum("ki,kij,kj->k", gradient, covariance, gradient).clip(TINY)
