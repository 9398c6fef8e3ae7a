"""The independent units of curves that were cut from recordings."""

import numpy as np

from funcreg.curves.cycles import CycleColumns
from funcreg.curves.dataset import Dataset
from funcreg.curves.subjects import FEWEST_FILES_AS_SUBJECTS
from funcreg.formula.groupings.candidates import FEWEST_LEVELS
from funcreg.formula.groupings.evidence import Evidence
from funcreg.formula.groupings.grouping import Grouping, cells_of
from funcreg.journal import Journal


def no_groupings_among_cycles(columns: CycleColumns, cycles: Dataset) -> list[str]:
    """The columns that are not to be tried as groupings. A cycle's number means nothing across recordings."""
    n_recordings = cycles.covariates[columns.recording].nunique()
    too_few_to_judge = [columns.recording] if 1 < n_recordings < FEWEST_LEVELS else []
    return [columns.cycle, *too_few_to_judge]


def recordings_among(columns: CycleColumns, cycles: Dataset, evidence: Evidence) -> Grouping | None:
    """None if each has one cycle, or if they are too few to tell how recordings vary."""
    recordings = Grouping.by((columns.recording,), cycles.covariates)
    factors = [evidence.partitions[variable.name] for variable in evidence.variables if variable.levels]
    n_conditions = len(np.unique(cells_of(factors, len(cycles))))
    n_recordings = recordings.n_levels
    if n_recordings < FEWEST_FILES_AS_SUBJECTS or n_recordings in (n_conditions, len(cycles)):
        return None
    return recordings


def say_that_cycles_are_units(columns: CycleColumns, cycles: Dataset, journal: Journal) -> None:
    n_recordings = cycles.covariates[columns.recording].nunique()
    if n_recordings == 1:
        journal.note("The cycles are the independent units, so the result describes this recording alone.")
    elif n_recordings < len(cycles):
        journal.warn(
            f"{n_recordings} recordings are too few to tell how recordings vary. Their cycles are taken as the "
            "independent units, so the result describes these recordings alone."
        )
