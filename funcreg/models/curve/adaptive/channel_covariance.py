"""Omega: the covariance of the units' stacked channels, pooled over time."""

from dataclasses import dataclass

import numpy as np

from funcreg.errors import InputError
from funcreg.models.curve.adaptive.least_squares import UnitResiduals
from funcreg.numerics.linear import TINY, evenly, inverse_root

MOST_POOLED_UNITS = 2000
CLEAR_OF_ROUNDING = 10  # how many times its rounding error a channel must vary
# The variance of a combination of standardised channels, below which it is a sum of others, or too nearly so to whiten.
REDUNDANT = 1e-12
NEARLY_REDUNDANT = 1e-5


@dataclass(frozen=True, kw_only=True)
class ChannelCovariance:
    """Constant channels, and sums of others, drop out."""

    root: np.ndarray  # effects x channels x rank
    whitener: np.ndarray  # rank x (effects x channels)
    size: float  # the root mean square of the units' own curves


def channel_covariance(units: UnitResiduals, rounding: np.ndarray) -> ChannelCovariance:
    n_units, n_effects, n_channels, n_points = units.residuals.shape
    some = units.residuals[evenly(n_units, MOST_POOLED_UNITS)] if n_units > MOST_POOLED_UNITS else units.residuals
    stacked = some.reshape(len(some), -1, n_points)
    scatter = np.tensordot(stacked, stacked, ((0, 2), (0, 2))) / (n_points * len(some) / n_units)
    per_dof = np.kron(inverse_root(np.sum([group.freedom for group in units.groups], axis=0)), np.eye(n_channels))
    omega = per_dof @ scatter @ per_dof
    to_effects = np.kron(units.reduction.to_effects, np.eye(n_channels))
    effect_variances = np.diag(to_effects @ omega @ to_effects)

    sd = np.sqrt(np.diag(omega).clip(0))
    varies = sd > CLEAR_OF_ROUNDING * np.tile(rounding, n_effects)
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
        root=root.reshape(n_effects, n_channels, -1),
        whitener=(inverse[:, None] * directions[:, is_clear] / np.sqrt(variances[is_clear])).T,
        size=float(np.sqrt(effect_variances[:n_channels].mean() or effect_variances.mean())),
    )
