"""Curves with too few points to interpolate, kept at their own times."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.trajectories import Trajectories
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions

MOST_AXIS_POINTS = 201


@dataclass(frozen=True)
class KeepSparse(OptionStep):
    name = "sparse"
    axis: np.ndarray = field(default_factory=lambda: np.empty(0))  # points, of the results
    n_points: int | None = None  # as stated

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        return None if options.is_normalised else cls(n_points=options.points)

    def learn(self, curves: Trajectories, context: Context) -> Self | None:
        if not curves.coverage.is_sparse:
            return None
        if curves.n_rotation_channels:
            raise context.dataset.error(
                "the curves have too few points to follow a rotation. Rotations need dense curves."
            )
        context.journal.note(
            f"The curves are sparse: the median one has {np.median(curves.coverage.n_points):g} points."
        )
        pooled = np.unique(curves.times[curves.is_seen])
        if self.n_points or len(pooled) > MOST_AXIS_POINTS:
            return replace(self, axis=np.linspace(pooled[0], pooled[-1], self.n_points or MOST_AXIS_POINTS))
        return replace(self, axis=pooled)

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        return replace(curves.packed(curves.is_seen), sparse_axis=self.axis)

    def state(self) -> State:
        return {"axis": self.axis}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "axis", np.ndarray))
