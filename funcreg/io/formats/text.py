"""CSV and other delimited text."""

import csv
import re
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from funcreg.curves.names import CURVE, SUBJECT, special
from funcreg.errors import InputError
from funcreg.io.cells import Table, is_padded_code
from funcreg.io.decimals import decimal_mark
from funcreg.io.header.finding import HEAD_ROWS, find_header
from funcreg.io.tables.sheets import table_from_body
from funcreg.journal import Journal
from funcreg.limits import check_limit
from funcreg.options.reading import ReadOptions

ENCODINGS = ["utf_8", "utf_16", "cp1252", "utf_16_le", "utf_16_be"]  # of those that fit a file, the first is taken


def read_text(path: Path, options: ReadOptions, journal: Journal) -> Table:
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
    elif not options.may_be_ragged:
        _refuse_short_rows(lengths, header.names, header.first_data_row, path)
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


def _refuse_short_rows(lengths: np.ndarray, names: list[str], first_row: int, path: Path) -> None:
    """A lost cell shifts the rest of its curve. Empty lines, remarks and a last column of notes are no such thing."""
    is_short = (lengths > max(1, len(names) / 3)) & (lengths < len(names)) & bool(re.search(r"\d", names[-1]))
    for row in np.flatnonzero(is_short)[:1]:
        raise InputError(
            f"{path}, row {first_row + row + 1}: it has {lengths[row]} cells for {len(names)} headers, so its values "
            "may be shifted. Mark each missing value; or, if the curves differ in length, use --normalise."
        )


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
