"""From recorded curves to their alignment."""

from dataclasses import replace

from funcreg.curves.aligned import Aligned, recorded_channels, refuse_other_preparation, stated
from funcreg.curves.dataset import Dataset
from funcreg.curves.names import resolve, split_unit
from funcreg.curves.preparation import prepare
from funcreg.curves.steps.normalise import Normalise
from funcreg.curves.steps.quaternions import quaternion_columns
from funcreg.curves.steps.step import Context, replay
from funcreg.curves.trajectories import Trajectories, as_recorded, without_empty_curves
from funcreg.curves.units import refuse_mixed_units
from funcreg.io.reading import Source, read
from funcreg.io.screening import screened
from funcreg.journal import Journal
from funcreg.options.curves import PreparationOptions
from funcreg.options.reading import ReadOptions
from funcreg.results.alignment import Alignment
from funcreg.results.curve_fit import MOST_FITTED_ROWS


def alignment_of(data: Source, reading: ReadOptions, options: PreparationOptions, journal: Journal) -> Alignment:
    options = replace(options, align=options.align or "warp")
    dataset = read(data, replace(reading, may_be_ragged=options.normalise is not None), journal)
    journal.note(f"Read {dataset.in_words()}.")
    dataset = without_empty_curves(screened(dataset, reading, journal, curves_are_response=True), journal)
    curves, steps = prepare(dataset, options, journal)
    return _result(Aligned(curves=curves, steps=steps, options=stated(options)), dataset, journal)


def aligned_like(
    earlier: Alignment, data: Source, reading: ReadOptions, options: PreparationOptions, journal: Journal
) -> Alignment:
    aligned = earlier.aligned
    refuse_other_preparation(aligned, options)
    is_normalised = any(isinstance(step, Normalise) for step in aligned.steps)
    dataset = read(data, replace(reading, may_be_ragged=is_normalised), journal)
    journal.note(f"Read {dataset.in_words()}.")
    dataset = without_empty_curves(_with_channels_of(aligned, dataset), journal)
    curves = replay(aligned.steps, as_recorded(dataset), Context(dataset, journal))
    _refuse_other_units(aligned.curves, curves)
    return _result(replace(aligned, curves=curves), dataset, journal)


def _with_channels_of(aligned: Aligned, dataset: Dataset) -> Dataset:
    n_rotation = aligned.curves.n_rotation_channels
    names = recorded_channels(aligned.curves, aligned.steps)[n_rotation:]
    rotation = (quaternion_columns(dataset.series) or ()) if n_rotation else ()
    if len(names) == len(dataset.series) == 1:
        return replace(dataset, series=dict(zip(names, dataset.series.values())))
    series = {name: dataset.series[name] for name in rotation}
    series |= {name: dataset.series[resolve(name, dataset.series, "channel")] for name in names}
    return replace(dataset, series=series)


def _refuse_other_units(earlier: Trajectories, new: Trajectories) -> None:
    for before, now in zip([earlier.axis_label, *earlier.channel_labels], [new.axis_label, *new.channel_labels]):
        name, unit = split_unit(before)
        refuse_mixed_units(f"'{name}'", [("the earlier curves", unit), ("the new curves", split_unit(now)[1])])


def _result(aligned: Aligned, dataset: Dataset, journal: Journal) -> Alignment:
    if aligned.curves.values.size > MOST_FITTED_ROWS:
        journal.note(f"With over {MOST_FITTED_ROWS:,} values, aligned.csv is not written; .curves() has its rows.")
    return Alignment(aligned=aligned, rows=replace(dataset, series={}), notes=journal.notes, warnings=journal.warnings)
