"""Which column, if any, holds the axis."""

import re

import numpy as np
import pandas as pd

from funcreg.curves.names import CURVE, SUBJECT, TIME, plain, resolve, special
from funcreg.curves.trajectories import FEWEST_POINTS
from funcreg.io.axis import HeaderAxis, could_be_axis, is_monotone, starts_like_a_count
from funcreg.io.cells import Table, is_number
from funcreg.io.labels import columns_that_hold
from funcreg.io.stamps import holds_stamps
from funcreg.options.reading import ReadOptions

STEP_TOLERANCE = 0.05  # of the first step: sampled times jitter, and are rounded for print

_REPEAT = re.compile(
    "(?i)trial|curve|rep(etition)?|cycle|stride|run|subj(ect)?|participant|patient|spectrum"
    "|plant|mouse|rat|animal|child|well|cell|sample"
)
_AXIS_LIKE = re.compile("(second|sec|minute|min|hour|day|week|month|year)s?|ms|age|x|dose|distance|depth|position")


def named_time(table: Table, options: ReadOptions) -> str | None:
    """The column that --time names, or one with a name such as `time`."""
    if options.time:
        return resolve(options.time, table.columns)
    return next((column for column in special(table.columns, TIME) if could_be_axis(table, column)), None)


def first_column_as_time(table: Table, axes: dict[str, HeaderAxis], options: ReadOptions) -> str | None:
    """A first column such as `Seconds`, beside `Trial1`, `Trial2`, ..., which would pass for a wide table's axis."""
    first = table.columns[0]
    is_label_or_response = special([first], (*CURVE, *SUBJECT, "y"))
    if is_label_or_response or not _is_in_order(table, first):
        return None
    numbered = [name for name, axis in axes.items() if not axis.is_bare and (np.diff(axis.t) == 1).all()]
    if options.layout == "columns" or any(_REPEAT.fullmatch(name) for name in numbered):
        return first
    if numbered and _is_sampled_evenly(table, first):
        raise table.error(
            f"the column '{first}' and the numbered headers could each be the axis. Use --layout wide if each row is "
            "a curve, or --layout columns if each column is."
        )
    return None


def axis_beside_named_curves(table: Table, options: ReadOptions) -> str | None:
    """The column of the axis, if a second table lists the other headers and has no column to be joined by."""
    second = options.second_table
    if second is None or special(table.columns, map(plain, second.columns)):
        return None
    named = named_time(table, options)
    time = named or table.columns[0]
    headers = pd.Series([column for column in table.columns if column != time], dtype="str")
    listed = columns_that_hold(headers, second)
    if any(map(is_number, headers)):
        # A wide table's 1, 2, 3 are found in any column that counts.
        listed = [column for column in listed if named and len(second) == len(headers)]
    return time if listed and (named or _is_in_order(table, time)) else None


def holds_trials(table: Table, time: str) -> bool:
    """Whether the columns beside the time are named like repeats of one thing: `trial 1`, `trial 2`, or 1, 2."""
    stems = {re.sub(r"\d+", "", plain(column)) for column in table.columns if column != time}
    if len(stems) != 1:
        return False
    (stem,) = stems
    return stem == "" or bool(_REPEAT.fullmatch(stem))


def _is_in_order(table: Table, column: str) -> bool:
    """Dates pass unread, here and below: they may be a mere covariate, which is worth no question about their form."""
    if not could_be_axis(table, column):
        return False
    is_ordered = holds_stamps(table.frame[column]) or is_monotone(table.numbers(column), strictly=True)
    return is_ordered and len(table.frame) >= FEWEST_POINTS


def _is_sampled_evenly(table: Table, column: str) -> bool:
    """Whether a column has even steps, and does more than count the rows."""
    if holds_stamps(table.frame[column]):
        return True
    t = table.numbers(column)
    steps = np.diff(t)
    counts_rows = starts_like_a_count(t) and not _AXIS_LIKE.fullmatch(plain(column))
    return bool(np.ptp(steps) <= STEP_TOLERANCE * abs(steps[0])) and not counts_rows
