"""Whether a table's first row is its header, or a curve like those below it."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal
from unicodedata import normalize

import numpy as np

from funcreg.curves.trajectories import FEWEST_POINTS
from funcreg.errors import InputError
from funcreg.io.axis import is_monotone, rises_evenly
from funcreg.io.cells import is_number
from funcreg.io.decimals import without_thousands_marks
from funcreg.io.header.rows import Row, is_word
from funcreg.io.stamps import is_stamp

ROWS_COMPARED = 50  # enough to show how far curves lie from each other
STEP_TOLERANCE = 0.02  # of the mean step: an even axis, rounded for print
FEWEST_EVEN_STEPS = 2  # a single step is always even
FEWEST_SHUFFLED_POINTS = 8  # fewer numbers in no order may be evenly spaced by chance
MOST_SLIPS_IN_AN_AXIS = 1  # steps against its direction
SPREADS_FROM_CENTRE = 3  # a curve may lie this many times as far out as the farthest of the others
SLACK_IN_SDS = 0.1  # of the median curve: leaves room where the others are nearly identical
CORRELATION_OF_A_CURVE = 0.9  # a row that rises must also share the others' shape

_PLAIN_NUMBER = re.compile(r"[-+]?\d*\.?\d+([eE][-+]?\d+)?")
Verdict = Literal["header", "curve"]


@dataclass(frozen=True, kw_only=True)
class FirstRow:
    cells: Row
    below: list[Row]
    source: str

    @cached_property
    def columns(self) -> list[int]:
        """Where it has numbers."""
        return [column for column, cell in enumerate(self.cells) if is_number(cell)]

    @cached_property
    def numbers(self) -> np.ndarray:
        return _floats(self.cells, self.columns)

    @cached_property
    def numbers_below(self) -> np.ndarray:
        """Rows x the same columns."""
        rows = [_floats(row, self.columns) for row in self.below[:ROWS_COMPARED]]
        return np.array(rows).reshape(-1, len(self.columns))

    @property
    def repeats_a_number(self) -> bool:
        return len(np.unique(self.numbers)) < len(self.numbers)

    @property
    def has_word_over_number(self) -> bool:
        next_row = self.below[0] if self.below else []
        return any(is_word(cell) and is_number(under) for cell, under in zip(self.cells, next_row))

    @property
    def is_like_rows_below(self) -> bool:
        return len(self.below) > 0 and _resembles(self.numbers, self.numbers_below)


def has_few_numbers(row: FirstRow) -> Verdict | None:
    """Words with too few numbers for a curve are a header."""
    return "header" if len(row.columns) < min(FEWEST_POINTS, len(row.cells)) else None


def has_stamps(row: FirstRow) -> Verdict | None:
    """Dates or clock times are a header, except in the first cell, which may label a curve."""
    return "header" if any(map(is_stamp, row.cells[1:])) else None


def is_evenly_spaced(row: FirstRow) -> Verdict | None:
    """Evenly spaced numbers are a header, unless a row below is evenly spaced too."""
    is_beyond_chance = is_monotone(row.numbers) or len(row.numbers) >= FEWEST_SHUFFLED_POINTS
    if _is_even(row.numbers) and is_beyond_chance and not any(map(_is_even, row.numbers_below)):
        return "header"
    return None


def rises_or_falls(row: FirstRow) -> Verdict | None:
    """Numbers in order are a header; but the user must say, if the rows below are alike, as growth curves are."""
    if not is_monotone(row.numbers, strictly=True):
        return None
    if row.is_like_rows_below and not row.has_word_over_number:
        raise InputError(
            f"{row.source}: the first row rises or falls like an axis, but also resembles the curves below it. "
            "Use --header yes if it is the axis, or --header no if it is a curve."
        )
    return "header"


def resembles_the_rest(row: FirstRow) -> Verdict | None:
    """Numbers out of order that lie among the rows below are a curve."""
    return "curve" if row.is_like_rows_below else None


def wanders(row: FirstRow) -> Verdict | None:
    """Numbers that go both up and down more than once are a curve."""
    steps = np.diff(row.numbers)
    n_against = min(np.count_nonzero(steps <= 0), np.count_nonzero(steps >= 0))
    return "curve" if n_against > MOST_SLIPS_IN_AN_AXIS else None


def repeats_a_time(row: FirstRow) -> Verdict | None:
    """An axis that repeats a time is still a header, and gets its own message, if it is long enough for an axis."""
    if not row.repeats_a_number:
        return None
    return "header" if len(row.numbers) >= FEWEST_POINTS else "curve"


def names_a_column(row: FirstRow) -> Verdict | None:
    """A word over a column of numbers marks a header."""
    return "header" if row.has_word_over_number else None


# The first rule with a verdict decides. A row on which none has one is a curve.
FIRST_ROW_RULES: list[Callable[[FirstRow], Verdict | None]] = [
    has_few_numbers,
    has_stamps,
    is_evenly_spaced,
    rises_or_falls,
    resembles_the_rest,
    wanders,
    repeats_a_time,
    names_a_column,
]


def is_header(row: FirstRow) -> bool:
    for rule in FIRST_ROW_RULES:
        if verdict := rule(row):
            return verdict == "header"
    return False


def _floats(row: Row, columns: list[int]) -> np.ndarray:
    """NaN stands for any cell that is not a plain number, with a decimal point or comma."""
    cells = [normalize("NFKC", row[column]) if column < len(row) else "" for column in columns]
    cells = [cell.replace(",", ".") for cell in without_thousands_marks(cells)]
    with suppress(ValueError):  # nearly always all are, and a long row is then spared the pattern
        if np.isfinite(numbers := np.array(cells, float)).all():
            return numbers
    return np.array([float(cell) if _PLAIN_NUMBER.fullmatch(cell) else np.nan for cell in cells])


def _is_even(values: np.ndarray) -> bool:
    n_steps = len(values) - 1
    return n_steps >= FEWEST_EVEN_STEPS and rises_evenly(np.sort(values), STEP_TOLERANCE)


def _resembles(numbers: np.ndarray, numbers_below: np.ndarray) -> bool:
    """The row lies about as near to the others as they lie to each other, or to their own rise and fall."""
    own = np.ma.masked_invalid(numbers)
    others = np.ma.masked_invalid(numbers_below)
    centre = np.ma.median(others, axis=0)
    spread = np.abs(others - centre).mean(axis=1).max()
    distance = np.abs(own - centre).mean()
    is_near = distance <= SPREADS_FROM_CENTRE * spread + SLACK_IN_SDS * centre.std()
    if not is_near:
        return False
    correlation = np.ma.corrcoef(own, centre)[0, 1]
    return bool(correlation > CORRELATION_OF_A_CURVE) or not is_monotone(numbers)
