"""Finding the header among a sheet's first rows: after any title, and before any row of units."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from funcreg.errors import InputError
from funcreg.io.axis import FEWEST_POINTS, is_monotone, is_stamp
from funcreg.io.cells import MISSING_NUMBERS, is_number, label_of
from funcreg.options.reading import ReadOptions

HEAD_ROWS = 200  # in which the header is looked for
Row = list[str]
_UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|\S+/\S+|[kmcnuµμ]?(s|m|g|n|v|hz|nm|w|j|pa|l)|sec(ond)?s?|min(ute)?s?|h(ours?)?|days?|months?"
    r"|years?|deg(rees?)?|rad(ians?)?|°.?|%.*|-|a\.?u\.?|bw|units?"
)


@dataclass(frozen=True)
class Header:
    names: list[str] | None  # None where the sheet has no header
    first_data_row: int  # counted from 0
    units: Row
    n_title_rows: int


def find_header(head: list[list[object]], source: str, options: ReadOptions) -> Header:
    rows = [(number, _trimmed(row)) for number, row in enumerate(head)]
    rows, stated = [(number, row) for number, row in rows[options.skip or 0 :] if row], options.header
    if not rows:
        raise InputError(f"{source} is empty. It needs a row or a column for each curve.")
    n_titles = 0 if options.skip is not None else _count_metadata(rows) or _count_titles([row for _, row in rows])
    (number, first), below = rows[n_titles], [row for _, row in rows[n_titles + 1 :]]
    if stated == "no" or (stated is None and _is_data(first, below, source)):
        return Header(None, number, [], n_titles)
    units: Row = []
    if len(below) > 1 and _is_units(below[0], below[1:]):
        number, units = rows[n_titles + 1]
    # NumPy starts a header with "# ".
    if first[0].startswith("# ") or (first[0] == "#" and len(first) > max(map(len, below), default=0)):
        first = [first[0][2:], *first[1:]] if first[0] != "#" else first[1:]
    return Header(first, number + 1, units, n_titles)


def unique_names(names: list[str], source: str) -> list[str]:
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise InputError(f"{source}: the header '{name}' is repeated. Rename or remove one of the columns.")
    return [name or f"unnamed_{_letters(position)}" for position, name in enumerate(names)]


def _letters(position: int) -> str:
    """A column's name in a spreadsheet. Digits would look like an axis."""
    return (_letters(position // 26 - 1) if position >= 26 else "") + chr(ord("A") + position % 26)


def _trimmed(row: list[object]) -> Row:
    cells = [label_of(cell) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _n_filled(row: Row) -> int:
    return sum(map(bool, row))


def _n_numbers(row: Row) -> int:
    return sum(map(is_number, row))


def _count_metadata(numbered: list[tuple[int, Row]]) -> int:
    """The lines such as "Rate, 100" above a header of words, where they are narrower or an empty line follows them."""
    rows = [row for _, row in numbered]
    for position, row in enumerate(rows[:-2][:40]):
        if _n_numbers(row) >= FEWEST_POINTS:
            break
        is_words = position and not _n_numbers(row) and len(row) >= len(rows[-1]) and _n_numbers(rows[position + 2])
        if (
            is_words
            and row != rows[0]
            and not row[0].startswith("#")
            and not _is_units(row, rows[position + 1 :])
            and not _has_data_cells(row, rows[position + 1 :])
        ):
            is_apart = numbered[position][0] > numbered[position - 1][0] + 1
            return position if is_apart or max(map(len, rows[:position])) < len(row) else 0
    return 0


def _count_titles(rows: list[Row]) -> int:
    usual_width = np.median([_n_filled(row) for row in rows[len(rows) // 2 :]])
    for position, (row, following) in enumerate(zip(rows, rows[1:])):
        names_columns = len(row) - (row[0] == "#") == usual_width > 1 and _n_numbers(following) > 0
        is_comment = row[0].startswith(("#", "//")) and not names_columns and _n_numbers(row) < FEWEST_POINTS
        is_narrow = _n_filled(row) < max(min(2, usual_width), 0.6 * usual_width) and _n_numbers(row) < FEWEST_POINTS
        words_follow = _n_numbers(following) == 0 and not _is_units(following, rows[position + 2 :])
        is_above_words = words_follow and _n_numbers(row) < FEWEST_POINTS and _n_numbers(rows[-1]) > 0
        is_above_words &= not _has_data_cells(following, rows[position + 2 :])
        if not (is_comment or is_narrow or (is_above_words and len(following) >= len(row))):
            return position
    return 0 if len(rows) < 3 else len(rows) - 1


def _has_data_cells(row: Row, below: list[Row]) -> bool:
    """Whether a row without numbers holds a date, a missing value, or a label that recurs below it."""
    recurs = any(cell and cell == under for other in below for cell, under in zip(row, other))
    return recurs or any(cell and (cell.lower() in MISSING_NUMBERS or is_stamp(cell)) for cell in row)


def _is_units(row: Row, below: list[Row]) -> bool:
    over_numbers = [cell for cell, under in zip(row, below[0] if below else []) if cell and is_number(under)]
    has_text = any(cell.lower() not in MISSING_NUMBERS for cell in over_numbers)
    has_text |= set(row) <= {"", "-"}
    n_known = sum(bool(_UNIT.fullmatch(cell)) for cell in over_numbers)
    is_uniform = len(over_numbers) >= FEWEST_POINTS and len(set(over_numbers)) <= len(over_numbers) / 2
    return _n_numbers(row) == 0 and has_text and (n_known > len(over_numbers) / 2 or is_uniform)


def _is_data(first: Row, below: list[Row], source: str) -> bool:
    """Whether a first row is a curve like those below it, and not their axis."""
    columns = [position for position, cell in enumerate(first) if is_number(cell)]
    under = below[0] if below else []
    names_numbers = any(
        is_number(cell) and not is_number(name) and name.lower() not in MISSING_NUMBERS
        for name, cell in zip(first, under)
    )
    if len(columns) < min(FEWEST_POINTS, len(first)) or any(map(is_stamp, first[1:])):
        return False
    own = _floats(first, columns)
    others = np.array([_floats(row, columns) for row in below[:50]]).reshape(-1, len(columns))
    steps = np.diff(own)
    if _is_even(own) and (is_monotone(own) or len(own) >= 8) and not any(map(_is_even, others)):
        return False
    resembles = len(others) > 0 and _resembles(own, others)
    if not is_monotone(own, strictly=True):
        wanders = min((steps <= 0).sum(), (steps >= 0).sum()) > 1
        # An axis that repeats a time is still an axis, and gets its own message.
        if len(np.unique(own)) == len(own):
            return not names_numbers or resembles or wanders
        return resembles or wanders or len(columns) < FEWEST_POINTS
    if resembles and not names_numbers:
        raise InputError(
            f"{source}: the first row rises or falls like an axis, but also resembles the curves below it. "
            "Use --header yes if it is the axis, or --header no if it is a curve."
        )
    return False


def _floats(row: Row, columns: list[int]) -> np.ndarray:
    cells = [row[column].replace(",", ".") if column < len(row) else "" for column in columns]
    return np.array([float(cell) if re.fullmatch(r"[-+]?\d*\.?\d+([eE][-+]?\d+)?", cell) else np.nan for cell in cells])


def _is_even(values: np.ndarray) -> bool:
    steps = np.diff(np.sort(values))
    return len(steps) > 1 and bool(steps.min() > 0 and np.ptp(steps) <= 0.02 * steps.mean())


def _resembles(own: np.ndarray, others: np.ndarray) -> bool:
    """The row lies about as near to the others as they lie to each other, or to their own rise and fall."""
    centre = np.ma.median(np.ma.masked_invalid(others), axis=0)
    spread = np.abs(np.ma.masked_invalid(others) - centre).mean(1).max()
    return bool(np.abs(np.ma.masked_invalid(own) - centre).mean() <= 3 * spread + 0.1 * centre.std()) and bool(
        np.ma.corrcoef(np.ma.masked_invalid(own), centre)[0, 1] > 0.9 or not is_monotone(own)
    )
