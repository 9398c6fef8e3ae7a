"""The unbroken stretches of a table with a row for each time step. No lag reaches from one into another."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import CURVE, SUBJECT, TIME, resolve, special
from funcreg.curves.subjects import says_none
from funcreg.formula.groupings.grouping import cells_of
from funcreg.io.axis import column_axis, could_be_axis
from funcreg.io.cells import Table
from funcreg.models.scalar.fields import table_of
from funcreg.options.reading import ReadOptions

RECORDINGS = (*SUBJECT, "file", "session", "recording", "run", "block", "epoch", "sweep", *CURVE)
CLOCKS = (*(name for name in TIME if not name.startswith("wave")), "seconds", "ms", "sample", "step", "bin")
JUMP = 1.5  # usual steps: times jitter and are rounded, but a longer step has lost a row
FEWEST_ROWS_A_LABEL = 2  # on average; with fewer, the column numbers the rows themselves
LONG_RUN = 5  # times the reach of the lags: a column of any name that changes this rarely may part recordings


@dataclass(frozen=True, kw_only=True)
class Stretches:
    order: np.ndarray  # the table's rows, stretch after stretch and each in time
    number: np.ndarray  # of the stretch, for the rows in that order
    keys: list[str]  # the columns that tell recordings apart
    clock: str | None  # the column of times
    step: float | None  # between its times

    @property
    def lengths(self) -> np.ndarray:
        return np.bincount(self.number)


def stretches_of(
    dataset: Dataset, reading: ReadOptions, *, stated: Iterable[str], in_formula: list[str], reach: int
) -> Stretches:
    """`stated` are further columns that tell recordings apart, and `reach` is how many rows one history spans."""
    table = table_of(dataset)
    clock = _clock(table, reading, in_formula)
    t = _times(table, clock, dataset, reading)
    keys = _named_keys(dataset, reading, stated)
    keys += _unnamed_keys(dataset, keys, t if clock else None, taken=[*in_formula, *keys, clock], reach=reach)
    recording = _numbers(dataset, keys)
    # Times that recur in one recording start again, so there the rows keep their order.
    order = np.lexsort([t, recording] if clock and _are_distinct(recording, t) else [recording])
    steps = np.diff(t[order])
    goes_on = np.diff(recording[order]) == 0
    forward = steps[goes_on & (steps > 0)]
    step = float(np.quantile(forward, 0.5, method="lower")) if len(forward) else np.inf
    goes_on &= (steps >= 0) & (steps <= JUMP * step)
    has_a_rate = clock is not None and goes_on.any() and (steps[goes_on] > 0).all()
    return Stretches(
        order=order,
        number=np.r_[0, np.cumsum(~goes_on)],
        keys=keys,
        clock=clock,
        step=float(steps[goes_on].mean()) if has_a_rate else None,
    )


def _clock(table: Table, reading: ReadOptions, in_formula: list[str]) -> str | None:
    if reading.time:
        return resolve(reading.time, table.columns)
    named = [
        column for column in special(table.columns, CLOCKS) if column not in in_formula and could_be_axis(table, column)
    ]
    # Of a date and a time, it is the finer one.
    return max(named, key=lambda column: table.frame[column].nunique(), default=None)


def _times(table: Table, clock: str | None, dataset: Dataset, reading: ReadOptions) -> np.ndarray:
    """Without a clock they are the rows' numbers, which skip any empty row."""
    if clock is None:
        written = pd.Series(dataset.places, dtype="str").str.extract(r"row (\d+)$")[0].to_numpy(float)
        return np.arange(len(dataset)) if np.isnan(written).any() else written
    t, _ = column_axis(table, clock, reading.dates)
    if np.isnan(t).any():
        raise dataset.error(f"'{clock}' is empty, so the row has no place in time. Fill it in.", np.isnan(t).argmax())
    return t


def _named_keys(dataset: Dataset, reading: ReadOptions, stated: Iterable[str]) -> list[str]:
    columns = dataset.covariates.columns
    given = [name for name in (reading.subject, *reading.curve, *stated) if name and not says_none(name)]
    keys = list(dict.fromkeys(resolve(name, columns) for name in given))
    for column in special(columns, SUBJECT if reading.curve else RECORDINGS):
        # Where each row is a trial, as in the effect of earlier answers, `trial` counts the steps.
        n_recordings = _numbers(dataset, [*keys, column]).max() + 1
        if column not in keys and FEWEST_ROWS_A_LABEL * n_recordings <= len(dataset):
            keys.append(column)
    return [key for key in keys if dataset.covariates[key].nunique(dropna=False) > 1]


def _unnamed_keys(
    dataset: Dataset, keys: list[str], t: np.ndarray | None, *, taken: list[str | None], reach: int
) -> list[str]:
    """A column of labels that parts rows with the same time; or, failing that, any whose labels each have one run."""
    recording = _numbers(dataset, keys)
    if t is not None and _are_distinct(recording, t):
        return []
    labels = dataset.covariates.select_dtypes(exclude="float")
    parted = {column: _numbers(dataset, [*keys, column]) for column in labels if column not in taken}
    are_long = {column: own for column, own in parted.items() if (own.max() + 1) * reach <= len(own)}
    if t is not None:
        for column in sorted(are_long, key=lambda column: are_long[column].max()):
            if _are_distinct(are_long[column], t):
                return [column]
    order = np.argsort(recording, kind="stable")
    return [column for column, own in are_long.items() if own.max() > recording.max() and _runs_once(own[order], reach)]


def _runs_once(label: np.ndarray, reach: int) -> bool:
    n_runs = 1 + np.count_nonzero(np.diff(label))
    return bool(n_runs == label.max() + 1 and n_runs * LONG_RUN * reach <= len(label))


def _numbers(dataset: Dataset, keys: list[str]) -> np.ndarray:
    codes = [pd.factorize(dataset.covariates[key], use_na_sentinel=False)[0] for key in keys]
    return cells_of(codes, len(dataset))


def _are_distinct(recording: np.ndarray, t: np.ndarray) -> bool:
    return not pd.DataFrame({"recording": recording, "t": t}).duplicated().any()
