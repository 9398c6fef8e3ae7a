"""Multiplicative scatter correction: each spectrum freed of its offset and slope against the training mean."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from funcreg.curves.steps.step import Context, FormulaStep
from funcreg.curves.trajectories import Trajectories
from funcreg.numerics.stored import State, entry


@dataclass(frozen=True)
class ScatterCorrection(FormulaStep):
    name = "msc"
    removes_level = True
    reference: np.ndarray = field(default_factory=lambda: np.empty(0))  # points

    def learn(self, curves: Trajectories, context: Context) -> Self:
        return replace(self, reference=np.nan_to_num(curves.values[:, 0], posinf=0, neginf=0).mean(0))

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        centred = curves.values[:, 0] - curves.values[:, 0].mean(1, keepdims=True)
        shape = self.reference - self.reference.mean()
        # A flat curve becomes NaN, and is named once all steps are done.
        with np.errstate(all="ignore"):
            slopes = centred @ shape / (shape @ shape)
            corrected = centred / slopes[:, None] + self.reference.mean()
        return replace(curves, values=corrected[:, None])

    def state(self) -> State:
        return {"reference": self.reference}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "reference", np.ndarray))
