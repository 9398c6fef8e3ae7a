"""Cycles that start at different times, folded into one period."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.trajectories import Trajectories
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions


@dataclass(frozen=True)
class Fold(OptionStep):
    name = "fold"
    period: float

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        return cls(float(options.period)) if options.period and not (options.is_normalised or options.cut) else None

    def learn(self, curves: Trajectories, context: Context) -> Self | None:
        if not curves.coverage.fits_only_when_folded(self.period):
            return None
        context.journal.note(
            f"The curves start at different times, which are taken modulo the period of {self.period:g}."
        )
        return self

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        return folded(curves, self.period, start=0)

    def state(self) -> State:
        return {"period": self.period}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "period", float))


def folded(curves: Trajectories, period: float, start: float) -> Trajectories:
    """With all times in the cycle that begins at `start`."""
    times = np.where(curves.is_seen, start + (curves.stamps - start) % period, np.nan)
    order = np.argsort(times, axis=1)
    return replace(
        curves,
        stamps=np.take_along_axis(times, order, axis=1),
        values=np.take_along_axis(curves.values, order[:, None], axis=2),
    )
