"""Telling a table's layout, where the user has not said it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import pandas as pd

from funcreg.curves.names import UNNAMED_CHANNEL, plain, special
from funcreg.curves.trajectories import FEWEST_POINTS
from funcreg.io.axis import HeaderAxis, column_axis, header_axes, is_monotone
from funcreg.io.cells import Table
from funcreg.io.layouts.keys import curve_columns
from funcreg.io.layouts.time_column import first_column_as_time, named_time
from funcreg.options.reading import ReadOptions

Layout = Literal["wide", "long", "columns"]


@dataclass(frozen=True, kw_only=True)
class Clues:
    """What a table's layout is told from."""

    table: Table
    axes: dict[str, HeaderAxis]  # those that the headers spell
    time: str | None  # the column that may hold the axis
    options: ReadOptions
    needs_curves: bool  # if not, the caller wants a row for each response, with or without curves

    @cached_property
    def keys(self) -> list[str]:
        """The columns that name a curve."""
        return curve_columns(self.table, self.options)

    @property
    def times(self) -> pd.Series:
        return self.table.frame[self.time].dropna()

    @property
    def has_rival_axes(self) -> bool:
        """Whether both the headers and the time column may be the axis."""
        return bool(self.axes) and self.time is not None and not self.options.time

    @property
    def has_bare_headers(self) -> bool:
        """Whether an axis has headers with no prefix, such as 0, 1, 2."""
        return any(axis.is_bare for axis in self.axes.values())


def clues_of(table: Table, options: ReadOptions, needs_curves: bool) -> Clues:
    axes = header_axes(table, options.dates)
    time = named_time(table, options)
    needs_time = options.layout in ("long", "columns") or (needs_curves and not options.layout)
    if time is None and needs_time:
        time = first_column_as_time(table, axes, options)
    return Clues(table=table, axes=axes, time=time, options=options, needs_curves=needs_curves)


def no_time_column(clues: Clues) -> Layout | None:
    """Without a time column, only the headers can be the axis."""
    return "wide" if clues.time is None else None


def times_out_of_order(clues: Clues) -> Layout | None:
    """Times in no order, beside bare headers and with no curves to restart them, are a covariate."""
    if not clues.has_rival_axes or clues.keys:
        return None
    t, _ = column_axis(clues.table, str(clues.time), clues.options.dates)
    return "wide" if clues.has_bare_headers and not is_monotone(t) else None


def too_few_times(clues: Clues) -> Layout | None:
    """Too few times for an axis, such as before and after, are a covariate."""
    return "wide" if clues.has_rival_axes and clues.times.nunique() < FEWEST_POINTS else None


def named_rows(clues: Clues) -> Layout | None:
    """Named rows are curves if the headers are bare, or if no time recurs as it would in a long table."""
    if clues.has_rival_axes and clues.keys and (clues.has_bare_headers or clues.times.is_unique):
        return "wide"
    return None


def fractions_in_headers(clues: Clues) -> Layout | None:
    """Headers such as 0.25 are an axis, since curves are numbered with whole numbers."""
    has_fractions = any((axis.t % 1 != 0).any() for axis in clues.axes.values())
    return "wide" if clues.has_rival_axes and clues.has_bare_headers and has_fractions else None


def new_curves_in_columns(clues: Clues) -> Layout | None:
    """New rows for a fit need no response. An axis down the first column then has curves beside it, if the headers
    spell none of the fit's functions, and are either numbered or have no name to match."""
    functions = clues.options.signs_of_one_curve
    if not functions or clues.options.is_to_be_cut or clues.keys or clues.time != clues.table.columns[0]:
        return None
    if clues.has_bare_headers or special(clues.axes, map(plain, functions)):
        return None
    t, _ = column_axis(clues.table, str(clues.time), clues.options.dates)
    could_be_curves = bool(clues.axes) or UNNAMED_CHANNEL in functions
    return "columns" if could_be_curves and len(t) >= FEWEST_POINTS and is_monotone(t) else None


def response_in_each_row(clues: Clues) -> Layout | None:
    """A regression needs each curve's response in its row, unless a column ties rows together."""
    return "wide" if not clues.keys and not clues.needs_curves else None


def either_axis(clues: Clues) -> Layout | None:
    """Where bare headers and the time column are both still plausible, the user must say."""
    if clues.has_rival_axes and clues.has_bare_headers:
        raise clues.table.error(
            f"the column '{clues.time}' and the numeric headers could each be the axis. Use --layout wide if each "
            "row is a curve, or --layout columns if each column is."
        )
    return None


def one_row_a_name(clues: Clues) -> Layout | None:
    """In a regression, names that never recur leave each row on its own."""
    if clues.keys and not clues.needs_curves and not clues.table.frame.duplicated(clues.keys).any():
        return "wide"
    return None


def named_curves(clues: Clues) -> Layout | None:
    """A time column and a column that names curves make a long table."""
    return "long" if clues.keys else None


# The first rule that gives a layout decides. A time column on which none does has a curve in each other column.
LAYOUT_RULES: list[Callable[[Clues], Layout | None]] = [
    no_time_column,
    times_out_of_order,
    too_few_times,
    named_rows,
    fractions_in_headers,
    new_curves_in_columns,
    response_in_each_row,
    either_axis,
    one_row_a_name,
    named_curves,
]


def detect_layout(clues: Clues) -> Layout:
    for rule in LAYOUT_RULES:
        if layout := rule(clues):
            return layout
    return "columns"
