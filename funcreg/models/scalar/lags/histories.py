"""Each row's history of a column, as a curve over the lags."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset, Series
from funcreg.curves.likely_codes import refuse_missing_code
from funcreg.curves.names import plain, resolve, special
from funcreg.errors import InputError, counted, listing
from funcreg.formula.codes import names_in
from funcreg.formula.functions import Lags, parse_lags
from funcreg.formula.parsing import Formula
from funcreg.journal import Journal
from funcreg.limits import check_size
from funcreg.models.scalar.fields import Field, table_of
from funcreg.models.scalar.lags.stretches import Stretches, stretches_of
from funcreg.numerics.domains import Interval
from funcreg.options.reading import ReadOptions

SAME_STEP = 0.02  # the share by which two recordings' time steps may differ
NOTICEABLE_LOSS = 0.1  # of the rows: to leave out more is worth a warning


@dataclass(frozen=True, kw_only=True)
class LagField(Field):
    def rows(self, dataset: Dataset) -> np.ndarray:
        """Every lag weighs 1. A row with no full history is not fitted, and its prediction is blanked."""
        return np.nan_to_num(dataset.series[self.function].values)


@dataclass(frozen=True, kw_only=True)
class Lagging:
    """How a fit's table became histories."""

    lags: list[Lags]
    keys: list[str]  # the columns that told its recordings apart
    clock: str | None
    step: float | None  # of that clock

    @property
    def reach(self) -> int:
        return _reach(self.lags)

    @property
    def columns(self) -> list[str]:
        """Those that are lagged, and the clock."""
        return [*(own.column for own in self.lags), *([self.clock] if self.clock else [])]

    def has_history(self, dataset: Dataset) -> np.ndarray:
        return ~np.any([np.isnan(dataset.series[own.column].values).any(1) for own in self.lags], axis=0)

    def of_new(self, dataset: Dataset, reading: ReadOptions) -> Dataset:
        """All rows, in their own order."""
        columns = dataset.covariates.columns
        if self.clock and not reading.time:
            reading = replace(reading, time=next(iter(special(columns, [plain(self.clock)])), None))
        keys = special(columns, map(plain, self.keys))
        in_formula = special(columns, [plain(own.column) for own in self.lags])
        stretches = stretches_of(dataset, reading, stated=keys, in_formula=in_formula, reach=self.reach)
        if self.step and stretches.step and abs(stretches.step / self.step - 1) > SAME_STEP:
            raise dataset.error(
                f"'{stretches.clock}' goes in steps of {stretches.step:.4g}, but the fit's lags are steps of "
                f"{self.step:.4g}. Resample the recording, or convert its times."
            )
        return _with_histories(dataset, self.lags, stretches).take(np.argsort(stretches.order))


def lag_field(lags: Lags, dataset: Dataset) -> LagField:
    name = resolve(lags.column, dataset.series)
    series = dataset.series[name]
    return LagField(name=name, function=name, measure="lags", domain=Interval(series.t), axis_label=series.axis_label)


def lags_in(formula: Formula, dataset: Dataset) -> list[Lags]:
    """With their columns as the table spells them."""
    written = list(filter(None, map(parse_lags, formula.functions)))
    if not written:
        raise InputError("lags(...) must be a term of its own, after the ~ and inside no other function.")
    if len(written) < len(formula.functions):
        raise InputError("A formula takes either lags(...) of a recording or A(...) of curves, and not both.")
    lags = [replace(own, column=resolve(own.column, dataset.covariates.columns)) for own in written]
    response = set(map(plain, names_in(formula.response or "0")))
    for own in lags:
        if sum(other.column == own.column for other in lags) > 1:
            raise InputError(f"The formula has lags of '{own.column}' twice. Give one range that covers both.")
        if plain(own.column) in response and own.first <= 0:
            raise InputError(f"'{own.column}' is the response, so only its past can predict it: start at lag 1.")
    return lags


