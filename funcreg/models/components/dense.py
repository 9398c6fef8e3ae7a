"""The covariances of whole curves on one axis, by the analysis of variance.

With S the covariance of the units' means, W that of the curves about them, N that of the noise, and c the mean of
1 / trials:

    within = W - N,   between = S - c W;   and with no repeats, between = S - N

With sessions, S and W are those of the sessions' means. With E the covariance of the trials in a session, and h the
mean of 1 / trials in one, a single trial has

    within = W + (1 - h) E - N
"""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.models.components.jackknife import replicates_of_blocks, replicates_of_sum
from funcreg.models.components.layout import BETWEEN, WITHIN, Layout, Split
from funcreg.models.components.metric import Metric, metric_of
from funcreg.models.components.modes import Decomposition, Level, eigen
from funcreg.models.components.noise import FEWEST_POINTS, Noise, Smoother, smoother_for
from funcreg.models.components.sessions import Sessions
from funcreg.models.components.smoothed_noise import NoiseFinder
from funcreg.numerics.linear import TINY, column_space, means_by, moments_by

MOST_BLOCKS = 60  # of the jackknife: Student's quantile is then within 2% of the normal one
MOST_DIRECTIONS = 40  # of a level: twice the most modes that can be asked for
LARGEST_EXACT = 500  # rows or columns, whichever are fewer: above it the directions are found by iteration
N_ITERATIONS = 4
EDGE_MARGIN = 1.0  # how far a mode's singular value must lie above the largest that chance is expected to give


@dataclass(frozen=True, kw_only=True)
class _Spread:
    """A covariance along the directions, and its whole variance. Replicates are the jackknife's, or one for all."""

    covariance: np.ndarray  # replicates x directions x directions
    total: np.ndarray  # replicates
    dof: float

    def times(self, factor: np.ndarray) -> "_Spread":
        return _Spread(covariance=self.covariance * factor[:, None, None], total=self.total * factor, dof=self.dof)

    def plus(self, other: "_Spread") -> "_Spread":
        return replace(self, covariance=self.covariance + other.covariance, total=self.total + other.total)


@dataclass(frozen=True, kw_only=True)
class _Anova:
    """Of curves with repeats. Noise is still in all three."""

    of_means: _Spread  # S
    within: _Spread  # of a single trial
    within_in_means: _Spread  # what variation within the units adds to S: c W, if there are no sessions


def decompose(
    curves: Trajectories,
    layout: Layout,
    sessions: Sessions | None,
    *,
    split: Split,
    scored: Split,
    finder: NoiseFinder,
    weighing: str | None,
    rng: np.random.Generator,
) -> Decomposition:
    """The covariances are those of `split`, and the scores those of `scored`. They differ only in filled gaps."""
    shape = curves.values.shape[1:]
    channels = range(len(curves.channels))
    # The last part is the finest, and the noise is estimated from it.
    parts = [split.between, split.within] if layout.has_repeats else [split.between]
    parts = [part.reshape(-1, *shape) for part in parts]
    noise_dof = (layout.within_dof if layout.has_repeats else layout.between_dof).sum()
    noises = [finder.noise_of(channel, parts[-1][:, channel], noise_dof, curves.t) for channel in channels]

    metric = metric_of(curves, np.sum([(part**2).mean(0) for part in parts], axis=0), weighing)
    smoothers = [smoother_for([part[:, channel] for part in parts], curves) for channel in channels]
    rows = [_smoothed(part, smoothers, metric) for part in parts]
    directions = joint_directions(rows, MOST_DIRECTIONS, rng)
    # Directions x values: a curve's coordinates are its products with these.
    loadings = _smoothed_along(directions.reshape(-1, *shape) * metric.root, smoothers)

    noise = _spread_of_noise(noises, smoothers, metric, loadings, finder.dof)
    of_units = (scored.between @ loadings.T)[layout.unit]
    if layout.has_repeats:
        anova = _anova(rows[0], rows[1], directions, layout, sessions)
        levels = [
            _level(BETWEEN, anova.of_means, anova.within_in_means, of_units),
            _level(WITHIN, anova.within, noise, scored.within @ loadings.T),
        ]
    else:
        levels = [_level(BETWEEN, _spread_between(rows[0], directions, layout), noise, of_units)]
    return Decomposition(
        mean=scored.mean.reshape(shape),
        metric=metric,
        directions=directions,
        levels=levels,
        noise=float(([own.variance for own in noises] * metric.root**2).sum()),
        in_words=_in_words(smoothers, finder, len(curves.t)),
    )


