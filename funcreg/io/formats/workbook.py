"""Excel and OpenDocument workbooks."""

import numpy as np
import pandas as pd

from funcreg.curves.names import resolve
from funcreg.errors import InputError, counted, listing
from funcreg.io.cells import LARGEST_EXACT_INTEGER, Table
from funcreg.io.decimals import decimal_mark
from funcreg.io.formats.reader import File, Reader
from funcreg.io.formats.sheet_cells import cells_of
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
        from python_calamine import CalamineWorkbook, SheetTypeEnum

        with CalamineWorkbook.from_path(file.path) as book:
            names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            wanted = [resolve(options.sheet, names, "sheet")] if options.sheet else names
            sheets = {name: cells_of(book, name, tells_merged_cells=file.ending != ".ods") for name in wanted}
        cells = sheets[_only_table(sheets, file.source)]
        header = find_header(cells.head(HEAD_ROWS).to_numpy().tolist(), file.source, options)
        body = cells.iloc[header.first_data_row :].map(_as_stored).infer_objects()
        # Numbers that were stored as text have a decimal mark.
        sample = body.head(HEAD_ROWS).to_numpy().ravel()
        decimal = options.decimal or decimal_mark(sample, separator="", source=file.source)
        return table_from_body(file.source, header, body, decimal, options, journal)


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
