"""The wide layout: a row for each curve."""

import re
from dataclasses import replace

import numpy as np

from funcreg.curves.dataset import Dataset, Series
from funcreg.curves.names import plain
from funcreg.curves.units import refuse_mixed_units
from funcreg.io.axis import HeaderAxis, could_be_axis
from funcreg.io.cells import MISSING_NUMBERS, Table
from funcreg.limits import check_size

AXIS_NAMES = {"nm": "wavelength", "cm-1": "wavenumber", "Hz": "frequency", "s": "time", "ms": "time"}  # by unit

BASELINES = ("baseline", "base", "bl", "pre", "pretest", "before")

_SPAN_OF_TIME = re.compile(r"(?i)(week|wk|w|day|d|month|mo|year|yr|hour|hr|h|minute|min|visit|session|time|t)s?")
_LOST_HEADER = re.compile(r"unnamed_|#\w|-?inf$")  # empty, a spreadsheet's error such as #REF!, or infinite


def read_wide(table: Table, axes: dict[str, HeaderAxis]) -> Dataset:
    """A function for each axis. All other columns are covariates."""
    function_of = {column: name for name, axis in axes.items() for column in axis.columns}
    _refuse_damaged_headers(table, function_of)
    series = {name: _series(table, axis) for name, axis in axes.items()}
    for name, axis in axes.items():
        if baseline := _baseline_before(table, name, axis):
            series[name] = _with_baseline(series[name], baseline, table)
            function_of[baseline] = name
    others = [column for column in table.columns if column not in function_of]
    return Dataset(
        source=table.source,
        series=series,
        covariates=table.covariates(others),
        places=np.array([f"row {row}" for row in table.frame.index], object),
        units={column: table.unit(column) for column in others},
    )


def _series(table: Table, axis: HeaderAxis) -> Series:
    check_size(len(table.frame), len(axis.t))
    units = dict(table.units)
    refuse_mixed_units(
        "the curves", ((f"column '{own}' of {table.source}", units.get(own, "")) for own in axis.columns)
    )
    return Series(
        t=axis.t,
        values=table.matrix(axis.columns),
        axis_name=AXIS_NAMES.get(axis.unit, "t"),
        axis_unit=axis.unit,
        unit=table.unit(axis.columns[0]),
        headers=() if axis.is_bare else tuple(axis.columns),
    )


def _baseline_before(table: Table, name: str, axis: HeaderAxis) -> str | None:
    """A column such as Baseline just before Week 1, Week 2, ..., which is the curves' first point."""
    position = table.columns.index(axis.columns[0])
    counts_time = _SPAN_OF_TIME.fullmatch(name) or _SPAN_OF_TIME.fullmatch(axis.unit)
    if position == 0 or axis.t[0] <= 0 or not counts_time:
        return None
    column = table.columns[position - 1]
    return column if plain(column) in BASELINES and could_be_axis(table, column) else None


def _with_baseline(series: Series, column: str, table: Table) -> Series:
    values = np.column_stack([table.numbers(column), series.values])
    return replace(series, t=np.r_[0, series.t], values=values, baseline=column)


def _refuse_damaged_headers(table: Table, function_of: dict[str, str]) -> None:
    """A slip in one header would quietly turn that time into a covariate."""
    functions = [function_of.get(column) for column in table.columns]
    to_the_left = [None, *functions[:-1]]
    to_the_right = [*functions[1:], None]
    for column, left, right in zip(table.columns, to_the_left, to_the_right):
        if column in function_of or not (left or right):
            continue
        is_damaged = _is_damaged_inside(table, column) if left == right else _is_damaged_beside(table, column)
        if is_damaged:
            raise table.error("this header stands with the axis, but is unlike the others. Correct it.", column=column)


def _is_damaged_inside(table: Table, column: str) -> bool:
    """Between two points of one function, any digit in a header is suspect."""
    is_suspect = _is_no_name(column) or bool(re.search(r"\d", column))
    return is_suspect and could_be_axis(table, column)


def _is_damaged_beside(table: Table, column: str) -> bool:
    """At either end of a function, whole numbers are more likely a covariate."""
    return _is_no_name(column) and could_be_axis(table, column) and table.covariate(column).dtype.kind == "f"


def _is_no_name(column: str) -> bool:
    return bool(_LOST_HEADER.match(column)) or column.lower() in MISSING_NUMBERS or column[0].isdigit()
