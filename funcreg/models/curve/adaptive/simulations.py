"""Simulated errors of contrasts, with the variances that each simulated sample would estimate.

All is in single precision, with the points of all channels side by side, in units of the contrast's spread.
"""

from dataclasses import dataclass

import numpy as np

from funcreg.models.curve.adaptive.shares import Share
from funcreg.numerics.linear import TINY, column_space, scatter_root

MOST_SUMMED_FIELDS = 16
FEWEST_DOF = 2  # on one degree of freedom the sandwich says nothing, and the spread is the model's
SAME_DOF = 0.01
DOF_ROUNDING = 1e-6


@dataclass(frozen=True)
class Totals:
    """Each is contrasts x simulations x values, summed over the groups."""

    error: np.ndarray
    model: np.ndarray  # the model's variance
    sandwich: np.ndarray  # the sandwich's


@dataclass(frozen=True, kw_only=True)
class Source:
    """One group's share of one contrast."""

    contrast: int
    share: Share
    scale: np.ndarray  # values: 1 / spread
    dof: float  # of its sandwich variance
    prior: np.ndarray  # values: the kernel's term in the model's variance
    contributions: np.ndarray  # units x values, centred
    squares: np.ndarray  # units x values: each unit's term in the model's variance

    @property
    def weighs_units_alike(self) -> bool:
        return self.dof > self.share.nu - SAME_DOF


def source_of(contrast: int, share: Share, spread: np.ndarray) -> Source:
    group = share.group
    scale = 1 / spread.ravel()
    parts = share.parts(group.few) * group.few_scale
    contributions = share.contributions(parts, group.few).reshape(len(group.few), -1) * scale
    squares = (parts**2).sum(0).reshape(len(group.few), -1) * (share.inflation[group.few, None] * scale) ** 2
    return Source(
        contrast=contrast,
        share=share,
        scale=scale,
        dof=max(share.sandwich_dof, FEWEST_DOF),
        prior=(share.prior_variance().ravel() * scale**2).astype(np.float32),
        contributions=(contributions - contributions.mean(0)).astype(np.float32),
        squares=(squares / share.dof).astype(np.float32),
    )


class NormalErrors:
    """One group's errors drawn from its C, and the variances that a sample of its size would estimate."""

    def __init__(self, sources: list[Source]) -> None:
        group = sources[0].share.group
        errors = sources[0].share.errors
        self.sources = sources
        self.centre = errors.centre
        # The contrasts share their random numbers, in as few dimensions as they span together.
        span = column_space(np.hstack([source.share.spread_over for source in sources]))
        residuals = errors.residuals[group.units[group.few]] * group.few_scale
        self.roots = []
        self.widenings = []
        mixings = []
        for source in sources:
            within = span.T @ source.share.spread_over @ source.share.within / np.sqrt(source.share.dof)
            widening = np.ravel(source.share.widening) * source.scale
            root = errors.smooth(np.tensordot(within, residuals, (1, 1))).reshape(-1, len(widening))
            mixing = np.sqrt(errors.delta) * np.hstack(list(np.tensordot(within, errors.channel_root, 1)))
            # Channels may differ in size by more than single precision spans.
            size = np.linalg.norm(mixing, axis=1).clip(TINY)
            self.roots.append((root * widening).astype(np.float32))
            self.widenings.append((widening * size.repeat(len(errors.t))).astype(np.float32))
            mixings.append(mixing / size[:, None])
        self.mixings = np.split(scatter_root(np.vstack(mixings).T).T.astype(np.float32), len(sources))

    def add(self, totals: Totals, rng: np.random.Generator) -> None:
        size = totals.error.shape[1]
        own = rng.standard_normal((size, len(self.roots[0])), np.float32)
        normals = rng.standard_normal((self.mixings[0].shape[1], size, self.centre.n_normals), np.float32)
        kernel = self.centre.curves(normals)
        # Each variance is a mean of squares of other simulated errors, which saves drawing more.
        others = (np.arange(size) + 1 + rng.choice(size - 1, (MOST_SUMMED_FIELDS, 1), replace=False)) % size
        for source, root, mixing, widening in zip(self.sources, self.roots, self.mixings, self.widenings):
            field = np.tensordot(mixing, kernel, 1).swapaxes(0, 1).reshape(size, -1) * widening
            field += own @ root
            totals.error[source.contrast] += field
            squares = np.square(field, out=field)
            variance = _sample_variance(squares, source.dof, others)
            totals.sandwich[source.contrast] += variance
            if not source.weighs_units_alike:
                variance = _sample_variance(squares, max(source.share.nu, FEWEST_DOF), others)
            totals.model[source.contrast] += source.prior + np.float32(source.share.nu / source.share.dof) * variance


def _sample_variance(squares: np.ndarray, dof: float, others: np.ndarray) -> np.ndarray:
    """Means of other rows of `squares`, with the mean and variance of a chi-square on `dof` degrees of freedom."""
    n_whole = min(int(dof + DOF_ROUNDING), MOST_SUMMED_FIELDS)
    total = squares[others[0]]
    for rows in others[1:n_whole]:
        total += squares[rows]
    if n_whole == MOST_SUMMED_FIELDS:
        kept = np.float32(np.sqrt(n_whole / dof))
        return kept / n_whole * total + (1 - kept) * squares.mean(0)
    if dof - n_whole < SAME_DOF:
        return total / np.float32(n_whole)
    # One more row gets the weight w that solves (n + w)^2 = dof (n + w^2).
    weight = np.float32(n_whole * (dof - n_whole) / (n_whole + np.sqrt(dof * n_whole * (n_whole + 1 - dof))))
    return (total + weight * squares[others[n_whole]]) / (n_whole + weight)


class Resampling:
    """One group's units drawn again with replacement, and both variances worked out anew."""

    def __init__(self, sources: list[Source]) -> None:
        self.sources = sources

    def add(self, totals: Totals, rng: np.random.Generator) -> None:
        size = totals.error.shape[1]
        n = len(self.sources[0].contributions)
        drawn = rng.integers(n, size=(size, n)) + n * np.arange(size)[:, None]
        counts = np.bincount(drawn.ravel(), minlength=size * n).reshape(size, n).astype(np.float32)
        for source in self.sources:
            error = counts @ source.contributions
            totals.error[source.contrast] += error
            squared = np.square(error, out=error)
            totals.sandwich[source.contrast] += counts @ (source.contributions**2 * (n / (n - 1))) - squared / (n - 1)
            totals.model[source.contrast] += source.prior + (
                counts @ source.squares - squared / np.float32(source.share.dof)
            ).clip(0)
