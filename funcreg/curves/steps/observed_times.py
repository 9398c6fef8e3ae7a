"""The times at which no curve has a value, left out."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.trajectories import FEWEST_POINTS, Trajectories
from funcreg.errors import counted, listing
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions


@dataclass(frozen=True)
class ObservedTimes(OptionStep):
    name = "observed times"
    is_kept: np.ndarray = field(default_factory=lambda: np.empty(0, bool))  # points

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self:
        return cls()

    def learn(self, curves: Trajectories, context: Context) -> Self | None:
        is_kept = np.ones(len(curves.t), bool)
        if not curves.is_sparse:
            is_kept = ~np.isnan(curves.values).all(0).any(0)
        if not is_kept.all():
            times = listing(f"{time:g}" for time in curves.t[~is_kept])
            context.journal.warn(
                f"Left out {counted((~is_kept).sum(), 'time point')} at which no curve has a value: {times}."
            )
        if is_kept.sum() < FEWEST_POINTS:
            raise context.dataset.error(
                f"the curves have {counted(is_kept.sum(), 'time point')}, and need at least {FEWEST_POINTS}."
            )
        return None if is_kept.all() else replace(self, is_kept=is_kept)

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        return replace(curves, stamps=curves.stamps[self.is_kept], values=curves.values[:, :, self.is_kept])

    def state(self) -> State:
        return {"is_kept": self.is_kept}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "is_kept", np.ndarray))
