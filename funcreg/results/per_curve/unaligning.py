"""Features of aligned curves, as the recorded curves have them. Aligning keeps heights, but not times or areas.

A curve with a gap for its timing was not moved.
"""

import numpy as np

from funcreg.curves.timing import axis_of
from funcreg.curves.trajectories import Trajectories
from funcreg.numerics.warps import Axis, Interpolant
from funcreg.results.features import Feature

FINER = np.linspace(-1, 1, 21)  # steps about a peak


def stretched_for(feature: Feature, values: np.ndarray, curves: Trajectories) -> np.ndarray:
    """For an area, each point counts as long as it lasted. `values` is curves x points."""
    if feature != "area" or not curves.has_timing:
        return values
    return values * (1 + axis_of(curves).slopes(np.nan_to_num(curves.values[:, -1])))


def recorded_times(feature: Feature, t: np.ndarray, values: np.ndarray, timing: np.ndarray, axis: Axis) -> np.ndarray:
    """The times of the peaks or troughs of `values`, curves x the points `t`, with their timing added back.

    They are sought between the points too: aligned peaks would all be rounded to one point, and the same way.
    """
    heights = values if feature == "peak_time" else -values
    near = np.interp(heights.argmax(1)[:, None] + FINER, np.arange(len(t)), t)
    finer, _ = Interpolant(Axis(t=t), heights[:, None]).at(near, cubic=True)
    times = np.take_along_axis(near, finer[:, 0].argmax(1, keepdims=True), axis=1)
    delays, _ = Interpolant(axis, np.nan_to_num(timing)[:, None]).at(times)
    return times.ravel() + delays.ravel()
