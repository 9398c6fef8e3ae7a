"""Windows of an axis, such as --between and --baseline give. A window includes both its ends."""

from collections.abc import Iterable

import numpy as np

from funcreg.curves.holes import Hole
from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError, counted
from funcreg.options.preparation import Window

END_ROUNDING = 1e-3  # of a step: 0.1 * 3 lies within a window that ends at 0.3


def merged(windows: Iterable[Window]) -> tuple[Window, ...]:
    """In order, and with those that overlap or touch as one."""
    result: list[Window] = []
    for low, high in sorted((float(low), float(high)) for low, high in windows):
        if result and low <= result[-1][1]:
            result[-1] = (result[-1][0], max(high, result[-1][1]))
        else:
            result.append((low, high))
    return tuple(result)


def is_within(window: Window, stamps: np.ndarray) -> np.ndarray:
    steps = np.diff(stamps)
    steps = steps[~np.isnan(steps)]
    leeway = END_ROUNDING * np.median(steps) if len(steps) else 0
    low, high = window
    return (stamps >= low - leeway) & (stamps <= high + leeway)


def is_within_any(windows: Iterable[Window], stamps: np.ndarray) -> np.ndarray:
    return np.asarray(np.any([is_within(window, stamps) for window in windows], axis=0))


def holes_between(windows: Iterable[Window], t: np.ndarray) -> tuple[Hole, ...]:
    """From the last point of each window to the first of the next."""
    parts = [t[is_within(window, t)] for window in merged(windows)]
    parts = [part for part in parts if len(part)]
    return tuple((float(before[-1]), float(after[0])) for before, after in zip(parts, parts[1:]))


def check_window(option: str, window: Window, curves: Trajectories, fewest_points: int) -> None:
    low, high = window
    stated = f"{option} {low:g} {high:g}"
    if curves.extents and (low < 0 or high > 1):
        raise InputError(f"{stated} lies beyond the normalised axis, which runs from 0 to 1. Write 25% as 0.25.")
    # A baseline needs one recorded value. A window to fit needs several points on the axis of the results.
    t = curves.t if fewest_points > 1 else curves.stamps
    n_points = len(np.unique(t[is_within(window, t)]))
    if n_points < fewest_points:
        raise InputError(
            f"{stated} holds {counted(n_points, 'point')}, and needs at least {fewest_points}. "
            f"The axis, {curves.axis_label}, runs from {np.nanmin(t):g} to {np.nanmax(t):g}."
        )
