"""Features on a cyclic axis, where a window may cross the origin and a time is an angle."""

import numpy as np

from funcreg.curves.resampling import PERIOD_ROUNDING
from funcreg.curves.steps.unwrap import nearest
from funcreg.errors import InputError
from funcreg.results.features import Window, checked_window

# The mean cosine of the times about their condition's centre. Here their sd is a fifth of the cycle, and one in a
# hundred is put in the wrong cycle.
LEAST_CONCENTRATION = 0.5


def two_cycles(t: np.ndarray, curves: np.ndarray, period: float) -> tuple[np.ndarray, np.ndarray]:
    """The axis and the curves twice over, so that every arc of the cycle is a plain window."""
    is_new = t + period > t[-1] + PERIOD_ROUNDING * period
    return np.r_[t, t[is_new] + period], np.c_[curves, curves[:, is_new]]


def arc_of(between: Window, t: np.ndarray, period: float) -> Window:
    """A window on the axis of two cycles. One that ends before it starts runs through the origin."""
    start, end = checked_window(between)
    first = t[0]
    last = first + period
    if start == end or not (first <= start < last and first <= end <= last):
        raise InputError(f"`between` is {between}, but must be two different times from {first:g} to {last:g}.")
    return start, end if start < end else end + period


def gathered(times: np.ndarray, cell: np.ndarray, period: float) -> np.ndarray | None:
    """The times moved by whole cycles, so that 23 h and 1 h average to midnight. None if they have no centre.

    Each condition gathers about its own centre, since two may lie half a cycle apart.
    """
    _, cell = np.unique(cell, return_inverse=True)
    centres = np.array([_circular_mean(times[cell == own], period) for own in range(cell.max() + 1)])
    centres = nearest(centres, _circular_mean(centres, period), period)
    if np.cos(2 * np.pi * (times - centres[cell]) / period).mean() < LEAST_CONCENTRATION:
        return None
    return nearest(times, centres[cell], period)


def whole_cycles_past(times: np.ndarray, start: float, period: float) -> np.ndarray:
    """What to take from each time to bring it into the cycle that begins at `start`."""
    return period * np.floor((times - start) / period + PERIOD_ROUNDING)


def _circular_mean(times: np.ndarray, period: float) -> float:
    return float(np.angle(np.exp(2j * np.pi * times / period).sum()) * period / (2 * np.pi))
