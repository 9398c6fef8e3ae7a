"""The trials of many files, with an account of all that is merged or left out on the way."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.units import refuse_mixed_units
from funcreg.errors import InputError, counted, listing, not_found
from funcreg.io.cells import Table
from funcreg.io.recordings.choosing import chosen, matching, on_one_clock, parted
from funcreg.io.recordings.recording import Recording, Section, with_distinct_names
from funcreg.io.recordings.trials import (
    LABELS_WITHIN_A_FILE,
    Trial,
    dataset_of_trials,
    table_of_trials,
    with_trigger_series,
)
from funcreg.io.repeats import are_few_repeats, merged, merging_in_words
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

FEWEST_SAMPLES = 2  # one sample has no rate


@dataclass
class Gathering:
    """Files are added one at a time, so that only their chosen channels stay in memory."""

    options: ReadOptions
    journal: Journal
    trials: list[Trial] = field(default_factory=list)
    triggers: list[Trial] = field(default_factory=list)  # of each trial, the channels that are read only to cut it
    passed_over: list[str] = field(default_factory=list)  # the recordings that have no chosen channel
    repeats: list[str] = field(default_factory=list)  # the place of each repeated time stamp
    offered: dict[str, None] = field(default_factory=dict)  # the names that --value could take, in order
    found: dict[str, list[str]] = field(default_factory=dict)  # the channels of each name that it did take

    def add(self, recordings: list[Recording], source: str, name: str) -> None:
        for recording in recordings:
            within = [f"{key} {label}" for key, label in recording.labels.items() if key in LABELS_WITHIN_A_FILE]
            place = ", ".join([source, *within])
            recording = self._checked(with_distinct_names(recording), place)
            self._list_names(recording)
            names = self.options.value or self._expected(recording)
            fitted, triggers = parted(chosen(recording, names, place), names, self.options.triggers)
            if not fitted.sections:
                self.passed_over.append(place)
                continue
            trial = self._trial(fitted, place, name)
            self.trials.append(trial)
            if triggers.sections:
                self.triggers.append(self._trial(triggers, place, name))
            else:
                self.triggers.append(replace(trial, channels={}))

    def dataset(self, source: str) -> Dataset:
        dataset = dataset_of_trials(self.trials, self._finished(source), source, self.options, self.journal)
        return with_trigger_series(dataset, self.triggers, self.journal)

    def table(self, source: str) -> Table:
        return table_of_trials(self.trials, self._finished(source), source)

    def _trial(self, recording: Recording, place: str, file: str) -> Trial:
        joint = on_one_clock(recording, self.journal)
        return Trial(
            place=place,
            t=joint.t,
            channels={channel.name: channel for channel in joint.channels},
            labels={"file": file, **recording.labels},
            axis_name=recording.axis_name,
            axis_unit=recording.axis_unit,
            starts_anywhere=recording.starts_anywhere,
        )

    def _expected(self, recording: Recording) -> tuple[str, ...]:
        """New curves for a fit need only its channels, if they have them all."""
        names = self.options.expected_values
        return names if all(matching(name, recording) for name in names) else ()

    def _checked(self, recording: Recording, place: str) -> Recording:
        sections = [self._in_order(section, place) for section in recording.sections if section.channels]
        if not sections:
            raise InputError(f"{place} holds no channels.")
        return replace(recording, sections=sections)

    def _in_order(self, section: Section, place: str) -> Section:
        t = section.t
        if len(np.unique(t)) < FEWEST_SAMPLES:
            raise InputError(f"{place} holds a single moment, and so no curve.")
        if (np.diff(t) > 0).all():
            return section
        values = np.column_stack([channel.values for channel in section.channels])
        repeated = t[pd.Series(t).duplicated()]
        is_copy = pd.DataFrame(values).assign(t=t).duplicated().to_numpy()
        if not are_few_repeats(np.zeros((~is_copy).sum()), t[~is_copy]):
            raise InputError(
                f"{place}: {counted(len(repeated), 'time')} of {len(t):,} recur with other values, from "
                f"{repeated[0]:g} on. Export one trial a file, with enough decimals in its times."
            )
        self.repeats += [f"{place}, at {moment:g}" for moment in repeated]
        t, values = merged(t, values)
        channels = [replace(channel, values=column) for channel, column in zip(section.channels, values.T)]
        return replace(section, t=t, channels=channels)

    def _list_names(self, recording: Recording) -> None:
        if len(recording.sections) > 1:
            self.offered |= dict.fromkeys(section.name for section in recording.sections)
        self.offered |= dict.fromkeys(channel.owner or channel.name for channel in recording.channels)
        for name in self.options.value:
            self.found.setdefault(name, []).extend(channel.name for channel in matching(name, recording))

    def _finished(self, source: str) -> list[str]:
        """The channels that hold anything, after the checks and warnings that need all trials."""
        for name, channels in self.found.items():
            if not channels:
                raise not_found("channel, marker or section", name, self.offered)
        if not self.trials:
            raise InputError(f"{source} holds only the channels that cut, and none of those to fit.")
        if self.passed_over:
            self.journal.warn(f"Left out, having none of the chosen channels: {listing(self.passed_over)}.")
        if self.repeats:
            self.journal.warn(merging_in_words(len(self.repeats), self.repeats[0]))
        self._refuse_unlike_trials()
        asked_for = [name for asked, own in self.found.items() if asked not in self.options.triggers for name in own]
        names = asked_for or [name for trial in self.trials for name in trial.channels]
        return self._with_values(list(dict.fromkeys(names)), source)

    def _with_values(self, names: list[str], source: str) -> list[str]:
        """Those of the channels that have a value in some trial."""
        lacking = {name: [trial.place for trial in self.trials if np.isnan(trial.values(name)).all()] for name in names}
        never_seen = [name for name in names if len(lacking[name]) == len(self.trials)]
        if never_seen == names:
            raise InputError(f"{source}: {listing(names)} hold no values.")
        if never_seen:
            self.journal.warn(f"Left out, having no value in any trial: {listing(never_seen)}.")
        if partial := [name for name in names if lacking[name] and name not in never_seen]:
            self.journal.warn(
                f"Missing from whole trials, and taken as gaps there: {listing(partial)}. "
                f"'{partial[0]}' is missing from {listing(lacking[partial[0]])}."
            )
        return [name for name in names if name not in never_seen]

    def _refuse_unlike_trials(self) -> None:
        first = self.trials[0]
        for trial in self.trials:
            if not trial.channels.keys() & first.channels.keys():
                raise InputError(
                    f"{trial.place} holds {listing(trial.channels)}, but {first.place} holds "
                    f"{listing(first.channels)}. Name files of one kind, or choose channels with --value."
                )
        axes = [(trial.place, trial.axis_unit or trial.axis_name) for trial in self.trials]
        refuse_mixed_units("the axis", axes)
