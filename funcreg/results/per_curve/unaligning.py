"""Features of aligned curves, as the recorded curves have them. Aligning keeps heights, but not times or areas."""

import numpy as np

from funcreg.curves.timing import axis_of
from funcreg.curves.trajectories import Trajectories
from funcreg.numerics.warps import Interpolant
from funcreg.results.features import Feature


def stretched_for(feature: Feature, values: np.ndarray, curves: Trajectories) -> np.ndarray:
    """For an area, each point counts as long as it lasted. `values` is curves x points."""
    if feature != "area" or not curves.has_timing:
        return values
    return values * (1 + axis_of(curves).slopes(curves.values[:, -1]))


def as_they_came(times: np.ndarray, rows: np.ndarray, curves: Trajectories) -> np.ndarray:
    """One time for each of the chosen curves, with its timing added back."""
    if not curves.has_timing:
        return times
    delays, _ = Interpolant(axis_of(curves), curves.values[rows, -1:]).at(times[:, None])
    return times + delays.ravel()
