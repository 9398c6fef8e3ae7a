"""Noticing that a difference between curves that were not aligned is mostly a delay.

To first order, a delay d(t) changes a curve by -d(t) times its slope. So each effect is regressed on a constant and
the mean curve, which stand for changes of level and size, and then also on the mean's slope times each smooth delay.
"""

import numpy as np

from funcreg.curves.steps.align import Align
from funcreg.curves.timing import axis_of
from funcreg.errors import listing
from funcreg.formula.terms import Term
from funcreg.numerics.aligner import FEWEST_POINTS
from funcreg.numerics.linear import TINY, column_space, project_out
from funcreg.numerics.shapes import dot
from funcreg.numerics.warps import Warps
from funcreg.results.curve_fit import CurveFit

LEAST_EXPLAINED = 0.8  # by a delay, of what level and size leave
LEAST_SHARE = 0.4  # of the whole effect, in the channel where it is plainest
LONGEST_DELAY = 0.25  # of the axis: beyond that, the slope merely serves to draw some other difference
MOST_EXAMINED_TERMS = 40
N_NAMED_TERMS = 3


def delay_in_words(fit: CurveFit) -> str | None:
    """What to tell the user, if any effect looks like a delay."""
    curves = fit.trajectories
    effects = [term for term in fit.reported if term.kind != "mean"][:MOST_EXAMINED_TERMS]
    can_be_aligned = not (curves.is_sparse or curves.n_rotation_channels) and len(curves.t) >= 2 * FEWEST_POINTS
    was_aligned = any(isinstance(step, Align) for step in fit.steps)
    if not effects or not can_be_aligned or was_aligned or fit.provenance.prior_only:
        return None
    mean = fit.posterior.mean(fit.design.rows.mean(0))
    warps = Warps.smooth(axis_of(curves))
    delayed = [term.name for term in effects if _looks_like_a_delay(fit, term, mean, warps)]
    if not delayed:
        return None
    return (
        f"The effect in {listing(delayed, N_NAMED_TERMS)} looks like a difference in timing: much the same shape, "
        "coming earlier or later. Fit with --align warp, or --align shift, to tell timing from amplitude."
    )


def _looks_like_a_delay(fit: CurveFit, term: Term, mean: np.ndarray, warps: Warps) -> bool:
    effect = fit.posterior.mean(term.weights)
    functions = warps.functions if warps.axis.period else np.vstack([np.ones(len(warps.axis.t)), warps.functions])
    changes = -warps.axis.slopes(mean) * functions[:, None]  # functions x channels x points
    rest = np.empty(effect.shape)
    free = np.empty(changes.shape)
    for channel, own in enumerate(mean):
        level_and_size = column_space(np.column_stack([np.ones(len(own)), _unit(own - own.mean())]))
        rest[channel] = project_out(level_and_size, effect[channel])
        free[:, channel] = project_out(level_and_size, changes[:, channel].T).T

    # One delay serves all channels, each counted by how much its mean varies.
    sd = mean.std(1, keepdims=True)
    weight = np.divide(1, sd, out=np.zeros(sd.shape), where=sd > 0)
    delay = np.linalg.lstsq((free * weight).reshape(len(free), -1).T, (rest * weight).ravel())[0]
    explained = np.tensordot(delay, free, 1)
    if ((explained * weight) ** 2).sum() < LEAST_EXPLAINED * ((rest * weight) ** 2).sum():
        return False
    steepness = ((warps.axis.slopes(mean) * weight) ** 2).sum(0)
    typical_delay = np.sqrt((delay @ functions) ** 2 @ steepness / max(steepness.sum(), TINY))
    is_large = dot(explained, explained) > LEAST_SHARE * dot(effect, effect)
    if not is_large.any() or (term.kind == "difference" and typical_delay > LONGEST_DELAY * warps.axis.span):
        return False
    # Last, since the band is the only costly part.
    band = fit.estimate(term).half_width
    return bool((is_large & (np.abs(explained) > band) & (np.abs(effect) > band)).any())


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(np.linalg.norm(vector), TINY)
