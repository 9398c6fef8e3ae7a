"""Columns that restate the response, such as its classes. Taken for groupings, they would absorb the signal."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from funcreg.formula.groupings.candidates import FEWEST_LEVELS
from funcreg.formula.groupings.finding import TEST_SIZE
from funcreg.formula.groupings.grouping import Grouping, is_nested
from funcreg.formula.groupings.likeness import likeness
from funcreg.formula.units import row_codes
from funcreg.numerics.linear import TINY, means_by

CLEAR_TREND = 0.001  # a p-value
FEWEST_STEPS_DOWN = 0.25  # from row to row: a measurement goes down about half of the time, and sorted labels seldom
MOST_OF_ONE_SIZE = 0.5  # of the levels: labels are often dealt out evenly, and measurements never


def restating_columns(
    covariates: pd.DataFrame, y: np.ndarray, scores: Callable[[], np.ndarray], rows_are_subjects: bool
) -> list[str]:
    """`scores` gives the predictors' leading ones, rows x scores."""
    outcome = row_codes(y[:, None])
    has_few_outcomes = outcome.max() + 1 < FEWEST_LEVELS
    found = []
    for name, cells in covariates.items():
        has_fractions = cells.dtype.kind == "f" and (cells.dropna() % 1).any()
        if has_fractions or not 1 < cells.nunique() < cells.count():
            continue
        level = Grouping.by((str(name),), covariates).level
        if has_few_outcomes and is_nested(level, outcome):
            # Diagnoses among the cases; but scans of one patient are alike, and do form a group.
            restates = rows_are_subjects or likeness(scores(), level, [outcome]).p >= TEST_SIZE
        else:
            restates = _cuts_into_classes(level, y) or _is_a_second_score(cells, level, y)
        if restates:
            found.append(str(name))
    return found


def _cuts_into_classes(level: np.ndarray, y: np.ndarray) -> bool:
    ranges = pd.Series(y).groupby(level).agg(["min", "max"]).sort_values("min")
    lowest, highest = ranges.to_numpy().T
    gaps = lowest[1:] - highest[:-1]
    # Repeated measurements of a few samples do not overlap either, but lie further apart than they scatter.
    return bool(gaps.min() > 0 and np.median(gaps) < np.median(highest - lowest))


def _is_a_second_score(cells: pd.Series, level: np.ndarray, y: np.ndarray) -> bool:
    """Whole numbers that scatter as a measurement does, and rise or fall with the response."""
    from scipy.special import stdtr

    if cells.dtype.kind not in "if" or cells.nunique() < FEWEST_LEVELS:
        return False
    is_given = cells.notna().to_numpy()
    numbers, level = np.unique(cells[is_given], return_inverse=True)
    sizes = np.bincount(level)
    if np.mean(np.diff(level) < 0) < FEWEST_STEPS_DOWN or np.bincount(sizes).max() > MOST_OF_ONE_SIZE * len(sizes):
        return False
    covariance = np.cov(numbers, means_by(level, y[is_given]), aweights=sizes)
    explained = covariance[0, 1] ** 2
    dof = len(numbers) - 2
    t = np.sqrt(dof * explained / max(covariance[0, 0] * covariance[1, 1] - explained, TINY))
    return bool(2 * stdtr(dof, -t) < CLEAR_TREND)
