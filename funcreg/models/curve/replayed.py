"""New curves, read and prepared as earlier ones were: those of a norm, or of an alignment."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from funcreg.curves.aligned import recorded_channels
from funcreg.curves.cycles import CycleColumns, settled
from funcreg.curves.dataset import Dataset
from funcreg.curves.names import plain, resolve, split_unit
from funcreg.curves.resampling import PERIOD_ROUNDING
from funcreg.curves.steps.between import Between
from funcreg.curves.steps.fold import folded
from funcreg.curves.steps.quaternions import quaternion_columns
from funcreg.curves.steps.step import Context, Step, replay
from funcreg.curves.steps.unwrap import FULL_TURN, Unwrap, wraps
from funcreg.curves.steps.where import chosen_new_rows
from funcreg.curves.trajectories import Trajectories, as_recorded, without_empty_curves
from funcreg.curves.units import refuse_mixed_units
from funcreg.errors import InputError, listing
from funcreg.io.reading import Source, read
from funcreg.journal import Journal
from funcreg.models.curve.recorded import PreparedCurves
from funcreg.models.recordings import reading_for, series_as, triggers_of, with_triggers
from funcreg.options.reading import ReadOptions

UNNAMED_CHANNELS = {"x", "value"}  # what a wide and a long table call their one quantity
LEAST_OBSERVED = 0.1  # of the earlier axis: a curve with less is more likely on another axis than that short
USUALLY_OBSERVED = 0.5
END_LEEWAY = 0.1  # of a step, for stamps that were rounded


@dataclass(frozen=True, kw_only=True)
class Precedent:
    """The earlier curves."""

    name: str  # in messages, as in "the norm"
    trajectories: Trajectories
    steps: list[Step]
    formula: str = ""
    columns: tuple[str, ...] = ()  # that the formula reads

    @property
    def axis_in_words(self) -> str:
        t = self.trajectories.t
        return f"the {self.name}'s axis, which runs from {t[0]:g} to {t[-1]:g}"


@dataclass(frozen=True, kw_only=True)
class ReplayedCurves(PreparedCurves):
    recorded: Trajectories  # the same curves on their own axes, once filtered and cut

    @cached_property
    def where_recorded(self) -> Trajectories:
        """Resampling holds a curve's last value for a step, which would pass for having been seen."""
        prepared = self.trajectories
        if prepared.extents:
            return prepared
        leeway = END_LEEWAY * np.diff(prepared.t).min()
        coverage = self.recorded.coverage
        is_seen = (prepared.t >= coverage.start[:, None] - leeway) & (prepared.t <= coverage.end[:, None] + leeway)
        return replace(prepared, values=np.where(is_seen[:, None], prepared.values, np.nan))


def read_like(earlier: Precedent, data: Source, reading: ReadOptions, journal: Journal) -> ReplayedCurves:
    dataset = _read(earlier, data, reading, journal)
    journal.note(f"Read {dataset.in_words()}.")
    recorded, recordings = _on_their_own_axes(earlier, chosen_new_rows(earlier.steps, dataset, journal), journal)
    cycles = CycleColumns.of(recorded, recordings)
    recorded, dataset = settled(recorded, recordings)
    recorded = _in_the_cycle_of(earlier, recorded, dataset)
    prepared = replay(earlier.steps[_n_steps_on_recordings(earlier) :], recorded, Context(dataset, journal))
    recorded = recorded.take(prepared.rows_read)
    prepared, dataset = settled(prepared, dataset)
    _refuse_other_units(earlier, prepared)
    new = ReplayedCurves(dataset=dataset, trajectories=prepared, steps=earlier.steps, cycles=cycles, recorded=recorded)
    if not prepared.is_sparse:
        _check_coverage(earlier, new, journal)
        if not prepared.extents and not any(isinstance(step, Between) for step in earlier.steps):
            _refuse_overlong(earlier, new)
    return new


def _on_their_own_axes(earlier: Precedent, dataset: Dataset, journal: Journal) -> tuple[Trajectories, Dataset]:
    """The curves once they are filtered and cut, and the recordings that they are from."""
    chosen = _with_channels_of(earlier, dataset, journal)
    channels = list(chosen.series)
    dataset = without_empty_curves(with_triggers(chosen, dataset, earlier.steps), journal, channels)
    curves = as_recorded(dataset, channels)
    _warn_of_wrapping(earlier, curves, journal)
    return replay(earlier.steps[: _n_steps_on_recordings(earlier)], curves, Context(dataset, journal)), dataset


def _n_steps_on_recordings(earlier: Precedent) -> int:
    return max((number for number, step in enumerate(earlier.steps, 1) if step.takes_recordings), default=0)


