"""The steps that options ask of the response and of each predictor. Where they cut, each cycle becomes a row."""

from dataclasses import replace

import numpy as np
import pandas as pd

from funcreg.curves.cycles import rows_of
from funcreg.curves.dataset import Dataset, Series
from funcreg.curves.names import split_unit
from funcreg.curves.preparation import prepare, prepare_predictor
from funcreg.curves.steps.step import Context, Step, replay
from funcreg.curves.steps.where import chosen_new_rows
from funcreg.curves.trajectories import Trajectories, as_recorded
from funcreg.errors import InputError, counted
from funcreg.journal import Journal
from funcreg.models.recordings import series_as, with_only, with_triggers
from funcreg.models.scalar.fields import Field
from funcreg.models.scalar.preparing import Preparation, Prepared, kept_axis
from funcreg.models.scalar.recorded import function_name
from funcreg.options.curves import PreparationOptions
from funcreg.options.preparation import RecordingOptions


def prepared_response(
    recordings: Dataset, response: str, options: RecordingOptions, journal: Journal
) -> tuple[Trajectories, list[Step]]:
    """Its values are taken as they stand, as the predictors' are."""
    plain = PreparationOptions(**vars(options), angle="none", rotation="none")
    curves, steps = prepare(with_only([response], recordings, options.cut), plain, journal, [response])
    if curves.is_sparse:
        raise InputError(f"The curves of '{response}' are sparse. Put them on one axis first.")
    return curves, steps


def prepared_predictors(
    recordings: Dataset, functions: list[str], options: RecordingOptions, journal: Journal
) -> tuple[list[Trajectories], list[Prepared]]:
    found = [
        prepare_predictor(with_only([name], recordings, options.cut), [name], options, journal) for name in functions
    ]
    parts = [
        Prepared([name], steps, kept_axis(recordings.series[name], curves, options))
        for name, (curves, steps) in zip(functions, found)
    ]
    return [curves for curves, _ in found], parts


def prepared_new_rows(
    preparation: Preparation, fields: list[Field], recordings: Dataset, response: str, journal: Journal
) -> Dataset:
    recordings = chosen_new_rows(preparation.choosing, recordings, journal)
    # A table's only curves can stand for a predictor, but never if they are the response.
    others = replace(recordings, series={name: own for name, own in recordings.series.items() if name != response})
    for field in fields:
        others = field.received(others, preparation.recorded_axis(field), journal)
    prepared = []
    for part in preparation.parts:
        (name,) = part.functions
        series = series_as(name, function_name(others, name), others)
        is_empty = np.isnan(series.values).all(1)
        if is_empty.any():
            raise recordings.error(f"'{name}' has no values. Remove the row.", is_empty.argmax())
        own = with_triggers(replace(recordings, series={name: series}), recordings, part.steps)
        prepared.append(replay(part.steps, as_recorded(own, [name]), Context(own, journal)))
    return as_rows(in_common(prepared, recordings, journal), recordings)


def in_common(prepared: list[Trajectories], recordings: Dataset, journal: Journal) -> list[Trajectories]:
    """The rows, or their cycles, that the steps have left in every function."""
    keys = [_keys(curves) for curves in prepared]
    shared = keys[0]
    every = keys[0]
    for own in keys[1:]:
        shared = shared.intersection(own, sort=False)
        every = every.union(own)
    if shared.empty:
        raise recordings.error("no row is left with all the curves of the formula.")
    if len(shared) < len(every):
        rows = every.difference(shared).unique(0).to_numpy()
        journal.warn(
            f"Left out {counted(len(every) - len(shared), 'curve')} that the steps did not leave in every function "
            f"of the formula, from: {recordings.labels(rows)}."
        )
    return [curves.take(own.get_indexer(shared)) for curves, own in zip(prepared, keys)]


def as_rows(prepared: list[Trajectories], recordings: Dataset) -> Dataset:
    """With these series in place of the recorded ones. All hold the same rows and cycles."""
    series = {}
    for curves in prepared:
        axis_name = split_unit(curves.axis_label)[0] if curves.axis_unit else curves.axis_label
        name = curves.channels[0]
        unit = recordings.series[name].unit if name in recordings.series else ""
        series[name] = Series(
            t=curves.stamps, values=curves.values[:, 0], axis_name=axis_name, axis_unit=curves.axis_unit, unit=unit
        )
    return replace(rows_of(prepared[0], recordings), series=series)


def _keys(curves: Trajectories) -> pd.MultiIndex:
    cycles = np.ones(len(curves.values), int) if curves.cycles is None else curves.cycles
    return pd.MultiIndex.from_arrays([curves.rows_read, cycles])
