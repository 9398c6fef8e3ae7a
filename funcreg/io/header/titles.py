"""How many rows stand above the table: a block of settings, or titles."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from funcreg.io.header.rows import Row, could_be_curve, has_numbers, is_names, n_filled

MOST_ROWS_OF_SETTINGS = 40  # names further down are taken for part of the table
FILLED_SHARE_OF_A_HEADER = 0.6  # of the table's width: a header may leave some columns unnamed
FEWEST_NAMES = 2  # one cell above several columns is a title
FEWEST_ROWS_UNDER_NAMES = 2  # the first may hold units, so the second is the one that must hold numbers
FEWEST_ROWS_ALL_TITLES = 3  # where every row looks like a title, fewer than this are a header and its data


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A row that may be a title, and what it is judged against."""

    row: Row
    below: list[Row]  # at least one
    table_width: float  # the usual number of filled cells in the later rows


def is_comment(candidate: Candidate) -> bool:
    """It starts with # or //, and is not a name for each column of numbers, as NumPy writes them."""
    row = candidate.row
    names = row[1:] if row[0] == "#" else row
    fits_the_table = len(names) > 1 and len(names) == candidate.table_width
    names_the_columns = fits_the_table and has_numbers(candidate.below[0])
    return row[0].startswith(("#", "//")) and not names_the_columns


def is_narrow(candidate: Candidate) -> bool:
    """It fills far fewer cells than the table has columns."""
    width = candidate.table_width
    n_cells = n_filled(candidate.row)
    return n_cells < min(FEWEST_NAMES, width) or n_cells < FILLED_SHARE_OF_A_HEADER * width


def stands_above_names(candidate: Candidate) -> bool:
    """The next row is at least as wide, and names the columns of a table of numbers."""
    following, *further = candidate.below
    is_as_wide = len(following) >= len(candidate.row)
    return is_as_wide and has_numbers(candidate.below[-1]) and is_names(following, further)


# A row is a title if any of these holds, unless it has numbers enough for a curve.
TITLE_RULES: list[Callable[[Candidate], bool]] = [is_comment, is_narrow, stands_above_names]


def count_rows_above(rows: list[Row], line_numbers: list[int]) -> int:
    """`rows` are those that are not empty, and `line_numbers` says where each stands."""
    return _count_settings(rows, line_numbers) or _count_titles(rows)


def table_width(rows: list[Row]) -> float:
    later_half = rows[len(rows) // 2 :]
    return float(np.median([n_filled(row) for row in later_half]))


def _count_titles(rows: list[Row]) -> int:
    width = table_width(rows)
    for position, row in enumerate(rows[:-1]):
        candidate = Candidate(row=row, below=rows[position + 1 :], table_width=width)
        if could_be_curve(row) or not any(rule(candidate) for rule in TITLE_RULES):
            return position
    return len(rows) - 1 if len(rows) >= FEWEST_ROWS_ALL_TITLES else 0


def _count_settings(rows: list[Row], line_numbers: list[int]) -> int:
    """The lines such as "Rate, 100" above a header of words, where they are narrower or an empty line follows them."""
    position = _position_of_names(rows)
    if position is None:
        return 0
    follows_empty_line = line_numbers[position] > line_numbers[position - 1] + 1
    is_wider = all(len(rows[position]) > len(row) for row in rows[:position])
    return position if follows_empty_line or is_wider else 0


def _position_of_names(rows: list[Row]) -> int | None:
    """Where a header of words stands, if that is below the first row and above any curve."""
    n_searched = min(len(rows) - FEWEST_ROWS_UNDER_NAMES, MOST_ROWS_OF_SETTINGS)
    for position in range(n_searched):
        row = rows[position]
        if could_be_curve(row):
            return None
        # The first row is passed over, and so is its repeat in files that were pasted together.
        if row != rows[0] and _heads_numbers(row, rows[position + 1 :]):
            return position
    return None


def _heads_numbers(row: Row, below: list[Row]) -> bool:
    if row[0].startswith("#") or len(row) < len(below[-1]):
        return False
    return has_numbers(below[FEWEST_ROWS_UNDER_NAMES - 1]) and is_names(row, below)
