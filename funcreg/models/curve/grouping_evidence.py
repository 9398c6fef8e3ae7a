"""The curves' residuals at a few points, on which columns are tested as groupings."""

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.models.curve.smoothing import orthonormal
from funcreg.numerics.linear import RANK_TOLERANCE, evenly, project_out, with_unit_channels
from funcreg.numerics.splines import LADDER, SplineBasis

MOST_POINTS = 32
MOST_CHANNELS = 8


def curve_residuals(trajectories: Trajectories, covariates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Curves x a few values, with each channel of unit size; and no further predictors. A gap has no residual."""
    channels = evenly(len(trajectories.channels), MOST_CHANNELS)
    if trajectories.is_sparse:
        values = np.stack([_levels(trajectories, channel) for channel in channels], axis=1)[:, :, None]
    else:
        values = trajectories.values[:, :, evenly(len(trajectories.t), MOST_POINTS)][:, channels]
    is_gap = np.isnan(values)
    mean = np.nansum(values, axis=0) / (~is_gap).sum(0).clip(1)
    deviations = np.where(is_gap, 0, values - mean)
    residuals = project_out(covariates, deviations.reshape(len(values), -1)).reshape(values.shape)
    residuals[is_gap] = 0
    standardised = with_unit_channels(residuals, rounding=RANK_TOLERANCE * np.abs(deviations).max((0, 2)))
    return standardised.reshape(len(values), -1), np.empty((len(values), 0))


def _levels(trajectories: Trajectories, channel: int) -> np.ndarray:
    """How far each sparse curve lies above a smooth mean of all, on average."""
    values = trajectories.values[:, channel]
    curve, point = np.nonzero(~np.isnan(values))
    times = trajectories.on_unit_axis(trajectories.stamps[curve, point])
    splines = orthonormal(SplineBasis.of_size(LADDER[0], times, trajectories.is_cyclic), times)
    deviations = project_out(splines, values[curve, point])
    return np.bincount(curve, deviations, len(values)) / np.bincount(curve, minlength=len(values)).clip(1)