def _anova(
    between: np.ndarray, within: np.ndarray, directions: np.ndarray, layout: Layout, sessions: Sessions | None
) -> _Anova:
    """`between` is units x values, and `within` curves x values."""
    if sessions:
        return _anova_across_sessions(between[layout.unit] + within, directions, sessions)
    S = _spread_between(between, directions, layout)
    W = _spread_within(within, directions, layout)
    c = _mean_over_units(1 / layout.n_trials, layout)
    return _Anova(of_means=S, within=W, within_in_means=W.times(c))


def _anova_across_sessions(rows: np.ndarray, directions: np.ndarray, sessions: Sessions) -> _Anova:
    trials, means = sessions.split(rows)
    upper = sessions.of_means
    lower = sessions.of_trials
    S = _spread_between(means.between, directions, upper)
    W = _spread_within(means.within, directions, upper)
    E = _spread_within(trials.within, directions, lower)
    c = _mean_over_units(1 / upper.n_trials, upper)
    h = _mean_of(1 / lower.n_trials, upper.subject % MOST_BLOCKS, upper.within_dof)
    # This is c h, unless subjects with few sessions also have few trials in each, or many.
    of_trials = _mean_over_units(means_by(upper.unit, 1 / lower.n_trials) / upper.n_trials, upper)
    noise_dof = 1 / (h[0] ** 2 / W.dof + (1 - h[0]) ** 2 / E.dof)
    return _Anova(
        of_means=S,
        within=replace(W.plus(E.times(1 - h)), dof=noise_dof),
        within_in_means=W.times(c).plus(E.times(of_trials - c * h)),
    )


def _mean_over_units(values: np.ndarray, layout: Layout) -> np.ndarray:
    return _mean_of(values, layout.subject_of_unit % MOST_BLOCKS, layout.between_dof)


def _mean_of(values: np.ndarray, block: np.ndarray, dof: np.ndarray) -> np.ndarray:
    """Replicates of their mean, weighted by the degrees of freedom."""
    return replicates_of_sum(block, dof * values) / replicates_of_sum(block, dof).clip(TINY)


def joint_directions(samples: list[np.ndarray], most: int, rng: np.random.Generator) -> np.ndarray:
    """Orthonormal rows that span the leading principal components of each sample."""
    return column_space(np.hstack([_leading_directions(sample, most, rng) for sample in samples])).T


