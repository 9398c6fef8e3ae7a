"""Telling a table's layout, and reading the two in which a curve is a row or a column."""

import re

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset, Series
from funcreg.curves.names import CURVE, SUBJECT, TIME, plain, resolve, special
from funcreg.errors import counted, listing
from funcreg.io.axis import (
    FEWEST_POINTS,
    HeaderAxis,
    column_axis,
    could_be_axis,
    header_axes,
    holds_stamps,
    is_monotone,
)
from funcreg.io.cells import MISSING_NUMBERS, Table, is_number, parse_numbers
from funcreg.io.layouts.long import curve_columns, read_long
from funcreg.io.tables.tidying import SUMMARY
from funcreg.journal import Journal
from funcreg.limits import check_size
from funcreg.options.reading import ReadOptions

LAYOUT_WORDS = {
    "wide": "a row for each curve",
    "long": "a row for each observation",
    "columns": "a column for each curve",
}
AXIS_NAMES = {"nm": "wavelength", "cm-1": "wavenumber", "Hz": "frequency", "s": "time", "ms": "time"}  # by unit
_REPEAT = re.compile(
    "(?i)trial|curve|rep(etition)?|cycle|stride|run|subj(ect)?|participant|patient|spectrum"
    "|plant|mouse|rat|animal|child|well|cell|sample"
)
_AXIS_LIKE = re.compile("(second|sec|minute|min|hour|day|week|month|year)s?|ms|age|x|dose|distance|depth|position")
_COORDINATE = re.compile(r"(?i)(.*[ _.]|[pqrafv]|pos)?[wxyz]")


def read_table(table: Table, options: ReadOptions, journal: Journal, needs_curves: bool = True) -> Dataset:
    """A table's curves. Without `needs_curves`, a table that has none gives its rows as covariates."""
    if not table.has_header:
        table = _named(table, options)
    axes = header_axes(table, options.dates)
    time = time_column(table, options)
    if time is None and options.layout != "wide" and (needs_curves or options.layout):
        time = _unnamed_time(table, axes, options)
    layout = options.layout or _layout(table, axes, time, options, needs_curves)
    if layout in (None, "wide") and not (axes or needs_curves):
        return _read_wide(table, {})
    if (not axes) if layout == "wide" else time is None:
        raise table.error(
            f"no axis was found among the columns {listing(table.columns)}. A wide table needs four or more headers "
            "that are numbers; any other needs a column called t or time, or one named with --time."
        )
    if layout == "wide":
        dataset = _read_wide(table, axes)
    else:
        dataset = (read_long if layout == "long" else _read_columns)(table, str(time), options, journal)
    journal.note(f"{table.source} has {LAYOUT_WORDS[str(layout)]}.")
    return dataset


def time_column(table: Table, options: ReadOptions) -> str | None:
    if options.time:
        return resolve(options.time, table.columns)
    return next((column for column in special(table.columns, TIME) if could_be_axis(table, column)), None)


def holds_trials(table: Table, time: str) -> bool:
    """Whether the columns beside the time are named like repeats of one thing: `trial 1`, `trial 2`."""
    stems = {re.sub(r"\d+", "", plain(column)) for column in table.columns if column != time}
    return len(stems) == 1 and bool(_REPEAT.fullmatch(stems.pop() or "trial"))


def _unnamed_time(table: Table, axes: dict[str, HeaderAxis], options: ReadOptions) -> str | None:
    """A first column such as `Seconds`, beside `Trial1`, `Trial2`, ..., which would pass for a wide table's axis."""
    first = table.columns[0]
    prefixed = [name for name, axis in axes.items() if not axis.is_bare and (np.diff(axis.t) == 1).all()]
    if special([first], (*CURVE, *SUBJECT, "y")) or not could_be_axis(table, first):
        return None
    t = (
        column_axis(table, first, options.dates)[0]
        if not holds_stamps(table.frame[first])
        else np.arange(len(table.frame)) / 2
    )
    if len(t) < FEWEST_POINTS or not is_monotone(t, strictly=True):
        return None
    is_counter = t[0] in (0, 1) and t[1] - t[0] == 1 and not _AXIS_LIKE.fullmatch(plain(first))
    if options.layout == "columns" or any(_REPEAT.fullmatch(name) for name in prefixed):
        return first
    if prefixed and np.ptp(np.diff(t)) <= 0.05 * abs(t[1] - t[0]) and not is_counter:
        raise table.error(
            f"the column '{first}' and the numbered headers could each be the axis. Use --layout wide if each row is "
            "a curve, or --layout columns if each column is."
        )
    return None


def _layout(
    table: Table, axes: dict[str, HeaderAxis], time: str | None, options: ReadOptions, needs_curves: bool
) -> str | None:
    if time is None:
        return "wide" if axes or needs_curves else None
    has_curve_column = bool(curve_columns(table, options))
    is_bare = any(axis.is_bare for axis in axes.values())
    times = table.frame[time].dropna()
    if axes and not options.time:
        is_covariate = times.nunique() < FEWEST_POINTS or (has_curve_column and (is_bare or times.is_unique))
        is_covariate |= not has_curve_column and not is_monotone(column_axis(table, time, options.dates)[0]) and is_bare
        # Curves are numbered with whole numbers, and a regression needs its response in each curve's row.
        is_covariate |= is_bare and any((axis.t % 1).any() for axis in axes.values())
        if is_covariate or not (needs_curves or has_curve_column):
            return "wide"
        if is_bare:
            raise table.error(
                f"the column '{time}' and the numeric headers could each be the axis. Use --layout wide if each "
                "row is a curve, or --layout columns if each column is."
            )
    if has_curve_column and (needs_curves or table.frame.duplicated(curve_columns(table, options)).any()):
        return "long"
    return "columns" if needs_curves else "wide" if axes else None


