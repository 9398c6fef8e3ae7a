"""Each file format, as a table or as arrays."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Curves
from funcreg.curves.names import resolve
from funcreg.errors import InputError, counted, listing
from funcreg.io.arrays import curves_from_arrays
from funcreg.io.cells import Table
from funcreg.io.decimals import decimal_mark
from funcreg.io.formats.text import read_text
from funcreg.io.header.finding import HEAD_ROWS, find_header
from funcreg.io.tables.frames import table_from_frame
from funcreg.io.tables.sheets import table_from_body
from funcreg.journal import Journal
from funcreg.limits import check_limit, check_size
from funcreg.options.reading import ReadOptions


def read_file(path: Path, options: ReadOptions, journal: Journal) -> Table | Curves:
    if not path.is_file():
        raise InputError(f"{path} is a folder. Name the files in it." if path.is_dir() else f"There is no file {path}.")
    if path.stat().st_size == 0:
        raise InputError(f"{path} is empty. It needs a row or a column for each curve.")
    check_limit("bytes in a file", path.stat().st_size)
    reader = READERS.get(path.suffix.lower(), read_text)
    try:
        return reader(path, options, journal)
    except (InputError, MemoryError):
        raise
    except UnicodeError as error:
        raise InputError(f"{path} is not text in the expected encoding. Name its own with --encoding.") from error
    except Exception as error:  # every library has errors of its own for a damaged file
        reason = str(error).strip().split(". ")[0]
        raise InputError(f"{path} cannot be read ({reason}). Correct it, or save it again.") from error


def _spreadsheet(path: Path, options: ReadOptions, journal: Journal) -> Table:
    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, keep_default_na=False, engine="calamine")
    filled = [name for name, cells in sheets.items() if cells.size] or list(sheets)
    tables = [name for name in filled if min(sheets[name].shape) > 1] or filled
    if len(tables) > 1 and not options.sheet:
        raise InputError(f"{path} has {counted(len(tables), 'sheet')} ({listing(tables)}). Choose one with --sheet.")
    cells = sheets[resolve(options.sheet, sheets, "sheet") if options.sheet else tables[0]]
    header = find_header(cells.head(HEAD_ROWS).to_numpy().tolist(), str(path), options)
    body = cells.iloc[header.first_data_row :].map(lambda cell: np.nan if cell == "" else cell).infer_objects()
    decimal = options.decimal or decimal_mark(body.head(HEAD_ROWS).to_numpy().ravel(), "", str(path))
    return table_from_body(str(path), header, body, decimal, options, journal)


def _parquet(path: Path, options: ReadOptions, journal: Journal) -> Table:
    from pyarrow import parquet

    shape = parquet.read_metadata(path)
    check_limit("values", shape.num_rows * shape.num_columns)
    return table_from_frame(str(path), pd.read_parquet(path), options, journal)


def _numpy(path: Path, options: ReadOptions, journal: Journal) -> Curves:
    stored = np.load(path, mmap_mode="r", allow_pickle=False)
    if isinstance(stored, np.ndarray):
        check_size(*(*stored.shape, 1, 1)[:3])
        return curves_from_arrays({"x": stored}, str(path), options, journal)
    with stored:
        check_limit("bytes in a file", sum(member.file_size for member in stored.zip.infolist()))
        return curves_from_arrays(dict(stored), str(path), options, journal)


def _matlab(path: Path, options: ReadOptions, journal: Journal) -> Curves:
    from pymatreader import read_mat

    variables: dict[str, Any] = {}
    for name, value in read_mat(path).items():
        if not name.startswith("__"):
            variables.update(value if isinstance(value, dict) else {name: value})
    return curves_from_arrays(variables, str(path), options, journal)


READERS: dict[str, Callable[[Path, ReadOptions, Journal], Table | Curves]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), _spreadsheet),
    **dict.fromkeys((".parquet", ".pq"), _parquet),
    **dict.fromkeys((".npy", ".npz"), _numpy),
    ".mat": _matlab,
}
