"""Which columns tell the curves of a long table apart."""

import numpy as np
import pandas as pd

from funcreg.curves.names import CURVE, SUBJECT, resolve, special
from funcreg.io.cells import Table
from funcreg.options.reading import ReadOptions

FEWEST_ROWS_A_LEVEL = 3  # on average: a column with more levels is a measurement
FEWEST_TIMES_A_CURVE = 2  # single points are not curves
SHARE_OF_TIMES_KEPT = 0.5  # by a curve that a key splits off: with fewer, the column cuts curves into phases
OVERLAP_OF_CURVES = 1.6  # summed spans, split over unsplit: phases of one curve give 1, and two curves give 2


def curve_columns(table: Table, options: ReadOptions) -> list[str]:
    """The columns that name a curve, or the subject who made it."""
    named = [resolve(name, table.columns) for name in options.curve]
    # With a second table, the subjects' column may stand there.
    if options.subject not in (None, "none") and options.covariates is None and not options.covariates_sheet:
        named.append(resolve(str(options.subject), table.columns))
    usual_names = (*SUBJECT, "file") if options.curve else (*SUBJECT, *CURVE, "file")
    return list(dict.fromkeys(named + special(table.columns, usual_names)))


def group_numbers(cells: pd.DataFrame, keys: list[str]) -> np.ndarray:
    """For each row, the number of its combination of keys, in the order in which they first appear."""
    return cells.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()


def further_keys(cells: pd.DataFrame, keys: list[str], candidates: list[str], t: np.ndarray) -> list[str]:
    """Columns that split what would be one curve into several that cover the same times."""
    n_levels = {column: cells[column].nunique() for column in candidates}
    found: list[str] = []
    for column in sorted(candidates, key=lambda column: n_levels[column]):
        is_factor = cells[column].dtype.kind != "f" and FEWEST_ROWS_A_LEVEL * n_levels[column] <= len(cells)
        if is_factor and _splits_curves(cells, keys + found, column, pd.Series(t)):
            found.append(column)
    return found


def _splits_curves(cells: pd.DataFrame, keys: list[str], column: str, times: pd.Series) -> bool:
    wholes = times.groupby(group_numbers(cells, keys))
    parts = times.groupby(group_numbers(cells, [*keys, column]))
    n_times_of_wholes = wholes.nunique()
    n_times_of_parts = parts.nunique()
    share_times = n_times_of_parts.sum() > n_times_of_wholes.sum()
    fewest_times = max(FEWEST_TIMES_A_CURVE, SHARE_OF_TIMES_KEPT * n_times_of_wholes.median())
    if share_times and n_times_of_parts.median() >= fewest_times:
        return True
    # Curves that each have their own times share none, but overlap. Only labels are trusted to show that.
    is_text = cells[column].dtype.kind == "O"
    span_of_wholes = (wholes.max() - wholes.min()).sum()
    span_of_parts = (parts.max() - parts.min()).sum()
    overlap = span_of_parts > OVERLAP_OF_CURVES * span_of_wholes
    return bool(is_text and overlap and parts.size().median() >= FEWEST_TIMES_A_CURVE)
