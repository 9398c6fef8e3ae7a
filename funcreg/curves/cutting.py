"""Recordings cut into cycles at given times, which may fall between their samples."""

from dataclasses import replace

import numpy as np

from funcreg.curves.resampling import SAME_TICK, read_between_samples
from funcreg.curves.stretches import Fault, Stretch, kept
from funcreg.curves.trajectories import FEWEST_POINTS, Trajectories
from funcreg.limits import check_size

SPLINE_MARGIN = 10  # samples beyond each end of a cycle: those further away have no say in the spline within it


def judged_by_the_curve(stretches: list[Stretch], curves: Trajectories, row: int) -> list[Stretch]:
    """A stretch is no cycle where the fitted channels had stopped, or were not seen."""
    t = _own_times(curves, row)
    first, last = t[[0, -1]] if curves.spans is None else curves.spans[row]
    leeway = SAME_TICK * (t[-1] - t[0]) / len(t)
    seen = t[~np.isnan(curves.values[row, :, : len(t)]).all(0)]
    judged = []
    for own in stretches:
        n_before, n_until_the_end = np.searchsorted(seen, [own.start - leeway, own.end + leeway])
        if own.fault is None and (own.start < first - leeway or own.end > last + leeway):
            own = replace(own, fault=Fault.AT_AN_END)
        elif own.fault is None and n_until_the_end - n_before < FEWEST_POINTS:
            own = replace(own, fault=Fault.UNSEEN)
        judged.append(own)
    return judged


def cycles_of(curves: Trajectories, stretches: list[list[Stretch]]) -> Trajectories:
    """Each on its own clock, which starts at 0."""
    parts = []
    for row, recording in enumerate(stretches):
        t = _own_times(curves, row)
        parts += [_during(own, t, curves.values[row]) for own in kept(recording)]
    n_points = max(len(t) for t, _ in parts)
    check_size(len(parts), n_points, len(curves.channels))
    stamps = np.full((len(parts), n_points), np.nan)
    values = np.full((len(parts), len(curves.channels), n_points), np.nan)
    for number, (t, own_values) in enumerate(parts):
        stamps[number, : len(t)] = t - t[0]
        values[number, :, : len(t)] = own_values
    n_cycles = [len(kept(recording)) for recording in stretches]
    return replace(
        curves,
        stamps=stamps,
        values=values,
        spans=np.c_[stamps[:, 0], np.nanmax(stamps, axis=1)],
        triggers={},
        rows=np.repeat(curves.rows_read, n_cycles),
        cycles=np.concatenate([1 + np.arange(count) for count in n_cycles]),
    )


def _own_times(curves: Trajectories, row: int) -> np.ndarray:
    t = curves.times[row]
    return np.asarray(t[~np.isnan(t)])


def _during(stretch: Stretch, t: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The times, and channels x points. Where an event falls between samples, as many are read from end to end."""
    ends = np.array([stretch.start, stretch.end])
    first, last = np.searchsorted(t, ends - SAME_TICK * (t[-1] - t[0]) / len(t)).clip(max=len(t) - 1)
    near = slice(max(first - SPLINE_MARGIN, 0), min(last + SPLINE_MARGIN, len(t)))
    step = np.median(np.diff(t[near]))
    if np.abs(t[[first, last]] - ends).max() <= SAME_TICK * step:
        return t[first : last + 1], values[:, first : last + 1]
    even = np.linspace(stretch.start, stretch.end, 1 + round((stretch.end - stretch.start) / step))
    return even, np.array([read_between_samples(t[near], channel[near], even) for channel in values])
