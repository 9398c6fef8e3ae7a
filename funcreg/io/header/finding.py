"""The header of a sheet: after any title, and before any row of units."""

from collections.abc import Sequence
from dataclasses import dataclass

from funcreg.errors import InputError
from funcreg.io.header.first_row import FirstRow, is_header
from funcreg.io.header.groups import find_groups
from funcreg.io.header.rows import Row, is_units, row_of
from funcreg.io.header.titles import count_rows_above
from funcreg.options.reading import ReadOptions

HEAD_ROWS = 200  # in which the header is looked for


@dataclass(frozen=True, kw_only=True)
class Header:
    names: list[str] | None  # None where the sheet has no header
    first_data_row: int  # counted from 0
    units: Row
    n_title_rows: int


def find_header(head: Sequence[Sequence[object]], source: str, options: ReadOptions) -> Header:
    """`head` holds the cells of the sheet's first rows, the empty rows too."""
    lines = [row_of(cells) for cells in head]
    line_numbers = [number for number in range(options.skip or 0, len(lines)) if lines[number]]
    rows = [lines[number] for number in line_numbers]
    if not rows:
        raise InputError(f"{source} is empty. It needs a row or a column for each curve.")
    if options.header != "no" and (grouped := find_groups(rows)):
        position, first = grouped
        n_titles = position - 1
        below = rows[position + 1 :]
    else:
        n_titles = count_rows_above(rows, line_numbers) if options.skip is None else 0
        position = n_titles
        first, *below = rows[position:]
        if not _has_header(FirstRow(cells=first, below=below, source=source), options):
            return Header(names=None, first_data_row=line_numbers[position], units=[], n_title_rows=n_titles)
    units = below[0] if below and is_units(below[0], below[1:]) else []
    last_of_header = position + 1 if units else position
    return Header(
        names=_without_comment_mark(first, below),
        first_data_row=line_numbers[last_of_header] + 1,
        units=units,
        n_title_rows=n_titles,
    )


def _has_header(first: FirstRow, options: ReadOptions) -> bool:
    if options.header is None:
        return is_header(first)
    return options.header == "yes"


def _without_comment_mark(names: Row, below: list[Row]) -> Row:
    """NumPy starts a header with "# ", which is a cell of its own where spaces separate the cells."""
    is_one_too_many = all(len(names) > len(row) for row in below)
    if names[0] == "#" and is_one_too_many:
        return names[1:]
    return [names[0].removeprefix("# "), *names[1:]]
