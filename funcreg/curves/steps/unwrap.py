"""Angles unwrapped along each curve, so that they can be interpolated."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from funcreg.curves.names import resolve
from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError, listing
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions

FULL_TURN = {"degrees": 360.0, "radians": 2 * np.pi}
MOST_INSPECTED_CURVES = 2000
# These are in turns.
WITHIN_A_TURN = 1.001
NEARLY_A_TURN = 0.85  # the least range of values that wrap
JUMP = 0.8
MIDDLING_STEP = 0.3
FAST_STEP = 0.25
# Values wrap if jumps are this many times as common as middling steps, which noise would make as often.
JUMPS_A_MIDDLING_STEP = 4
MOST_FAST_STEPS = 0.2  # their share in an angle that can be followed


@dataclass(frozen=True)
class Unwrap(OptionStep):
    name = "unwrap"
    unit: str | None
    channels: tuple[str, ...]  # as stated; once learned, all that are angles
    may_stay_sparse: bool = False

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        if options.angle_channel and options.angle not in FULL_TURN:
            raise InputError("--angle-channel needs --angle degrees or --angle radians.")
        if options.angle == "none":
            return None
        return cls(options.angle, options.angle_channel, may_stay_sparse=not options.is_normalised)

    def learn(self, curves: Trajectories, context: Context) -> Self | None:
        names = curves.channels[curves.n_rotation_channels :]
        values = curves.values[:, curves.n_rotation_channels :]
        is_sparse = self.may_stay_sparse and curves.coverage.is_sparse
        if self.unit is None:
            _refuse_wrapping(names, values, curves.times, is_sparse)
            return None
        angles = [resolve(name, names, "channel") for name in self.channels]
        if not names:
            return None
        if not angles:
            _refuse_unlike_angles(names, values, self.unit, is_sparse)
            angles = names
        context.journal.note(f"Unwrapped as angles in {self.unit}: {listing(angles)}.")
        return replace(self, channels=tuple(angles))

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        values = curves.values.copy()
        least_angles = {}
        for channel in map(curves.channels.index, self.channels):
            least_angles[channel] = float(np.nanmin(curves.values[:, channel]))
            values[:, channel] = continuous(values[:, channel], FULL_TURN[str(self.unit)])
        return replace(curves, values=values, least_angles=least_angles)

    def refuse_another_turn(self, curves: Trajectories, against: float) -> None:
        if not curves.least_angles:  # after a derivative or a baseline
            return
        for name in self.channels:
            mean = np.nanmean(curves.values[:, curves.channels.index(name)])
            same_angle = nearest(np.array(against), mean, FULL_TURN[str(self.unit)])
            if same_angle != against:
                raise InputError(
                    f"--against {against:g} is a whole turn from the angles of '{name}', as they are unwrapped. "
                    f"Use --against {same_angle:g}."
                )

    def state(self) -> State:
        return {"unit": self.unit, "channels": list(self.channels)}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "unit", str), tuple(entry(state, "channels", list)))


def continuous(values: np.ndarray, turn: float) -> np.ndarray:
    """Each row unwrapped by itself."""
    result = values.copy()
    for curve in result:
        seen = ~np.isnan(curve)
        curve[seen] = np.unwrap(curve[seen], period=turn)
    return result


def nearest(values: np.ndarray, reference: np.ndarray | float, turn: float) -> np.ndarray:
    """The values, moved by whole turns to lie nearest the reference."""
    return values - turn * np.round((values - reference) / turn)


def _refuse_unlike_angles(names: list[str], values: np.ndarray, unit: str, is_sparse: bool) -> None:
    turn = FULL_TURN[unit]
    is_within_a_turn = np.nanmax(values, axis=(0, 2)) - np.nanmin(values, axis=(0, 2)) <= WITHIN_A_TURN * turn
    if is_within_a_turn.any() and not is_within_a_turn.all():
        beyond = listing(name for name, within in zip(names, is_within_a_turn) if not within)
        raise InputError(
            f"{beyond} spans more than a full turn while other channels do not, so it may be no angle. "
            "Name the channels that are angles with --angle-channel."
        )
    if is_sparse:
        return
    for name, channel in zip(names, values.swapaxes(0, 1)):
        steps = np.abs(nearest(np.diff(channel), 0, turn))
        if (steps > FAST_STEP * turn).sum() > MOST_FAST_STEPS * np.isfinite(steps).sum():
            raise InputError(f"'{name}' changes too fast from point to point to be an angle in {unit}. Check --angle.")


def _refuse_wrapping(names: list[str], values: np.ndarray, times: np.ndarray, is_sparse: bool) -> None:
    for name, channel in zip(names, values[:MOST_INSPECTED_CURVES].swapaxes(0, 1)):
        if is_sparse:
            # Sparse points show a jump only when they are pooled in order of time.
            seen = ~np.isnan(channel)
            channel = channel[seen][np.argsort(times[:MOST_INSPECTED_CURVES][seen])][None]
        for unit, turn in FULL_TURN.items():
            if wraps(channel, turn):
                raise InputError(
                    f"The values of '{name}' jump by a full turn, like an angle that wraps, and cannot be averaged as "
                    f"they are. Use --angle {unit}, or --angle none if they are no angle."
                )


def wraps(values: np.ndarray, turn: float) -> bool:
    """Whether curves x points plainly jump by this turn, along time or between curves."""
    span = np.fmax.reduce(values, axis=None) - np.fmin.reduce(values, axis=None)
    if not NEARLY_A_TURN * turn < span <= WITHIN_A_TURN * turn:
        return False
    along_time = np.abs(np.diff(values, axis=1))
    between_curves = np.diff(np.sort(values, axis=0), axis=0)
    return _holds_jumps(along_time / turn) or _holds_jumps(between_curves / turn)


def _holds_jumps(steps: np.ndarray) -> bool:
    steps = steps[~np.isnan(steps)]
    n_jumps = (steps > JUMP).sum()
    n_middling = ((steps > MIDDLING_STEP) & (steps <= JUMP)).sum()
    return bool(JUMPS_A_MIDDLING_STEP * n_middling < n_jumps < len(steps) / 2)
