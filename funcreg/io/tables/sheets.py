"""The cells below a header, in a text file or a workbook, as a Table."""

import numpy as np
import pandas as pd

from funcreg.errors import InputError, counted
from funcreg.io.cells import Table, is_number, parse_numbers
from funcreg.io.header.finding import Header
from funcreg.io.tables.names import UNNAMED, unique_names
from funcreg.io.tables.tidying import tidied
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

LONG_SHARE_WITH_ROW_NAMES = 0.5  # where fewer rows outrun the header, the cause is a stray separator


def table_from_body(
    source: str, header: Header, body: pd.DataFrame, decimal: str, options: ReadOptions, journal: Journal
) -> Table:
    if header.n_title_rows:
        journal.note(f"{source}: {counted(header.n_title_rows, 'line')} above the table taken as a title.")
    body = body.set_axis(np.arange(len(body)) + header.first_data_row + 1)
    is_filled = body.notna().any().to_numpy()
    n_used = int(np.flatnonzero(is_filled).max(initial=-1)) + 1  # up to the last column that holds anything
    names = _names_for(body, n_used, header, source)
    body = body.iloc[:, : len(names)].set_axis(unique_names(names, source), axis=1)
    if header.names:
        is_named = np.array([name != "" for name in names])
        body = body.loc[:, is_filled[: len(names)] | is_named]
        body = _without_repeated_header(body, decimal, source, journal)
    units = tuple((name, unit.strip("()[]")) for name, unit in zip(names, header.units) if unit)
    table = Table(source=source, frame=body, decimal=decimal, units=units, has_header=header.names is not None)
    return tidied(table, options, journal)


def _names_for(body: pd.DataFrame, n_used: int, header: Header, source: str) -> list[str]:
    """A name for every column in use, which is empty where the header gives none."""
    if not header.names:
        return [""] * n_used
    n_names = len(header.names)
    if n_used <= n_names:
        return header.names
    is_long = body.iloc[:, n_names:n_used].notna().any(axis=1)
    # R leaves the column of row names out of the header.
    lacks_one_name = n_used == n_names + 1 and is_long.mean() > LONG_SHARE_WITH_ROW_NAMES
    if lacks_one_name and body.iloc[:, 0].dropna().is_unique:
        return ["", *header.names]
    raise InputError(
        f"{source}, row {is_long.idxmax()}: there are more cells than the header has names. "
        "Name every column, and check the row for a stray separator."
    )


def _without_repeated_header(body: pd.DataFrame, decimal: str, source: str, journal: Journal) -> pd.DataFrame:
    """Files that were pasted one under another each bring their header."""
    is_repeat = np.ones(len(body), bool)
    for name in reversed(body.columns):
        if not name.startswith(UNNAMED):
            # Only the rows that have matched so far are compared, which is nearly always none after one column.
            is_repeat[is_repeat] = _equal_their_header(body[name][is_repeat], name, decimal)
        if not is_repeat.any():
            return body
    journal.note(f"{source}: {counted(is_repeat.sum(), 'row')} that repeat the header skipped.")
    return body[~is_repeat]


def _equal_their_header(cells: pd.Series, name: str, decimal: str) -> np.ndarray:
    if is_number(name):
        values, _ = parse_numbers(cells, decimal)
        header_value, _ = parse_numbers(pd.Series([name]), decimal)
        return values == header_value
    if cells.dtype.kind == "O":
        return (cells == name).to_numpy()
    return np.zeros(len(cells), bool)
