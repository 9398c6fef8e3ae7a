"""Noticing that a difference between curves that were not aligned is mostly a delay.

To first order, a delay d(t) changes a curve by -d(t) times its slope. So each effect is regressed on a constant and
the mean curve, which stand for changes of level and size, and then also on the mean's slope times each smooth delay.
A delay as long as a peak is wide is past the first order, and is found by aligning one level's mean to the other's.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from funcreg.curves.steps.align import Align
from funcreg.curves.timing import axis_of
from funcreg.errors import listing
from funcreg.formula.terms import Term
from funcreg.numerics.aligner import CLOSE_LIKENESS, FEWEST_POINTS
from funcreg.numerics.linear import TINY, column_space, evenly, project_out
from funcreg.numerics.registration import Template, find_warps
from funcreg.numerics.shapes import centred, dot, standardised
from funcreg.numerics.warps import Warps

if TYPE_CHECKING:
    from funcreg.results.curve_fit import CurveFit

LEAST_EXPLAINED = 0.8  # by a delay, of what level and size leave
LEAST_SHARE = 0.4  # of the whole effect, in the channel where it is plainest
LONGEST_DELAY = 0.25  # of the axis: beyond that, the slope merely serves to draw some other difference
MOST_ALIKE = 0.85  # the squared correlation of two means, above which a delay between them is short
MOST_EXAMINED_TERMS = 40
MOST_EXAMINED_CHANNELS = 6  # for a long delay
MOST_EXAMINED_CURVES = 200
N_NAMED_TERMS = 3


@dataclass(frozen=True, kw_only=True)
class _ChannelWeights:
    """How much each channel counts, so that one of noise hides nothing."""

    shared: np.ndarray  # channels: the share of the curves' variance that is their mean shape
    weight: np.ndarray  # channels: the root of that share, over the curves' standard deviation


def delay_in_words(fit: "CurveFit") -> str | None:
    """What to tell the user, if any effect looks like a delay."""
    curves = fit.trajectories
    effects = [term for term in fit.reported if term.kind != "mean"][:MOST_EXAMINED_TERMS]
    can_be_aligned = not (curves.is_sparse or curves.n_rotation_channels) and len(curves.t) >= 2 * FEWEST_POINTS
    was_aligned = any(isinstance(step, Align) for step in fit.steps)
    if not effects or not can_be_aligned or was_aligned or fit.provenance.prior_only:
        return None
    mean = fit.posterior.mean(fit.design.rows.mean(0))
    warps = Warps.smooth(axis_of(curves))
    channels = _weights_of_channels(curves.values[evenly(len(curves.values), MOST_EXAMINED_CURVES)])
    delayed = [
        term.name
        for term in effects
        if _is_a_short_delay(fit, term, mean, channels, warps) or _is_a_long_delay(fit, term, channels, warps)
    ]
    if not delayed:
        return None
    return (
        f"The effect in {listing(delayed, N_NAMED_TERMS)} looks like a difference in timing: much the same shape, "
        "coming earlier or later. Fit with --align warp, or --align shift, to tell timing from amplitude."
    )


def _weights_of_channels(values: np.ndarray) -> _ChannelWeights:
    is_seen = ~np.isnan(values)
    deviations = centred(np.nan_to_num(values), is_seen)
    variance = (deviations**2).sum((0, 2)) / is_seen.sum((0, 2)).clip(1)
    shared = np.nan_to_num(standardised(values)).mean(0).var(1)
    weight = np.sqrt(np.divide(shared, variance, out=np.zeros(len(shared)), where=variance > 0))
    return _ChannelWeights(shared=shared, weight=weight)


def _is_a_short_delay(fit: "CurveFit", term: Term, mean: np.ndarray, channels: _ChannelWeights, warps: Warps) -> bool:
    effect = fit.posterior.mean(term.weights)
    functions = warps.functions if warps.axis.period else np.vstack([np.ones(len(warps.axis.t)), warps.functions])
    changes = -warps.axis.slopes(mean) * functions[:, None]  # functions x channels x points
    rest = np.empty(effect.shape)
    free = np.empty(changes.shape)
    for channel, own in enumerate(mean):
        level_and_size = column_space(np.column_stack([np.ones(len(own)), _unit(own - own.mean())]))
        rest[channel] = project_out(level_and_size, effect[channel])
        free[:, channel] = project_out(level_and_size, changes[:, channel].T).T

    # One delay serves all channels, whatever their units.
    weight = channels.weight[:, None]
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


def _is_a_long_delay(fit: "CurveFit", term: Term, channels: _ChannelWeights, warps: Warps) -> bool:
    """In any one channel: the two means are unlike, and much the same once one of them is moved."""
    levels = _means_compared(fit, term)
    if not levels:
        return False
    means = standardised(np.array([fit.posterior.mean(level.weights) for level in levels]))
    correlations = (means[0] * means[1]).mean(1)
    families = [warps] if warps.axis.period else [Warps.shifts(warps.axis), warps]
    unlike = [channel for channel in np.argsort(-channels.shared) if correlations[channel] ** 2 < MOST_ALIKE]
    for channel in unlike[:MOST_EXAMINED_CHANNELS]:
        pair = means[:, [channel]]
        misfit = 1 - max(_likeness_once_moved(pair, family) for family in families)
        if misfit < min((1 - LEAST_EXPLAINED) * (1 - correlations[channel] ** 2), 1 - CLOSE_LIKENESS):
            estimate = fit.estimate(term)
            if (np.abs(estimate.mean) > estimate.half_width_towards_zero)[channel].any():
                return True
    return False


def _means_compared(fit: "CurveFit", term: Term) -> list[Term]:
    """The two reported means whose difference a term is, if there are such."""
    if term.kind != "difference" or len(term.effects) != 1:
        return []
    (effect,) = term.effects
    settings = [term.given | {effect.variable: level} for level in (effect.low, effect.high)]
    means = [own for own in fit.reported if own.kind == "mean" and own.given in settings]
    return means if len(means) == len(settings) else []


def _likeness_once_moved(pair: np.ndarray, warps: Warps) -> float:
    """Either may be the better template, since the other may have been cut off by the end of the axis."""
    best = 0.0
    for one, other in (pair, pair[::-1]):
        registered = find_warps(other[None], Template(mean=one, agreement=np.ones(one.shape), noise=0), warps)
        if not registered.found.is_upside_down[0]:
            best = max(best, registered.likeness[0])
    return best


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(np.linalg.norm(vector), TINY)
