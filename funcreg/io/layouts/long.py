"""The long layout: a row for each observation."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset, Series
from funcreg.curves.names import CHANNEL, TIME, resolve, special, split_unit
from funcreg.curves.slips import MOST_ROWS_OF_A_SLIP, REMEDY
from funcreg.curves.steps.quaternions import quaternion_columns
from funcreg.curves.subjects import refuse_case_twins
from funcreg.curves.units import refuse_mixed_units
from funcreg.errors import InputError, counted, listing
from funcreg.io.axis import column_axis
from funcreg.io.cells import Table, are_mostly_numbers, label_of
from funcreg.io.layouts.grid import arranged
from funcreg.io.layouts.keys import curve_columns, further_keys, group_numbers
from funcreg.io.repeats import are_few_repeats, merging_in_words
from funcreg.io.unit_column import units_in_rows
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

COUNTERS = (*TIME, "index", "sampleno")  # these change along a curve, but are not its values


@dataclass(frozen=True, kw_only=True)
class Roles:
    """What the columns of a long table are for."""

    time: str
    keys: list[str]  # they tell the curves apart
    channel: str | None  # it says which coordinate a row holds
    chosen: list[str]  # the values, if --value names them
    counters: list[str]

    @property
    def keys_and_channel(self) -> list[str]:
        return [*self.keys, self.channel] if self.channel else self.keys

    def without_role(self, columns: list[str]) -> list[str]:
        taken = {*self.keys_and_channel, *self.chosen, *self.counters}
        return [column for column in columns if column not in taken]


@dataclass(frozen=True, kw_only=True)
class _Values:
    """A column of values, or one channel of it."""

    numbers: np.ndarray  # rows, NaN in those of other channels
    unit: str


def read_long(table: Table, time: str, options: ReadOptions, journal: Journal) -> Dataset:
    t, axis_unit = column_axis(table, time, options.dates)
    cells, keys = _cells_and_keys(table, time, t, options)
    roles = _roles(cells, time, t, keys, options)
    if roles.channel:
        _refuse_gaps(table, roles.channel, cells[roles.channel].isna().to_numpy())
    series = group_numbers(cells, roles.keys_and_channel)
    is_repeat = pd.DataFrame({"series": series, "t": t}).duplicated().to_numpy()
    if is_repeat.any():
        if options.copies == "keep":
            raise _repeat_error(table, cells, roles, is_repeat)
        if not are_few_repeats(series, t):
            is_copy = table.frame.duplicated().to_numpy()
            if not are_few_repeats(series[~is_copy], t[~is_copy]):
                raise _repeat_error(table, cells, roles, is_repeat & ~is_copy)
            return read_long(_without_copies(table, is_copy, journal), time, options, journal)
        journal.warn(merging_in_words(is_repeat.sum(), f"{table.source}, row {table.first_row(is_repeat)}"))

    curve = group_numbers(cells, roles.keys)
    varying = _varying_columns(cells, curve)
    names = (
        roles.chosen or _expected_values(cells, options) or _value_columns(table, cells, roles.without_role(varying))
    )
    if unused := [column for column in varying if column not in (*names, *roles.counters, roles.channel)]:
        _pass_over(table, cells[unused], curve, options, journal)
    numbers = {name: table.numbers(name) for name in names}
    if is_repeat.any():
        means = pd.DataFrame(numbers).groupby([series, t]).transform("mean")
        numbers = {name: means[name].to_numpy() for name in names}
    values = _by_channel(table, numbers, cells, roles.channel)
    constant = cells.drop(columns=[*varying, *names])
    covariates = constant.groupby(curve).first().reset_index(drop=True)
    return Dataset(
        source=table.source,
        series=_series(curve, t, values, time=time, axis_unit=axis_unit, any_length=options.is_to_be_cut),
        covariates=covariates,
        places=np.array([_place(labels) for labels in covariates[roles.keys].to_numpy(object)], object),
        naming=tuple(roles.keys),
        units={column: table.unit(column) for column in constant},
    )


def _cells_and_keys(table: Table, time: str, t: np.ndarray, options: ReadOptions) -> tuple[pd.DataFrame, list[str]]:
    """Every column but the axis, and those that tell the curves apart. Each row must have its time and its keys."""
    keys = curve_columns(table, options)
    if not keys:
        raise table.error("no column tells the curves apart. Name one with --curve.")
    if time in keys:
        raise table.error(f"'{time}' is the axis, so it cannot tell the curves apart. Name another with --curve.")
    cells = table.covariates(column for column in table.columns if column != time)
    _refuse_gaps(table, time, np.isnan(t))
    for key in keys:
        _refuse_gaps(table, key, cells[key].isna().to_numpy())
    return cells, keys


def _pass_over(table: Table, unused: pd.DataFrame, curve: np.ndarray, options: ReadOptions, journal: Journal) -> None:
    """Columns that change within a curve and are no values. One that does so only by a slip is refused."""
    if options.labels != "exact":
        for column in unused:
            _refuse_stray_label(table, unused[column], curve)
    journal.note(f"Not used, since they change within a curve: {listing(unused.columns)}.")


def _without_copies(table: Table, is_copy: np.ndarray, journal: Journal) -> Table:
    journal.warn(
        f"{table.source}: left out {counted(is_copy.sum(), 'row')} of {len(is_copy):,} as exact copies of earlier "
        f"ones, from row {table.first_row(is_copy)} on."
    )
    return replace(table, frame=table.frame[~is_copy])


def _series(
    curve: np.ndarray, t: np.ndarray, values: dict[str, _Values], *, time: str, axis_unit: str, any_length: bool
) -> dict[str, Series]:
    """`curve` and `t` have an entry for each row."""
    axis, grids = arranged(curve, t, {name: own.numbers for name, own in values.items()}, any_length=any_length)
    axis_name, _ = split_unit(time)
    spans = pd.Series(t).groupby(curve).agg(["min", "max"]).to_numpy()
    return {
        name: Series(t=axis, values=grid, axis_name=axis_name, axis_unit=axis_unit, unit=values[name].unit, spans=spans)
        for name, grid in grids.items()
    }


def _roles(cells: pd.DataFrame, time: str, t: np.ndarray, keys: list[str], options: ReadOptions) -> Roles:
    channel = _channel_column(cells, keys)
    # Beside a channel column, --value may name one of its levels, which is picked after reading.
    chosen = [resolve(name, cells.columns) for name in options.value if name in cells or not channel]
    for column in chosen:
        if column in keys:
            raise InputError(f"'{column}' tells the curves apart, so it cannot hold values. Name another with --value.")
    roles = Roles(time=time, keys=keys, channel=channel, chosen=chosen, counters=special(cells.columns, COUNTERS))

    keys = keys + further_keys(cells, roles.keys_and_channel, roles.without_role(list(cells)), t)
    for key in keys:
        refuse_case_twins(cells[key], key)
    return replace(roles, keys=keys)


def _channel_column(cells: pd.DataFrame, keys: list[str]) -> str | None:
    for column in special(cells.columns, CHANNEL):
        if column not in keys and cells[column].dtype.kind != "f" and cells[column].nunique() > 1:
            return column
    return None


def _refuse_gaps(table: Table, column: str, is_missing: np.ndarray) -> None:
    if is_missing.any():
        message = "the cell is empty or says missing, so the row has no place. Fill it in, or remove the row."
        raise table.error(message, table.first_row(is_missing), column)


def _repeat_error(table: Table, cells: pd.DataFrame, roles: Roles, is_repeat: np.ndarray) -> InputError:
    position = is_repeat.argmax()
    curve = _place(cells[roles.keys].iloc[position])
    moment = label_of(table.frame[roles.time].iloc[position])
    return table.error(
        f"{curve} has two values at {roles.time} = {moment}. Remove the repeated time, or name every column "
        "that tells curves apart with --curve.",
        table.first_row(is_repeat),
    )


def _refuse_stray_label(table: Table, labels: pd.Series, curve: np.ndarray) -> None:
    """A label of the curves that changes in a cell or two would be lost, and with it a condition or a grouping."""
    if labels.dtype.kind != "O" or labels.isna().any():
        return
    counts = labels.groupby([curve, labels.to_numpy()]).transform("size")
    is_stray = (counts < counts.groupby(curve).transform("max")).to_numpy()
    if 0 < is_stray.sum() <= MOST_ROWS_OF_A_SLIP and labels[~is_stray].nunique() > 1:
        position = is_stray.argmax()
        usual = labels[(curve == curve[position]) & ~is_stray].iloc[0]
        message = f"{labels.iloc[position]!r} stands in a curve whose other rows say {usual!r}. {REMEDY}"
        raise table.error(message, table.first_row(is_stray), str(labels.name))


def _varying_columns(cells: pd.DataFrame, curve: np.ndarray) -> list[str]:
    most_values_in_a_curve = cells.groupby(curve).nunique().max()
    return [column for column in cells if most_values_in_a_curve[column] > 1]


def _expected_values(cells: pd.DataFrame, options: ReadOptions) -> list[str]:
    """A fit's channels, if these are new curves that have them all."""
    return list(options.expected_values) if set(options.expected_values) <= set(cells) else []


