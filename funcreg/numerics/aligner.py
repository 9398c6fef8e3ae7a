"""Which curves are aligned, and to what. Values are curves x channels x points, with NaN in the gaps."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from funcreg.numerics.linear import TINY, chunks, evenly
from funcreg.numerics.registration import Registered, Template, composed, find_warps, learn_template
from funcreg.numerics.shapes import centred, scale_of, shapes_of, smoothing_widths, standardised
from funcreg.numerics.shared_shape import share_a_shape
from funcreg.numerics.warps import ROUNDING, Axis, Interpolant, Warps, way_back

FEWEST_POINTS = 8  # of a curve: with fewer, its level, size and timing can match nearly anything
LEAST_SEEN = 0.3  # of the axis
FEWEST_CURVES = 3
MOST_LEARNING_CURVES = 1000  # more would not improve the template
LEAST_LIKENESS = 0.5  # the share of a curve's variance that the template must explain, or the curve is not moved
FAR_WORSE = 5  # times the median curve's misfit: where the others match closely, more likeness is asked
ENOUGH_LIKENESS = 0.75  # however closely the others match
LEAST_MATCHED = 0.5  # of the curves, or the template stands for none
# Narrow peaks that lie far apart have no clear mean. They are aligned if nearly all then match more closely than noise.
CLOSE_LIKENESS = 0.9
NEARLY_ALL = 0.9
FEWEST_FOR_CLOSE_MATCHES = 6
LEAST_WAVES = 1  # of their template: slow noise that is moved far matches a broader one
WORKING_COPIES = 100  # of a chunk of curves, which then stay in the processor's cache


class Outcome(IntEnum):
    """Whether a curve was moved, or why not."""

    MOVED = 0
    UNLIKE = 1
    UPSIDE_DOWN = 2
    TOO_FAR = 3


@dataclass(frozen=True, kw_only=True)
class Aligner:
    widths: np.ndarray  # channels: of the smoothing before curves are matched, in points
    template: Template  # zero in a channel of noise
    centring: np.ndarray  # points: the delay that makes the training curves' mean delay zero
    least_likeness: float  # of a curve that is moved
    variance_left: float  # between the training curves, as a share of what there was; the mean over the channels

    def with_delays(self, values: np.ndarray, warps: Warps) -> tuple[np.ndarray, np.ndarray]:
        """The aligned curves with their delays as a last channel, and the `Outcome` of each."""
        n_curves, n_channels, n_points = values.shape
        aligned = np.empty((n_curves, n_channels + 1, n_points))
        outcomes = np.empty(n_curves, int)
        for part in chunks(n_curves, WORKING_COPIES * n_channels * n_points):
            shapes = shapes_of(values[part], self.widths, warps.axis.period is not None)
            registered = find_warps(shapes, self.template, warps)
            outcomes[part] = _outcomes(values[part], registered, self.least_likeness)
            aligned[part] = self.moved(values[part], registered.delays, outcomes[part] == Outcome.MOVED, warps.axis)
        return aligned, outcomes

    def moved(self, values: np.ndarray, delays: np.ndarray, is_moved: np.ndarray, axis: Axis) -> np.ndarray:
        delays = composed(delays, self.centring, axis)
        # Rounding error would pass for an effect on timing among curves that differ in size alone.
        delays[~is_moved | (np.abs(delays).max(1) < ROUNDING * axis.span)] = 0
        aligned = np.where(is_moved[:, None, None], self._read_at(axis.t + delays, values, axis), values)
        # A cubic overshoots at each switch between 0 and 1.
        is_on_off = are_on_or_off(values)
        aligned[is_on_off] = aligned[is_on_off].clip(0, 1)
        return np.concatenate([aligned, delays[:, None]], axis=1)

    def _read_at(self, times: np.ndarray, values: np.ndarray, axis: Axis) -> np.ndarray:
        """A gap moves with its curve. Where a curve is moved off the axis, it goes on as the template does."""
        aligned, is_seen = Interpolant(axis, values).at(times, cubic=True)
        aligned[~is_seen] = np.nan
        is_off = axis.is_off(times)
        if not is_off.any():
            return aligned
        mean = self.template.mean
        scaled = scale_of(centred(np.nan_to_num(aligned), is_seen), centred(mean, is_seen)) * mean
        # A curve that ends in a gap is not continued beyond it.
        is_wanted = is_off[:, None] & ~np.isnan(values)
        for curve, channel in np.argwhere(is_wanted.any(2) & is_seen.any(2)):
            seen = is_seen[curve, channel]
            wanted = is_wanted[curve, channel]
            residual = aligned[curve, channel, seen] - scaled[curve, channel, seen]
            continued = np.interp(axis.t[wanted], axis.t[seen], residual)
            aligned[curve, channel, wanted] = scaled[curve, channel, wanted] + continued
        return aligned


def learn_aligner(values: np.ndarray, warps: Warps) -> Aligner | None:
    """None if the curves show no shape that they share."""
    axis = warps.axis
    is_cyclic = axis.period is not None
    values = _learning_curves(values)
    if len(values) < FEWEST_CURVES:
        return None
    widths = smoothing_widths(standardised(values), is_cyclic)
    shapes = shapes_of(values, widths, is_cyclic)
    is_shared = share_a_shape(values, shapes, axis)
    if is_shared.any():
        shapes[:, ~is_shared] = 0
    elif is_cyclic:
        return None
    template = learn_template(shapes, warps)
    registered = find_warps(shapes, template, warps)
    is_upright = ~registered.found.is_upside_down
    likeness = registered.likeness[is_upright]
    if len(likeness) < FEWEST_CURVES or not (is_shared.any() or _match_closely(likeness, template, axis)):
        return None
    least_likeness = float(np.clip(1 - FAR_WORSE * np.median(1 - likeness), LEAST_LIKENESS, ENOUGH_LIKENESS))
    is_matched = _outcomes(values, registered, least_likeness) == Outcome.MOVED
    if is_matched[is_upright].mean() < LEAST_MATCHED:
        return None
    delays = registered.delays
    centring = way_back(delays[is_matched].mean(0), axis)
    aligner = Aligner(
        widths=widths, template=template, centring=centring, least_likeness=least_likeness, variance_left=1
    )
    before = _variance(values)
    after = _variance(aligner.moved(values, delays, is_matched, axis)[:, :-1])
    shares = np.divide(after, before, out=np.ones(len(before)), where=before > 0)
    return replace(aligner, variance_left=float(shares.mean()))


def are_on_or_off(values: np.ndarray) -> np.ndarray:
    """Curves x channels: which hold only 0 and 1."""
    return np.asarray(((values == 0) | (values == 1) | np.isnan(values)).all(2))


def _outcomes(values: np.ndarray, registered: Registered, least_likeness: float) -> np.ndarray:
    found = registered.found
    outcomes = np.full(len(values), Outcome.MOVED)
    outcomes[found.is_at_the_edge] = Outcome.TOO_FAR
    outcomes[registered.likeness < least_likeness] = Outcome.UNLIKE
    # A warp may yet have matched what its search could not.
    is_better_turned = found.correlation**2 > np.maximum(registered.likeness, LEAST_LIKENESS)
    outcomes[found.is_upside_down & is_better_turned] = Outcome.UPSIDE_DOWN
    outcomes[~_have_enough_points(values)] = Outcome.UNLIKE
    return outcomes


def _variance(values: np.ndarray) -> np.ndarray:
    """Between the curves, for each channel."""
    return np.ma.masked_invalid(values).var(0).mean(1).filled(0)


def _have_enough_points(values: np.ndarray) -> np.ndarray:
    n_seen = (~np.isnan(values)).any(1).sum(1)
    return n_seen >= max(FEWEST_POINTS, LEAST_SEEN * values.shape[2])


def _learning_curves(values: np.ndarray) -> np.ndarray:
    """Those that can show a shape. Of many, an even choice by their peaks, so that the rows' order does not count."""
    highest = np.fmax.reduce(values, axis=2)
    varies = (highest > np.fmin.reduce(values, axis=2)).any(1)
    usable = np.flatnonzero(varies & _have_enough_points(values))
    by_peak = usable[np.argsort(np.nansum(highest[usable], axis=1), kind="stable")]
    return values[by_peak[evenly(len(usable), MOST_LEARNING_CURVES)]]


def _match_closely(likeness: np.ndarray, template: Template, axis: Axis) -> bool:
    # As many as a sine wave of the same size and steepness makes along the axis.
    steepness = np.sqrt((axis.slopes(template.mean) ** 2).mean() / max(template.mean.var(1).mean(), TINY))
    n_waves = steepness * axis.span / (2 * np.pi)
    if len(likeness) < FEWEST_FOR_CLOSE_MATCHES or n_waves < LEAST_WAVES:
        return False
    return bool((likeness >= CLOSE_LIKENESS).mean() >= NEARLY_ALL)
