"""Which curves are aligned, and to what. Values are curves x channels x points, with NaN in the gaps."""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.numerics.linear import chunks, evenly
from funcreg.numerics.registration import Template, composed, find_warps, learn_template, way_back
from funcreg.numerics.shapes import centred, scale_of, shapes_of, smoothing_widths, standardised
from funcreg.numerics.shared_shape import share_a_shape
from funcreg.numerics.warps import ROUNDING, Axis, Interpolant, Warps

FEWEST_POINTS = 8  # of a curve: with fewer, its level, size and timing can match nearly anything
LEAST_SEEN = 0.3  # of the axis
FEWEST_CURVES = 3
MOST_LEARNING_CURVES = 1000  # more would not improve the template
LEAST_LIKENESS = 0.5  # the share of a curve's variance that the template must explain, or the curve is not moved
LEAST_MATCHED = 0.5  # of the curves, or the template stands for none
# Narrow peaks that lie far apart have no clear mean. They are aligned if nearly all then match as noise does not.
CLOSE_LIKENESS = 0.9
NEARLY_ALL = 0.9
FEWEST_FOR_CLOSE_MATCHES = 6
WORKING_COPIES = 100  # of a chunk of curves, which then stay in the processor's cache


@dataclass(frozen=True, kw_only=True)
class Aligner:
    widths: np.ndarray  # channels: of the smoothing before curves are matched, in points
    template: Template  # zero in a channel of noise
    centring: np.ndarray  # points: the delay that makes the training curves' mean delay zero
    variance_left: float  # between the training curves, as a share of what there was; the mean over the channels

    def with_delays(self, values: np.ndarray, warps: Warps) -> tuple[np.ndarray, np.ndarray]:
        """The aligned curves with their delays as a last channel, and which of them were moved."""
        n_curves, n_channels, n_points = values.shape
        aligned = np.empty((n_curves, n_channels + 1, n_points))
        is_moved = np.empty(n_curves, bool)
        for part in chunks(n_curves, WORKING_COPIES * n_channels * n_points):
            shapes = shapes_of(values[part], self.widths, warps.axis.period is not None)
            delays, likeness = find_warps(shapes, self.template, warps)
            is_moved[part] = (likeness >= LEAST_LIKENESS) & _have_enough_points(values[part])
            aligned[part] = self.moved(values[part], delays, is_moved[part], warps.axis)
        return aligned, is_moved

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
    delays, likeness = find_warps(shapes, template, warps)
    is_matched = likeness >= LEAST_LIKENESS
    if is_matched.mean() < LEAST_MATCHED or not (is_shared.any() or _match_closely(likeness)):
        return None
    centring = way_back(delays[is_matched].mean(0), axis)
    aligner = Aligner(widths=widths, template=template, centring=centring, variance_left=1)
    before = _variance(values)
    after = _variance(aligner.moved(values, delays, is_matched, axis)[:, :-1])
    shares = np.divide(after, before, out=np.ones(len(before)), where=before > 0)
    return replace(aligner, variance_left=float(shares.mean()))


def are_on_or_off(values: np.ndarray) -> np.ndarray:
    """Curves x channels: which hold only 0 and 1."""
    return np.asarray(((values == 0) | (values == 1) | np.isnan(values)).all(2))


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


def _match_closely(likeness: np.ndarray) -> bool:
    return len(likeness) >= FEWEST_FOR_CLOSE_MATCHES and bool((likeness >= CLOSE_LIKENESS).mean() >= NEARLY_ALL)
