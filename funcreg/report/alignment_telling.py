"""The words for curves that were aligned and not fitted."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from funcreg.errors import counted
from funcreg.numerics.linear import evenly
from funcreg.report.numbers import number, place
from funcreg.report.page import Picture
from funcreg.report.sentences import steps_in_words, unit_of
from funcreg.report.telling import LINE_WIDTH, ReportTelling
from funcreg.results.alignment import Alignment

if TYPE_CHECKING:
    from funcreg.report.drawing import Drawing

MOST_DRAWN_CURVES = 100


@dataclass(frozen=True)
class AlignmentTelling(ReportTelling):
    alignment: Alignment

    def heading(self) -> str:
        step = self.alignment.step
        size = counted(len(self.alignment.rows), "curve")
        return f"{size}, aligned by a {step.by}" if step else f"{size}, not aligned"

    def facts(self) -> list[str]:
        alignment = self.alignment
        if alignment.step is None:
            return ["No curve was moved."]
        unit = unit_of(alignment.trajectories.axis_label)
        timing = alignment.timing
        size = np.sqrt((timing**2).mean(0))
        if alignment.step.by == "shift":
            moves = f"The shifts run from {number(timing.min())} to {number(timing.max())}{unit}."
        else:
            moves = (
                f"Timing varies most at {place(alignment.t[size.argmax()])}{unit}, where a curve typically comes "
                f"{number(size.max())}{unit} earlier or later than on average."
            )
        left = f"Aligning left {alignment.variance_left:.0%} of the variance among the curves that set the mean shape."
        return [left, moves]

    def methods(self) -> str:
        return " ".join(steps_in_words(self.alignment.aligned.steps))

    def text(self) -> str:
        return "\n\n".join([self.heading(), "\n".join(textwrap.fill(fact, LINE_WIDTH) for fact in self.facts())])

    def drawings(self) -> "Iterator[Drawing]":
        from funcreg.report.alignment_figures import alignment_drawings

        drawn = evenly(len(self.alignment.rows), MOST_DRAWN_CURVES)
        return alignment_drawings(self.alignment.trajectories, [("all", drawn)])

    def page(self, pictures: list[Picture]) -> str:
        alignment = self.alignment
        return self._filled(
            "alignment.html", pictures, path=alignment.rows.source, notes=alignment.notes, warnings=alignment.warnings
        )
