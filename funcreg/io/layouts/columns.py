"""The layout with a column for each curve, beside a column of times."""

import re

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset, Series
from funcreg.curves.names import TIME, plain, resolve, special, split_unit
from funcreg.curves.units import refuse_mixed_units
from funcreg.errors import counted, listing
from funcreg.io.axis import column_axis
from funcreg.io.cells import Table, is_number, parse_numbers
from funcreg.io.header.groups import GROUP_MARK
from funcreg.io.header.rows import is_known_unit
from funcreg.io.repeats import are_few_repeats, merged, merging_in_words
from funcreg.io.tables.summaries import could_be_a_person, summary_named, sums_up
from funcreg.journal import Journal
from funcreg.limits import check_size
from funcreg.options.reading import ReadOptions

_COORDINATE = re.compile(r"(?i)(.*[ _.]|[pqrafv]|pos)?[wxyz]")  # x, qw, posz
_FROM_BRACKET_ON = re.compile(r"\s*[(\[].*")


def read_columns(table: Table, time: str, options: ReadOptions, journal: Journal) -> Dataset:
    t, axis_unit = column_axis(table, time, options.dates)
    _check_times(table, time, t, journal)
    names = [resolve(name, table.columns) for name in options.value] or _columns_of_curves(table, time, journal)
    if not names:
        raise table.error(f"no column of numbers stands beside '{time}', so there is no curve. Add one for each.")
    if not options.layout:
        _refuse_coordinates(table, names)
    units = {name: table.unit(name) or _unit_in_name(name) for name in names}
    refuse_mixed_units("the curves", ((f"column '{name}' of {table.source}", unit) for name, unit in units.items()))
    check_size(len(names), len(t), any_length=options.is_to_be_cut)
    t, values = merged(t, table.matrix(names))
    series = Series(
        t=t,
        values=np.ascontiguousarray(values.T),
        axis_name=_FROM_BRACKET_ON.sub("", time),
        axis_unit=axis_unit,
        unit=units[names[0]],
    )
    return Dataset(
        source=table.source,
        series={"x": series},
        covariates=_labels(names),
        places=np.array([f"column '{name}'" for name in names], object),
        naming=("curve",),
    )


def _labels(names: list[str]) -> pd.DataFrame:
    """With the group that a merged cell gave each column."""
    if all(GROUP_MARK in name for name in names):
        return pd.DataFrame({"curve": names, "group": [name.partition(GROUP_MARK)[0] for name in names]}, dtype="str")
    return pd.DataFrame({"curve": names}, dtype="str")


def _check_times(table: Table, time: str, t: np.ndarray, journal: Journal) -> None:
    is_missing = np.isnan(t)
    if is_missing.any():
        raise table.error("the time is missing. Fill it in, or remove the row.", table.first_row(is_missing), time)
    is_repeat = pd.Series(t).duplicated().to_numpy()
    if not is_repeat.any():
        return
    if not are_few_repeats(np.zeros(len(t)), t):
        message = "this time is repeated. Correct it; or, if the table holds a curve after another, use --curve."
        raise table.error(message, table.first_row(is_repeat), time)
    journal.warn(merging_in_words(is_repeat.sum(), f"{table.source}, row {table.first_row(is_repeat)}"))


def _columns_of_curves(table: Table, time: str, journal: Journal) -> list[str]:
    """Those that hold numbers, and are neither times nor a summary such as Mean."""
    times = {time, *special(table.columns, TIME)}
    others = [column for column in table.columns if column not in times]
    numeric = [name for name in others if any(map(is_number, table.frame[name]))]
    names = [name for name in numeric if not _is_summary(table, name, numeric)]
    if unused := [name for name in others if name not in names]:
        journal.warn(f"{table.source}: {counted(len(unused), 'column')} not taken as curves: {listing(unused)}.")
    return names


def _is_summary(table: Table, name: str, numeric: list[str]) -> bool:
    """A column called Max is a person's, unless it holds the largest of the others."""
    if summary_named(name) is None:
        return False
    if not could_be_a_person(name):
        return True
    numbers = {column: parse_numbers(table.frame[column], table.decimal)[0] for column in numeric}
    plainly_curves = [column for column in numeric if summary_named(column) is None]
    # A column before it with such a name may be a summary too, or another person.
    for doubtful in ([], numeric[: numeric.index(name)]):
        others = [numbers[column] for column in numeric if column in plainly_curves or column in doubtful]
        if others and sums_up(name, numbers[name], np.array(others)):
            return True
    return False


def _unit_in_name(name: str) -> str:
    """The brackets of `trial 1 (left)` hold no unit."""
    _, unit = split_unit(name)
    return unit if is_known_unit(unit) else ""


def _refuse_coordinates(table: Table, names: list[str]) -> None:
    if names and all(_COORDINATE.fullmatch(plain(name)) for name in names):
        raise table.error(
            f"the columns {listing(names)} look like one curve, which is too few. Add a column called curve, or name "
            "a file for each curve; if each column is a curve after all, use --layout columns."
        )
