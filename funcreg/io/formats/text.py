"""CSV and other delimited text."""

import re
from collections import Counter
from itertools import islice

import numpy as np

from funcreg.curves.names import CURVE, SUBJECT, TIME, special
from funcreg.errors import InputError
from funcreg.io.cells import Table, is_long_code, is_padded_code
from funcreg.io.decimals import decimal_mark
from funcreg.io.dialect import Dialect, dialect_of, first_lines
from funcreg.io.formats.reader import File, Reader
from funcreg.io.formats.text_body import Body
from funcreg.io.header.finding import Header, find_header
from funcreg.io.tables.sheets import table_from_body
from funcreg.journal import Journal
from funcreg.limits import LIMITS, check_limit
from funcreg.options.reading import ReadOptions

COLUMNS_SEARCHED_FOR_DECIMALS = 400  # enough to meet the mark, however wide the table
ROWS_SEARCHED_FOR_CODES = 20  # codes such as 007 start with the small numbers
COLUMNS_SEARCHED_FOR_CODES = 50  # and stand to the left of the curves
ROOM_FOR_COVARIATES = 1000  # columns: a table that is wider than the longest curve by more is refused unparsed
CELL_SHARE_OF_A_REMARK = 1 / 3  # of the headers: a line with no more cells is not a row of data

_NUMBER_IN_A_CELL = re.compile(r"[-+]?\d[\d.,]*(?:[eE][-+]?\d+)?")


class TextReader(Reader):
    def claims(self, file: File) -> bool:
        """Text is saved under any ending."""
        return True

    def read(self, file: File, options: ReadOptions, journal: Journal) -> Table:
        """The first rows are split here, to find the header and the decimal mark. Then the body is read."""
        dialect = dialect_of(file.path, options)
        head = list(dialect.split(first_lines(file.path, dialect.encoding, options.skip or 0)))
        _refuse_too_many_points(head, options)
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
        body = Body(
            path=file.path,
            dialect=dialect,
            decimal=decimal,
            first_row=header.first_data_row,
            width=width,
            labels=_label_columns(header, first_data),
        )
        return table_from_body(file.source, header, body.read(lengths), decimal, options, journal)


def _refuse_too_many_points(head: list[list[str]], options: ReadOptions) -> None:
    """Before anything is parsed. The points are the most cells of the first long row that differ only in a number."""
    row = next((row for row in head if len(row) > LIMITS["points a curve"]), None)
    if row is None or options.layout == "columns":
        return
    if not options.layout and (options.time or special(row[:1], TIME)):  # each column may be a curve
        return
    # In a stated wide layout, the first cell may number the rows.
    cells = row[1:] if options.layout else row
    shapes = Counter(_NUMBER_IN_A_CELL.sub("0", "\n".join(cells)).split("\n"))
    check_limit("points a curve", max((count for shape, count in shapes.items() if "0" in shape), default=0))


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
    labels = set(special(names, (*SUBJECT, *CURVE, "file")))
    columns = {column for column, name in enumerate(names) if name in labels}
    for row in first_data[:ROWS_SEARCHED_FOR_CODES]:
        columns |= {column for column, cell in enumerate(row[:COLUMNS_SEARCHED_FOR_CODES]) if is_padded_code(cell)}
    for row in first_data:
        positions = range(len(row))
        at_either_end = [*positions[:COLUMNS_SEARCHED_FOR_CODES], *positions[-COLUMNS_SEARCHED_FOR_CODES:]]
        columns |= {column for column in at_either_end if is_long_code(row[column])}
    return columns
