"""Taking from a table what is not data: codes for missing values, empty rows, footers and an index column."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from funcreg.errors import InputError
from funcreg.io.cells import Table, is_number, label_of
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

FILLED_SHARE_OF_A_REMARK = 1 / 3  # of the columns: a fuller row is data

# What a spreadsheet calls a row or a column that sums up the others.
SUMMARY = re.compile(
    r"(?i)(grand )?(total|sum|mean|average|avg|median|min|max"
    r"|s\.?[de]\.?m?|st(d|andard)?\.? ?(dev|deviation|err|error)?)s?[.:]?"
)
# What pandas, R and people call a column of row numbers.
_INDEX = re.compile(r"unnamed_[A-Z]+|Unnamed: \d+|index|X|\.\.\.1|#")
_NUMERIC_CODE = re.compile(r"-?\d+\.?\d*([eE][-+]?\d+)?")


def tidied(table: Table, options: ReadOptions, journal: Journal) -> Table:
    frame = table.frame
    if options.missing:
        frame = _without_codes(frame, options.missing)
    frame = _without_empty_rows(frame)
    frame = _without_footers(frame, table.source, journal)
    if frame.empty:
        raise InputError(f"{table.source} is empty below its header. It needs rows of data.")
    if table.has_header and _starts_with_index(frame):
        frame = frame.iloc[:, 1:]
    return replace(table, frame=frame)


def _without_codes(frame: pd.DataFrame, codes: tuple[str, ...]) -> pd.DataFrame:
    as_numbers = [float(code) for code in codes if _NUMERIC_CODE.fullmatch(code)]
    return frame.mask(frame.isin([*codes, *as_numbers]))


def _without_empty_rows(frame: pd.DataFrame) -> pd.DataFrame:
    n_filled = frame.notna().sum(axis=1)
    is_empty = n_filled == 0
    # A line of spaces is read as one cell.
    for row in frame.index[n_filled == 1]:
        is_empty[row] = _first_label(frame.loc[row]) == ""
    return frame[~is_empty] if is_empty.any() else frame


def _without_footers(frame: pd.DataFrame, source: str, journal: Journal) -> pd.DataFrame:
    while len(frame) and _ends_with_footer(frame):
        words = _first_label(frame.iloc[-1])
        journal.warn(f"{source}, row {frame.index[-1]}: '{words}' looks like a footer, and is left out.")
        frame = frame.iloc[:-1]
    return frame


def _first_label(row: pd.Series) -> str:
    return label_of(row.dropna().iloc[0])


def _ends_with_footer(frame: pd.DataFrame) -> bool:
    """Whether the last row is a remark, or a spreadsheet's summary of the rows above."""
    filled = frame.iloc[-1].dropna()
    first_cell = filled.iloc[0]
    if not isinstance(first_cell, str) or is_number(first_cell):
        return False
    its_column = frame[filled.index[0]]
    is_a_level = (its_column == first_cell).sum() > 1
    if is_a_level:
        return False
    return _is_remark(filled, frame.shape[1]) or bool(SUMMARY.fullmatch(first_cell.strip()))


def _is_remark(filled: pd.Series, n_columns: int) -> bool:
    is_short = len(filled) <= max(1, FILLED_SHARE_OF_A_REMARK * n_columns)
    return n_columns > 1 and is_short and not any(map(is_number, filled))


def _starts_with_index(frame: pd.DataFrame) -> bool:
    """Whole numbers under no name are an index, even with gaps. Under a name such as X, they must count the rows."""
    name = frame.columns[0]
    if not _INDEX.fullmatch(name):
        return False
    values = pd.to_numeric(frame.iloc[:, 0], errors="coerce").to_numpy(float)
    if name.lower().startswith("unnamed"):
        return bool((values % 1 == 0).all())
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())
