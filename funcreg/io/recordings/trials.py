"""Trials side by side, as a Dataset with a curve for each or as a table with a row for each sample."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset, Series
from funcreg.curves.names import plain
from funcreg.curves.units import refuse_mixed_units
from funcreg.errors import InputError, counted, listing
from funcreg.io.cells import Table
from funcreg.io.layouts.grid import arranged
from funcreg.io.recordings.recording import Channel
from funcreg.journal import Journal
from funcreg.limits import check_size
from funcreg.options.reading import ReadOptions

QUATERNION_PARTS = 4
LABELS_WITHIN_A_FILE = ("trial", "cycle", "block")


@dataclass(frozen=True, kw_only=True)
class Trial:
    """A recording's chosen channels, on one clock."""

    place: str  # as messages name it
    t: np.ndarray
    channels: dict[str, Channel]
    labels: dict[str, str]
    axis_name: str
    axis_unit: str
    starts_anywhere: bool

    def values(self, name: str) -> np.ndarray:
        """A channel that it lacks is all gaps."""
        return self.channels[name].values if name in self.channels else np.full(len(self.t), np.nan)


def dataset_of_trials(
    trials: list[Trial], names: list[str], source: str, options: ReadOptions, journal: Journal
) -> Dataset:
    constants = _constants(trials, names, options)
    if len(constants) == len(names):
        raise InputError(f"{source}: no channel changes within a trial, so there is no curve.")
    if constants:
        journal.note(f"Not taken as curves, since they never change within a trial: {listing(constants)}.")
    names = [name for name in names if name not in constants]
    _count_gaps(trials, names, journal)
    labels = _labels(trials, options)
    return Dataset(
        source=source,
        series=_series(trials, names, any_length=options.is_to_be_cut),
        covariates=labels.assign(**{name: column for name, column in constants.items() if name not in labels}),
        places=np.array([trial.place for trial in trials], object),
        naming=tuple(column for column in ("file", *LABELS_WITHIN_A_FILE) if column in labels),
        rotations=_rotations(trials, names),
        has_chosen_series=True,
        starts_anywhere=trials[0].starts_anywhere,
    )


def with_trigger_series(dataset: Dataset, triggers: list[Trial], journal: Journal) -> Dataset:
    """With the channels that only --cut reads, on their own clock."""
    names = list(dict.fromkeys(name for trial in triggers for name in trial.channels))
    if not names:
        return dataset
    _count_gaps(triggers, names, journal)
    return replace(dataset, series=dataset.series | _series(triggers, names, any_length=True), triggers=tuple(names))


def table_of_trials(trials: list[Trial], names: list[str], source: str) -> Table:
    frames = []
    for trial in trials:
        labels = {key: label for key, label in trial.labels.items() if key in LABELS_WITHIN_A_FILE}
        values = {name: trial.values(name) for name in names}
        frames.append(pd.DataFrame({**labels, trial.axis_name: trial.t, **values}))
    frame = pd.concat(frames, ignore_index=True)
    units = [(trials[0].axis_name, trials[0].axis_unit), *((name, _unit(trials, name)) for name in names)]
    return Table(source=source, frame=frame.set_axis(frame.index + 1), units=tuple(units))


def _count_gaps(trials: list[Trial], names: list[str], journal: Journal) -> None:
    n_gaps = {name: sum(int(np.isnan(trial.values(name)).sum()) for trial in trials) for name in names}
    if with_gaps := [name for name in names if n_gaps[name]]:
        journal.note(f"{counted(sum(n_gaps.values()), 'lost value')} taken as gaps, in {listing(with_gaps)}.")


def _constants(trials: list[Trial], names: list[str], options: ReadOptions) -> dict[str, list[float]]:
    """A locked joint or an idle plate is no curve. As in a long table, it is a covariate unless it is asked for."""
    asked_for = set(map(plain, (*options.value, *options.expected_values)))
    constants = {}
    for name in names:
        if plain(name) in asked_for or _channel(trials, name).is_quaternion:
            continue
        # Unlike nanmin and nanmax, these do not warn where all is missing.
        lowest = [np.fmin.reduce(trial.values(name)) for trial in trials]
        highest = [np.fmax.reduce(trial.values(name)) for trial in trials]
        if not np.greater(highest, lowest).any():
            constants[name] = highest
    return constants


def _labels(trials: list[Trial], options: ReadOptions) -> pd.DataFrame:
    labels = pd.DataFrame([trial.labels for trial in trials], dtype="str")
    if "subject" not in labels:
        return labels
    # One name in all files may be a template's, and then a second table knows better.
    is_overruled = options.covariates is not None and labels["subject"].nunique() == 1
    return labels.drop(columns="subject") if is_overruled or labels["subject"].isna().any() else labels


def _series(trials: list[Trial], names: list[str], *, any_length: bool) -> dict[str, Series]:
    lengths = [len(trial.t) for trial in trials]
    check_size(len(trials), max(lengths), len(names), any_length=any_length)
    curve = np.repeat(np.arange(len(trials)), lengths)
    t = np.concatenate([trial.t for trial in trials])
    values = {name: np.concatenate([trial.values(name) for trial in trials]) for name in names}
    axis, grids = arranged(curve, t, values, any_length=any_length)
    spans = np.array([trial.t[[0, -1]] for trial in trials])
    first = trials[0]
    return {
        name: Series(
            t=axis,
            values=grid,
            axis_name=first.axis_name,
            axis_unit=first.axis_unit,
            unit=_unit(trials, name),
            spans=spans,
            recorded_rate=min(trial.channels[name].recorded_rate for trial in trials if name in trial.channels),
        )
        for name, grid in grids.items()
    }


def _channel(trials: list[Trial], name: str) -> Channel:
    return next(trial.channels[name] for trial in trials if name in trial.channels)


def _unit(trials: list[Trial], name: str) -> str:
    stated = [(trial.place, trial.channels[name].unit) for trial in trials if name in trial.channels]
    refuse_mixed_units(f"'{name}'", stated)
    return next((unit for _, unit in stated if unit), "")


def _rotations(trials: list[Trial], names: list[str]) -> tuple[str, ...]:
    channels = [_channel(trials, name) for name in names]
    owners = [channel.owner for channel in channels if channel.is_quaternion]
    return tuple(owner for owner in dict.fromkeys(owners) if owners.count(owner) == QUATERNION_PARTS)
