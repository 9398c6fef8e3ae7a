"""Where a template is too flat to show timing. A warp there only follows from what it does elsewhere."""

import numpy as np

from funcreg.numerics.linear import TINY
from funcreg.numerics.registration import Template
from funcreg.numerics.warps import Axis

LEAST_SLOPE = 0.8  # of that of a straight line through the channel's range, along the whole axis
LONGEST_TURN = 0.2  # of the axis: a peak or a trough is flat too, but is timed by the slopes on both its sides


def flats_of(template: Template, axis: Axis) -> np.ndarray:
    """Stretches x (start, end), without those two points. On a cycle, an end may lie in the next lap."""
    # A ripple that the curves do not agree on is no slope.
    agreement = template.agreement / template.agreement.max(1, keepdims=True).clip(TINY)
    slopes = np.abs(axis.slopes(template.mean)) * np.sqrt(agreement)
    least = LEAST_SLOPE * np.ptp(template.mean, axis=1, keepdims=True) / axis.span
    steep = axis.t[(slopes > least).any(0)]
    if not len(steep):
        return np.array([[axis.t[0] - axis.span, axis.t[-1] + axis.span]])
    if axis.period:
        bounds = np.r_[steep, steep[0] + axis.period]
    else:
        bounds = np.r_[axis.t[0] - axis.span, steep, axis.t[-1] + axis.span]
    stretches = np.column_stack([bounds[:-1], bounds[1:]])
    return stretches[np.diff(bounds) > LONGEST_TURN * axis.span]


def is_in_a_flat(t: np.ndarray, flats: np.ndarray, period: float | None) -> np.ndarray:
    laps = [t, t + period] if period else [t]
    times = np.array(laps)[..., None]
    return np.asarray(((times > flats[:, 0]) & (times < flats[:, 1])).any((0, 2)))