def _read(earlier: Precedent, data: Source, reading: ReadOptions, journal: Journal) -> Dataset:
    channels = recorded_channels(earlier.trajectories, earlier.steps)
    is_unnamed = len(channels) == 1 and channels[0] in UNNAMED_CHANNELS
    signs = earlier.columns if is_unnamed else [*earlier.columns, *channels]
    expected = () if earlier.trajectories.n_rotation_channels else tuple(channels)
    reading = replace(reading, signs_of_one_curve=tuple(signs), expected_values=expected)
    dataset = read(data, reading_for(earlier.steps, channels, reading), journal, formula=earlier.formula)
    if not dataset.series:
        raise dataset.error("there are no curves in it.")
    if dataset.aligned:
        raise InputError(f"Give the curves as they were recorded. They will be aligned as the {earlier.name}'s were.")
    return dataset


def _with_channels_of(earlier: Precedent, dataset: Dataset, journal: Journal) -> Dataset:
    """The earlier curves' channels alone, in their order and under their names."""
    fitted = earlier.trajectories
    channels = recorded_channels(earlier.trajectories, earlier.steps)
    if len(channels) == len(dataset.series) == 1 and not triggers_of(earlier.steps):
        (name,) = channels
        (given,) = dataset.series
        if len({plain(name), plain(given)} - UNNAMED_CHANNELS) > 1:
            journal.warn(
                f"The new curves are of '{given}', and the {earlier.name} is of '{name}'. They are taken as the same."
            )
        return replace(dataset, series={name: series_as(name, given, dataset)})
    chosen = {}
    if fitted.n_rotation_channels:
        parts = quaternion_columns(dataset.series)
        if parts is None:
            raise dataset.error(
                f"the {earlier.name} is of rotations, and needs w, x, y, z, not {listing(dataset.series)}."
            )
        chosen = {name: dataset.series[name] for name in parts}
    for name in channels[fitted.n_rotation_channels :]:
        chosen[name] = series_as(name, resolve(name, dataset.series, "channel of the new curves called"), dataset)
    return replace(dataset, series=chosen)


def _in_the_cycle_of(earlier: Precedent, recorded: Trajectories, dataset: Dataset) -> Trajectories:
    fitted = earlier.trajectories
    if fitted.period is None or fitted.extents:
        return recorded
    coverage = recorded.coverage
    is_too_long = coverage.end - coverage.start > fitted.period * (1 + PERIOD_ROUNDING)
    if is_too_long.any():
        message = f"the curve is longer than the {earlier.name}'s cycle of {fitted.period:g}."
        raise dataset.error(f"{message} Make each cycle a curve of its own.", is_too_long.argmax())
    start = float(fitted.t[0])
    is_within = start <= coverage.start.min() and coverage.end.max() <= start + fitted.period
    return recorded if is_within else folded(recorded, fitted.period, start)


def _warn_of_wrapping(earlier: Precedent, recorded: Trajectories, journal: Journal) -> None:
    """Curves whose own angles never wrapped, or that were saved in format 1, have no step that unwraps them."""
    if any(isinstance(step, Unwrap) for step in earlier.steps) or earlier.trajectories.n_rotation_channels:
        return
    for name, values in zip(recorded.channels, recorded.values.swapaxes(0, 1)):
        for unit, turn in FULL_TURN.items():
            if wraps(values, turn):
                journal.warn(
                    f"The values of '{name}' jump by a full turn, and the {earlier.name} holds no step that "
                    f"unwraps them. If they are angles, redo the {earlier.name} with --angle {unit}."
                )


def _refuse_other_units(earlier: Precedent, new: Trajectories) -> None:
    fitted = earlier.trajectories
    names = ["the axis", *(f"'{channel}'" for channel in fitted.channels)]
    fitted_labels = [fitted.axis_label, *fitted.channel_labels]
    new_labels = [new.axis_label, *new.channel_labels]
    for name, before, now in zip(names, fitted_labels, new_labels):
        units = [(f"the {earlier.name}", split_unit(before)[1]), ("the new curves", split_unit(now)[1])]
        refuse_mixed_units(name, units)


def _check_coverage(earlier: Precedent, new: ReplayedCurves, journal: Journal) -> None:
    dataset = new.dataset
    observed = new.where_recorded.coverage.n_points / len(new.trajectories.t)
    axis = earlier.axis_in_words
    if observed.min() < LEAST_OBSERVED:
        raise dataset.error(
            f"the curve covers {observed.min():.0%} of {axis}. Give it on that axis, or redo the {earlier.name} with "
            "--normalise time.",
            observed.argmin(),
        )
    partial = np.flatnonzero(observed < USUALLY_OBSERVED)
    if len(partial):
        journal.warn(f"Under half of {axis}, is covered in: {dataset.labels(partial)}.")


def _refuse_overlong(earlier: Precedent, new: ReplayedCurves) -> None:
    recorded = new.recorded
    t = new.trajectories.t
    is_beyond = (recorded.times < t[0]) | (recorded.times > t[-1])
    n_beyond = (is_beyond & ~np.isnan(recorded.values).all(1)).sum(1)
    overlong = np.flatnonzero(n_beyond > (1 - USUALLY_OBSERVED) * recorded.coverage.n_points)
    if len(overlong):
        raise new.dataset.error(
            f"most of the curve lies beyond {earlier.axis_in_words}. Give it on that axis, or cut it to that stretch.",
            overlong[0],
        )
