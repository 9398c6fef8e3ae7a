"""Quaternions brought to the front, to unit length and to a continuous sign, so that they can be interpolated."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from funcreg.curves.names import plain
from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.trajectories import Trajectories
from funcreg.errors import listing
from funcreg.options.curves import PreparationOptions

PARTS = "wxyz"
LENGTH_TOLERANCE = 0.05  # about 1: rounding and a sensor's drift stay within it
# Four channels are plainly a quaternion if this share of their lengths lies this near to 1.
MOST_SAMPLES = 0.9
PLAINLY_UNIT = 0.01
_PART = re.compile(r"(?P<prefix>.*)(?P<letter>[wxyz])|(?P<stem>q|quat)(?P<number>[0-3])")


@dataclass(frozen=True)
class UnitQuaternions(OptionStep):
    name = "quaternions"
    is_stated: bool = True

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        return None if options.rotation == "none" else cls(is_stated=options.rotation == "quaternion")

    def learn(self, curves: Trajectories, context: Context) -> Self | None:
        if self.is_stated:
            return self
        if context.dataset.rotations:
            return replace(self, is_stated=True)
        suspects = quaternion_columns(curves.channels) or curves.channels
        positions = [curves.channels.index(name) for name in suspects]
        if len(suspects) == len(PARTS) and _has_unit_length(curves.values[:, positions]):
            raise context.dataset.error(
                f"{listing(suspects)} form a unit quaternion, which cannot be averaged as four numbers. Use "
                "--rotation quaternion with the columns named w, x, y, z, or --rotation none if they are no rotation."
            )
        return None

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        if len(rotations := context.dataset.rotations) > 1:
            raise context.dataset.error(f"a fit takes one rotation. Choose among {listing(rotations)} with --value.")
        parts = quaternion_columns(curves.channels)
        if parts is None:
            raise context.dataset.error(f"--rotation needs the columns w, x, y, z, not {listing(curves.channels)}.")
        channels = [*parts, *(name for name in curves.channels if name not in parts)]
        order = [curves.channels.index(name) for name in channels]
        values = curves.values.take(order, axis=1)
        values[:, :4] = _with_continuous_sign(_of_unit_length(values[:, :4], context))
        labels = [curves.channel_labels[channel] for channel in order]
        return replace(curves, values=values, channels=channels, channel_labels=labels, n_rotation_channels=4)


def quaternion_columns(columns: Iterable[str]) -> tuple[str, ...] | None:
    """The columns w, x, y, z, in that order. They may share a prefix, as qw, qx, qy, qz do, or be q0 to q3."""
    families: dict[str, dict[str, str]] = defaultdict(dict)
    for column in columns:
        found = _PART.fullmatch(plain(column))
        if found and found["letter"]:
            families[found["prefix"]][found["letter"]] = column
        elif found:
            families[found["stem"]][PARTS[int(found["number"])]] = column
    whole = (family for family in families.values() if len(family) == len(PARTS))
    return next((tuple(family[part] for part in PARTS) for family in whole), None)


def continuous_signs(quaternions: np.ndarray) -> np.ndarray:
    """For points x 4: the sign, 1 at the start, that keeps each on the side of the one before it."""
    flips = (quaternions[1:] * quaternions[:-1]).sum(1) < 0
    return np.r_[1, np.where(flips.cumsum() % 2, -1, 1)]


def _has_unit_length(quaternions: np.ndarray) -> bool:
    error = np.abs(np.linalg.norm(quaternions, axis=1) - 1)
    return bool(np.nanquantile(error, MOST_SAMPLES) < PLAINLY_UNIT)


def _of_unit_length(quaternions: np.ndarray, context: Context) -> np.ndarray:
    length = np.linalg.norm(quaternions, axis=1)
    is_wrong = np.abs(length - 1) > LENGTH_TOLERANCE
    if is_wrong.any():
        row, point = np.argwhere(is_wrong)[0]
        raise context.dataset.error(
            f"a quaternion has length {length[row, point]:.3g}, far from 1. "
            "Check the columns w, x, y, z, and leave the cells of a lost sample empty.",
            row,
        )
    return quaternions / length[:, None]


def _with_continuous_sign(quaternions: np.ndarray) -> np.ndarray:
    """Curves x 4 x points, changed in place."""
    for curve in quaternions:
        seen = ~np.isnan(curve[0])
        curve[:, seen] *= continuous_signs(curve[:, seen].T)
    return quaternions
