"""Reading curves and preparing them, as the fits and `align` both do. A fit chooses its rows in between."""

from dataclasses import dataclass
from functools import partial

from funcreg.curves.aligned import HoldsAligned
from funcreg.curves.cycles import CycleColumns, settled
from funcreg.curves.dataset import Dataset
from funcreg.curves.preparation import prepare
from funcreg.curves.steps.step import Step
from funcreg.curves.steps.where import chosen_rows
from funcreg.curves.trajectories import Trajectories, without_empty_curves
from funcreg.errors import InputError
from funcreg.io.reading import Source, read
from funcreg.io.screening import screened
from funcreg.journal import Journal
from funcreg.models.recordings import read_recordings, with_only
from funcreg.options.curves import PreparationOptions
from funcreg.options.reading import ReadOptions


@dataclass(frozen=True, kw_only=True)
class RecordedCurves:
    dataset: Dataset
    channels: list[str]  # the series to prepare; others may serve to cut
    choosing: list[Step]  # that chose its rows
    options: PreparationOptions  # those that apply to these curves


@dataclass(frozen=True, kw_only=True)
class PreparedCurves:
    dataset: Dataset  # a row for each curve
    trajectories: Trajectories
    steps: list[Step]
    cycles: CycleColumns | None  # where the curves were cut from recordings


def read_curves(
    data: Source, reading: ReadOptions, options: PreparationOptions, journal: Journal, formula: str = ""
) -> RecordedCurves:
    if isinstance(data, HoldsAligned):
        options = data.aligned.still_to_apply(options)
    dataset, channels = read_recordings(partial(read, data, formula=formula), reading, options, journal)
    if not dataset.series:
        raise InputError("The formula names a column of the curves themselves, which are the response.")
    journal.note(f"Read {dataset.in_words()}.")
    dataset, choosing = chosen_rows(dataset, options.where, journal)
    dataset = screened(dataset, reading, journal, curves_are_response=True)
    return RecordedCurves(dataset=dataset, channels=channels, choosing=choosing, options=options)


def prepared_curves(recorded: RecordedCurves, journal: Journal) -> PreparedCurves:
    options = recorded.options
    channels = recorded.channels
    recordings = without_empty_curves(with_only(channels, recorded.dataset, options.cut), journal, channels)
    if options.cut is None:
        refuse_one_curve(recordings)
    curves, steps = prepare(recordings, options, journal, channels)
    cycles = CycleColumns.of(curves, recordings)
    trajectories, dataset = settled(curves, recordings)
    refuse_one_curve(dataset)
    return PreparedCurves(dataset=dataset, trajectories=trajectories, steps=[*recorded.choosing, *steps], cycles=cycles)


def refuse_one_curve(dataset: Dataset) -> None:
    if len(dataset) == 1:
        raise InputError(
            f"{dataset.source} holds one curve, which is too few: at least 3 are needed to tell how curves vary."
        )
