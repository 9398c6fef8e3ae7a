"""The units' residuals, and Omega: the covariance of their stacked channels, pooled over time."""

from dataclasses import dataclass

import numpy as np

from funcreg.errors import InputError
from funcreg.models.curve.adaptive.unit_errors import Group
from funcreg.numerics.linear import TINY, chunks, evenly

MOST_POOLED_UNITS = 2000
CLEAR_OF_ROUNDING = 10  # how many times its rounding error a channel must vary
# The variance of a combination of standardised channels, below which it is a sum of others, or too nearly so to whiten.
REDUNDANT = 1e-12
NEARLY_REDUNDANT = 1e-5


@dataclass(frozen=True, kw_only=True)
class ChannelCovariance:
    """Constant channels, and sums of others, drop out."""

    root: np.ndarray  # within columns x channels x rank
    whitener: np.ndarray  # rank x (within columns x channels)
    size: float  # the root mean square of the units' own curves


def residuals_of(channels: np.ndarray, groups: list[Group]) -> np.ndarray:
    """Take each group's own least squares off its units, in place."""
    for group in groups:
        pieces = list(chunks(len(group.units), channels[0].size))
        fit = sum(np.tensordot(group.basis[rows].T, channels[group.units[rows]], 1) for rows in pieces)
        for rows in pieces:
            channels[group.units[rows]] -= np.tensordot(group.basis[rows], fit, 1)
    return channels


def channel_covariance(residuals: np.ndarray, nu: int, rounding: np.ndarray) -> ChannelCovariance:
    n_units, n_within, n_channels, n_points = residuals.shape
    some = residuals[evenly(n_units, MOST_POOLED_UNITS)] if n_units > MOST_POOLED_UNITS else residuals
    stacked = some.reshape(len(some), -1, n_points)
    omega = np.tensordot(stacked, stacked, ((0, 2), (0, 2))) / (n_points * nu * len(some) / n_units)

    sd = np.sqrt(np.diag(omega))
    varies = sd > CLEAR_OF_ROUNDING * np.tile(rounding, n_within)
    if not varies.any():
        raise InputError(
            "The curves are identical, or constant, within every condition, so there is no variation to learn their "
            "uncertainty from. Check that the file holds the single curves, and not copies of their mean."
        )
    inverse = np.where(varies, 1 / sd.clip(TINY), 0)
    variances, directions = np.linalg.eigh(omega * np.outer(inverse, inverse))
    is_kept = variances > REDUNDANT
    is_clear = variances > NEARLY_REDUNDANT
    root = np.where(varies, sd, 0)[:, None] * directions[:, is_kept] * np.sqrt(variances[is_kept])
    return ChannelCovariance(
        root=root.reshape(n_within, n_channels, -1),
        whitener=(inverse[:, None] * directions[:, is_clear] / np.sqrt(variances[is_clear])).T,
        size=float(np.sqrt(np.diag(omega)[:n_channels].mean() or np.diag(omega).mean())),
    )