def _value_columns(table: Table, cells: pd.DataFrame, varying: list[str]) -> list[str]:
    """The changing columns that are mostly numbers, so that a typo among them gets its message."""
    numeric = [column for column in varying if are_mostly_numbers(table.frame[column].dropna(), table.decimal)]
    if not numeric:
        raise table.error("no column of numbers changes within a curve. Name the values with --value.")
    # Beside other numbers, a column called sample counts them.
    names = {column for column in numeric if not re.fullmatch("(?i)sample", column)} or set(numeric)
    # A turn about one axis leaves two of a quaternion's columns constant.
    quaternion = set(quaternion_columns(cells.columns) or ())
    if names & quaternion:
        names |= quaternion
    return [column for column in cells if column in names]


def _by_channel(
    table: Table, numbers: dict[str, np.ndarray], cells: pd.DataFrame, channel: str | None
) -> dict[str, _Values]:
    """Each column of numbers with its unit, split into one for each channel if a column names channels."""
    if channel is None:
        return {name: _Values(numbers=column, unit=table.unit(name)) for name, column in numbers.items()}
    values = {}
    for name, column in numbers.items():
        for level in sorted(cells[channel].unique()):
            label = str(level) if len(numbers) == 1 else f"{name}_{level}"
            is_own = (cells[channel] == level).to_numpy()
            in_rows = units_in_rows(cells[is_own], table.frame.index[is_own].map("row {}".format))
            refuse_mixed_units(f"'{label}'", in_rows)
            unit = in_rows[0][1] if in_rows else table.unit(name) or split_unit(name)[1]
            values[label] = _Values(numbers=np.where(is_own, column, np.nan), unit=unit)
    return values


def _place(labels: np.ndarray | pd.Series) -> str:
    return "curve " + " ".join(map(label_of, labels))
