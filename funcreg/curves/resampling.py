"""Putting curves with their own time stamps, durations or paces on one axis."""

from dataclasses import dataclass

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.errors import InputError

LONGEST_GAP, LONGEST_END_GAP = 0.25, 0.05  # shares of its duration that a path may lack


@dataclass(frozen=True)
class Coverage:
    """How each curve covers the axis."""

    start: np.ndarray  # curves
    end: np.ndarray
    n_points: np.ndarray
    n_pooled: int  # distinct times over all curves
    longest_step: float  # of the median curve
    usual_step: float

    @property
    def is_sparse(self) -> bool:
        usual = np.median(self.n_points)
        can_interpolate = usual >= 30 or (usual >= 12 and self.longest_step <= 2.5 * self.usual_step)
        return bool(usual < self.n_pooled / 2 and not can_interpolate)

    @property
    def spans_differ(self) -> bool:
        """Half of the curves or more stop short of the whole span. Fewer are taken as gaps at the ends."""
        low, high = self.start.min(), self.end.max()
        shortfall = np.maximum(self.start - low, high - self.end)
        return bool((shortfall > max(0.02 * (high - low), 1.01 * self.longest_step)).mean() >= 0.5)

    def fits_only_when_folded(self, period: float) -> bool:
        """Each curve lies within one period, but they start at different times."""
        return bool((self.end - self.start).max() <= period < (self.end.max() - self.start.min()) * (1 - 1e-9))


def coverage_of(t: np.ndarray, values: np.ndarray) -> Coverage:
    """`t` is points or curves x points, and `values` curves x channels x points."""
    seen = ~np.isnan(values).all(1)
    times = np.broadcast_to(t, seen.shape)
    rows = np.arange(len(seen))
    start, end = times[rows, seen.argmax(1)], times[rows, -1 - seen[:, ::-1].argmax(1)]
    some = rows[:: max(1, len(rows) // 200)]
    steps = [np.diff(times[row, seen[row]]) for row in some if seen[row].sum() > 1] or [np.zeros(1)]
    n_pooled = seen.any(0).sum() if t.ndim == 1 else len(np.unique(t[seen]))
    longest, usual = np.median([[step.max(), np.median(step)] for step in steps], axis=0)
    return Coverage(start, end, seen.sum(1), int(n_pooled), longest, usual)


def folded(t: np.ndarray, values: np.ndarray, period: float) -> tuple[np.ndarray, np.ndarray]:
    """Each curve's own times within the cycle, in order, with its values."""
    times = np.where(np.isnan(values).all(1), np.nan, t % period)
    order = np.argsort(times, axis=1)
    return np.take_along_axis(times, order, axis=1), np.take_along_axis(values, order[:, None], axis=2)


def shares_of_time(t: np.ndarray, start: np.ndarray, end: np.ndarray, dataset: Dataset) -> np.ndarray:
    for row in np.flatnonzero(start == end)[:1]:
        raise InputError(f"{dataset.source}, {dataset.label(row)}: one point has no duration to normalise. Remove it.")
    return (t - start[:, None]) / (end - start)[:, None]


def shares_of_distance(values: np.ndarray, time_shares: np.ndarray, dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The share of its path that each curve has covered at each point, and each path's length."""
    shares, lengths = np.full(values[:, 0].shape, np.nan), np.zeros(len(values))
    for row, curve in enumerate(values):
        seen = np.flatnonzero(~np.isnan(curve).any(0))
        unseen = np.diff(np.r_[0, time_shares[row, seen], 1])
        if max(unseen[0], unseen[-1]) > LONGEST_END_GAP or (unseen.max() > LONGEST_GAP and len(seen) > 8):
            raise InputError(
                f"{dataset.source}, {dataset.label(row)}: a long gap leaves the length of its path unknown. "
                "Use --normalise time, which takes gaps, or remove the curve."
            )
        covered = np.r_[0, np.linalg.norm(np.diff(curve[:, seen]), axis=0).cumsum()]
        if covered[-1] == 0:
            raise InputError(
                f"{dataset.source}, {dataset.label(row)}: the curve never moves, so it has no path. Remove it."
            )
        lengths[row] = covered[-1]
        shares[row] = np.interp(np.arange(curve.shape[1]), seen, covered / covered[-1])
    return shares, lengths


def resample(t: np.ndarray, positions: np.ndarray, values: np.ndarray, grid: np.ndarray, reach: float) -> np.ndarray:
    """Curves observed at times `t`, which lie at `positions` on the new axis, on `grid`.

    A hole in the times stays a gap, and a curve is held constant for at most `reach` beyond its ends.
    """
    from scipy.interpolate import PchipInterpolator

    result = np.full((*values.shape[:2], len(grid)), np.nan)
    t, positions = (np.broadcast_to(array, values[:, 0].shape) for array in (t, positions))
    for row, channel in np.ndindex(values.shape[:2]):
        seen = np.flatnonzero(~np.isnan(values[row, channel]))
        if len(seen) < 2:
            continue
        steps = np.diff(t[row, seen])
        is_hole = (steps > 3.5 * np.quantile(steps, 0.75)) & (steps > 0.03 * steps.sum())
        holes = zip(positions[row, seen[:-1][is_hole]], positions[row, seen[1:][is_hole]])
        # A pause covers no distance, and gives several samples at one position.
        known, first = np.unique(positions[row, seen], return_index=True)
        inside = (grid >= known[0] - reach) & (grid <= known[-1] + reach)
        for low, high in holes:
            inside &= (grid <= low) | (grid >= high)
        if len(known) > 1:
            curve = PchipInterpolator(known, values[row, channel, seen[first]])
            result[row, channel, inside] = curve(grid[inside].clip(known[0], known[-1]))
    return result
