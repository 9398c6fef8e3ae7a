"""New curves, read and prepared as those of a norm were."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from funcreg.curves.aligned import recorded_channels
from funcreg.curves.cycles import recording_column, settled
from funcreg.curves.dataset import Dataset
from funcreg.curves.names import plain, resolve, split_unit
from funcreg.curves.resampling import PERIOD_ROUNDING
from funcreg.curves.steps.between import Between
from funcreg.curves.steps.fold import folded
from funcreg.curves.steps.quaternions import quaternion_columns
from funcreg.curves.steps.step import Context, replay
from funcreg.curves.steps.unwrap import FULL_TURN, Unwrap, wraps
from funcreg.curves.steps.where import chosen_new_rows
from funcreg.curves.trajectories import Trajectories, as_recorded, without_empty_curves
from funcreg.curves.units import refuse_mixed_units
from funcreg.errors import InputError, counted, listing
from funcreg.formula.groupings.in_new_rows import subject_columns
from funcreg.io.reading import Source, read
from funcreg.journal import Journal
from funcreg.models.recordings import reading_for, series_as, triggers_of, with_triggers
from funcreg.options.reading import ReadOptions
from funcreg.results.curve_fit import CurveFit

UNNAMED_CHANNELS = {"x", "value"}  # what a wide and a long table call their one quantity
LEAST_OBSERVED = 0.1  # of the norm's axis: a curve with less is more likely on another axis than that short
USUALLY_OBSERVED = 0.5
END_LEEWAY = 0.1  # of a step, for stamps that were rounded
COARSER = 2  # times fewer samples than the norm has points: interpolation then cuts peaks


@dataclass(frozen=True, kw_only=True)
class NewCurves:
    dataset: Dataset
    trajectories: Trajectories  # on the norm's axis; or, for a sparse norm, at their own times


def read_new_curves(norm: CurveFit, data: Source, reading: ReadOptions, journal: Journal) -> NewCurves:
    dataset = _read(norm, data, reading, journal)
    journal.note(f"Read {dataset.in_words()}.")
    recorded, dataset = _recorded(norm, chosen_new_rows(norm.steps, dataset, journal), journal)
    recorded = _in_the_cycle_of(norm.trajectories, recorded, dataset)
    prepared = replay(norm.steps[_n_steps_on_recordings(norm) :], recorded, Context(dataset, journal))
    recorded = recorded.take(prepared.rows_read)
    prepared, dataset = settled(prepared, dataset)
    _refuse_other_units(norm.trajectories, prepared)
    if prepared.is_sparse:
        prepared = _within_the_axis(prepared, dataset, journal)
    else:
        prepared = _where_recorded(recorded, prepared)
        _check_coverage(prepared, dataset, journal)
        if not prepared.extents and not any(isinstance(step, Between) for step in norm.steps):
            _refuse_overlong(recorded, prepared, dataset)
        _warn_of_coarse(recorded, prepared, dataset, journal)
    return NewCurves(dataset=dataset, trajectories=prepared)


def _recorded(norm: CurveFit, dataset: Dataset, journal: Journal) -> tuple[Trajectories, Dataset]:
    """The curves on their own axes, once they are filtered and cut."""
    chosen = _with_channels_of(norm, dataset, journal)
    channels = list(chosen.series)
    dataset = without_empty_curves(with_triggers(chosen, dataset, norm.steps), journal, channels)
    curves = as_recorded(dataset, channels)
    _warn_of_wrapping(norm, curves, journal)
    curves = replay(norm.steps[: _n_steps_on_recordings(norm)], curves, Context(dataset, journal))
    recorded, rows = settled(curves, dataset)
    if curves.cycles is not None and norm.design.subjects.name:
        # Where no column names the patients, the cycles of a recording are one patient's trials.
        rows = replace(rows, covariates=_with_patients(rows, recording_column(dataset), norm))
    return recorded, rows


def _with_patients(cycles: Dataset, recording: str, norm: CurveFit) -> pd.DataFrame:
    covariates = cycles.covariates
    if subject_columns(norm.design.subjects.name, norm.labels, covariates, stated=None):
        return covariates
    return covariates.assign(subject=covariates[recording])


def _n_steps_on_recordings(norm: CurveFit) -> int:
    return max((number for number, step in enumerate(norm.steps, 1) if step.takes_recordings), default=0)


def _channels_to_read(norm: CurveFit) -> list[str]:
    return recorded_channels(norm.trajectories, norm.steps)


def _read(norm: CurveFit, data: Source, reading: ReadOptions, journal: Journal) -> Dataset:
    channels = _channels_to_read(norm)
    signs = [*norm.design.training, *channels] if len(channels) > 1 else list(norm.design.training)
    expected = () if norm.trajectories.n_rotation_channels else tuple(channels)
    reading = replace(reading, signs_of_one_curve=tuple(signs), expected_values=expected)
    dataset = read(data, reading_for(norm.steps, channels, reading), journal, formula=norm.provenance.formula or "")
    if not dataset.series:
        raise dataset.error("there are no curves to compare.")
    if dataset.aligned:
        raise InputError("Give compare the curves as they were recorded: it aligns them as the norm's were.")
    return dataset


def _with_channels_of(norm: CurveFit, dataset: Dataset, journal: Journal) -> Dataset:
    """The norm's channels alone, in its order and under its names."""
    fitted = norm.trajectories
    channels = _channels_to_read(norm)
    if len(channels) == len(dataset.series) == 1 and not triggers_of(norm.steps):
        (name,) = channels
        (given,) = dataset.series
        if len({plain(name), plain(given)} - UNNAMED_CHANNELS) > 1:
            journal.warn(f"The new curves are of '{given}', and the norm is of '{name}'. They are taken as the same.")
        return replace(dataset, series={name: series_as(name, given, dataset)})
    chosen = {}
    if fitted.n_rotation_channels:
        parts = quaternion_columns(dataset.series)
        if parts is None:
            raise dataset.error(f"the norm is of rotations, and needs w, x, y, z, not {listing(dataset.series)}.")
        chosen = {name: dataset.series[name] for name in parts}
    for name in channels[fitted.n_rotation_channels :]:
        chosen[name] = series_as(name, resolve(name, dataset.series, "channel of the new curves called"), dataset)
    return replace(dataset, series=chosen)


