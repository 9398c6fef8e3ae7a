"""The cells of a workbook's sheet as its user sees them, with errors as their text and merged cells filled."""

from datetime import date, datetime
from typing import TYPE_CHECKING

import pandas as pd

from funcreg.io.header.finding import HEAD_ROWS
from funcreg.io.header.rows import is_known_units, row_of

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook


def cells_of(book: "CalamineWorkbook", name: str, *, tells_merged_cells: bool) -> pd.DataFrame:
    sheet = book.get_sheet_by_name(name, load_merged_cells=tells_merged_cells)
    rows = [list(map(_as_seen, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
    if tells_merged_cells:
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            _fill_down(rows, left, top, bottom)
    return pd.DataFrame(rows, dtype=object)


def _fill_down(rows: list[list[object]], column: int, top: int, bottom: int) -> None:
    """A merged name or label holds for all its rows. It is not filled sideways, where it is a title or a group."""
    if top >= len(rows) or column >= len(rows[top]):
        return
    for row in range(top + 1, min(bottom + 1, len(rows))):
        if row > HEAD_ROWS or not is_known_units(row_of(rows[row])):
            rows[row][column] = rows[top][column]


def _as_seen(cell: object) -> object:
    """As text, an error is refused among numbers, as it is in a text file."""
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else cell
    if isinstance(cell, date) and not isinstance(cell, datetime):
        return datetime(cell.year, cell.month, cell.day)
    return getattr(cell, "value", cell)  # only an error has one
