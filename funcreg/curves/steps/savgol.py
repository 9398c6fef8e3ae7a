"""SciPy's Savitzky-Golay filter."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from funcreg.curves.steps.step import Context, FormulaStep
from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError
from funcreg.numerics.stored import State, entry

MOST_UNEVENNESS = 0.05  # the range of the axis' steps, over their mean


@dataclass(frozen=True)
class SavitzkyGolay(FormulaStep):
    name = "savgol"
    defaults = {"window": 11, "order": 2, "deriv": 0}
    synonyms = {"window_length": "window", "polyorder": "order"}
    window: int
    order: int
    deriv: int

    def learn(self, curves: Trajectories, context: Context) -> Self:
        n_points = min(len(curves.t[part]) for part in curves.windows)
        if not (0 <= self.deriv <= self.order < self.window <= n_points and self.window % 2):
            raise InputError(f"savgol needs an odd window of at most {n_points} points, and window > order >= deriv.")
        steps = np.concatenate([np.diff(curves.t[part]) for part in curves.windows])
        if np.ptp(steps) > MOST_UNEVENNESS * steps.mean():
            raise InputError("savgol needs an evenly spaced axis. Resample the curves, or leave it out.")
        return self

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        from scipy.signal import savgol_filter

        # A flat curve that an earlier step could not scale stays NaN.
        is_whole = np.isfinite(curves.values).all(2, keepdims=True)
        values = np.where(is_whole, curves.values, 0)
        filtered = np.empty(values.shape)
        for part in curves.windows:
            step = np.diff(curves.t[part]).mean()
            filtered[..., part] = savgol_filter(values[..., part], self.window, self.order, self.deriv, step, axis=2)
        return replace(curves, values=np.where(is_whole, filtered, np.nan))

    def state(self) -> State:
        return {"window": self.window, "order": self.order, "deriv": self.deriv}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "window", int), entry(state, "order", int), entry(state, "deriv", int))
