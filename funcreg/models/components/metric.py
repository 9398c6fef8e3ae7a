"""The size of a curve: how much each point of the axis weighs, and each channel."""

import re
from dataclasses import dataclass

import numpy as np

from funcreg.curves.names import split_unit
from funcreg.curves.trajectories import Trajectories
from funcreg.curves.units import two_that_differ
from funcreg.numerics.linear import means_by
from funcreg.numerics.quadrature import trapezoid_weights

# What marks a name as a coordinate, as in x_hip, hip_x, hipX or Fx.
_COORDINATE = re.compile(r"(?i:^[xyz]($|[\W_])|[\W_][xyz]$)|(?<=[a-z])[XYZ]$|(?<=^[A-Z])[xyz]$")


@dataclass(frozen=True, kw_only=True)
class Metric:
    weights: np.ndarray  # points, summing to 1
    scales: np.ndarray  # channels: what each is divided by

    @property
    def root(self) -> np.ndarray:
        """Channels x points. Times this, a curve's squared length is its mean square, summed over the channels."""
        return np.sqrt(self.weights) / self.scales[:, None]


def metric_of(curves: Trajectories, variance: np.ndarray, weighing: str | None) -> Metric:
    """`variance` is channels x points. Channels of one unit keep their sizes, and each unit weighs alike."""
    weights = _point_weights(curves)
    family = _families(curves, weighing)
    if family.max() == 0:
        return Metric(weights=weights, scales=np.ones(len(family)))
    sd = np.sqrt(means_by(family, variance @ weights))[family]
    return Metric(weights=weights, scales=np.where(sd > 0, sd, 1))


def _point_weights(curves: Trajectories) -> np.ndarray:
    """A hole in the axis weighs nothing."""
    t = curves.t
    if curves.continuity.holes:
        weights = np.full(len(t), np.median(np.diff(t)))  # for a point that stands alone
        for piece in curves.continuity.pieces(t):
            if len(t[piece]) > 1:
                weights[piece] = trapezoid_weights(t[piece])
    else:
        weights = trapezoid_weights(t, curves.period if curves.continuity.is_closed else None)
    return weights / weights.sum()


def _families(curves: Trajectories, weighing: str | None) -> np.ndarray:
    """For each channel, the number 0, 1, ... of the family that shares its scale."""
    channels = range(len(curves.channels))
    if weighing:
        return np.array(channels) if weighing == "equally" else np.zeros(len(channels), int)
    first_alike = [next(other for other in channels if _share_a_unit(curves, own, other)) for own in channels]
    return np.unique(first_alike, return_inverse=True)[1]


def _share_a_unit(curves: Trajectories, one: int, other: int) -> bool:
    """As they state, or as the coordinates of one thing do: `x` and `y`, or `Fx` and `Fz`."""
    if one == other:
        return True
    if min(one, other) < curves.n_rotation_channels:  # a rotation's channels share a unit with each other alone
        return max(one, other) < curves.n_rotation_channels
    if max(one, other) >= curves.n_measured:  # a timing in % is no force in %
        return False
    stated = [split_unit(curves.channel_labels[channel]) for channel in (one, other)]
    if any(unit for _, unit in stated):
        return all(unit for _, unit in stated) and two_that_differ(stated) is None
    stems = {_COORDINATE.sub("", name) for name, _ in stated}
    return len(stems) == 1