def _leading_directions(rows: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """As columns. Those of a large matrix come from randomised subspace iteration."""
    if min(rows.shape) > LARGEST_EXACT:
        directions = rng.standard_normal((rows.shape[1], 2 * most))
        for _ in range(N_ITERATIONS):
            directions = np.linalg.qr(rows.T @ (rows @ directions))[0]
        return directions @ _leading_directions(rows @ directions, most, rng)
    if len(rows) > rows.shape[1]:
        return eigen(rows.T @ rows)[1][:most].T
    return column_space(rows.T)[:, :most]


def _smoothed_along(values: np.ndarray, smoothers: list[Smoother]) -> np.ndarray:
    """From rows x channels x points to rows x values."""
    return np.hstack([smoother(values[:, channel]) for channel, smoother in enumerate(smoothers)])


def _smoothed(values: np.ndarray, smoothers: list[Smoother], metric: Metric) -> np.ndarray:
    rows = _smoothed_along(values, smoothers)
    rows *= metric.root.ravel()
    return rows


def _spread_of_noise(
    noises: list[Noise], smoothers: list[Smoother], metric: Metric, loadings: np.ndarray, dof: float
) -> _Spread:
    """N, once the curves are smoothed. The channels' noises are independent."""
    kept = np.array([smoother.noise_kept(noise) for smoother, noise in zip(smoothers, noises)])
    by_channel = loadings.reshape(-1, *kept.shape).swapaxes(0, 1)
    roots = [noise.root(own) for noise, own in zip(noises, by_channel)]
    return _Spread(
        covariance=np.sum([root @ root.T for root in roots], axis=0)[None],
        total=np.array([(kept * metric.root**2).sum()]),
        dof=dof,
    )


def _spread_between(rows: np.ndarray, directions: np.ndarray, layout: Layout) -> _Spread:
    return _spread_of(rows, directions, layout.subject_of_unit % MOST_BLOCKS, layout.between_dof)


def _spread_within(rows: np.ndarray, directions: np.ndarray, layout: Layout) -> _Spread:
    return _spread_of(rows, directions, layout.subject % MOST_BLOCKS, layout.within_dof)


def _spread_of(rows: np.ndarray, directions: np.ndarray, block: np.ndarray, dof: np.ndarray) -> _Spread:
    coordinates = rows @ directions.T
    n_free = replicates_of_sum(block, dof).clip(TINY)
    return _Spread(
        covariance=replicates_of_blocks(moments_by(block, coordinates, coordinates)) / n_free[:, None, None],
        total=replicates_of_sum(block, np.einsum("ij,ij->i", rows, rows)) / n_free,
        dof=float(n_free[0]),
    )


def _level(name: str, seen: _Spread, chance: _Spread, coordinates: np.ndarray) -> Level:
    """What is `seen`, less what `chance` alone would give."""
    variances, vectors = eigen(seen.covariance - chance.covariance)
    by_chance = (vectors @ chance.covariance * vectors).sum(2).clip(0)
    # Chance gives singular values up to about sqrt(dof variance) + sqrt(total variance) (Gordon's bound).
    dof = 1 / (1 / seen.dof + 1 / chance.dof)
    edge = (np.sqrt(by_chance[0]) * (1 + EDGE_MARGIN / np.sqrt(dof)) + np.sqrt(chance.total[0] / dof)) ** 2
    is_real = variances[0] + by_chance[0] > edge
    # A mode of few curves also gathers some of the chance variation in all other directions.
    variances = (variances - (chance.total[:, None] - by_chance) / seen.dof).clip(0)
    return Level(
        name=name,
        variances=variances,
        vectors=vectors,
        total=np.maximum(seen.total - chance.total, variances[:, is_real].sum(1)),
        is_real=is_real,
        coordinates=coordinates,
    )


def _in_words(smoothers: list[Smoother], finder: NoiseFinder, n_points: int) -> str:
    sizes = sorted({smoother.basis.shape[1] for smoother in smoothers if smoother.basis is not None})
    words = "Covariances were estimated by moments"
    if sizes:
        count = f"{sizes[0]}" if len(sizes) == 1 else f"{sizes[0]} to {sizes[-1]}"
        words += f", after projecting noisy curves on {count} cubic B-splines"
    if n_points < FEWEST_POINTS:
        return f"{words}. With {n_points} points a curve, noise could not be told from shape, and was left in."
    noise = "The variance of white noise, estimated from sixth differences,"
    if finder.simulated:
        noise = "What their preparation made of white noise, estimated from sixth differences of the recordings,"
    elif finder.is_smoothed:
        noise = "Noise, estimated from the flat part of the curves' spectrum or else from sixth differences,"
    return (
        f"{words}. {noise} was subtracted, and a mode was kept only if it exceeded the largest that chance would give."
    )
