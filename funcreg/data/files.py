"""Each file format, as a table or as arrays."""

import csv
import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from funcreg.data.arrays import curves_from_arrays
from funcreg.data.cells import Table, decimal_mark, is_padded_code
from funcreg.data.dataset import Curves
from funcreg.data.header import find_header
from funcreg.data.names import CURVE, SUBJECT, resolve, special
from funcreg.data.tables import table_from_body, table_from_frame
from funcreg.errors import InputError, counted, listing
from funcreg.journal import Journal
from funcreg.limits import check_limit, check_size
from funcreg.options import ReadOptions

HEAD_ROWS = 200
ENCODINGS = ["utf_8", "utf_16", "cp1252", "utf_16_le", "utf_16_be"]  # of those that fit a file, the first is taken


def read_file(path: Path, options: ReadOptions, journal: Journal) -> Table | Curves:
    if not path.is_file():
        raise InputError(f"{path} is a folder. Name the files in it." if path.is_dir() else f"There is no file {path}.")
    if path.stat().st_size == 0:
        raise InputError(f"{path} is empty. It needs a row or a column for each curve.")
    check_limit("bytes in a file", path.stat().st_size)
    reader = READERS.get(path.suffix.lower(), _text)
    try:
        return reader(path, options, journal)
    except (InputError, MemoryError):
        raise
    except UnicodeError as error:
        raise InputError(f"{path} is not text in the expected encoding. Name its own with --encoding.") from error
    except Exception as error:  # every library has errors of its own for a damaged file
        reason = str(error).strip().split(". ")[0]
        raise InputError(f"{path} cannot be read ({reason}). Correct it, or save it again.") from error


def _text(path: Path, options: ReadOptions, journal: Journal) -> Table:
    encoding = options.encoding or _encoding(path)
    with path.open(encoding=encoding) as file:
        lines = list(islice(file, HEAD_ROWS))
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(options.separator or "", options.separator)
    separator = separator or _separator(lines)
    stripped = [line.replace("\t", " ").strip() for line in lines] if separator == " " else lines
    head: list[Any] = list(csv.reader(stripped, delimiter=separator, skipinitialspace=True))
    header = find_header(head, str(path), options)
    top = head[header.first_data_row :]
    decimal = options.decimal or decimal_mark((cell for row in top for cell in row[:400]), separator, str(path))
    width = max(map(len, head[max(header.first_data_row - 1, 0) :]))
    with path.open(encoding=encoding) as file:
        rows = islice(file, header.first_data_row, None)
        lengths = np.array([len(line.split()) if separator == " " else line.count(separator) + 1 for line in rows], int)
    if header.names is None:
        width = max(width, lengths.max())
    elif re.search(r"\d", header.names[-1]) and not getattr(options, "normalise", None):
        for row in np.flatnonzero((lengths > len(header.names) / 3) & (lengths > 1) & (lengths < len(header.names)))[
            :1
        ]:
            raise InputError(
                f"{path}, row {header.first_data_row + row + 1}: it has {lengths[row]} cells for {len(header.names)} "
                "headers, so its values may be shifted. Mark each missing value; or, if the curves differ in length, "
                "use --normalise."
            )
    labels = special(header.names or [], (*SUBJECT, *CURVE, "file"))
    check_limit("points a curve", width - 1000)
    body = pd.read_csv(
        path,
        encoding=encoding,
        sep=r"\s+" if separator == " " else separator,
        decimal=decimal,
        header=None,
        names=range(width),
        index_col=False,
        skiprows=header.first_data_row,
        skip_blank_lines=False,
        skipinitialspace=True,
        keep_default_na=False,
        na_values=["", "NA", "NaN", "nan"],
        dtype={column: str for row in top[:20] for column, cell in enumerate(row[:50]) if is_padded_code(cell)}
        | {column: str for column, name in enumerate(header.names or []) if name in labels},
    )
    return table_from_body(str(path), header, body, decimal, options, journal)


def _encoding(path: Path) -> str:
    from charset_normalizer import from_path

    matches = from_path(path, cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False)
    fitting = [name for match in matches for name in match.could_be_from_charset]
    return min(fitting, key=ENCODINGS.index, default="utf_8").replace("utf_8", "utf_8_sig")


def _separator(lines: list[str]) -> str:
    from clevercsv import Detector

    # The later lines, which a title has left behind.
    filled = [line for line in lines if line.strip()]
    sample = "".join(filled[len(filled) // 2 :][: max(2, min(12, 20_000 // max(map(len, filled), default=1)))])
    dialect = Detector().detect(sample, delimiters=[",", ";", "\t", " ", "|"], method="consistency")
    return (dialect and dialect.delimiter) or ","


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
