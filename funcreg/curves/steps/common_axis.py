"""Dense curves on one axis, resampled if their time stamps differ."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from funcreg.curves.resampling import resample
from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.trajectories import Trajectories
from funcreg.limits import check_size
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions

# Two clocks that alternate fill half of one axis each: those are different stamps, and no gaps.
SAME_CLOCK = 1.5  # the longest that a curve's usual step may be, in steps of the axis


@dataclass(frozen=True)
class CommonAxis(OptionStep):
    name = "common axis"
    ends_may_be_gaps: bool = False
    axis: np.ndarray = field(default_factory=lambda: np.empty(0))  # points
    resamples: bool = False  # or else the training curves were on this axis already
    n_points: int | None = None  # as stated

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        if options.is_normalised:
            return None
        return cls(ends_may_be_gaps=options.takes_any_lengths, n_points=options.points)

    def learn(self, curves: Trajectories, context: Context) -> Self | None:
        if curves.is_sparse:
            return None
        if curves.coverage.spans_differ and not self.ends_may_be_gaps:
            refuse_different_spans(curves, context)
        if self.n_points:
            context.journal.note(f"The curves are resampled at {self.n_points:,} even points.")
            return replace(self, axis=_even_axis(curves, self.n_points), resamples=True)
        if _share_a_clock(curves):
            return replace(self, axis=curves.stamps)
        axis = _even_axis(curves)
        context.journal.note(f"The curves have different time stamps, and are resampled at {len(axis)} even points.")
        return replace(self, axis=axis, resamples=True)

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        if not self.resamples and np.array_equal(curves.stamps, self.axis):
            return curves
        values = resample(curves.stamps, curves.stamps, curves.values, self.axis, curves.coverage.usual_step)
        return replace(curves, stamps=self.axis, values=values)

    def in_words(self) -> str:
        return f"The curves were resampled at {len(self.axis):,} even points." if self.resamples else ""

    def state(self) -> State:
        return {"axis": self.axis, "resamples": self.resamples}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(axis=entry(state, "axis", np.ndarray), resamples=entry(state, "resamples", bool))


def refuse_different_spans(curves: Trajectories, context: Context) -> None:
    coverage = curves.coverage
    lengths = coverage.end - coverage.start
    raise context.dataset.error(
        f"the curves cover different spans (their starts differ by up to "
        f"{np.ptp(coverage.start):g}, and they last from {lengths.min():g} to {lengths.max():g}). "
        "Use --normalise time to compare them at equal shares of their durations, --normalise distance at equal "
        "shares of their paths, or --normalise none to keep the axis and take the missing ends as gaps."
    )


def _share_a_clock(curves: Trajectories) -> bool:
    if curves.stamps.ndim == 2:
        return False
    # The last step is longer than any, so that an axis of one point has a median too.
    steps = np.r_[np.diff(curves.stamps), np.ptp(curves.stamps) + 1]
    return bool(curves.coverage.usual_step < SAME_CLOCK * np.median(steps))


def _even_axis(curves: Trajectories, n_points: int | None = None) -> np.ndarray:
    coverage = curves.coverage
    if coverage.spans_differ:
        low = coverage.start.min()
        high = coverage.end.max()
    else:
        low = np.median(coverage.start)
        high = np.median(coverage.end)
    usual_step = np.median((coverage.end - coverage.start) / coverage.n_points)
    n_points = n_points or max(coverage.n_points.max(), round((high - low) / usual_step))
    check_size(len(curves.values), n_points, len(curves.channels))
    return np.linspace(low, high, n_points)
