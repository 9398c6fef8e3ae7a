"""How many spreads wide a band must be to hold whole curves.

Two simulations each give the distribution of the largest |error| / spread over all points, channels and contrasts of
a family: one with normal errors, and one that resamples the units, which answers to skew. The band takes the larger
quantile.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from funcreg.models.curve.adaptive.unit_errors import Share, UnitErrors
from funcreg.numerics.linear import column_space, scatter_root

N_SIMULATIONS = 4000
BATCH_VALUES = 500_000
MOST_SUMMED_FIELDS = 16
# As the sandwich's variance goes from this to that many times the classical one, the model's loses its credit.
TRUSTED_RATIO, DISTRUSTED_RATIO = 0.8, 1.2


@dataclass(frozen=True)
class _Source:
    """A share in single precision, with the points of all channels side by side, in units of the contrast's spread."""

    contrast: int
    share: Share
    scale: np.ndarray  # values: 1 / spread
    dof: float  # of its sandwich variance
    prior: np.ndarray  # values: the kernel's term in the model's variance
    contributions: np.ndarray  # units x values, centred
    squares: np.ndarray  # units x values: each unit's term in the model's variance


def band_multipliers(
    errors: UnitErrors, family: list[list[Share]], spreads: list[np.ndarray], level: float, rng: np.random.Generator
) -> np.ndarray:
    """One multiplier for a family. Contrasts that rest on very few units get another, so as not to widen the rest."""
    dofs = [sum(share.group.sandwich_dof(share.spread_over[:, 0]) for share in shares) for shares in family]
    is_thin, multipliers = np.array(dofs) < max(dofs) / 3, np.empty(len(family))
    for part in filter(np.any, (is_thin, ~is_thin)):
        own = np.flatnonzero(part)
        share_of_risk = (1 - level) * part.mean()
        multipliers[own] = _multiplier(
            errors, [family[c] for c in own], [spreads[c] for c in own], 1 - share_of_risk, rng
        )
    return multipliers


def _multiplier(
    errors: UnitErrors, family: list[list[Share]], spreads: list[np.ndarray], level: float, rng: np.random.Generator
) -> float:
    sources = [
        [_source(errors, contrast, share, spread) for share in shares]
        for contrast, (shares, spread) in enumerate(zip(family, spreads))
    ]
    by_group: dict[int, list[_Source]] = defaultdict(list)
    for source in (source for own in sources for source in own):
        by_group[id(source.share.group)].append(source)
    if not by_group:
        return 0.0
    shape = (len(family), max(250, min(N_SIMULATIONS // 4, BATCH_VALUES // spreads[0].size)), spreads[0].size)
    alone, floored = _quantiles([_NormalErrors(errors, own) for own in by_group.values()], shape, level, rng)
    _, resampled = _quantiles([_Resampling(errors, own) for own in by_group.values()], shape, level, rng)
    credit = min(_credit(errors, own) for own in sources)
    return float(max(credit * floored + (1 - credit) * alone, resampled))


def _quantiles(
    groups: "list[_NormalErrors] | list[_Resampling]",
    shape: tuple[int, int, int],
    level: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """The multiplier for the sandwich's standard error alone, and for the larger of it and the model's."""
    largest = []
    for _ in range(-(-N_SIMULATIONS // shape[1])):
        error, model, sandwich = np.zeros((3, *shape), np.float32)
        for group in groups:
            group.add(error, model, sandwich, rng)
        np.square(error, out=error)
        np.maximum(model, np.maximum(sandwich, 1e-12, out=sandwich), out=model)
        largest.append([np.divide(error, variance, out=variance).max((0, 2)) for variance in (sandwich, model)])
    return np.sqrt(np.quantile(np.hstack(largest), level, axis=1))


def _credit(errors: UnitErrors, sources: list[_Source]) -> float:
    """How far the normal simulation may count on the model's variance to keep the spread from being too small.

    Not at all for a mean, which needs the slack against skew. Wholly for a difference, where skew largely cancels.
    For a slope between units, as far as the influential ones vary no more than the others.
    """
    weights = np.vstack([source.share.spread_over @ source.share.within for source in sources] or [np.zeros(1)])
    # The first within-unit column is the constant, so its total weight is 1 for a mean and 0 for any comparison.
    if np.abs(weights[:, 0].sum()) > 1e-6 * np.abs(weights).sum():
        return 0.0
    if all(source.dof > source.share.group.nu - 0.01 for source in sources):
        return 1.0
    sandwich = np.sum([(source.contributions**2).sum(0) for source in sources], axis=0)
    classical = [s.squares.sum(0) * (errors.delta + s.share.group.nu) / len(s.share.group.units) for s in sources]
    ratio = np.mean((sandwich + 1e-12) / (np.sum(classical, axis=0) + 1e-12))
    return float(np.interp(ratio, [TRUSTED_RATIO, DISTRUSTED_RATIO], [1, 0]))


def _source(errors: UnitErrors, contrast: int, share: Share, spread: np.ndarray) -> _Source:
    group, scale = share.group, 1 / spread.ravel()
    parts = errors.parts(share, group.few) * np.sqrt(len(group.units) / len(group.few))
    contributions = errors.contributions(share, parts, group.few).reshape(len(group.few), -1) * scale
    squares = (parts**2).sum(0).reshape(len(group.few), -1) * (group.inflation[group.few, None] * scale) ** 2
    prior = errors.prior_variance(share).ravel() * scale**2
    arrays = prior, contributions - contributions.mean(0), squares / (errors.delta + group.nu)
    # On one degree of freedom the sandwich says nothing, and the spread is the model's.
    dof = max(group.sandwich_dof(share.spread_over[:, 0]), 2)
    return _Source(contrast, share, scale, dof, *(array.astype(np.float32) for array in arrays))


class _NormalErrors:
    """One group's errors drawn from its C, and the variances that a sample of its size would estimate."""

    def __init__(self, errors: UnitErrors, sources: list[_Source]) -> None:
        group = sources[0].share.group
        self.sources, self.centre, self.nu = sources, errors.centre, group.nu
        self.data_share = np.float32(group.nu / (errors.delta + group.nu))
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
        normals = rng.standard_normal((self.mixings[0].shape[1], size, self.centre.n_normals), np.float32)
        kernel = self.centre.curves(normals)
        # Each variance is a mean of squares of other simulated errors, which saves drawing more.
        others = (np.arange(size) + 1 + rng.choice(size - 1, (MOST_SUMMED_FIELDS, 1), replace=False)) % size
        for source, root, mixing, widening in zip(self.sources, self.roots, self.mixings, self.widenings):
            field = np.tensordot(mixing, kernel, 1).swapaxes(0, 1).reshape(size, -1) * widening
            field += own @ root
            error[source.contrast] += field
            squares = np.square(field, out=field)
            variance = _sample_variance(squares, source.dof, others)
            sandwich[source.contrast] += variance
            if source.dof < self.nu - 0.01:
                variance = _sample_variance(squares, self.nu, others)
            model[source.contrast] += source.prior + self.data_share * variance


def _sample_variance(squares: np.ndarray, dof: float, others: np.ndarray) -> np.ndarray:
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
