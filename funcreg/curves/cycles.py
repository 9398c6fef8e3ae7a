"""The labels of curves that steps have dropped or cut: which recording each is from, and which cycle it is."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.trajectories import Trajectories


@dataclass(frozen=True, kw_only=True)
class CycleColumns:
    """The names of the two columns that label each cycle."""

    recording: str
    cycle: str

    @staticmethod
    def of(curves: Trajectories, recordings: Dataset) -> "CycleColumns | None":
        """None if these curves were not cut, here or before they were aligned."""
        if recordings.aligned:
            return recordings.aligned.cycles
        if curves.cycles is None:
            return None
        return CycleColumns(recording=recording_column(recordings), cycle=cycle_column(recordings))


def rows_of(curves: Trajectories, recordings: Dataset) -> Dataset:
    """A row for each of these curves, which were made from those recordings."""
    if curves.rows is None:
        return recordings
    if curves.cycles is None:
        return recordings.take(curves.rows)
    covariates = recordings.covariates
    recording = recording_column(recordings)
    if recording not in covariates:
        covariates = covariates.assign(**{recording: pd.array(recordings.places, "str")})
    # Each cycle would otherwise get a copy of its whole recording.
    cycles = replace(recordings, series={}, covariates=covariates).take(curves.rows)
    cycle = cycle_column(recordings)
    return replace(
        cycles,
        covariates=cycles.covariates.assign(**{cycle: curves.cycles}),
        places=np.array([f"{place}, cycle {number}" for place, number in zip(cycles.places, curves.cycles)], object),
        naming=(*dict.fromkeys([*recordings.naming, recording]), cycle),
    )


def settled(curves: Trajectories, recordings: Dataset) -> tuple[Trajectories, Dataset]:
    """The curves, and a dataset that has a row for each as if they had been read so."""
    return replace(curves, rows=None, cycles=None), rows_of(curves, recordings)


def recording_column(recordings: Dataset) -> str:
    """One that tells the recordings apart, or else the name of one to add."""
    for column in reversed(recordings.naming):
        if column in recordings.covariates and recordings.covariates[column].is_unique:
            return column
    return _free_name("recording", recordings)


def cycle_column(recordings: Dataset) -> str:
    return _free_name("cycle", recordings)


def _free_name(name: str, dataset: Dataset) -> str:
    taken = {column.lower() for column in dataset.covariates}
    while name in taken:
        name = f"cut {name}"
    return name
