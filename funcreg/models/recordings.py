"""Reading for --cut, which may take a single recording, and may read channels that are not fitted."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from funcreg.curves.conditions import Condition
from funcreg.curves.dataset import Dataset, Series
from funcreg.curves.names import TIME, plain, resolve, special, split_unit
from funcreg.curves.steps.between import Between
from funcreg.curves.steps.cut import Cut
from funcreg.curves.steps.normalise import Normalise
from funcreg.curves.steps.step import Step
from funcreg.curves.units import refuse_mixed_units
from funcreg.io.header.rows import is_known_unit
from funcreg.journal import Journal
from funcreg.options.preparation import RecordingOptions
from funcreg.options.reading import ReadOptions

Reader = Callable[[ReadOptions, Journal], Dataset]


def read_recordings(
    read: Reader, reading: ReadOptions, options: RecordingOptions, journal: Journal
) -> tuple[Dataset, list[str]]:
    """The dataset, and the series that --value chooses. Any others were read for the cut."""
    reading = replace(reading, may_be_ragged=options.takes_any_lengths)
    added: list[str] = []
    if options.cut is not None:
        names = _not_among(Condition("--cut", options.cut).names, [*TIME, reading.time or ""])
        # A table with no column of curves is one recording, unless its columns are the curves that are all called x.
        signs = names if names == ["x"] else [*TIME, reading.time or ""]
        reading = replace(reading, signs_of_one_curve=tuple(signs), is_to_be_cut=True)
        added = _not_among(names, reading.value) if reading.value else []
        if added and len(names) > 1:
            # Beside a channel, the condition may name a covariate, as in Fz > 0.5 * mass.
            added = _not_among(added, read(reading, Journal(quiet=True)).covariates)
    dataset = read(replace(reading, value=(*reading.value, *added), triggers=tuple(added)), journal)
    # A laboratory's file knows whether a marker or a pattern has chosen the channel already.
    return dataset, _not_among(dataset.series, dataset.triggers if dataset.has_chosen_series else added)


def with_only(channels: Iterable[str], dataset: Dataset, cut: str | None) -> Dataset:
    """These series, and any that the cut reads."""
    named = [] if cut is None else special(dataset.series, map(plain, Condition("--cut", cut).names))
    return replace(dataset, series={name: dataset.series[name] for name in [*channels, *named]})


def triggers_of(steps: Iterable[Step]) -> tuple[str, ...]:
    """The channels that a fit reads only to cut."""
    return tuple(name for step in steps if isinstance(step, Cut) for name in step.triggers)


def reading_for(steps: list[Step], channels: Iterable[str], reading: ReadOptions) -> ReadOptions:
    """For new recordings that will take a fit's steps."""
    triggers = triggers_of(steps)
    if reading.value:
        reading = replace(reading, value=(*reading.value, *_not_among(triggers, reading.value)))
    if triggers:
        expected = (*(reading.expected_values or channels), *triggers)
        reading = replace(reading, expected_values=expected, triggers=triggers)
    if any(isinstance(step, Cut) for step in steps):
        signs = (*(reading.signs_of_one_curve or ()), *channels, *triggers)
        reading = replace(reading, signs_of_one_curve=signs, is_to_be_cut=True)
    return replace(reading, may_be_ragged=any(isinstance(step, Normalise | Cut | Between) for step in steps))


def also_reading(name: str, reading: ReadOptions) -> ReadOptions:
    """With this channel among those that --value chooses, if it chooses any."""
    return replace(reading, value=(*reading.value, *_not_among([name], reading.value))) if reading.value else reading


def with_triggers(chosen: Dataset, whole: Dataset, steps: Iterable[Step]) -> Dataset:
    """New recordings with the channels that a fit's cut reads, under the fit's names."""
    triggers = {name: series_to_cut_by(name, whole) for name in triggers_of(steps)}
    return replace(chosen, series=chosen.series | triggers)


def series_to_cut_by(name: str, dataset: Dataset) -> Series:
    return series_as(name, resolve(name, dataset.series, "channel to cut the new recordings by, called"), dataset)


def series_as(name: str, given: str, dataset: Dataset) -> Series:
    """A new series that is to stand under a fit's name for it, which would hide a unit in its own."""
    units = [("the fit", split_unit(name)[1]), ("the new curves", split_unit(given)[1])]
    refuse_mixed_units(f"'{split_unit(name)[0]}'", [stated for stated in units if is_known_unit(stated[1])])
    return dataset.series[given]


def _not_among(names: Iterable[str], others: Iterable[str]) -> list[str]:
    taken = set(map(plain, others))
    return [name for name in names if plain(name) not in taken]
