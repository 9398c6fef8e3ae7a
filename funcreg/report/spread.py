"""What the recorded curves of a condition say by themselves, to draw beside its fitted mean."""

import numpy as np
import pandas as pd

from funcreg.curves.trajectories import Trajectories

MOST_DOTS = 50  # for a condition's averages
VALUES_FOR_AN_SD = 40  # of sparse curves: it is then known to about a tenth
MOST_SDS = 20


def sd_of_curves(trajectories: Trajectories, curves: np.ndarray, channel: int, mean: np.ndarray) -> np.ndarray:
    """At each point. Sparse curves share no points, so theirs is about the mean, among values near in time."""
    values = trajectories.values[curves, channel]
    if not trajectories.is_sparse:
        return pd.DataFrame(values).std().to_numpy()
    seen = _seen(trajectories, curves, channel)
    if len(seen) < 2:
        return np.full(len(mean), np.nan)
    seen["square"] = (seen["value"] - np.interp(seen["t"], trajectories.t, mean)) ** 2
    n_groups = int(np.clip(len(seen) // VALUES_FOR_AN_SD, 1, MOST_SDS))
    groups = seen.groupby(np.ceil(n_groups * seen["t"].rank(pct=True))).mean()
    return np.sqrt(np.interp(trajectories.t, groups["t"], groups["square"]))


def averages(trajectories: Trajectories, curves: np.ndarray, channel: int) -> pd.DataFrame:
    """The columns t and value, over runs of neighbouring points that each lie in one piece of the axis."""
    t = trajectories.t
    seen = _seen(trajectories, curves, channel)
    point = np.searchsorted(t, seen["t"])
    piece = np.searchsorted([start for start, _ in trajectories.continuity.holes], seen["t"])
    return seen.groupby([piece, point // int(np.ceil(len(t) / MOST_DOTS))]).mean()


def _seen(trajectories: Trajectories, curves: np.ndarray, channel: int) -> pd.DataFrame:
    values = trajectories.values[curves, channel]
    return pd.DataFrame({"t": trajectories.times[curves].ravel(), "value": values.ravel()}).dropna()
