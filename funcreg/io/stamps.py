"""Dates and clock times, as numbers on an axis."""

import re
import warnings
from datetime import datetime

import numpy as np
import pandas as pd

from funcreg.io.cells import Table

SECONDS_IN = {"days": 86400, "hours": 3600, "s": 1}  # the longest unit first
HOURS_A_DAY = 24
FEWEST_UNITS_SPANNED = 3  # a shorter span reads better in the next smaller unit
MOST_STEPS_ACROSS_MIDNIGHT = 2  # in usual steps: with a longer gap, the recording did not run through midnight
FEWEST_STEPS_IN_A_PAUSE = 2  # in steps across midnight: a shorter gap by day does not end a night

_CLOCK = re.compile(r"\d{1,3}:\d\d(:\d\d)?([.,]\d+)?")
_STOPWATCH = r"\d+:\d\d[.,]\d+"  # minutes and seconds, as the decimals show
_DATE = re.compile(
    r"""
    (   \d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}                          # 2024-01-31, 31/01/2024
      | \d{4}-\d\d                                               # 2024-01
      | (\d{1,2}[-. ]*)?[A-Za-z]{3,9}\.?[- ](\d{1,2},?[ ])?\d{4} # 31 Jan 2024, January 31, 2024
      | \d{1,2}-[A-Za-z]{3}-\d\d                                 # 31-Jan-24
    )   ([ T]\d{1,2}:.*)?                                        # any of them with a time of day
    | \d{1,2}:\d\d(:\d\d)?[ ]?[AaPp][Mm]                         # 9:30 pm
    """,
    re.VERBOSE,
)
_SHORT_YEAR = re.compile(r"^(?P<start>\d\d?[-/.]\d\d?[-/.])(?P<year>\d\d)\b")
_MONTH = re.compile("(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")


def is_stamp(text: str) -> bool:
    is_date = _DATE.fullmatch(text) and (text[0].isdigit() or _MONTH.match(text))
    return bool(is_date or _CLOCK.fullmatch(text))


def holds_stamps(cells: pd.Series) -> bool:
    """Whether a column holds dates or clock times, going by its type or its first cell."""
    if cells.dtype.kind != "O":
        return cells.dtype.kind in "Mm"
    filled = cells.dropna()
    return len(filled) > 0 and is_stamp(str(filled.iloc[0]).strip())


def elapsed(table: Table, cells: pd.Series, dates: str | None, column: str | None = None) -> tuple[np.ndarray, str]:
    """Stamps as numbers, and their unit. They are the cells of `column`, or else headers."""
    if cells.dtype.kind == "m":
        return cells.dt.total_seconds().to_numpy(), "s"
    text = cells.astype("str").str.strip()
    if _CLOCK.fullmatch(text.dropna().iloc[0]):
        return _clock_times(table, text, column)
    moments = _dates(table, text, dates, column)
    _refuse_unread(table, text, moments, column)
    return _since_first(moments)


def _clock_times(table: Table, text: pd.Series, column: str | None) -> tuple[np.ndarray, str]:
    """A stopwatch's times as seconds, and a clock's as hours."""
    is_stopwatch = text.str.fullmatch(_STOPWATCH).any()
    completed = "0:" + text if is_stopwatch else text + ":00"
    in_three_parts = text.mask(text.str.count(":") == 1, completed)
    durations = pd.to_timedelta(in_three_parts.str.replace(",", "."), errors="coerce")
    _refuse_unread(table, text, durations, column)
    seconds = durations.dt.total_seconds().to_numpy()
    if is_stopwatch:
        return seconds, "s"
    return _past_midnight(seconds / SECONDS_IN["hours"]), "hours"


def _past_midnight(hours: np.ndarray) -> np.ndarray:
    """A night's clock times with 24 added to the morning's, if they run through midnight and pause by day."""
    distinct = np.unique(hours[~np.isnan(hours)])
    steps = np.diff(distinct, append=distinct[0] + HOURS_A_DAY)
    across_midnight = steps[-1]
    runs_through = 0 < across_midnight <= MOST_STEPS_ACROSS_MIDNIGHT * np.median(steps)
    pauses_by_day = steps.max() > FEWEST_STEPS_IN_A_PAUSE * across_midnight
    if runs_through and pauses_by_day:
        end_of_night = distinct[steps.argmax()]
        return np.where(hours <= end_of_night, hours + HOURS_A_DAY, hours)
    return hours


def _dates(table: Table, text: pd.Series, dates: str | None, column: str | None) -> pd.Series:
    first = text.dropna().iloc[0]
    if re.match(r"\d{4}-\d\d", first):
        return pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    starts_with_year = re.match(r"\d{4}", first)
    if starts_with_year:
        return _parsed(text, dayfirst=False)
    # pandas finds no one order for dates with a short year, and would read each in its own.
    text = text.str.replace(_SHORT_YEAR, _with_century, regex=True)
    if dates:
        return _parsed(text, dayfirst=dates == "dayfirst")
    return _in_the_order_that_fits(table, text, column)


def _with_century(date: re.Match[str]) -> str:
    return f"{date['start']}{datetime.strptime(date['year'], '%y').year}"


def _in_the_order_that_fits(table: Table, text: pd.Series, column: str | None) -> pd.Series:
    """Dates with the day or the month first, whichever reads more of them."""
    day_first = _parsed(text, dayfirst=True)
    month_first = _parsed(text, dayfirst=False)
    if month_first.count() > day_first.count():
        return month_first
    if month_first.count() == day_first.count() and not day_first.equals(month_first):
        doubtful = text[day_first.ne(month_first) & day_first.notna()].iloc[0]
        message = f"'{doubtful}' may have the day or the month first. Use --dates dayfirst or --dates monthfirst."
        raise table.error(message, column=column)
    return day_first


def _parsed(text: pd.Series, *, dayfirst: bool) -> pd.Series:
    with warnings.catch_warnings(action="ignore"):  # pandas warns of each order that does not fit
        return pd.to_datetime(text, dayfirst=dayfirst, errors="coerce", utc=True)


def _refuse_unread(table: Table, text: pd.Series, parsed: pd.Series, column: str | None) -> None:
    unread = text[parsed.isna() & text.notna()]
    if len(unread):
        row = unread.index[0] if column else None
        raise table.error(f"'{unread.iloc[0]}' is not a date or time like the others. Correct it.", row, column)


def _since_first(moments: pd.Series) -> tuple[np.ndarray, str]:
    origin = moments.min()
    seconds = (moments - origin).dt.total_seconds().to_numpy()
    span = np.nanmax(seconds)
    unit = next((unit for unit, length in SECONDS_IN.items() if span >= FEWEST_UNITS_SPANNED * length), "s")
    start = f"{origin:%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00")
    return seconds / SECONDS_IN[unit], f"{unit} since {start}"
