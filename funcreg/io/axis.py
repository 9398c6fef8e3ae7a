"""The axis of a curve, from headers or from a column: numbers, dates or clock times."""

import re
import warnings
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcreg.curves.names import split_unit
from funcreg.io.cells import Table, parse_numbers

FEWEST_POINTS = 4
_HEADER = re.compile(
    r"(?P<prefix>.*?)(?P<sign>[-−+]?)(?P<number>\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?)"
    r"[ _.]?[(\[]?(?P<unit>(?:[^\W\d_]|[%°])[^\d()\[\]]*(?:(?<=[-^])\d)?)?[)\]]?"
)
_CLOCK = re.compile(r"\d{1,3}:\d\d(:\d\d)?([.,]\d+)?")
_DATE = re.compile(
    r"(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{4}-\d\d|(\d{1,2}[-. ]*)?[A-Za-z]{3,9}\.?[- ](\d{1,2},? )?\d{4}"
    r"|\d{1,2}-[A-Za-z]{3}-\d\d)([ T]\d{1,2}:.*)?|\d{1,2}:\d\d(:\d\d)? ?[AaPp][Mm]"
)
_MONTH = re.compile("(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")


@dataclass(frozen=True)
class HeaderAxis:
    columns: list[str]  # in ascending order of t
    t: np.ndarray
    unit: str
    is_bare: bool  # the headers have no prefix


def header_axes(table: Table, dates: str | None) -> dict[str, HeaderAxis]:
    """The functions of a wide table: each set of four or more headers that spell an axis."""
    stamps = [column for column in table.columns if is_stamp(column)]
    if len(stamps) >= FEWEST_POINTS:
        t, unit = _elapsed(table, pd.Series(stamps), dates)
        return {"x": _ascending(table, stamps, t, unit, True)}
    families: dict[tuple[str, str], list[re.Match[str]]] = defaultdict(list)
    for column in table.columns:
        if found := _HEADER.fullmatch(column):
            families[found["prefix"].strip(" _.:=([").lower(), (found["unit"] or "").strip().lower()].append(found)
    families = {key: members for key, members in families.items() if len(members) >= FEWEST_POINTS}
    axes = {}
    for (prefix, unit), members in families.items():
        name = "x" if prefix in ("", "x") else members[0]["prefix"].strip(" _.:=([")
        if sum(other == prefix for other, _ in families) > 1 or name in axes:
            name = f"{name}_{unit}"
        columns = [found.string for found in members]
        axes[name] = _ascending(table, columns, _positions(members), (members[0]["unit"] or "").strip(), not prefix)
    return axes


def column_axis(table: Table, column: str, dates: str | None) -> tuple[np.ndarray, str]:
    """A time column as numbers, and their unit."""
    if holds_stamps(table.frame[column]):
        return _elapsed(table, table.frame[column], dates, column)
    return table.numbers(column), split_unit(column)[1] or table.unit(column)


def could_be_axis(table: Table, column: str) -> bool:
    cells = table.frame[column].dropna().head(200)
    return len(cells) > 0 and (holds_stamps(cells) or parse_numbers(cells, table.decimal)[1].mean() < 0.5)


def is_monotone(t: np.ndarray, strictly: bool = False) -> bool:
    steps, rises = np.diff(t), np.greater if strictly else np.greater_equal
    return bool(rises(steps, 0).all() or rises(0, steps).all())


def is_stamp(text: str) -> bool:
    is_date = _DATE.fullmatch(text) and (text[0].isdigit() or _MONTH.match(text))
    return bool(is_date or _CLOCK.fullmatch(text))


def holds_stamps(cells: pd.Series) -> bool:
    first = cells.dropna().head(1)
    return cells.dtype.kind in "Mm" or (cells.dtype.kind == "O" and any(is_stamp(str(cell).strip()) for cell in first))


