"""From the covariance of each level to its modes, with their intervals and scores."""

from dataclasses import dataclass

import numpy as np

from funcreg.models.components.jackknife import interval, share_interval
from funcreg.models.components.metric import Metric
from funcreg.numerics.linear import RANK_TOLERANCE, TINY

MOST_MODES = 10  # of a level, unless more are asked for
ENOUGH = 0.99  # of a level's variance: the modes beyond it are left out
CLEARLY_ONE_SIDED = 0.3  # a mode's mean over its root mean square: above it, the mean decides its sign
LARGE = 0.5  # of a mode's peak


@dataclass(frozen=True, kw_only=True)
class Level:
    """The smooth variation between subjects, or within them. Replicates are as in jackknife.py."""

    name: str
    variances: np.ndarray  # replicates x modes, the largest first
    vectors: np.ndarray  # replicates x modes x directions
    total: np.ndarray  # replicates: the variance of all modes, also those too small to be here
    is_real: np.ndarray  # modes: whether it stands out from what noise and chance would make
    coordinates: np.ndarray  # curves x directions: this level's part of each curve


@dataclass(frozen=True, kw_only=True)
class Decomposition:
    mean: np.ndarray  # channels x points
    metric: Metric
    directions: np.ndarray  # directions x (channels x points): orthonormal, among curves times the metric's root
    levels: list[Level]
    noise: float  # the variance of the white noise, in the metric
    in_words: str  # how the covariances were estimated


@dataclass(frozen=True, kw_only=True)
class Modes:
    """Those of one level. An *interval* holds the estimate, the lower end and the upper end."""

    level: str
    level_share: np.ndarray  # interval: of the smooth variance, that this level has
    share: np.ndarray  # interval x modes: of the smooth variance
    share_of_level: np.ndarray  # interval x modes
    sd: np.ndarray  # modes: of the true scores
    curves: np.ndarray  # interval x modes x channels x points, in the channels' units for a score of 1
    scores: np.ndarray  # curves x modes

    def __len__(self) -> int:
        return len(self.sd)


def eigen(covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For a stack of matrices, the variances and the vectors (as rows), the largest first."""
    variances, vectors = np.linalg.eigh(covariances)
    return variances[..., ::-1], vectors.mT[..., ::-1, :]


def modes_of(decomposition: Decomposition, level: Level, n_wanted: int | None, probability: float) -> Modes:
    total = np.sum([own.total for own in decomposition.levels], axis=0).clip(TINY)
    kept = _kept(level, n_wanted, negligible=RANK_TOLERANCE * total[0])
    variances = level.variances[:, kept]
    root = decomposition.metric.root
    curves = np.empty((3, len(kept), *root.shape))
    scores = np.empty((len(level.coordinates), len(kept)))
    for position, mode in enumerate(kept):
        vectors = level.vectors[:, mode]
        vectors = vectors * np.where(vectors @ vectors[0] < 0, -1, 1)[:, None]
        shapes = (vectors @ decomposition.directions).reshape(-1, *root.shape) / root
        sign = _sign(shapes[0], decomposition.metric)
        curves[:, position] = interval(sign * shapes, probability)
        scores[:, position] = sign * level.coordinates @ vectors[0]
    return Modes(
        level=level.name,
        level_share=share_interval(level.total / total, probability),
        share=share_interval(variances / total[:, None], probability),
        share_of_level=share_interval(variances / level.total.clip(TINY)[:, None], probability),
        sd=np.sqrt(variances[0]),
        curves=curves,
        scores=scores,
    )


def _kept(level: Level, n_wanted: int | None, negligible: float) -> np.ndarray:
    variances = level.variances[0]
    real = np.flatnonzero(level.is_real & (variances > negligible))
    real = real[np.argsort(-variances[real], kind="stable")]
    if n_wanted:
        return real[:n_wanted]
    explained_before = variances[real].cumsum() - variances[real]
    return real[explained_before < ENOUGH * level.total[0]][:MOST_MODES]


def _sign(shape: np.ndarray, metric: Metric) -> float:
    """A high score raises the curve; or, where the mode is balanced about zero, raises its first large stretch."""
    scaled = shape / metric.scales[:, None]
    mean = (scaled @ metric.weights).sum() / np.sqrt(len(scaled))
    if abs(mean) > CLEARLY_ONE_SIDED:
        return float(np.sign(mean))
    values = scaled.ravel()
    return float(np.sign(values[np.abs(values) >= LARGE * np.abs(values).max()][0]))
