"""The unbroken runs of each curve, which a filter or a derivative takes one at a time."""

from collections.abc import Callable

import numpy as np

# Stamps that were rounded for print have steps of two sizes. With a lost frame, they differ by a whole step.
MOST_ROUNDING = 0.5  # of a step
STEP_DECIMALS = 4  # of a step: sizes that agree so far are one
FEWEST_UNEVEN_POINTS = 3  # two points have one step

Breaks = Callable[[np.ndarray], np.ndarray]  # from times to the positions of the steps that part two runs
Transform = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from times, and curves x points, to curves x points


def along_runs(stamps: np.ndarray, values: np.ndarray, breaks: Breaks, transform: Transform) -> np.ndarray:
    """One channel, curves x points, with each run transformed. Gaps stay gaps."""
    is_seen = ~np.isnan(values)
    shares_the_axis = is_seen.all(1) & (stamps.ndim == 1)
    batches = [np.array([row]) for row in np.flatnonzero(~shares_the_axis & is_seen.any(1))]
    if shares_the_axis.any():
        batches.append(np.flatnonzero(shares_the_axis))
    result = np.full(values.shape, np.nan)
    for rows in batches:
        times = stamps if stamps.ndim == 1 else stamps[rows[0]]
        seen = np.flatnonzero(is_seen[rows[0]])
        times = _unrounded(times[: seen[-1] + 1])
        for points in np.split(seen, breaks(times[seen]) + 1):
            run = np.ix_(rows, points)
            result[run] = transform(times[points], values[run])
    return result


def true_runs(holds: np.ndarray) -> np.ndarray:
    """Runs x 2: where each run of True starts and stops, as in a slice."""
    return np.flatnonzero(np.diff(np.r_[False, holds, False])).reshape(-1, 2)


def usual_steps(times: np.ndarray, is_seen: np.ndarray) -> np.ndarray:
    """The median step of each curve, or NaN for one with a single point. Both are curves x points."""
    steps = [np.diff(own[seen]) for own, seen in zip(times, is_seen)]
    return np.array([np.median(own) if len(own) else np.nan for own in steps])


def _unrounded(t: np.ndarray) -> np.ndarray:
    """Even times, where the stamps are those rounded: 0.008, 0.017, 0.025 at 120 Hz."""
    if len(t) < FEWEST_UNEVEN_POINTS:
        return t
    even = np.linspace(t[0], t[-1], len(t))
    step = even[1] - even[0]
    sizes = np.unique((np.diff(t) / step).round(STEP_DECIMALS))
    rounding = np.ptp(sizes)
    is_rounded = len(sizes) == 2 and rounding <= MOST_ROUNDING and np.abs(t - even).max() <= rounding * step
    return even if is_rounded else t