def _named(table: Table, options: ReadOptions) -> Table:
    """Headers for a table that has none: 0, 1, ... over its numbers."""
    is_numeric = [could_be_axis(table, column) for column in table.columns]
    first = parse_numbers(table.frame.iloc[:, 0], table.decimal)[0]
    steps = np.diff(first)
    has_axis = len(first) >= FEWEST_POINTS and steps.min() > 0 and np.ptp(steps) <= 0.05 * steps.mean()
    if has_axis and not options.layout:
        raise table.error(
            "there is no header, and the first column rises evenly, like an axis. Use --layout columns if each "
            "column is a curve, or --layout wide if each row is."
        )
    frame = table.frame
    if options.layout == "columns":
        frame = frame if has_axis else pd.concat([pd.Series(range(len(frame)), frame.index), frame], axis=1)
        names = ["t", *(f"column {number}" for number in range(1 + has_axis, frame.shape[1] + has_axis))]
    else:
        is_numeric[0] &= not (has_axis and first[0] in (0, 1) and steps[0] == 1)
        is_label = ~np.maximum.accumulate(is_numeric) | (~np.array(is_numeric) & frame.notna().any().to_numpy())
        names = [old if label else str(n - 1) for old, label, n in zip(frame, is_label, np.cumsum(~is_label))]
    return Table(table.source, frame.set_axis(names, axis=1), table.decimal)


def _read_wide(table: Table, axes: dict[str, HeaderAxis]) -> Dataset:
    on_axis = {column: name for name, axis in axes.items() for column in axis.columns}
    _refuse_damaged_headers(table, on_axis)
    series = {}
    for name, axis in axes.items():
        check_size(len(table.frame), len(axis.t))
        values, unit = table.matrix(axis.columns), table.unit(axis.columns[0])
        series[name] = Series(
            axis.t,
            values,
            AXIS_NAMES.get(axis.unit, "t"),
            axis.unit,
            unit,
            headers=() if axis.is_bare else tuple(axis.columns),
        )
    covariates = table.covariates(column for column in table.columns if column not in on_axis)
    places = np.array([f"row {row}" for row in table.frame.index], object)
    return Dataset(table.source, series, covariates, places, units={c: table.unit(c) for c in covariates})


def _refuse_damaged_headers(table: Table, on_axis: dict[str, str]) -> None:
    """A slip in one header would quietly turn that time into a covariate."""
    functions = [None, *map(on_axis.get, table.columns), None]
    for before, column, own, after in zip(functions, table.columns, functions[1:], functions[2:]):
        if own or not (before or after):
            continue
        is_nameless = bool(re.match(r"unnamed_|#\w|-?inf$", column)) or column.lower() in MISSING_NUMBERS
        is_suspect = is_nameless or column[0].isdigit() or (before == after and bool(re.search(r"\d", column)))
        if (
            is_suspect
            and could_be_axis(table, column)
            and (before == after or table.covariate(column).dtype.kind == "f")
        ):
            raise table.error("this header stands with the axis, but is unlike the others. Correct it.", column=column)


def _read_columns(table: Table, time: str, options: ReadOptions, journal: Journal) -> Dataset:
    t, unit = column_axis(table, time, options.dates)
    for row in table.frame.index[np.isnan(t)][:1]:
        raise table.error("the time is missing. Fill it in, or remove the row.", row, time)
    for row in table.frame.index[pd.Series(t).duplicated()][:1]:
        message = "this time is repeated. Correct it; or, if the table holds a curve after another, use --curve."
        raise table.error(message, row, time)
    names = [resolve(name, table.columns) for name in options.value]
    if not names:
        others = [column for column in table.columns if column not in (time, *special(table.columns, TIME))]
        names = [name for name in others if not SUMMARY.fullmatch(name) and any(map(is_number, table.frame[name]))]
        if unused := [name for name in others if name not in names]:
            journal.warn(f"{table.source}: {counted(len(unused), 'column')} not taken as curves: {listing(unused)}.")
    if not options.layout and names and all(_COORDINATE.fullmatch(plain(name)) for name in names):
        raise table.error(
            f"the columns {listing(names)} look like one curve, which is too few. Add a column called curve, or name "
            "a file for each curve; if each column is a curve after all, use --layout columns."
        )
    check_size(len(names), len(t))
    order = np.argsort(t)
    values = np.ascontiguousarray(table.matrix(names)[order].T)
    series = Series(t[order], values, re.sub(r"\s*[(\[].*", "", time), unit, table.unit(names[0]) if names else "")
    places = np.array([f"column '{name}'" for name in names], object)
    return Dataset(table.source, {"x": series}, pd.DataFrame({"curve": names}, dtype="str"), places, ("curve",))