def learn_lagging(
    dataset: Dataset, formula: Formula, reading: ReadOptions, random: tuple[str, ...], journal: Journal
) -> tuple[Dataset, Lagging]:
    """All rows, in the order of time."""
    lags = lags_in(formula, dataset)
    written = [name for code in (formula.response or "0", *formula.offsets) for name in names_in(code)]
    in_formula = special(dataset.covariates.columns, map(plain, [*written, *(own.column for own in lags)]))
    stated = [*random, *(name for names in formula.groupings for name in names)]
    stretches = stretches_of(dataset, reading, stated=stated, in_formula=in_formula, reach=_reach(lags))
    longest = stretches.lengths.max()
    if longest < _reach(lags):
        raise dataset.error(
            f"the lags span {counted(_reach(lags), 'row')}, which is longer than the recording: it is "
            f"{_in_words(stretches)}. Use fewer lags."
        )
    journal.note(f"Each row is a time step, and the recording is {_in_words(stretches)}.")
    lagging = Lagging(lags=lags, keys=stretches.keys, clock=stretches.clock, step=stretches.step)
    return _with_histories(dataset, lags, stretches), lagging


def with_full_histories(dataset: Dataset, lagging: Lagging, journal: Journal) -> Dataset:
    """The other rows are counted aloud."""
    has_history = lagging.has_history(dataset)
    columns = [own.column for own in lagging.lags]
    if not has_history.any():
        raise dataset.error(f"no row has a value at every lag of {listing(columns)}. Use fewer lags, or fill the gaps.")
    if not has_history.all():
        has_gaps = dataset.covariates[columns].isna().to_numpy().any()
        tell = journal.warn if has_gaps or (~has_history).mean() > NOTICEABLE_LOSS else journal.note
        tell(f"Left out {_lacking(dataset, has_history, columns)}")
    return dataset.take(np.flatnonzero(has_history))


def blanked(
    columns: dict[str, np.ndarray], dataset: Dataset, lagging: Lagging, journal: Journal
) -> dict[str, np.ndarray]:
    """Predictions, left empty in the rows with no full history."""
    has_history = lagging.has_history(dataset)
    if not has_history.any():
        raise dataset.error(
            f"no row has a full history: the fit's lags span {counted(lagging.reach, 'row')}, which is longer than any "
            "unbroken stretch of this recording."
        )
    if not has_history.all():
        journal.warn(
            f"There is no prediction for {_lacking(dataset, has_history, [own.column for own in lagging.lags])}"
        )
    return {
        name: values & has_history if values.dtype == bool else pd.Series(values).where(has_history).to_numpy()
        for name, values in columns.items()
    }


def _reach(lags: list[Lags]) -> int:
    """The rows that one row needs, itself included."""
    return max(0, *(own.last for own in lags)) - min(0, *(own.first for own in lags)) + 1


def _with_histories(dataset: Dataset, lags: list[Lags], stretches: Stretches) -> Dataset:
    dataset = dataset.take(stretches.order)
    return replace(dataset, series=dataset.series | {own.column: _history(dataset, own, stretches) for own in lags})


def _history(dataset: Dataset, lags: Lags, stretches: Stretches) -> Series:
    """Row i at lag k holds the value of row i - k, or NaN if that lies outside its stretch."""
    column = resolve(lags.column, dataset.covariates.columns)
    values = table_of(dataset).numbers(column)
    refuse_missing_code(values[:, None], dataset, column)
    check_size(len(values), lags.last - lags.first + 1)
    steps = np.arange(lags.first, lags.last + 1)
    wanted = np.arange(len(values))[:, None] - steps
    source = wanted.clip(0, len(values) - 1)
    is_there = (source == wanted) & (stretches.number[source] == stretches.number[:, None])
    history = np.where(is_there, values[source], np.nan)
    return Series(t=steps.astype(float), values=history, axis_name="lag", axis_unit="steps")


def _in_words(stretches: Stretches) -> str:
    lengths = stretches.lengths
    rate = f", {stretches.step:.4g} apart in '{stretches.clock}'" if stretches.step else ""
    if len(lengths) == 1:
        return f"one stretch of {counted(lengths[0], 'row')}{rate}"
    causes = [f"'{key}' changes" for key in stretches.keys]
    causes.append(f"'{stretches.clock}' jumps" if stretches.clock else "a row is empty")
    return (
        f"{len(lengths):,} stretches of up to {counted(lengths.max(), 'row')}{rate}. "
        f"One ends wherever {' or '.join(causes)}, and no lag reaches across"
    )


def _lacking(dataset: Dataset, has_history: np.ndarray, columns: list[str]) -> str:
    rows = np.flatnonzero(~has_history)
    return (
        f"{counted(len(rows), 'row')} of {len(dataset):,} with no full history of {listing(columns)}, at the edge of "
        f"a stretch or near a gap: {dataset.labels(rows, most=3)}."
    )
