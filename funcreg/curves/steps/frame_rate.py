"""An axis of frames, as seconds."""

from dataclasses import dataclass, replace
from typing import Self

from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.trajectories import Trajectories
from funcreg.curves.units import seconds_in
from funcreg.errors import InputError
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions


@dataclass(frozen=True)
class FrameRate(OptionStep):
    name = "frame rate"
    takes_recordings = True
    rate: float

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        return cls(float(options.frame_rate)) if options.frame_rate else None

    def learn(self, curves: Trajectories, context: Context) -> Self:
        if seconds_in(curves.axis_unit):
            raise InputError(f"--frame-rate is for an axis of frames, and this is {curves.axis_label}. Leave it out.")
        context.journal.note(self.in_words())
        return self

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        """New curves may state their times already."""
        in_seconds = seconds_in(curves.axis_unit) or 1 / self.rate
        spans = None if curves.spans is None else curves.spans * in_seconds
        triggers = {name: replace(own, t=own.t * in_seconds) for name, own in curves.triggers.items()}
        stamps = curves.stamps * in_seconds
        return replace(curves, stamps=stamps, spans=spans, triggers=triggers, axis_label="time (s)", axis_unit="s")

    def in_words(self) -> str:
        return f"The axis counted frames, at {self.rate:g} a second."

    def state(self) -> State:
        return {"rate": self.rate}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "rate", float))
