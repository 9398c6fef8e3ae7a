"""Unwrapped angles brought as near to each other as whole turns allow.

Their mean starts within half a turn of zero, or in the first turn if no recorded value is negative.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.steps.unwrap import FULL_TURN, continuous, nearest
from funcreg.curves.trajectories import Trajectories
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions

N_SPARSE_WINDOWS = 10  # the guide of sparse curves averages a tenth of the pooled points


@dataclass(frozen=True, kw_only=True)
class Branch:
    channel: int
    times: np.ndarray  # points
    guide: np.ndarray  # points: a continuous angle that the curves follow
    middle: float = 0.0  # of the curves' offsets from the guide
    shift: float = 0.0  # whole turns, taken off at the end

    def moved(self, curves: Trajectories, turn: float) -> np.ndarray:
        values = curves.values[:, self.channel]
        if curves.is_sparse:
            # Too few points cannot follow a curve round, so each goes to the guide by itself.
            return nearest(values, np.interp(curves.stamps, self.times, self.guide), turn) - self.shift
        deviations = continuous(values - self.guide, turn)
        offsets = _offsets(deviations)
        return self.guide + deviations + (nearest(offsets, self.middle, turn) - offsets)[:, None] - self.shift


@dataclass(frozen=True)
class OneBranch(OptionStep):
    name = "branch"
    turn: float
    branches: tuple[Branch, ...] = ()

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        return cls(FULL_TURN[options.angle]) if options.angle in FULL_TURN else None

    def learn(self, curves: Trajectories, context: Context) -> Self | None:
        branches = []
        for channel, least in curves.least_angles.items():
            if curves.is_sparse:
                branch = _sparse_branch(curves, channel, self.turn)
                start = branch.guide[0]
            else:
                branch = _dense_branch(curves, channel, self.turn)
                start = np.nanmean(branch.moved(curves, self.turn)[:, 0])
            lowest_start = -0.5 if least < 0 else 0.0
            branches.append(replace(branch, shift=self.turn * np.floor(start / self.turn - lowest_start)))
        return replace(self, branches=tuple(branches))

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        values = curves.values.copy()
        for branch in self.branches:
            values[:, branch.channel] = branch.moved(curves, self.turn)
        return replace(curves, values=values)

    def state(self) -> State:
        branches: list[State] = [
            {"channel": own.channel, "times": own.times, "guide": own.guide, "middle": own.middle, "shift": own.shift}
            for own in self.branches
        ]
        return {"turn": self.turn, "branches": branches}

    @classmethod
    def restored(cls, state: State) -> Self:
        branches = [
            Branch(
                channel=own["channel"], times=own["times"], guide=own["guide"], middle=own["middle"], shift=own["shift"]
            )
            for own in entry(state, "branches", list)
        ]
        return cls(entry(state, "turn", float), tuple(branches))


def _offsets(deviations: np.ndarray) -> np.ndarray:
    return np.ma.masked_invalid(deviations).mean(1).filled(0)


def _dense_branch(curves: Trajectories, channel: int, turn: float) -> Branch:
    values = curves.values[:, channel]
    # Following the most complete curve carries the others across their gaps.
    fullest = continuous(values[[np.isnan(values).sum(1).argmin()]], turn)[0]
    seen = np.flatnonzero(~np.isnan(fullest))
    guide = np.interp(np.arange(len(fullest)), seen, fullest[seen])
    # The circle is cut where the curves lie furthest apart, so their middle is opposite.
    around = np.sort(_offsets(continuous(values - guide, turn)) % turn)
    following = np.append(around[1:], around[0] + turn)
    widest = (following - around).argmax()
    middle = (around[widest] + following[widest] + turn) / 2
    return Branch(channel=channel, times=curves.t, guide=guide, middle=middle)


def _sparse_branch(curves: Trajectories, channel: int, turn: float) -> Branch:
    seen = ~np.isnan(curves.values[:, channel])
    order = np.argsort(curves.stamps[seen], kind="stable")
    directions = np.exp(2j * np.pi * curves.values[:, channel][seen][order] / turn)
    pooled = np.convolve(directions, np.ones(max(len(directions) // N_SPARSE_WINDOWS, 1)), "same")
    guide = np.unwrap(np.angle(pooled)) * turn / (2 * np.pi)
    return Branch(channel=channel, times=curves.stamps[seen][order], guide=guide)