def _positions(members: list[re.Match[str]]) -> np.ndarray:
    size = np.array([float(found["number"].replace(",", ".")) for found in members])
    # R writes the header -5 as X.5.
    negative = np.array([found["sign"] in ("-", "−") or found["prefix"] == "X." for found in members])
    is_hyphen = negative.all() and members[0]["prefix"][-1:].isalpha() and size[0] < size[-1]
    return size if is_hyphen else np.where(negative, -size, size)


def _ascending(table: Table, columns: list[str], t: np.ndarray, unit: str, is_bare: bool) -> HeaderAxis:
    order = np.argsort(t, kind="stable")
    for position in np.flatnonzero(np.diff(t[order]) == 0):
        twins = columns[order[position]], columns[order[position + 1]]
        raise table.error(f"the headers '{twins[0]}' and '{twins[1]}' repeat one time. Correct or remove one.")
    return HeaderAxis([columns[position] for position in order], t[order], unit, is_bare)


def _elapsed(table: Table, cells: pd.Series, dates: str | None, column: str | None = None) -> tuple[np.ndarray, str]:
    """Clock times as hours, and dates as the time since the first of them."""
    text = cells.astype("str").str.strip()
    if cells.dtype.kind == "m":
        return cells.dt.total_seconds().to_numpy(), "s"
    if _CLOCK.fullmatch(text.dropna().iloc[0]):
        is_stopwatch = text.str.fullmatch(r"\d+:\d\d[.,]\d+").any()
        with_seconds = text.where(text.str.count(":") != 1, "0:" + text if is_stopwatch else text + ":00")
        with_seconds = with_seconds.str.replace(",", ".")
        moments, origin = pd.to_timedelta(with_seconds, errors="coerce"), pd.Timedelta(0)
    else:
        moments = _dates(table, text, dates, column)
        origin = moments.min()
    for position in np.flatnonzero(moments.isna() & text.notna()):
        message = f"'{text.iloc[position]}' is not a date or time like the others. Correct it."
        raise table.error(message, cells.index[position] if column else None, column)
    seconds = (moments - origin).dt.total_seconds().to_numpy()
    if isinstance(origin, pd.Timedelta):
        return (seconds, "s") if is_stopwatch else (_past_midnight(seconds / 3600), "hours")
    unit, length = next(
        pair for pair in (("days", 86400), ("hours", 3600), ("s", 1), ("s", 0)) if 3 * pair[1] <= np.nanmax(seconds)
    )
    return seconds / max(length, 1), f"{unit} since {origin:%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00")


def _past_midnight(hours: np.ndarray) -> np.ndarray:
    """A night's clock times with 24 added to the morning's, if they run through midnight and pause by day."""
    distinct = np.unique(hours[~np.isnan(hours)])
    steps = np.diff(distinct, append=distinct[0] + 24)
    if 0 < steps[-1] < steps.max() / 2 and steps[-1] <= 2 * np.median(steps):
        return np.where(hours <= distinct[steps.argmax()], hours + 24, hours)
    return hours


def _dates(table: Table, text: pd.Series, dates: str | None, column: str | None) -> pd.Series:
    if re.match(r"\d{4}-\d\d", text.dropna().iloc[0]):
        return pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    year_first = bool(re.match(r"\d{4}", text.dropna().iloc[0]))
    orders = [False] if year_first else [dates == "dayfirst"] if dates else [True, False]
    with warnings.catch_warnings(action="ignore"):
        readings = [pd.to_datetime(text, dayfirst=order, errors="coerce", utc=True) for order in orders]
    best, other = min(readings, key=lambda moments: moments.isna().sum()), readings[-1]
    if best.isna().sum() == other.isna().sum() and not best.equals(other):
        doubtful = text[best.ne(other) & best.notna()].iloc[0]
        message = f"'{doubtful}' may have the day or the month first. Use --dates dayfirst or --dates monthfirst."
        raise table.error(message, column=column)
    return best
