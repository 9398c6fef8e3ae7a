"""Each curve less its own mean over a window."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from funcreg.curves.steps.step import Context, OptionStep, refuse_rotations
from funcreg.curves.trajectories import Trajectories
from funcreg.curves.windows import check_window, is_within
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions


@dataclass(frozen=True)
class Baseline(OptionStep):
    name = "baseline"
    low: float
    high: float

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        return None if options.baseline is None else cls(*map(float, options.baseline))

    def learn(self, curves: Trajectories, context: Context) -> Self:
        refuse_rotations(curves, "--baseline")
        check_window("--baseline", (self.low, self.high), curves, fewest_points=1)
        context.journal.note(f"Each curve's own mean from {self.low:g} to {self.high:g} is subtracted from it.")
        if is_within((self.low, self.high), curves.stamps).sum(-1).max() == 1 and self.low < self.high:
            context.journal.warn(
                f"--baseline {self.low:g} {self.high:g} holds one point of each curve. The axis, {curves.axis_label}, "
                f"runs from {np.nanmin(curves.stamps):g} to {np.nanmax(curves.stamps):g}."
            )
        return self

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        has_value = ~np.isnan(curves.values)  # curves x channels x points
        is_baseline = has_value & is_within((self.low, self.high), curves.stamps)[..., None, :]
        with np.errstate(invalid="ignore"):
            level = curves.values.sum(2, where=is_baseline, keepdims=True) / is_baseline.sum(2, keepdims=True)
        # An angle less its baseline lies on no particular turn.
        levelled = replace(curves, values=curves.values - level, least_angles={})
        lacks_a_baseline = (has_value.any(2) & ~is_baseline.any(2)).any(1)
        reason = f"with no value in the baseline, from {self.low:g} to {self.high:g}"
        return levelled.without(lacks_a_baseline, reason, context.dataset, context.journal)

    def in_words(self) -> str:
        return f"Each curve's own mean from {self.low:g} to {self.high:g} was subtracted from it."

    def state(self) -> State:
        return {"low": self.low, "high": self.high}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "low", float), entry(state, "high", float))
