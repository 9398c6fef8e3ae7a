"""Only some windows of the axis."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from funcreg.curves.steps.common_axis import refuse_different_spans
from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.trajectories import FEWEST_POINTS, Trajectories
from funcreg.curves.windows import check_window, holes_between, is_within_any, merged
from funcreg.errors import counted
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions
from funcreg.options.preparation import Window


@dataclass(frozen=True)
class Between(OptionStep):
    name = "between"
    windows: tuple[Window, ...]
    ends_may_be_gaps: bool = True

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        if not options.between:
            return None
        return cls(merged(options.between), ends_may_be_gaps=bool(options.normalise or options.cut))

    def learn(self, curves: Trajectories, context: Context) -> Self:
        for window in self.windows:
            check_window("--between", window, curves, FEWEST_POINTS)
        is_kept = is_within_any(self.windows, curves.t)
        if not (curves.is_sparse or self.ends_may_be_gaps):
            # Curves may differ in length, so long as they cover the windows.
            kept = replace(curves, stamps=curves.t[is_kept], values=curves.values[:, :, is_kept])
            if kept.coverage.spans_differ:
                refuse_different_spans(kept, context)
        context.journal.note(f"The axis is kept {self._span}: {is_kept.sum():,} of {counted(len(is_kept), 'point')}.")
        return self

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        is_kept = is_within_any(self.windows, curves.stamps)
        if curves.stamps.ndim == 1:
            kept = replace(curves, stamps=curves.stamps[is_kept], values=curves.values[:, :, is_kept])
        else:
            kept = replace(curves, values=np.where(is_kept[:, None], curves.values, np.nan))
            kept = kept.packed(kept.is_seen)
        if curves.is_sparse:
            kept = replace(kept, sparse_axis=curves.t[is_within_any(self.windows, curves.t)])
        # Timing has no gaps, even where the curve has.
        is_empty = np.isnan(kept.values[:, : kept.n_measured or 1]).all((1, 2))
        kept = kept.without(is_empty, f"with no value {self._span}", context.dataset, context.journal)
        return replace(kept, omitted=holes_between(self.windows, kept.t) if kept.t.ndim == 1 else ())

    def in_words(self) -> str:
        return f"The analysis, with its bands and tests, covered the axis {self._span} alone."

    def state(self) -> State:
        return {"windows": [list(window) for window in self.windows]}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(merged(entry(state, "windows", list)))

    @property
    def _span(self) -> str:
        return " and ".join(f"from {low:g} to {high:g}" for low, high in self.windows)
