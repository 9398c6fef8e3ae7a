"""Finding outlying curves, which widen every band."""

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.formula.design import Design
from funcreg.numerics.linear import chunks, evenly, members

FEWEST_FOR_A_MEDIAN = 4
MOST_FOR_A_MEDIAN = 300
NEVER_WILD = 5  # times the median distance: no nearer curve is called wild
MEDIAN_DISTANCE = 1 / 1.5  # in sds, where curves have one mode of variation: the median of |z|
FALSE_ALARM_RATE = 0.05


def wild_curves(trajectories: Trajectories, design: Design) -> np.ndarray:
    """The curves that lie many times further from their condition's median curve than the typical one does."""
    values = trajectories.values
    if trajectories.is_sparse or len(values) < FEWEST_FOR_A_MEDIAN:
        return np.empty(0, int)
    cells = members(design.cell)
    if min(map(len, cells)) < FEWEST_FOR_A_MEDIAN:
        cells = [np.arange(len(values))]
    # A bound on the largest of n standard normal values.
    largest_normal = np.sqrt(2 * np.log(len(values) / FALSE_ALARM_RATE))
    limit = max(NEVER_WILD, largest_normal / MEDIAN_DISTANCE)
    is_wild = np.zeros(len(values), bool)
    for curves in cells:
        centre = _median(values[curves[evenly(len(curves), MOST_FOR_A_MEDIAN)]])
        distances = np.vstack([_distance(values[curves[rows]] - centre) for rows in chunks(len(curves), centre.size)])
        typical = np.median(distances, axis=0)
        is_wild[curves] = ((distances > limit * typical) & (typical > 0)).any(1)
    return np.flatnonzero(is_wild)


def _median(values: np.ndarray) -> np.ndarray:
    if np.isnan(values).any():
        return np.ma.median(np.ma.masked_invalid(values), axis=0).filled(np.nan)
    return np.median(values, axis=0)


def _distance(deviations: np.ndarray) -> np.ndarray:
    return np.sqrt(np.nansum(deviations**2, axis=2) / (~np.isnan(deviations)).sum(2).clip(1))
