"""Excel and OpenDocument workbooks."""

import numpy as np
import pandas as pd

from funcreg.curves.names import resolve
from funcreg.errors import InputError, counted, listing
from funcreg.io.cells import LARGEST_EXACT_INTEGER, Table
from funcreg.io.decimals import decimal_mark
from funcreg.io.formats.error_cells import error_cells
from funcreg.io.formats.reader import File, Reader
from funcreg.io.header.finding import HEAD_ROWS, find_header
from funcreg.io.tables.sheets import table_from_body
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions


class SeveralSheets(InputError):
    """Any of `names` could be the table that is meant."""

    names: list[str]


class WorkbookReader(Reader):
    endings = (".xlsx", ".xlsm", ".xls", ".ods")

    def read(self, file: File, options: ReadOptions, journal: Journal) -> Table:
        sheets = pd.read_excel(
            file.path, sheet_name=None, header=None, dtype=object, keep_default_na=False, engine="calamine"
        )
        name = resolve(options.sheet, sheets, "sheet") if options.sheet else _only_table(sheets, file.source)
        cells = _with_errors(sheets[name], error_cells(file.path, name))
        header = find_header(cells.head(HEAD_ROWS).to_numpy().tolist(), file.source, options)
        body = cells.iloc[header.first_data_row :].map(_as_stored).infer_objects()
        # Numbers that were stored as text have a decimal mark.
        sample = body.head(HEAD_ROWS).to_numpy().ravel()
        decimal = options.decimal or decimal_mark(sample, separator="", source=file.source)
        return table_from_body(file.source, header, body, decimal, options, journal)


def _with_errors(cells: pd.DataFrame, errors: dict[tuple[int, int], str]) -> pd.DataFrame:
    """As text, an error is refused among numbers, as it is in a text file."""
    if not errors:
        return cells
    last_row, last_column = np.max([*errors, np.subtract(cells.shape, 1)], axis=0)
    cells = cells.reindex(index=range(last_row + 1), columns=range(last_column + 1), fill_value="").astype(object)
    for (row, column), text in errors.items():
        cells.iat[row, column] = text
    return cells


def _as_stored(cell: object) -> object:
    """A sheet keeps every number as a float, so a long whole number is not exact."""
    if isinstance(cell, int) and abs(cell) >= LARGEST_EXACT_INTEGER:
        return float(cell)
    return np.nan if cell == "" else cell


def _only_table(sheets: dict[str, pd.DataFrame], source: str) -> str:
    """The name of the sheet with data. Empty sheets, and notes in a single row or column, are passed over."""
    filled = [name for name, cells in sheets.items() if cells.size]
    tables = [name for name in filled if min(sheets[name].shape) > 1]
    names = tables or filled or list(sheets)
    if len(names) > 1:
        error = SeveralSheets(
            f"{source} has {counted(len(names), 'sheet')} ({listing(names)}). Choose one with --sheet."
        )
        error.names = names
        raise error
    return names[0]
