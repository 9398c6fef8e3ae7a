"""The sampling units of each grouping: the subjects, items and the like that the curves belong to.

A subject label that two people seem to share is split in two.
"""

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import plain
from funcreg.errors import InputError, counted, listing
from funcreg.formula.groupings.grouping import Grouping, cells_of, labels_of
from funcreg.formula.variables import Values, Variable
from funcreg.journal import Journal
from funcreg.numerics.linear import first_of_each

ROUNDING = 1e-9  # relative to a covariate's size: a smaller change is no change
FEWEST_CHANGING_SUBJECTS = 3  # fewer cannot show how an effect varies between subjects
USUAL_CHANGING_SHARE = 0.5  # what changes in a smaller share of the subjects was hardly meant to change
USUALLY_BETWEEN = ("group", "sex", "gender", "cohort", "diagnosis", "genotype", "arm")
SUBJECTS_NAMED = 4  # in a message

Units = dict[str | None, np.ndarray]  # for each grouping, every curve's unit; None stands for the single curves


def units_of(
    dataset: Dataset, groupings: list[Grouping], variables: list[Variable], values: Values, journal: Journal
) -> Units:
    if not groupings:
        return {None: np.arange(len(dataset))}
    subjects, *others = groupings
    units: Units = {subjects.name or None: subjects.level}
    if subjects.columns:
        units[subjects.name] = _people(subjects, dataset, variables, values, journal)
    units.update((grouping.name, grouping.level) for grouping in others)
    return units


def _people(
    subjects: Grouping, dataset: Dataset, variables: list[Variable], values: Values, journal: Journal
) -> np.ndarray:
    labels = labels_of(subjects.columns, dataset.covariates).to_numpy()
    unit = subjects.level
    for variable in variables:
        varies = varies_within(unit, values[variable.name])
        if not varies.any():
            continue
        changing = listing(labels[first_of_each(unit)][varies], SUBJECTS_NAMED)
        recurring = (
            f"{counted(varies.sum(), f'{subjects.name} label')} ({changing}) with more than one '{variable.name}'"
        )
        if _are_separate_people(variable, varies, unit, recurring, journal):
            unit = cells_of([unit, row_codes(values[variable.name])], len(unit))
    return unit


def varies_within(unit: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each unit, whether its rows of `values` differ."""
    first_rows = values[first_of_each(unit)]
    change = np.abs(values - first_rows[unit])
    has_changed = (change > ROUNDING * np.ptp(values, axis=0)).any(axis=1)
    return np.bincount(unit, weights=has_changed) > 0


def row_codes(matrix: np.ndarray) -> np.ndarray:
    """Equal rows get the same number 0, 1, ..."""
    _, codes = np.unique(matrix, axis=0, return_inverse=True)
    return codes.ravel()


def _are_separate_people(
    variable: Variable, varies: np.ndarray, unit: np.ndarray, recurring: str, journal: Journal
) -> bool:
    """Whether a subject label with several values of the variable names several people. A doubt gets a warning."""
    is_unusual = varies.mean() < USUAL_CHANGING_SHARE
    if is_unusual and varies.sum() < FEWEST_CHANGING_SUBJECTS:
        have_trials = np.median(np.bincount(unit)) > 1
        if have_trials and not variable.levels:
            raise InputError(
                f"There is only {recurring}: too few for a slope within subjects. Give each subject one value."
            )
        journal.warn(
            f"Found {recurring}. That is too few for a comparison within subjects, "
            "so each is taken as separate people, who add to the units."
        )
        return True
    if variable.levels and (is_unusual or plain(variable.name) in USUALLY_BETWEEN):
        journal.warn(
            f"Found {recurring}. Each is taken as one and the same in several conditions; if a label "
            "recurs for different people, give them labels of their own."
        )
    return False
