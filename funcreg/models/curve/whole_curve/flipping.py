"""The wild cluster bootstrap of a term's statistics: whole units flip the signs of their null residuals.

The standard errors are worked out again on each flip, as in Welch's test, so unequal spread is not taken for an effect.
"""

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.formula.design import Design
from funcreg.models.curve.adaptive.crossing import noise_of, others_effects
from funcreg.models.curve.adaptive.reduction import reductions_of
from funcreg.models.curve.model import CurvePosterior
from funcreg.models.curve.residual_curves import residual_curves
from funcreg.models.curve.whole_curve.blocks import Blocks, blocks_of
from funcreg.models.curve.whole_curve.statistics import hotellings_statistics, p_value, pointwise_statistics
from funcreg.numerics.linear import chunks, column_space, project_out

N_FLIPS = 999
# Fewer agree in sign too often by chance: the test then misses any effect, or takes a wide spread for one.
FEWEST_FLIPPED_UNITS = 4.9
MOST_VALUES = 400  # over all contrasts and channels: beyond, neighbouring points are averaged
FEWEST_POINTS = 16
MOST_DIRECTIONS = 24  # in Hotelling's statistics
FEWEST_BLOCKS_FOR_SIGNS = 9  # fewer have too few patterns of signs, and get Webb's six weights
WEBBS_WEIGHTS = np.outer([-1, 1], np.sqrt([0.5, 1, 1.5])).ravel()
ROUNDING = 1e-10  # of a channel's largest residual


def whole_curve_p(
    weights: np.ndarray, trajectories: Trajectories, design: Design, posterior: CurvePosterior, seed: int
) -> float | None:
    """For the hypothesis that every row of `weights` gives a curve of zeros. None if too few units would decide it."""
    contrasts = column_space((weights / np.linalg.norm(weights, axis=1, keepdims=True)).T).T
    values = _null_residuals(contrasts, trajectories, design, posterior)
    groupings = []
    for stratum in design.independent_strata:
        own = values - sum(others_effects(stratum, design, values))
        groupings.append(blocks_of(reductions_of(stratum, design, own)[-1], own, contrasts))
    if any(blocks.n_effective < FEWEST_FLIPPED_UNITS for blocks in groupings):
        return None
    if len(groupings) > 1:
        # Crossed groupings each hold the noise, which must count once.
        noise = len(contrasts) * (noise_of(design, values) ** 2).sum(0).ravel()
        shared = np.minimum(noise, groupings[0].variance)
        groupings[1:] = [blocks.without(shared) for blocks in groupings[1:]]

    rng = np.random.default_rng(seed)
    signs = [_signs(len(blocks), rng) for blocks in groupings]
    scatter = np.concatenate([blocks.effect for blocks in groupings]).reshape(-1, values[0].size)
    directions = np.linalg.svd(scatter, full_matrices=False)[2][:MOST_DIRECTIONS].T
    rotated = [blocks.along(directions) for blocks in groupings]
    statistics = []
    for flips in chunks(N_FLIPS + 1, scatter.size):
        pointwise = pointwise_statistics(*_flipped(groupings, signs, flips))
        statistics.append(np.c_[pointwise, hotellings_statistics(*_flipped(rotated, signs, flips))])
    return p_value(np.concatenate(statistics))


def _null_residuals(
    contrasts: np.ndarray, trajectories: Trajectories, design: Design, posterior: CurvePosterior
) -> np.ndarray:
    """Curves x channels x points, with each channel of unit size. Gaps are filled without the effect under test."""
    null_rows = project_out(contrasts.T, design.rows.T).T
    n_points = len(trajectories.t)
    n_kept = min(n_points, max(MOST_VALUES // (len(contrasts) * len(trajectories.channels)), FEWEST_POINTS))
    edges = np.linspace(0, n_points, n_kept + 1).astype(int)
    parts = residual_curves(trajectories, null_rows, posterior.mean)
    residuals = np.concatenate([np.add.reduceat(part, edges[:-1], axis=2) for part in parts]) / np.diff(edges)
    size = np.sqrt(residuals.var(0).mean(1, keepdims=True))
    varies = size > ROUNDING * np.abs(residuals).max((0, 2))[:, None]
    return residuals / np.where(varies, size, np.inf)


def _signs(n_blocks: int, rng: np.random.Generator) -> np.ndarray:
    """The first row is the study as it was observed."""
    choices = np.array([-1.0, 1.0]) if n_blocks >= FEWEST_BLOCKS_FOR_SIGNS else WEBBS_WEIGHTS
    return np.vstack([np.ones(n_blocks), rng.choice(choices, (N_FLIPS, n_blocks))])


def _flipped(groupings: list[Blocks], signs: list[np.ndarray], flips: slice) -> tuple[np.ndarray, np.ndarray]:
    """The effects and the errors' terms. Crossed groupings each add their own."""
    effects = np.array([np.tensordot(own[flips], blocks.effect, 1) for blocks, own in zip(groupings, signs)])
    errors = [np.tensordot(own[flips], blocks.errors, 1) for blocks, own in zip(groupings, signs)]
    effect = effects.sum(0)
    if flips.start == 0:
        # Unflipped, the first grouping alone gives the whole observed effect.
        effect[0] = effects[0, 0]
    return effect, errors[0] if len(errors) == 1 else np.concatenate(errors, axis=1)
