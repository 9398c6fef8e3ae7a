"""Curves into independent units, and units into groups that share a covariance."""

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import plain
from funcreg.errors import InputError, counted, listing
from funcreg.formula.groupings.grouping import cells_of
from funcreg.formula.variables import Values, Variable
from funcreg.journal import Journal
from funcreg.numerics.linear import RANK_TOLERANCE, first_of_each

ROUNDING = 1e-9  # relative to a covariate's size: a smaller change is no change
FEWEST_CHANGING_SUBJECTS = 3  # fewer cannot show how an effect varies between subjects
USUAL_CHANGING_SHARE = 0.5  # what changes in a smaller share of the subjects was hardly meant to change
USUALLY_BETWEEN = ("group", "sex", "gender", "cohort", "diagnosis", "genotype", "arm")
SUBJECTS_NAMED = 4  # in a message
FEWEST_FREE_UNITS_IN_A_GROUP = 3  # beyond its coefficients, to estimate a covariance of its own


def units_of(
    dataset: Dataset, subject: str | None, variables: list[Variable], values: Values, journal: Journal
) -> np.ndarray:
    """For each curve, its independent unit 0, 1, ...: its subject, or else the curve itself."""
    if subject is None:
        return np.arange(len(dataset))
    unit, labels = pd.factorize(dataset.covariates[subject].astype(object), sort=True)
    for variable in variables:
        varies = varies_within(unit, values[variable.name])
        if varies.any() and _are_separate_people(variable, varies, labels, journal):
            level = values[variable.name].argmax(axis=1)
            person = cells_of([unit, level], len(unit))
            label_of_curve = labels[unit]
            labels = label_of_curve[first_of_each(person)]
            unit = person
    return unit


def varies_within(unit: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each unit, whether its rows of `values` differ."""
    first_rows = values[first_of_each(unit)]
    change = np.abs(values - first_rows[unit])
    has_changed = (change > ROUNDING * np.ptp(values, axis=0)).any(axis=1)
    return np.bincount(unit, weights=has_changed) > 0


def groups_of(between_values: list[np.ndarray], between_rows: np.ndarray) -> np.ndarray:
    """Cells of the between-unit factors and two-valued numbers, split for as long as each keeps enough units."""
    group = np.zeros(len(between_rows), int)
    for values in between_values:
        codes = row_codes(values)
        is_two_valued = codes.max() == 1
        is_factor = np.isin(values, (0, 1)).all()
        if is_two_valued or is_factor:
            finer = cells_of([group, codes], len(group))
            if all(_has_enough_units(between_rows[finer == cell]) for cell in np.unique(finer)):
                group = finer
    return group


def _are_separate_people(variable: Variable, varies: np.ndarray, labels: pd.Index, journal: Journal) -> bool:
    """Whether a subject label with several values of the variable names several people. A doubt is said aloud."""
    which = f"{counted(varies.sum(), 'subject label')} ({listing(labels[varies], SUBJECTS_NAMED)})"
    recurring = f"{which} with more than one '{variable.name}'"
    is_unusual = varies.mean() < USUAL_CHANGING_SHARE
    if is_unusual and varies.sum() < FEWEST_CHANGING_SUBJECTS:
        if not variable.levels:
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
            f"Found {recurring}. Each is taken as one person measured in several conditions; if a label "
            "recurs for different people, give them labels of their own."
        )
    return False


def row_codes(matrix: np.ndarray) -> np.ndarray:
    """Equal rows get the same number 0, 1, ..."""
    _, codes = np.unique(matrix, axis=0, return_inverse=True)
    return codes.ravel()


def _has_enough_units(rows: np.ndarray) -> bool:
    n_free = len(rows) - np.linalg.matrix_rank(rows, rtol=RANK_TOLERANCE)
    return n_free >= FEWEST_FREE_UNITS_IN_A_GROUP
