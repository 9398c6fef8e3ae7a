"""The long layout: a row for each observation."""

import re

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset, Series
from funcreg.curves.names import CHANNEL, CURVE, SUBJECT, TIME, resolve, special, split_unit
from funcreg.curves.steps.rotations import quaternion_columns
from funcreg.curves.subjects import refuse_case_twins
from funcreg.errors import listing
from funcreg.io.axis import column_axis
from funcreg.io.cells import Table, label_of, parse_numbers
from funcreg.journal import Journal
from funcreg.limits import check_size
from funcreg.options.reading import ReadOptions


def curve_columns(table: Table, options: ReadOptions) -> list[str]:
    """The columns that name a curve, or the subject who made it."""
    named = [resolve(name, table.columns) for name in options.curve]
    if options.subject not in (None, "none") and options.covariates is None:
        named.append(resolve(str(options.subject), table.columns))
    found = special(table.columns, (*SUBJECT, "file") if options.curve else (*SUBJECT, *CURVE, "file"))
    return list(dict.fromkeys([*named, *found]))


def read_long(table: Table, time: str, options: ReadOptions, journal: Journal) -> Dataset:
    t, axis_unit = column_axis(table, time, options.dates)
    keys = curve_columns(table, options)
    if not keys:
        raise table.error("no column tells the curves apart. Name one with --curve.")
    counters = special(table.columns, (*TIME, "index", "sampleno"))
    rest = table.covariates(column for column in table.columns if column != time)
    for column, is_missing in [(time, np.isnan(t)), *((key, rest[key].isna().to_numpy()) for key in keys)]:
        for row in table.frame.index[is_missing][:1]:
            raise table.error(
                "the cell is empty or says missing, so the row has no place. Fill it in, or remove the row.",
                row,
                column,
            )
    chosen = [resolve(name, rest.columns) for name in options.value if name in rest or not _channel(rest, keys)]
    channel = _channel(rest, keys)
    candidates = [column for column in rest if column not in (*keys, *chosen, *counters, channel)]
    keys += _further_keys(rest, [*keys, *filter(None, [channel])], candidates, t)
    for key in keys:
        refuse_case_twins(rest[key], key)
    curve = _numbered(rest, keys)
    _refuse_repeats(table, rest, keys, channel, time, t)

    varying = rest.groupby(curve).nunique().max() > 1
    names = chosen or _value_columns(table, rest, [column for column in candidates if varying[column]], keys)
    if not names:
        raise table.error("no column of numbers changes within a curve. Name the values with --value.")
    if unused := [column for column in rest if varying[column] and column not in (*names, *counters, channel)]:
        journal.note(f"Not used, since they change within a curve: {listing(unused)}.")
    values = {name: table.numbers(name) for name in names}
    if channel:
        values = {
            str(level) if len(names) == 1 else f"{name}_{level}": np.where(rest[channel] == level, column, np.nan)
            for name, column in values.items()
            for level in sorted(rest[channel].dropna().unique())
        }
    axis, grids = _arrange(curve, t, values)
    spans = pd.Series(t).groupby(curve).agg(["min", "max"]).to_numpy()
    series = {
        name: Series(axis, grid, split_unit(time)[0], axis_unit, table.unit(name), spans)
        for name, grid in grids.items()
    }
    constant = [column for column in rest if not varying[column] and column not in names]
    covariates = rest[constant].groupby(curve).first().reset_index(drop=True)
    places = np.array(["curve " + " ".join(map(label_of, row)) for row in covariates[keys].to_numpy(object)], object)
    return Dataset(table.source, series, covariates, places, tuple(keys), {c: table.unit(c) for c in constant})


def _numbered(rest: pd.DataFrame, keys: list[str]) -> np.ndarray:
    return rest.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()


def _channel(rest: pd.DataFrame, keys: list[str]) -> str | None:
    """A column that says which coordinate a row holds."""
    named = (column for column in special(rest.columns, CHANNEL) if column not in keys)
    return next((column for column in named if rest[column].dtype.kind != "f" and rest[column].nunique() > 1), None)


def _further_keys(rest: pd.DataFrame, keys: list[str], candidates: list[str], t: np.ndarray) -> list[str]:
    """Columns that split what would be one curve into several that cover the same times."""
    times, found = pd.Series(t), list[str]()
    for column in sorted(candidates, key=lambda column: rest[column].nunique()):
        is_text = rest[column].dtype.kind == "O"
        if rest[column].dtype.kind == "f" or rest[column].nunique() > len(rest) / 3:
            continue
        whole, parts = (
            times.groupby(_numbered(rest, keys + found)),
            times.groupby(_numbered(rest, [*keys, *found, column])),
        )
        stay_whole = parts.nunique().median() >= max(2, whole.nunique().median() / 2)
        separates = parts.nunique().sum() > whole.nunique().sum()
        overlap = (parts.max() - parts.min()).sum() > 1.6 * (whole.max() - whole.min()).sum()
        if (separates and stay_whole) or (is_text and overlap and parts.size().median() >= 2):
            found.append(column)
    return found


def _refuse_repeats(
    table: Table, rest: pd.DataFrame, keys: list[str], channel: str | None, time: str, t: np.ndarray
) -> None:
    repeated = pd.DataFrame({"series": _numbered(rest, [*keys, *filter(None, [channel])]), "t": t}).duplicated()
    for position in np.flatnonzero(repeated)[:1]:
        curve = " ".join(map(label_of, rest[keys].iloc[position]))
        raise table.error(
            f"curve {curve} has two values at {time} = {label_of(table.frame[time].iloc[position])}. Remove the "
            "repeated time, or name every column that tells curves apart with --curve.",
            table.frame.index[position],
        )


def _value_columns(table: Table, rest: pd.DataFrame, varying: list[str], keys: list[str]) -> list[str]:
    """The changing columns that are mostly numbers, so that a typo among them gets its message."""
    names = [
        column
        for column in varying
        if column not in keys and parse_numbers(table.frame[column].dropna(), table.decimal)[1].mean() < 0.5
    ]
    names = [name for name in names if not re.fullmatch("(?i)sample", name)] or names
    # A turn about one axis leaves two of a quaternion's columns constant.
    quaternion = quaternion_columns(rest.columns) or ()
    return [column for column in rest if column in names or (column in quaternion and set(quaternion) & set(names))]


def _arrange(
    curve: np.ndarray, t: np.ndarray, values: dict[str, np.ndarray]
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Observations as curves x points: on one axis where the curves mostly share it, and else each on its own."""
    n_curves = curve.max() + 1
    # Times that differ only by rounding are one time.
    step = 1e-9 * (np.ptp(t) or 1)
    _, first, point = np.unique(np.round((t - t.min()) / step), return_index=True, return_inverse=True)
    axis = t[first]
    pairs, pair = np.unique(curve * len(axis) + point, return_inverse=True)
    lengths = np.bincount(pairs // len(axis))
    if len(axis) > 2 * np.median(lengths):
        check_size(n_curves, lengths.max(), len(values))
        own_times, point = axis[point], pair - (lengths.cumsum() - lengths)[curve]
        axis = np.full((n_curves, lengths.max()), np.nan)
        axis[curve, point] = own_times
    check_size(n_curves, axis.shape[-1], len(values))
    grids = {name: np.full((n_curves, axis.shape[-1]), np.nan) for name in values}
    for name, column in values.items():
        seen = ~np.isnan(column)
        grids[name][curve[seen], point[seen]] = column[seen]
    return axis, grids
