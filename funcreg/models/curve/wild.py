"""Curves so unlike the others that they widen every band."""

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.formula.design import Design
from funcreg.numerics.linear import chunks, evenly, members

FEWEST_FOR_A_MEDIAN = 4


def wild_curves(trajectories: Trajectories, design: Design) -> np.ndarray:
    """The curves that lie many times further from their condition's median curve than the typical one does."""
    values = trajectories.values
    if trajectories.own_t is not None:
        return np.empty(0, int)
    cells = members(design.cell)
    if min(map(len, cells)) < FEWEST_FOR_A_MEDIAN:
        cells = [np.arange(len(values))]
    # With one mode of variation, the largest of n normal curves stays within this many median distances.
    limit = max(5, 1.5 * np.sqrt(2 * np.log(20 * len(values))))
    is_wild = np.zeros(len(values), bool)
    for curves in (cell for cell in cells if len(cell) >= FEWEST_FOR_A_MEDIAN):
        some = values[curves[evenly(len(curves), 300)]]
        centre = (
            np.ma.median(np.ma.masked_invalid(some), axis=0).filled(np.nan)
            if np.isnan(some).any()
            else np.median(some, axis=0)
        )
        distances = np.vstack([_distance(values[curves[rows]] - centre) for rows in chunks(len(curves), centre.size)])
        typical = np.median(distances, axis=0)
        is_wild[curves] = ((distances > limit * typical) & (typical > 0)).any(1)
    return np.flatnonzero(is_wild)


def _distance(deviations: np.ndarray) -> np.ndarray:
    return np.sqrt(np.nansum(deviations**2, axis=2) / (~np.isnan(deviations)).sum(2).clip(1))
