"""Warps of an axis, and reading curves at warped times.

A warp carries the point t to t + delay(t), where the delay is a weighted sum of a few smooth functions.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

N_SINES = 8  # for the brief phases of a movement. Noise holds the finer ones back, and more gain little
POINTS_A_FUNCTION = 4
SLOWEST_PACE = 0.2  # of the warped axis against the recorded one: no stretch is squeezed further, or reversed
ROUNDING = 1e-9  # of the axis' span


@dataclass(frozen=True, kw_only=True)
class Axis:
    t: np.ndarray  # points, ascending
    period: float | None = None
    holes: tuple[tuple[float, float], ...] = ()  # stretches where no curve was seen

    @property
    def span(self) -> float:
        return self.period or float(self.t[-1] - self.t[0])

    @cached_property
    def _closed(self) -> np.ndarray:
        """The points; and on a cycle, the first once more at its end."""
        is_open = self.period is not None and self.t[-1] < self.t[0] + self.period * (1 - ROUNDING)
        return np.r_[self.t, self.t[0] + self.span] if is_open else self.t

    @cached_property
    def _spacing(self) -> float | np.ndarray:
        """One step where all are equal but for rounding, which halves the cost of a slope; or else the points."""
        steps = np.diff(self.t)
        return float(steps.mean()) if np.ptp(steps) < ROUNDING * steps.mean() else self.t

    def wrapped(self, times: np.ndarray) -> np.ndarray:
        if self.period is None:
            return times
        is_within = (times >= self.t[0]) & (times <= self.t[-1])
        return np.where(is_within, times, self.t[0] + (times - self.t[0]) % self.period)

    def is_off(self, times: np.ndarray) -> np.ndarray:
        """Which times lie beyond the ends, or in a hole."""
        times = self.wrapped(times)
        leeway = ROUNDING * self.span
        is_off = (times < self.t[0] - leeway) | (times > self._closed[-1] + leeway)
        for low, high in self.holes:
            is_off |= (times > low + leeway) & (times < high - leeway)
        return is_off

    def slopes(self, values: np.ndarray) -> np.ndarray:
        """Along the last axis."""
        if self.period is None:
            return np.gradient(values, self._spacing, axis=-1)
        n_distinct = len(self._closed) - 1
        around = np.arange(-1, len(self.t) + 1)
        laps, points = np.divmod(around, n_distinct)
        return np.gradient(values[..., points], self.t[points] + laps * self.period, axis=-1)[..., 1:-1]

    def located(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The step that each time lies in, and how far along it. Beyond an end, that is the end."""
        position = np.interp(self.wrapped(times), self._closed, np.arange(len(self._closed)))
        step = np.minimum(position.astype(int), len(self._closed) - 2)
        return step, position - step

    @property
    def steps(self) -> np.ndarray:
        return np.diff(self._closed)


class Interpolant:
    """Curves, curves x channels x points with NaN in their gaps, that can be read at any times."""

    def __init__(self, axis: Axis, values: np.ndarray) -> None:
        self.axis = axis
        self.is_missing = np.isnan(values)
        self.has_gaps = bool(self.is_missing.any())
        self.values = np.ascontiguousarray(_bridged(axis, values) if self.has_gaps else values)
        self._first_of_row = np.arange(0, values.size, values.shape[2]).reshape(*values.shape[:2], 1)

    def at(self, times: np.ndarray, cubic: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The values at curves x points of times, and which of them were seen.

        Straight lines are quicker, but they cut peaks, so results are read from cubic Hermite pieces.
        """
        step, share = self.axis.located(times)
        share = share[:, None]
        left = self._first_of_row + step[:, None]
        right = self._first_of_row + (step[:, None] + 1) % len(self.axis.t)
        start = self.values.take(left)
        rise = self.values.take(right) - start
        values = start + share * rise
        if cubic:
            slopes = self.axis.slopes(self.values)
            length = self.axis.steps[step][:, None]
            bend = (1 - share) * (length * slopes.take(left) - rise) + share * (rise - length * slopes.take(right))
            values += share * (1 - share) * bend
        is_seen = np.broadcast_to(~self.axis.is_off(times)[:, None], values.shape)
        if self.has_gaps:
            nearer = np.where(share < 1 / 2, left, right)
            is_seen = is_seen & ~self.is_missing.take(nearer)
        return values, is_seen


def way_back(delay: np.ndarray, axis: Axis) -> np.ndarray:
    """The delay that undoes this one."""
    return -np.interp(axis.t, axis.t + delay, delay, period=axis.period)


def _bridged(axis: Axis, values: np.ndarray) -> np.ndarray:
    """A straight line across each gap, so that the points beside it can be read."""
    bridged = np.nan_to_num(values)
    is_seen = ~np.isnan(values)
    for curve, channel in np.argwhere(is_seen.any(2) & ~is_seen.all(2)):
        seen = is_seen[curve, channel]
        bridge = np.interp(axis.t[~seen], axis.t[seen], values[curve, channel, seen], period=axis.period)
        bridged[curve, channel, ~seen] = bridge
    return bridged


@dataclass(frozen=True, kw_only=True)
class Warps:
    """A family of warps. Its first function is the broadest movement: a shift, or else half a sine wave."""

    axis: Axis
    functions: np.ndarray  # functions x points
    half_waves: np.ndarray  # functions: how many each makes along the axis

    @staticmethod
    def shifts(axis: Axis) -> "Warps":
        return Warps(axis=axis, functions=np.ones((1, len(axis.t))), half_waves=np.zeros(1))

    @staticmethod
    def smooth(axis: Axis) -> "Warps":
        """Sines that leave the ends in place. A cycle has no ends, so it gets a shift and whole waves."""
        n_functions = min(N_SINES, max(len(axis.t) // POINTS_A_FUNCTION, 1))
        angle = np.pi * (axis.t - axis.t[0]) / axis.span
        if axis.period is None:
            half_waves = np.arange(1, n_functions + 1)
            functions = np.sin(np.outer(half_waves, angle))
            functions[:, -1] = 0  # and not rounding error
            return Warps(axis=axis, functions=functions, half_waves=half_waves)
        even = np.arange(2, n_functions + 1, 2)
        functions = np.vstack([np.ones(len(angle)), np.sin(np.outer(even, angle)), np.cos(np.outer(even, angle))])
        return Warps(axis=axis, functions=functions, half_waves=np.r_[0, even, even])

    def delays(self, weights: np.ndarray) -> np.ndarray:
        """Curves x points, from curves x functions."""
        return weights @ self.functions

    def times(self, weights: np.ndarray) -> np.ndarray:
        return self.axis.t + self.delays(weights)

    def kept_increasing(self, weights: np.ndarray) -> np.ndarray:
        """A warp that squeezes too hard anywhere is scaled down, but for its shift."""
        squeeze = -(weights @ self._paces).min(1, keepdims=True)
        scale = (1 - SLOWEST_PACE) / squeeze.clip(1 - SLOWEST_PACE)
        return weights * np.where(self.half_waves > 0, scale, 1)

    @cached_property
    def _paces(self) -> np.ndarray:
        return np.diff(self.functions) / np.diff(self.axis.t)
