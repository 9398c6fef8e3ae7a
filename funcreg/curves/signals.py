"""The channels and covariates that the condition of --cut names, all at the same sampling times."""

from dataclasses import dataclass

import numpy as np

from funcreg.curves.conditions import Condition
from funcreg.curves.dataset import Dataset, column_values, with_unit
from funcreg.curves.names import resolve, split_unit
from funcreg.curves.resampling import read_between_samples
from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Signals:
    times: np.ndarray  # recordings x points
    columns: dict[str, np.ndarray]  # by their names as written: recordings x points, or what broadcasts to that
    labels: dict[str, str]  # of those that are channels


def signals_of(condition: Condition, functions: list[Trajectories], dataset: Dataset, turn: float) -> Signals:
    """The clock is that of the channels that are read only for the cut, if there are any; or the finest one named."""
    first = functions[0]
    clocks: dict[str, np.ndarray] = {}
    channels: dict[str, np.ndarray] = {}
    labels: dict[str, str] = {}
    for curves in functions:
        clocks |= dict.fromkeys(curves.channels, curves.times)
        channels |= _within_a_turn(curves, turn)
        labels |= dict(zip(curves.channels, curves.channel_labels))
    for name, trigger in first.triggers.items():
        clocks[name] = np.broadcast_to(trigger.t, trigger.values.shape)
        channels[name] = trigger.values
        labels[name] = with_unit(name, trigger.unit)
    axis = split_unit(first.axis_label)[0]
    try:
        meant = {
            written: resolve(written, dict.fromkeys([*dataset.covariates, axis, *channels]))
            for written in condition.names
        }
    except InputError as error:
        raise condition.error(error) from None
    timed = list(first.triggers) or [name for name in meant.values() if name in channels]
    times = max((clocks[name] for name in timed), key=np.size, default=first.times)
    known = {name: column_values(column)[:, None] for name, column in dataset.covariates.items()}
    known[axis] = times
    columns = {
        written: _read_at(times, clocks[name], channels[name]) if name in channels else known[name]
        for written, name in meant.items()
    }
    named = {written: labels[name] for written, name in meant.items() if name in channels}
    return Signals(times=times, columns=columns, labels=named)


def _within_a_turn(curves: Trajectories, turn: float) -> dict[str, np.ndarray]:
    """Angles in the turn that they were recorded in, wherever each recording started.

    One that goes round and round, as a crank's does, wraps. One that swings stays whole, about a mean in that turn.
    """
    channels = dict(zip(curves.channels, curves.values.swapaxes(0, 1)))
    for channel, least in curves.least_angles.items():
        angles = np.ma.masked_invalid(curves.values[:, channel])
        lowest = -turn / 2 if least < 0 else 0
        if angles.ptp(axis=1).max() > turn:
            seen = lowest + (angles - lowest) % turn
        else:
            means = angles.mean(1, keepdims=True)
            direction = np.angle(np.exp(2j * np.pi * means.compressed() / turn).sum()) * turn / (2 * np.pi)
            middle = lowest + (direction - lowest) % turn
            seen = angles - turn * np.round((means - middle) / turn)
        channels[curves.channels[channel]] = seen.filled(np.nan)
    return channels


def _read_at(times: np.ndarray, own_times: np.ndarray, values: np.ndarray) -> np.ndarray:
    if np.array_equal(times, own_times, equal_nan=True):
        return values
    return np.array([read_between_samples(*recording) for recording in zip(own_times, values, times)])
