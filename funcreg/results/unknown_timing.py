"""Where timing is not known: in curves that were not moved, and in stretches where the mean shape is flat."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from funcreg.curves.steps.align import Align
from funcreg.curves.steps.step import Step
from funcreg.curves.trajectories import Trajectories
from funcreg.formula.design import Design
from funcreg.journal import Journal
from funcreg.numerics.flats import is_in_a_flat


def with_gaps_for_unknown_timing(curves: Trajectories, design: Design, journal: Journal) -> Trajectories:
    """A curve that was not moved has a timing of zero throughout, which would dilute a delay."""
    if not curves.has_timing:
        return curves
    is_known = curves.values[:, -1].any(1)
    if is_known.all() or not is_known.any():
        return curves
    if np.linalg.matrix_rank(design.rows[is_known]) < design.rows.shape[1]:
        journal.warn(
            "No curve of some condition was aligned, so that condition's timing is unknown. The curves that were not "
            "aligned enter with a timing of zero, which dilutes any delay: do not rely on the effects on timing."
        )
        return curves
    return without_unknown_timing(curves)


def without_unknown_timing(curves: Trajectories) -> Trajectories:
    if not curves.has_timing:
        return curves
    values = curves.values.copy()
    values[~np.nan_to_num(values[:, -1]).any(1), -1] = np.nan
    return replace(curves, values=values)


def can_show_an_effect(curves: Trajectories, steps: Sequence[Step]) -> np.ndarray:
    """Channels x points: all but the timing in flat stretches."""
    can_show = np.ones((len(curves.channels), len(curves.t)), bool)
    for step in steps:
        if isinstance(step, Align) and curves.has_timing:
            can_show[-1] = ~is_in_a_flat(curves.t, step.flats, step.period)
    return can_show
