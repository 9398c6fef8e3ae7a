"""The axis of a curve, from headers or from a column."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcreg.curves.names import split_unit
from funcreg.curves.trajectories import FEWEST_POINTS
from funcreg.io.cells import Table, are_mostly_numbers
from funcreg.io.decimals import without_thousands_marks
from funcreg.io.r_names import before_r
from funcreg.io.stamps import elapsed, holds_stamps, is_stamp

CELLS_SAMPLED = 200  # enough to tell a column of numbers from one of labels

_NUMBERED_HEADER = re.compile(
    r"""
    (?P<prefix>.*?)
    (?P<sign>[-−+]?)
    (?P<number>\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?)
    [ _.]?[(\[]?
    (?P<unit>(?:[^\W\d_]|[%°])[^\d()\[\]]*(?:(?<=[-^])\d)?)?  # its only digit is a power, as in cm-1
    [)\]]?
    """,
    re.VERBOSE,
)
Family = list[re.Match[str]]  # numbered headers that share their prefix and unit


@dataclass(frozen=True, kw_only=True)
class HeaderAxis:
    columns: list[str]  # in ascending order of t
    t: np.ndarray
    unit: str
    is_bare: bool  # the headers have no prefix


def header_axes(table: Table, dates: str | None) -> dict[str, HeaderAxis]:
    """The functions of a wide table: each set of four or more headers that spell an axis."""
    columns = dict(zip(before_r(table.columns), table.columns))  # by the header that each had at first
    stamps = [header for header in columns if is_stamp(header)]
    if len(stamps) >= FEWEST_POINTS:
        t, unit = elapsed(table, pd.Series(stamps), dates)
        return {"x": _ascending(table, [columns[stamp] for stamp in stamps], t, unit=unit, is_bare=True)}
    return _numbered_axes(table, columns)


def column_axis(table: Table, column: str, dates: str | None) -> tuple[np.ndarray, str]:
    """A time column as numbers, and their unit."""
    if holds_stamps(table.frame[column]):
        return elapsed(table, table.frame[column], dates, column)
    _, unit_in_name = split_unit(column)
    return table.numbers(column), unit_in_name or table.unit(column)


def could_be_axis(table: Table, column: str) -> bool:
    cells = table.frame[column].dropna().head(CELLS_SAMPLED)
    return len(cells) > 0 and (holds_stamps(cells) or are_mostly_numbers(cells, table.decimal))


def is_monotone(t: np.ndarray, *, strictly: bool = False) -> bool:
    steps = np.diff(t)
    if strictly:
        return bool((steps > 0).all() or (steps < 0).all())
    return bool((steps >= 0).all() or (steps <= 0).all())


def rises_evenly(t: np.ndarray, tolerance: float) -> bool:
    """Whether all steps are upward, and differ by at most `tolerance` times their mean."""
    steps = np.diff(t)
    return bool(steps.min() > 0 and np.ptp(steps) <= tolerance * steps.mean())


def starts_like_a_count(t: np.ndarray) -> bool:
    """0, 1 or 1, 2, as the numbers of rows do."""
    return bool(t[0] in (0, 1) and t[1] - t[0] == 1)


def _numbered_axes(table: Table, column_of: dict[str, str]) -> dict[str, HeaderAxis]:
    families = _families(list(column_of))
    n_with_prefix = Counter(prefix for prefix, _ in families)
    axes: dict[str, HeaderAxis] = {}
    for (prefix, unit), family in families.items():
        name = "x" if prefix in ("", "x") else _prefix(family[0])
        if n_with_prefix[prefix] > 1 or name in axes:
            name = f"{name}_{unit}"
        columns = [column_of[header.string] for header in family]
        axes[name] = _ascending(
            table, columns, _positions(family, table.decimal), unit=_unit(family[0]), is_bare=not prefix
        )
    return axes


def _families(columns: list[str]) -> dict[tuple[str, str], Family]:
    """The numbered headers by prefix and unit in lower case, where there are enough for an axis."""
    families: dict[tuple[str, str], Family] = defaultdict(list)
    for column in columns:
        if header := _NUMBERED_HEADER.fullmatch(column):
            families[_prefix(header).lower(), _unit(header).lower()].append(header)
    return {key: family for key, family in families.items() if len(family) >= FEWEST_POINTS}


def _prefix(header: re.Match[str]) -> str:
    return header["prefix"].strip(" _.:=([")


def _unit(header: re.Match[str]) -> str:
    return (header["unit"] or "").strip()


def _positions(family: Family, decimal: str) -> np.ndarray:
    numbers = without_thousands_marks([header["number"] for header in family], decimal)
    sizes = np.array([float(number.replace(",", ".")) for number in numbers])
    # R writes the header -5 as X.5.
    has_minus = np.array([header["sign"] in ("-", "−") or header["prefix"] == "X." for header in family])
    # In day-1, day-2, ... the sign is a hyphen.
    follows_a_word = family[0]["prefix"][-1:].isalpha()
    if has_minus.all() and follows_a_word and sizes[0] < sizes[-1]:
        return sizes
    return np.where(has_minus, -sizes, sizes)


def _ascending(table: Table, columns: list[str], t: np.ndarray, *, unit: str, is_bare: bool) -> HeaderAxis:
    order = np.argsort(t, kind="stable")
    columns = [columns[position] for position in order]
    t = t[order]
    equals_next = np.diff(t) == 0
    if equals_next.any():
        first = equals_next.argmax()
        raise table.error(
            f"the headers '{columns[first]}' and '{columns[first + 1]}' repeat one time. Correct or remove one."
        )
    return HeaderAxis(columns=columns, t=t, unit=unit, is_bare=is_bare)
