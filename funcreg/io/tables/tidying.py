"""Taking from a table what is not data: codes for missing values, empty rows, footers and an index column."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from funcreg.errors import InputError
from funcreg.io.cells import LARGEST_EXACT_INTEGER, Table, is_number, is_padded_code, label_of, parse_numbers
from funcreg.io.missing_codes import equals_a_code, numeric_codes
from funcreg.io.tables.summaries import could_be_a_person, summary_named, sums_up
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

FILLED_SHARE_OF_A_REMARK = 1 / 3  # of the columns: a fuller row is data

# What pandas, R and people call a column of row numbers.
_INDEX = re.compile(r"unnamed_[A-Z]+|Unnamed: \d+|index|X|\.\.\.1|#")


def tidied(table: Table, options: ReadOptions, journal: Journal, *, has_footers: bool = True) -> Table:
    frame = table.frame
    if options.missing:
        frame = _without_codes(frame, options.missing, table.decimal)
    frame = _without_empty_rows(frame)
    if has_footers:
        frame = _without_footers(frame, table, journal)
    if frame.empty:
        raise InputError(f"{table.source} is empty below its header. It needs rows of data.")
    if table.has_header and _starts_with_index(frame):
        frame = frame.iloc[:, 1:]
    if frame.shape[1] == 0:
        raise InputError(f"{table.source} has only a column of row numbers. It needs columns of data.")
    return replace(table, frame=frame)


def _without_codes(frame: pd.DataFrame, codes: tuple[str, ...], decimal: str) -> pd.DataFrame:
    numbers = numeric_codes(codes, decimal)
    # The floats are masked as one array, since pandas would take a very wide table column by column.
    is_float = ((frame.dtypes == np.float64) | (frame.dtypes == np.float32)).to_numpy()
    floats = frame.loc[:, is_float]
    values = floats.to_numpy(float, copy=True)
    values[equals_a_code(values, numbers)] = np.nan
    others = frame.loc[:, ~is_float]
    # A gap would turn a column of long whole numbers into floats, which round them.
    whole = others.select_dtypes("integer")
    others = others.astype(dict.fromkeys(whole.columns[(whole >= LARGEST_EXACT_INTEGER).any()], object))
    is_code = others.isin([*codes, *numbers])
    for column, cells in others.items():
        if cells.dtype.kind == "O":
            is_code[column] |= _spells_a_code(cells, numbers, decimal)
    parts = [pd.DataFrame(values, floats.index, floats.columns, copy=False), others.mask(is_code)]
    return pd.concat(parts, axis=1)[frame.columns]


def _spells_a_code(cells: pd.Series, codes: list[float], decimal: str) -> np.ndarray:
    """One `n/a` keeps a whole column as text, where -999.0 is still the code -999. But the label 099 is not 99."""
    values, _ = parse_numbers(cells, decimal)
    is_code = equals_a_code(values, codes)
    is_code[is_code] = [not is_padded_code(cell) for cell in cells[is_code]]
    return is_code


def _without_empty_rows(frame: pd.DataFrame) -> pd.DataFrame:
    n_filled = pd.Series(frame.notna().to_numpy().sum(axis=1), frame.index)
    is_empty = n_filled == 0
    # A line of spaces is read as one cell.
    for row in frame.index[n_filled == 1]:
        is_empty[row] = _first_label(frame.loc[row]) == ""
    return frame[~is_empty] if is_empty.any() else frame


def _without_footers(frame: pd.DataFrame, table: Table, journal: Journal) -> pd.DataFrame:
    while len(frame) and _ends_with_footer(frame, table):
        words = _first_label(frame.iloc[-1])
        journal.warn(f"{table.source}, row {frame.index[-1]}: '{words}' looks like a footer, and is left out.")
        frame = frame.iloc[:-1]
    return frame


def _first_label(row: pd.Series) -> str:
    return label_of(row.dropna().iloc[0])


def _ends_with_footer(frame: pd.DataFrame, table: Table) -> bool:
    """Whether the last row is a remark, or a spreadsheet's summary of the rows above."""
    filled = frame.iloc[-1].dropna()
    first_cell = filled.iloc[0]
    if not isinstance(first_cell, str) or is_number(first_cell):
        return False
    its_column = frame[filled.index[0]]
    is_a_level = (its_column == first_cell).sum() > 1
    if is_a_level:
        return False
    if _is_remark(filled, frame.shape[1]):
        return True
    return summary_named(first_cell) is not None and _ends_with_summary(frame, first_cell, table)


def _ends_with_summary(frame: pd.DataFrame, label: str, table: Table) -> bool:
    numbers = np.column_stack([parse_numbers(cells, table.decimal)[0] for _, cells in frame.items()])
    # The rows just above may be summaries too, or a person called Max.
    for n_rows in range(len(frame) - 1, 0, -1):
        if sums_up(label, numbers[-1], numbers[:n_rows]):
            return True
        above = frame.iloc[n_rows - 1]
        if not (summary_named(_first_label(above)) or _is_remark(above.dropna(), frame.shape[1])):
            break
    if could_be_a_person(label):
        return False
    raise table.error(
        f"'{label}' names a summary, but its numbers are not that of the rows above. Remove the row; or, if it is "
        "data, rename it.",
        frame.index[-1],
    )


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
