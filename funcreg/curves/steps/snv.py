"""The standard normal variate: each spectrum centred and scaled by itself."""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.curves.steps.step import Context, FormulaStep
from funcreg.curves.trajectories import Trajectories


@dataclass(frozen=True)
class StandardNormalVariate(FormulaStep):
    name = "snv"
    removes_level = True

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        centred = curves.values - curves.values.mean(2, keepdims=True)
        # A flat curve becomes NaN, and is named once all steps are done.
        with np.errstate(all="ignore"):
            return replace(curves, values=centred / curves.values.std(2, ddof=1, keepdims=True))
