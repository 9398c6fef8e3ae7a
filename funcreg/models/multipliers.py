"""How many spreads wide a band must be to hold whole curves.

Two simulations each give the distribution of the largest |error| / spread over all points, channels and contrasts of
a family: one with normal errors, and one that resamples the units, which answers to skew. The band takes the larger
quantile.
"""

import os
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from funcreg.matrices.linear import column_space, scatter_root
from funcreg.models.unit_errors import Group, Share, UnitErrors

N_SIMULATIONS = 4000
BATCH_VALUES = 500_000
MOST_SUMMED_FIELDS = 16


@dataclass(frozen=True)
class _Source:
    """A share in single precision, with the points of all channels side by side, in units of the contrast's spread."""

    contrast: int
    share: Share
    scale: np.ndarray  # values: 1 / spread
    dof: float
    prior: np.ndarray  # values
    contributions: np.ndarray  # units x values, centred
    squares: np.ndarray  # units x values: each unit's term in the model's variance


def band_multiplier(
    errors: UnitErrors, family: list[list[Share]], spreads: list[np.ndarray], level: float, rng: np.random.Generator
) -> float:
    by_group: dict[int, list[_Source]] = defaultdict(list)
    for contrast, (shares, spread) in enumerate(zip(family, spreads)):
        for share in shares:
            by_group[id(share.group)].append(_source(errors, contrast, share, spread))
    if not by_group:
        return 0.0
    shape = (len(family), max(250, min(N_SIMULATIONS // 4, BATCH_VALUES // spreads[0].size)), spreads[0].size)
    n_batches = -(-N_SIMULATIONS // shape[1])
    simulations = [[_NormalErrors(errors, sources) for sources in by_group.values()]]
    simulations.append([_Resampling(errors, sources) for sources in by_group.values()])  # type: ignore[misc]
    quantiles = []
    for groups in simulations:
        largest = []
        for _ in range(n_batches):
            error, model, sandwich = np.zeros((3, *shape), np.float32)
            for group in groups:
                group.add(error, model, sandwich, rng)
            np.maximum(model, sandwich, out=model)
            largest.append((np.square(error, out=error) / np.maximum(model, 1e-12, out=model)).max((0, 2)))
        quantiles.append(np.sqrt(np.quantile(np.concatenate(largest), level)))
    if os.environ.get("TRACE"):
        TRACE.append(quantiles)
    return float(max(quantiles))


TRACE: list = []


def _source(errors: UnitErrors, contrast: int, share: Share, spread: np.ndarray) -> _Source:
    group = share.group
    scale = 1 / spread.ravel()
    parts = errors.parts(share, group.few) * np.sqrt(len(group.units) / len(group.few))
    contributions = errors.contributions(share, parts, group.few).reshape(len(group.few), -1) * scale
    squares = (parts**2).sum(0).reshape(len(group.few), -1) * (group.inflation[group.few, None] * scale) ** 2
    return _Source(
        contrast,
        share,
        scale,
        group.sandwich_dof(share.spread_over[:, 0]),
        (errors.prior_variance(share).ravel() * scale**2).astype(np.float32),
        (contributions - contributions.mean(0)).astype(np.float32),
        (squares / (errors.delta + group.nu)).astype(np.float32),
    )


class _NormalErrors:
    """One group's errors drawn from its C, and the variances that a sample of its size would estimate."""

    def __init__(self, errors: UnitErrors, sources: list[_Source]) -> None:
        self.sources, self.centre = sources, errors.centre
        group: Group = sources[0].share.group
        self.data_share = group.nu / (errors.delta + group.nu)
        # The contrasts share their random numbers, in as few dimensions as they span together.
        span = column_space(np.hstack([source.share.spread_over for source in sources]))
        residuals = errors.residuals[group.units[group.few]] * np.sqrt(len(group.units) / len(group.few))
        self.roots, self.widenings, mixings = [], [], []
        for source in sources:
            within = span.T @ source.share.spread_over @ source.share.within / np.sqrt(errors.delta + group.nu)
            widening = np.ravel(source.share.widening) * source.scale
            root = errors.smooth(np.tensordot(within, residuals, (1, 1))).reshape(-1, len(widening))
            mixing = np.sqrt(errors.delta) * np.hstack(list(np.tensordot(within, errors.channel_root, 1)))
            # Channels may differ in size by more than single precision spans.
            size = np.linalg.norm(mixing, axis=1).clip(1e-300)
            self.roots.append((root * widening).astype(np.float32))
            self.widenings.append((widening * size.repeat(len(errors.t))).astype(np.float32))
            mixings.append(mixing / size[:, None])
        self.mixings = np.split(scatter_root(np.vstack(mixings).T).T.astype(np.float32), len(sources))

    def add(self, error: np.ndarray, model: np.ndarray, sandwich: np.ndarray, rng: np.random.Generator) -> None:
        size = error.shape[1]
        own = rng.standard_normal((size, len(self.roots[0])), np.float32)
        kernel = self.centre.curves(
            rng.standard_normal((self.mixings[0].shape[1], size, self.centre.n_normals), np.float32)
        )
        # Each variance is a mean of squares of other simulated errors, which saves drawing more.
        others = [
            (np.arange(size) + shift) % size for shift in 1 + rng.choice(size - 1, MOST_SUMMED_FIELDS, replace=False)
        ]
        for source, root, mixing, widening in zip(self.sources, self.roots, self.mixings, self.widenings):
            field = np.tensordot(mixing, kernel, 1).swapaxes(0, 1).reshape(size, -1) * widening
            field += own @ root
            error[source.contrast] += field
            variance = _sample_variance(np.square(field, out=field), source.dof, others)
            sandwich[source.contrast] += variance
            if not os.environ.get("NOFLOOR"):
                model[source.contrast] += source.prior + np.float32(self.data_share) * variance


def _sample_variance(squares: np.ndarray, dof: float, others: list[np.ndarray]) -> np.ndarray:
    """Means of other rows of `squares`, with the mean and variance of a chi-square on `dof` degrees of freedom."""
    n_whole = min(int(dof + 1e-6), MOST_SUMMED_FIELDS)
    total = squares[others[0]]
    for rows in others[1:n_whole]:
        total += squares[rows]
    if n_whole == MOST_SUMMED_FIELDS:
        kept = np.float32(np.sqrt(n_whole / dof))
        return kept / n_whole * total + (1 - kept) * squares.mean(0)
    if dof - n_whole < 0.01:
        return total / np.float32(n_whole)
    # One more row gets the weight w that solves (n + w)^2 = dof (n + w^2).
    weight = np.float32(n_whole * (dof - n_whole) / (n_whole + np.sqrt(dof * n_whole * (n_whole + 1 - dof))))
    return (total + weight * squares[others[n_whole]]) / (n_whole + weight)


class _Resampling:
    """One group's units drawn again with replacement, and both variances worked out anew."""

    def __init__(self, errors: UnitErrors, sources: list[_Source]) -> None:
        self.sources = sources
        self.total_dof = np.float32(errors.delta + sources[0].share.group.nu)

    def add(self, error: np.ndarray, model: np.ndarray, sandwich: np.ndarray, rng: np.random.Generator) -> None:
        size, n = error.shape[1], len(self.sources[0].contributions)
        drawn = rng.integers(n, size=(size, n)) + n * np.arange(size)[:, None]
        counts = np.bincount(drawn.ravel(), minlength=size * n).reshape(size, n).astype(np.float32)
        for source in self.sources:
            total = counts @ source.contributions
            error[source.contrast] += total
            np.square(total, out=total)
            sandwich[source.contrast] += counts @ (source.contributions**2 * (n / (n - 1))) - total / (n - 1)
            model[source.contrast] += source.prior + (counts @ source.squares - total / self.total_dof).clip(0)
