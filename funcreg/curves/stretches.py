"""The stretches of a recording where a condition holds.

Noise makes a signal cross its threshold several times in a row. That chatter is taken off by a running majority vote.
"""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from funcreg.curves.resampling import HOLE_RATIO
from funcreg.curves.runs import true_runs
from funcreg.curves.trajectories import FEWEST_POINTS

BRIEF = 0.2  # of a usual stretch or a usual pause, whichever is shorter: a change that is over by then is chatter
USUAL_QUANTILE = 0.25  # of the time: so a usual stretch is a step, even where much of the time is spent standing
N_IGNORED_LONGEST = 2  # so many weigh no more than the next, such as a rest before the task and one after it
MOST_ROUNDS = 8


class Fault(Enum):
    """Why a stretch gives no curve."""

    AT_AN_END = "cut off by an end of the recording"
    IN_A_GAP = "broken by a gap"
    TOO_SHORT = f"of under {FEWEST_POINTS} samples"
    UNSEEN = f"with under {FEWEST_POINTS} values of the fitted channels"


@dataclass(frozen=True, kw_only=True)
class Stretch:
    start: float  # the times of its first and last sample
    end: float
    fault: Fault | None


def kept(stretches: list[Stretch]) -> list[Stretch]:
    return [own for own in stretches if own.fault is None]


@dataclass(frozen=True, kw_only=True)
class Switch:
    """A condition along one recording, at the samples where it is known."""

    t: np.ndarray
    holds: np.ndarray

    @staticmethod
    def of(t: np.ndarray, truth: np.ndarray) -> "Switch":
        points = np.flatnonzero(~np.isnan(truth) & ~np.isnan(t))
        return Switch(t=t[points], holds=truth[points] == 1)

    @property
    def step(self) -> float:
        return float(np.median(np.diff(self.t))) if len(self.t) > 1 else np.inf

    def steady(self, brief: float) -> np.ndarray:
        """By the majority of the samples nearby, which leaves a clean edge where it is and halves a chattering one."""
        from scipy.ndimage import uniform_filter1d

        width = 2 * int(brief / self.step) + 1
        holds = self.holds
        for _ in range(MOST_ROUNDS):
            majority = uniform_filter1d(holds.astype(float), width, mode="nearest") > 0.5
            if np.array_equal(majority, holds):
                break
            holds = majority
        return holds

    def n_brief(self, brief: float) -> int:
        """The stretches that are no more than chatter."""
        return len(true_runs(self.holds)) - len(true_runs(self.steady(brief)))

    def stretches(self, brief: float, whole_cycles: bool) -> list[Stretch]:
        """A whole cycle ends on the first sample of the next."""
        runs = true_runs(self.steady(brief))
        n_points = len(self.t)
        is_gap = np.diff(self.t) > max(brief, HOLE_RATIO * self.step)
        stretches = []
        for number, (start, stop) in enumerate(runs):
            if whole_cycles:
                stop = runs[number + 1, 0] if number + 1 < len(runs) else n_points
            last = min(stop if whole_cycles else stop - 1, n_points - 1)
            fault = None
            if start == 0 or stop == n_points:
                fault = Fault.AT_AN_END
            elif is_gap[start - 1 : stop].any():
                fault = Fault.IN_A_GAP
            elif last - start + 1 < FEWEST_POINTS:
                fault = Fault.TOO_SHORT
            stretches.append(Stretch(start=float(self.t[start]), end=float(self.t[last]), fault=fault))
        return stretches


def longest_chatter(switches: list[Switch]) -> float:
    """In the units of the axis. Chatter breaks up the pauses that it is judged by, so it is taken off in rounds."""
    brief = 0.0
    for _ in range(MOST_ROUNDS):
        stretches = []
        pauses = []
        for switch in switches:
            holds = switch.steady(brief)
            runs = true_runs(holds)
            whole = runs[(runs[:, 0] > 0) & (runs[:, 1] < len(holds))]
            stretches += list(np.diff(whole)[:, 0] * switch.step)
            pauses += list(np.diff(true_runs(~holds))[:, 0] * switch.step)
        if not stretches:
            break
        longer = BRIEF * min(_usual(np.array(stretches)), _usual(np.array(pauses)))
        if longer <= brief:
            break
        brief = longer
    return brief


def _usual(lengths: np.ndarray) -> float:
    """Weighted by their time, so that many flickers count for little."""
    most_weight = np.sort(lengths)[-N_IGNORED_LONGEST - 1 :][0]
    weights = np.minimum(lengths, most_weight)
    return float(np.quantile(lengths, USUAL_QUANTILE, weights=weights, method="inverted_cdf"))
