"""Single observations, arranged as curves x points."""

import numpy as np

from funcreg.limits import check_size

SAME_TIME = 1e-9  # of the axis's span: times that are closer differ only by rounding
LONGEST_SHARED_AXIS = 2  # in lengths of the median curve: a longer one would be mostly gaps


def arranged(
    curve: np.ndarray, t: np.ndarray, values: dict[str, np.ndarray], *, any_length: bool
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The axis, and curves x points for each channel. `curve`, `t` and the values have an entry an observation.

    The axis is one for all where the curves mostly share their times, and else curves x points.
    """
    n_curves = curve.max() + 1
    axis, point = _distinct_times(t)
    own_point, lengths = _points_within_curves(curve, point, len(axis))
    is_shared = len(axis) <= LONGEST_SHARED_AXIS * np.median(lengths)
    n_points = len(axis) if is_shared else lengths.max()
    check_size(n_curves, n_points, len(values), any_length=any_length)
    shape = (n_curves, n_points)
    if not is_shared:
        axis = _grid(shape, curve, own_point, axis[point])
        point = own_point
    return axis, {name: _grid(shape, curve, point, column) for name, column in values.items()}


def _distinct_times(t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The times in ascending order, and where each observation stands among them."""
    resolution = SAME_TIME * (np.ptp(t) or 1)
    ticks = np.round((t - t.min()) / resolution)
    _, first, point = np.unique(ticks, return_index=True, return_inverse=True)
    return t[first], point


def _points_within_curves(curve: np.ndarray, point: np.ndarray, n_points: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each observation stands among the times of its own curve, and how many times each curve has."""
    # A pair of curve and point is coded as one number, which sorts by curve and then by time.
    pairs, position = np.unique(curve * n_points + point, return_inverse=True)
    lengths = np.bincount(pairs // n_points)
    starts = lengths.cumsum() - lengths
    return position - starts[curve], lengths


def _grid(shape: tuple[int, int], curve: np.ndarray, point: np.ndarray, values: np.ndarray) -> np.ndarray:
    grid = np.full(shape, np.nan)
    # The rows of other channels hold NaN at the same point, and must not overwrite a value.
    seen = ~np.isnan(values)
    grid[curve[seen], point[seen]] = values[seen]
    return grid
