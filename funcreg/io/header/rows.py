"""What one row of a sheet looks like."""

import re
from collections.abc import Sequence
from itertools import islice

from funcreg.curves.trajectories import FEWEST_POINTS
from funcreg.io.cells import MISSING_NUMBERS, is_number, labels_of
from funcreg.io.stamps import is_stamp

Row = list[str]  # its cells as text, up to the last that is filled

KNOWN_SHARE_OF_UNITS = 0.5  # with more known units than this, the other words in the row are units too
DISTINCT_SHARE_OF_UNITS = 0.5  # units recur along a row, where names differ

_UNIT = re.compile(
    r"""
      [(\[].*[)\]]                              # anything in brackets
    | \S+/\S+                                   # a ratio
    | [kmcnuµμ]?(s|m|g|n|v|hz|nm|w|j|pa|l)      # SI
    | sec(ond)?s? | min(ute)?s? | h(ours?)? | days? | months? | years?
    | deg(rees?)? | rad(ians?)? | °.?
    | %.* | - | a\.?u\.? | bw | units?
    """,
    re.VERBOSE | re.IGNORECASE,
)


def row_of(cells: Sequence[object]) -> Row:
    row = labels_of(cells)
    while row and not row[-1]:
        row.pop()
    return row


def padded(row: Row, length: int) -> Row:
    """Filled up with empty cells, or cut, to that length."""
    return (row + [""] * length)[:length]


def n_filled(row: Row) -> int:
    return len(row) - row.count("")


def has_numbers(row: Row) -> bool:
    return any(map(is_number, row))


def could_be_curve(row: Row) -> bool:
    """Whether a row has numbers enough for a curve, or for its axis."""
    numbers = list(islice(filter(is_number, row), FEWEST_POINTS))
    return len(numbers) >= FEWEST_POINTS


def is_word(cell: str) -> bool:
    return not is_number(cell) and cell.lower() not in MISSING_NUMBERS


def is_known_unit(text: str) -> bool:
    """A lone capital, as in `knee (L)` or `Sam (M)`, is more likely a side or a sex."""
    is_an_initial = len(text) == 1 and text.isupper() and text not in "NV"
    return bool(_UNIT.fullmatch(text)) and not is_an_initial


def is_units(row: Row, below: list[Row]) -> bool:
    """Whether a row has no numbers, and the words that stand over numbers are known units or all much alike."""
    if has_numbers(row) or not below:
        return False
    over_numbers = [cell for cell, under in zip(row, below[0]) if cell and is_number(under)]
    is_all_dashes = set(row) <= {"", "-"}
    if not (is_all_dashes or any(map(is_word, over_numbers))):
        return False
    known = [cell for cell in over_numbers if _UNIT.fullmatch(cell)]
    n_cells = len(over_numbers)
    are_known = len(known) > KNOWN_SHARE_OF_UNITS * n_cells
    are_alike = n_cells >= FEWEST_POINTS and len(set(over_numbers)) <= DISTINCT_SHARE_OF_UNITS * n_cells
    return are_known or are_alike


def is_known_units(row: Row) -> bool:
    """Unlike a row such as X, Y, Z, X, Y, Z, whose words only recur."""
    return sum(map(is_known_unit, row)) > KNOWN_SHARE_OF_UNITS * n_filled(row)


def is_names(row: Row, below: list[Row]) -> bool:
    """Whether a row is words that could name the columns, being neither units nor data."""
    return not has_numbers(row) and not is_units(row, below) and not _has_data_cells(row, below)


def _has_data_cells(row: Row, below: list[Row]) -> bool:
    """Whether a row without numbers holds a date, a missing value, or a label that recurs below it."""
    if any(cell.lower() in MISSING_NUMBERS or is_stamp(cell) for cell in row if cell):
        return True
    return any(cell == under for other in below for cell, under in zip(row, other) if cell)