def _in_the_cycle_of(fitted: Trajectories, recorded: Trajectories, dataset: Dataset) -> Trajectories:
    if fitted.period is None or fitted.extents:
        return recorded
    coverage = recorded.coverage
    is_too_long = coverage.end - coverage.start > fitted.period * (1 + PERIOD_ROUNDING)
    if is_too_long.any():
        message = f"the curve is longer than the norm's cycle of {fitted.period:g}. Make each cycle a curve of its own."
        raise dataset.error(message, is_too_long.argmax())
    start = float(fitted.t[0])
    is_within = start <= coverage.start.min() and coverage.end.max() <= start + fitted.period
    return recorded if is_within else folded(recorded, fitted.period, start)


def _where_recorded(recorded: Trajectories, prepared: Trajectories) -> Trajectories:
    """Resampling holds a curve's last value for a step, which would be judged as if it had been seen."""
    if prepared.extents:
        return prepared
    leeway = END_LEEWAY * np.diff(prepared.t).min()
    coverage = recorded.coverage
    is_seen = (prepared.t >= coverage.start[:, None] - leeway) & (prepared.t <= coverage.end[:, None] + leeway)
    return replace(prepared, values=np.where(is_seen[:, None], prepared.values, np.nan))


def _warn_of_wrapping(norm: CurveFit, recorded: Trajectories, journal: Journal) -> None:
    """A norm whose own angles never wrapped, or one saved in format 1, has no step that unwraps them."""
    if any(isinstance(step, Unwrap) for step in norm.steps) or norm.trajectories.n_rotation_channels:
        return
    for name, values in zip(recorded.channels, recorded.values.swapaxes(0, 1)):
        for unit, turn in FULL_TURN.items():
            if wraps(values, turn):
                journal.warn(
                    f"The values of '{name}' jump by a full turn, and the norm holds no step that unwraps them. "
                    f"If they are angles, refit the norm with --angle {unit}."
                )


def _refuse_other_units(fitted: Trajectories, new: Trajectories) -> None:
    names = ["the axis", *(f"'{channel}'" for channel in fitted.channels)]
    fitted_labels = [fitted.axis_label, *fitted.channel_labels]
    new_labels = [new.axis_label, *new.channel_labels]
    for name, of_norm, of_new in zip(names, fitted_labels, new_labels):
        refuse_mixed_units(name, [("the norm", split_unit(of_norm)[1]), ("the new curves", split_unit(of_new)[1])])


def _within_the_axis(curves: Trajectories, dataset: Dataset, journal: Journal) -> Trajectories:
    is_beyond = (curves.times < curves.t[0]) | (curves.times > curves.t[-1])
    values = np.where(is_beyond[:, None], np.nan, curves.values)
    is_empty = np.isnan(values).all((1, 2))
    if is_empty.any():
        raise dataset.error(f"no point lies on {_axis_in_words(curves)}. Check the times.", is_empty.argmax())
    if is_beyond.any():
        journal.warn(f"Left out {counted(is_beyond.sum(), 'point')} beyond {_axis_in_words(curves)}.")
    return replace(curves, values=values)


def _check_coverage(prepared: Trajectories, dataset: Dataset, journal: Journal) -> None:
    observed = prepared.coverage.n_points / len(prepared.t)
    axis = _axis_in_words(prepared)
    if observed.min() < LEAST_OBSERVED:
        raise dataset.error(
            f"the curve covers {observed.min():.0%} of {axis}. Give it on that axis, or fit the norm with "
            "--normalise time.",
            observed.argmin(),
        )
    partial = np.flatnonzero(observed < USUALLY_OBSERVED)
    if len(partial):
        journal.warn(f"Under half of {axis}, is covered and judged in: {dataset.labels(partial)}.")


def _refuse_overlong(recorded: Trajectories, prepared: Trajectories, dataset: Dataset) -> None:
    is_beyond = (recorded.times < prepared.t[0]) | (recorded.times > prepared.t[-1])
    n_beyond = (is_beyond & ~np.isnan(recorded.values).all(1)).sum(1)
    overlong = np.flatnonzero(n_beyond > (1 - USUALLY_OBSERVED) * recorded.coverage.n_points)
    if len(overlong):
        raise dataset.error(
            f"most of the curve lies beyond {_axis_in_words(prepared)}. "
            "Give it on that axis, or cut it to that stretch.",
            overlong[0],
        )


def _warn_of_coarse(recorded: Trajectories, prepared: Trajectories, dataset: Dataset, journal: Journal) -> None:
    coarse = np.flatnonzero(COARSER * recorded.coverage.n_points < prepared.coverage.n_points)
    if len(coarse):
        journal.warn(
            "With far fewer samples than the norm has points, a curve may be outside only because interpolation "
            f"cuts its peaks: {dataset.labels(coarse)}."
        )


def _axis_in_words(curves: Trajectories) -> str:
    return f"the norm's axis, which runs from {curves.t[0]:g} to {curves.t[-1]:g}"
