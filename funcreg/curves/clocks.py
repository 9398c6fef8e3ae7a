"""The times at which curves were sampled, and which curves were sampled most coarsely.

A curve's clock is its sampling times, and a tick is one of them.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

SAME_RATE = 1.1  # steps within this ratio of each other come from one sampling rate
FEWEST_CLOCK_POINTS = 5  # a curve with fewer is a fragment, and sets no rate for the others
# A lone curve's error widens the band as much as it moves the mean, so it takes a few to pass for a difference.
FEWEST_COARSE_CURVES = 2
LEAST_COARSE_SHARE = 0.01
# A few curves with far fewer samples than usual, at the same rate, are strays: a scuffed step, or a trial cut short.
STRAY_STEP = 2  # times the median step
MOST_STRAY_SHARE = 0.2
ON_THE_TICK = 0.05  # of a step: jitter, or rounding for print
LEAST_SHARE_ON_A_CLOCK = 0.25  # of the coarsest curves, so that several clocks of one rate may stand side by side
EVEN_SHARE = 0.75  # of a curve's steps have the usual length, if it was sampled at a rate; the rest are gaps
EVEN_STEP = 0.25  # of the usual step: how far such a step may be from it
SKIPS_A_TICK = 1.5  # steps

Clock = np.ndarray  # the ascending times of one curve's samples


@dataclass(frozen=True)
class Clocks:
    times: list[Clock]  # curves
    steps: np.ndarray  # curves: the median step, or NaN for a fragment

    @staticmethod
    def of(times: np.ndarray, values: np.ndarray) -> "Clocks":
        """`times` is curves x points, and `values` curves x channels x points."""
        seen = ~np.isnan(values).all(1)
        own_times = [row[is_seen] for row, is_seen in zip(times, seen)]
        steps = [np.median(np.diff(own)) if len(own) >= FEWEST_CLOCK_POINTS else np.nan for own in own_times]
        return Clocks(own_times, np.array(steps))

    def coarse_step(self) -> float:
        """The longest step that enough curves have to matter; NaN if nearly all are fragments."""
        n_needed = max(FEWEST_COARSE_CURVES, round(LEAST_COARSE_SHARE * len(self.steps)))
        longest_first = -np.sort(-self.steps)
        return float(longest_first[min(n_needed, len(longest_first)) - 1])

    def strays(self) -> np.ndarray:
        """For times that are shares of each curve's duration."""
        usual = pd.Series(self.steps).median()
        rows = np.flatnonzero(self.steps > STRAY_STEP * usual)
        return rows if len(rows) <= MOST_STRAY_SHARE * len(self.steps) else rows[:0]

    def as_fragments(self, rows: np.ndarray) -> "Clocks":
        """These curves then set no rate for the others."""
        steps = self.steps.copy()
        steps[rows] = np.nan
        return Clocks(self.times, steps)

    def rows_at(self, step: float) -> np.ndarray:
        return np.flatnonzero((self.steps >= step / SAME_RATE) & (self.steps <= step * SAME_RATE))

    def rows_finer_than(self, step: float) -> np.ndarray:
        return np.flatnonzero(self.steps < step / SAME_RATE)

    def are_even(self, rows: np.ndarray) -> bool:
        """Whether most of these curves were sampled at a steady rate."""
        n_even = sum(_is_even(self.times[row]) for row in rows)
        return n_even > len(rows) / 2

    def unbroken(self, row: int) -> Clock:
        """A curve's clock, running on through its gaps and to the ends of all curves."""
        step = self.steps[row]
        own = self.times[row]
        if _is_even(own):
            n_ticks = np.where(np.diff(own) > SKIPS_A_TICK * step, np.round(np.diff(own) / step), 1)
            ticks = np.r_[0, n_ticks.cumsum()]
            own = np.interp(np.arange(ticks[-1] + 1), ticks, own)
        n_before = int((own[0] - min(times[0] for times in self.times)) / step + ON_THE_TICK)
        n_after = int((max(times[-1] for times in self.times) - own[-1]) / step + ON_THE_TICK)
        return np.r_[own[0] - step * np.arange(n_before, 0, -1), own, own[-1] + step * np.arange(1, n_after + 1)]

    def rows_on(self, clock: Clock) -> np.ndarray:
        """The curves that have no sample between the clock's ticks."""
        tolerance = ON_THE_TICK * np.median(np.diff(clock))
        return np.flatnonzero([np.abs(own - clock[_ticks(own, clock)]).max() <= tolerance for own in self.times])

    def shared_by(self, rows: np.ndarray) -> Clock | None:
        """The clock that these curves have in common, if they have one."""
        fullest = max(rows, key=lambda row: len(self.times[row]))
        clock = self.unbroken(fullest)
        sharing = np.intersect1d(rows, self.rows_on(clock))
        if len(sharing) < max(FEWEST_COARSE_CURVES, LEAST_SHARE_ON_A_CLOCK * len(rows)):
            return None
        samples = np.concatenate([self.times[row] for row in sharing])
        typical = pd.Series(samples).groupby(_ticks(samples, clock)).median()
        clock[typical.index] = typical
        return clock


def _ticks(times: np.ndarray, clock: Clock) -> np.ndarray:
    """The position of the nearest tick to each time."""
    return np.searchsorted((clock[1:] + clock[:-1]) / 2, times)


def _is_even(clock: Clock) -> bool:
    steps = np.diff(clock)
    is_usual = np.abs(steps / np.median(steps) - 1) <= EVEN_STEP
    return bool(is_usual.mean() >= EVEN_SHARE)
