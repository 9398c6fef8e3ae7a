"""What the filter and the cut did to a recording."""

from collections.abc import Iterable, Iterator
from typing import Any

from matplotlib.patches import Patch

from funcreg.curves.excerpts import Excerpt
from funcreg.curves.steps.cut import Cut
from funcreg.curves.steps.lowpass import LowPass
from funcreg.curves.steps.step import Step
from funcreg.report.bands import (
    draw_zero,
)
from funcreg.report.drawing import (
    BLUE,
    ORANGE,
    Drawing,
    Key,
    explain,
    label,
    label_lowest_only,
    panels,
)
from funcreg.report.house_style import WIDTH

# The look of a cycle.
KEPT: dict[str, Any] = {"color": BLUE, "alpha": 0.18, "lw": 0}
LEFT_OUT: dict[str, Any] = {"facecolor": "none", "edgecolor": ORANGE, "hatch": "////", "lw": 0}


def step_drawings(steps: Iterable[Step]) -> Iterator[Drawing]:
    """Of several predictors, the first stands for all."""
    first_of_each_kind: dict[str, Step] = {}
    for step in steps:
        first_of_each_kind.setdefault(step.name, step)
    for step in first_of_each_kind.values():
        if isinstance(step, LowPass) and step.excerpt:
            yield _filtered(step, step.excerpt)
        if isinstance(step, Cut) and step.excerpt:
            yield _cuts(step, step.excerpt)


def _filtered(step: LowPass, excerpt: Excerpt) -> Drawing:
    raw, filtered = excerpt.values
    figure, (upper, lower) = panels(2, height=1.4)
    (before,) = upper.plot(excerpt.t, raw, color="0.6", lw=0.8)
    (after,) = upper.plot(excerpt.t, filtered, color=BLUE, lw=1.2)
    label(upper, "", excerpt.value_label)
    draw_zero(lower)
    lower.plot(excerpt.t, raw - filtered, color="0.6", lw=0.6)
    label(lower, excerpt.axis_label, "removed")
    label_lowest_only([upper, lower])
    explain(figure, {"as recorded": before, f"filtered at {step.cutoff:g} Hz": after})
    caption = (
        f"The filter's work on {excerpt.recording}, about its largest swing. "
        "Where more than noise is removed, the cutoff is too low for that feature."
    )
    return Drawing("filter", caption, figure, is_folded=True)


def _cuts(step: Cut, excerpt: Excerpt) -> Drawing:
    figure, (axes,) = panels(1, width=WIDTH)
    axes.plot(excerpt.t, excerpt.values[0], color="0.2", lw=0.8)
    key: Key = {"a cycle": Patch(**KEPT)}
    for start, end, is_kept in step.marks:
        axes.axvspan(start, end, **(KEPT if is_kept else LEFT_OUT))
        axes.axvline(start, color=BLUE if is_kept else ORANGE, lw=0.8)
        if not is_kept:
            key["left out"] = Patch(**LEFT_OUT)
    label(axes, excerpt.axis_label, excerpt.value_label)
    low, high = axes.get_ylim()
    for threshold in step.thresholds:
        if low <= threshold <= high:
            key["threshold"] = axes.axhline(threshold, color=ORANGE, lw=1, ls="--")
    explain(figure, key)
    caption = f"The first cuts by {step.text} in {excerpt.recording}. In all there are {step.tally}."
    return Drawing("cuts", caption, figure, is_folded=True)
