"""Each curve less a mean, as a whole curve on the axis of the results."""

from collections.abc import Callable, Iterator

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.numerics.linear import chunks


def residual_curves(
    trajectories: Trajectories, rows: np.ndarray, mean: Callable[[np.ndarray], np.ndarray]
) -> Iterator[np.ndarray]:
    """Some curves at a time, as curves x channels x points. `mean` takes their `rows` of the design.

    A residual is interpolated wherever its curve was not seen, and is zero in a channel that the curve lacks.
    """
    t = trajectories.t
    for part in chunks(len(rows), len(trajectories.channels) * len(t)):
        values = trajectories.values[part]
        means = mean(rows[part])
        residuals = np.full(means.shape, np.nan) if trajectories.is_sparse else values - means
        for curve, channel in np.argwhere(np.isnan(residuals).any(2)):
            is_seen = ~np.isnan(values[curve, channel])
            times = trajectories.times[part][curve, is_seen]
            seen = values[curve, channel, is_seen] - np.interp(times, t, means[curve, channel])
            residuals[curve, channel] = np.interp(t, times, seen) if is_seen.any() else 0
        yield residuals
