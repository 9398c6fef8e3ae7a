"""Trials of one length, laid over each other whatever the number of their first frame."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from funcreg.curves.clocks import ON_THE_TICK
from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.trajectories import Trajectories
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions

SAME_LENGTH = 1.5  # steps: a trial that is cropped by time may have a frame more


@dataclass(frozen=True)
class FromStart(OptionStep):
    name = "from start"
    takes_recordings = True
    start: float = 0.0
    duration: float = 0.0
    moves_all: bool = False  # or else the training trials started together, and only new ones of their length move

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        return None if options.normalise or options.cut or options.period else cls()

    def learn(self, curves: Trajectories, context: Context) -> Self | None:
        if curves.spans is None or not context.dataset.starts_anywhere:
            return None
        step = curves.coverage.usual_step
        starts, ends = curves.spans.T
        if np.ptp(ends - starts) > SAME_LENGTH * step:
            return None
        starts_differ = bool(np.ptp(starts) > ON_THE_TICK * step)
        start = 0.0 if starts_differ else float(starts[0])
        return replace(self, start=start, duration=float(np.median(ends - starts)), moves_all=starts_differ)

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        if curves.spans is None:
            return curves
        step = curves.coverage.usual_step
        starts, ends = curves.spans.T
        is_as_long = np.abs(ends - starts - self.duration) <= SAME_LENGTH * step
        shifts = np.where(is_as_long | self.moves_all, self.start - starts, 0)
        leeway = ON_THE_TICK * step
        if np.abs(shifts).max() <= leeway:
            return curves
        context.journal.note(f"The trials start at different frames, so each one's first is taken as {self.start:g}.")
        # A shared axis holds the other trials' times too.
        own = curves.packed((curves.times >= starts[:, None] - leeway) & (curves.times <= ends[:, None] + leeway))
        stamps = own.stamps + shifts[:, None]
        longest = stamps[np.isnan(stamps).sum(1).argmin()]
        share_a_clock = np.nanmax(np.abs(stamps - longest)) <= leeway
        spans = curves.spans + shifts[:, None]
        return replace(own, stamps=longest if share_a_clock else stamps, spans=spans)

    def in_words(self) -> str:
        return "Each trial's time was counted from its first frame." if self.moves_all else ""

    def state(self) -> State:
        return {"start": self.start, "duration": self.duration, "moves_all": self.moves_all}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "start", float), entry(state, "duration", float), entry(state, "moves_all", bool))
