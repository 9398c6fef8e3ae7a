"""CSV and other delimited text."""

import csv
import re
from itertools import islice

import numpy as np
import pandas as pd

from funcreg.curves.names import CURVE, SUBJECT, special
from funcreg.errors import InputError
from funcreg.io.cells import Table, is_long_code, is_padded_code
from funcreg.io.decimals import decimal_mark
from funcreg.io.dialect import Dialect, dialect_of, first_lines
from funcreg.io.formats.reader import File, Reader
from funcreg.io.header.finding import Header, find_header
from funcreg.io.tables.sheets import table_from_body
from funcreg.journal import Journal
from funcreg.limits import check_limit
from funcreg.options.reading import ReadOptions

COLUMNS_SEARCHED_FOR_DECIMALS = 400  # enough to meet the mark, however wide the table
ROWS_SEARCHED_FOR_CODES = 20  # codes such as 007 start with the small numbers
COLUMNS_SEARCHED_FOR_CODES = 50  # and stand to the left of the curves
ROOM_FOR_COVARIATES = 1000  # columns: a table that is wider than the longest curve by more is refused unparsed
CELL_SHARE_OF_A_REMARK = 1 / 3  # of the headers: a line with no more cells is not a row of data


class TextReader(Reader):
    def claims(self, file: File) -> bool:
        """Text is saved under any ending."""
        return True

    def read(self, file: File, options: ReadOptions, journal: Journal) -> Table:
        return read_text(file, options, journal)


def read_text(file: File, options: ReadOptions, journal: Journal) -> Table:
    """The first rows are split here, to find the header and the decimal mark. pandas reads the rest."""
    dialect = dialect_of(file.path, options)
    head = _first_rows(file, dialect)
    header = find_header(head, file.source, options)
    first_data = head[header.first_data_row :]
    sample = (cell for row in first_data for cell in row[:COLUMNS_SEARCHED_FOR_DECIMALS])
    decimal = options.decimal or decimal_mark(sample, dialect.separator, file.source)

    width = _widest_row(head, header)
    lengths = _cells_in_each_line(file, dialect, header.first_data_row)
    if header.names is None:
        width = max(width, lengths.max())
    elif not options.may_be_ragged:
        _refuse_short_rows(lengths, header.names, header.first_data_row, file.source)
    check_limit("points a curve", width - ROOM_FOR_COVARIATES)
    body = pd.read_csv(
        file.path,
        encoding=dialect.encoding,
        sep=r"\s+" if dialect.is_spaced else dialect.separator,
        decimal=decimal,
        header=None,
        names=range(width),
        index_col=False,
        skiprows=header.first_data_row,
        skip_blank_lines=False,  # so that messages give the right row
        skipinitialspace=True,
        keep_default_na=False,
        na_values=["", "NA", "NaN", "nan"],
        dtype=dict.fromkeys(_label_columns(header, first_data), str),
    )
    return table_from_body(file.source, header, body, decimal, options, journal)


def _first_rows(file: File, dialect: Dialect) -> list[list[str]]:
    lines = first_lines(file.path, dialect.encoding)
    if dialect.is_spaced:
        lines = [line.replace("\t", " ").strip() for line in lines]
    return list(csv.reader(lines, delimiter=dialect.separator, skipinitialspace=True))


def _widest_row(head: list[list[str]], header: Header) -> int:
    """The most cells in a row, from the one above the data on."""
    start = max(header.first_data_row - 1, 0)
    return max(len(row) for row in head[start:])


def _cells_in_each_line(file: File, dialect: Dialect, first_row: int) -> np.ndarray:
    with file.path.open(encoding=dialect.encoding) as stream:
        lines = islice(stream, first_row, None)
        if dialect.is_spaced:
            return np.array([len(line.split()) for line in lines], int)
        return np.array([line.count(dialect.separator) + 1 for line in lines], int)


def _refuse_short_rows(lengths: np.ndarray, names: list[str], first_row: int, source: str) -> None:
    """A lost cell shifts the rest of its curve. Empty lines, remarks and a last column of notes are no such thing."""
    ends_with_axis = re.search(r"\d", names[-1])
    is_data = lengths > max(1, CELL_SHARE_OF_A_REMARK * len(names))
    is_short = is_data & (lengths < len(names))
    if ends_with_axis and is_short.any():
        row = is_short.argmax()
        raise InputError(
            f"{source}, row {first_row + row + 1}: it has {lengths[row]} cells for {len(names)} headers, so its values "
            "may be shifted. Mark each missing value; or, if the curves differ in length, use --normalise."
        )


def _label_columns(header: Header, first_data: list[list[str]]) -> set[int]:
    """The columns to keep as text, since 007 or 1.10 would lose a zero as a number, and a long code its end."""
    names = header.names or []
    labels = special(names, (*SUBJECT, *CURVE, "file"))
    columns = {column for column, name in enumerate(names) if name in labels}
    for row in first_data[:ROWS_SEARCHED_FOR_CODES]:
        columns |= {column for column, cell in enumerate(row[:COLUMNS_SEARCHED_FOR_CODES]) if is_padded_code(cell)}
    for row in first_data:
        outer = [*range(len(row))[:COLUMNS_SEARCHED_FOR_CODES], *range(len(row))[-COLUMNS_SEARCHED_FOR_CODES:]]
        columns |= {column for column in outer if is_long_code(row[column])}
    return columns
