"""The three ways to a common axis: normalising, keeping sparse points as they are, and resampling."""

import numpy as np

from funcreg.curves.dataset import Dataset, Series, with_unit
from funcreg.curves.resampling import Coverage, resample, shares_of_distance, shares_of_time
from funcreg.errors import InputError, counted, listing
from funcreg.journal import Journal
from funcreg.limits import check_size
from funcreg.options.curves import PreparationOptions

MOST_SPARSE_GRID_POINTS = 201


def normalised(
    series: Series,
    values: np.ndarray,
    coverage: Coverage,
    n_rotation: int,
    dataset: Dataset,
    options: PreparationOptions,
    journal: Journal,
) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    start, end, spans = coverage.start, coverage.end, series.spans
    # Stamps that are the same for every curve say nothing of its length: the empty cells are then padding.
    if spans is not None and np.ptp(spans, axis=0).any():
        start, end = spans.T
    elif series.t.ndim == 1 and coverage.n_points.min() < len(series.t):
        journal.note("Each curve is taken to last from its first value to its last.")
    shares = shares_of_time(series.t, start, end, dataset)
    extents = {with_unit("duration", series.axis_unit): end - start}
    if options.normalise == "distance":
        # Positions measure the path where there are any; a quaternion moves by half the angle.
        path = values[:, n_rotation:] if values.shape[1] > n_rotation else values * 2 * 180 / np.pi
        shares, extents["path length"] = shares_of_distance(path, shares, dataset)
    grid = np.linspace(0, 1, max(coverage.n_points.max(), 4))
    journal.note(f"Each curve is resampled at {len(grid)} equal shares of its {options.normalise}.")
    return grid, resample(series.t, shares, values, grid, 1e-9), extents


def sparse(
    t: np.ndarray, values: np.ndarray, n_rotation: int, dataset: Dataset
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The axis for the results, and each curve's own times and values, packed to the left."""
    if n_rotation:
        raise InputError(
            f"{dataset.source}: the curves have too few points to follow a rotation. Rotations need dense curves."
        )
    seen = ~np.isnan(values).all(1)
    order = np.argsort(~seen, axis=1, kind="stable")[:, : seen.sum(1).max()]
    own_t = np.take_along_axis(np.where(seen, t, np.nan), order, axis=1)
    pooled = np.unique(own_t[~np.isnan(own_t)])
    grid = (
        pooled
        if len(pooled) <= MOST_SPARSE_GRID_POINTS
        else np.linspace(pooled[0], pooled[-1], MOST_SPARSE_GRID_POINTS)
    )
    return grid, own_t, np.take_along_axis(values, order[:, None], axis=2)


def on_one_axis(
    t: np.ndarray,
    values: np.ndarray,
    coverage: Coverage,
    dataset: Dataset,
    options: PreparationOptions,
    journal: Journal,
) -> tuple[np.ndarray, np.ndarray]:
    if coverage.spans_differ and options.normalise is None:
        lengths = coverage.end - coverage.start
        raise InputError(
            f"{dataset.source}: the curves cover different spans (their starts differ by up to "
            f"{np.ptp(coverage.start):g}, and they last from {lengths.min():g} to {lengths.max():g}). "
            "Use --normalise time to compare them at equal shares of their durations, --normalise distance at equal "
            "shares of their paths, or --normalise none to keep the axis and take the missing ends as gaps."
        )
    # Two clocks that alternate fill half of one axis each: those are different stamps, and no gaps.
    if t.ndim == 1 and coverage.usual_step < 1.5 * np.median(np.diff(t, append=2 * t[-1] - t[0] + 1)):
        return t, values
    low, high = coverage.start.min(), coverage.end.max()
    if not coverage.spans_differ:
        low, high = np.median(coverage.start), np.median(coverage.end)
    n_points = max(
        coverage.n_points.max(), round((high - low) / np.median((coverage.end - coverage.start) / coverage.n_points))
    )
    check_size(len(values), n_points, values.shape[1])
    grid = np.linspace(low, high, n_points)
    journal.note(f"The curves have different time stamps, and are resampled at {n_points} even points.")
    return grid, resample(t, t, values, grid, coverage.usual_step)


def without_unobserved_times(t: np.ndarray, values: np.ndarray, journal: Journal) -> tuple[np.ndarray, np.ndarray]:
    is_unobserved = np.isnan(values).all(0).any(0)
    if not is_unobserved.any():
        return t, values
    times = listing(f"{time:g}" for time in t[is_unobserved])
    journal.warn(f"Left out {counted(is_unobserved.sum(), 'time point')} at which no curve has a value: {times}.")
    return t[~is_unobserved], values[:, :, ~is_unobserved]
