"""The words for curves that were aligned and not fitted."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from funcreg.errors import counted
from funcreg.numerics.linear import evenly
from funcreg.report.fit_telling import LINE_WIDTH
from funcreg.report.numbers import number, place
from funcreg.report.page import rendered
from funcreg.report.sentences import unit_of
from funcreg.report.telling import Telling
from funcreg.results.alignment import Alignment

if TYPE_CHECKING:
    from funcreg.report.drawing import Drawing

MOST_DRAWN_CURVES = 100


@dataclass(frozen=True)
class AlignmentTelling(Telling):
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

    def text(self) -> str:
        return "\n\n".join([self.heading(), "\n".join(textwrap.fill(fact, LINE_WIDTH) for fact in self.facts())])

    def drawings(self) -> "Iterator[Drawing]":
        from funcreg.report.alignment_figures import alignment_drawings

        drawn = evenly(len(self.alignment.rows), MOST_DRAWN_CURVES)
        return alignment_drawings(self.alignment.trajectories, [("all", drawn)])

    def write(self, folder: Path, figure_format: str) -> None:
        alignment = self.alignment
        figures = self.figures()
        addresses = figures.save(folder / "figures", figure_format)
        # A report gets shared, and the path of its input should not be.
        source = alignment.rows.source
        file_name = Path(source).name
        page = rendered(
            "alignment.html",
            heading=self.heading(),
            source=file_name,
            answers=[],
            facts=self.facts(),
            warnings=alignment.warnings,
            figures=figures.pictures(addresses),
            notes=[note.replace(source, file_name) for note in alignment.notes],
            methods=" ".join(filter(None, (step.in_words() for step in alignment.aligned.steps))),
        )
        (folder / "report.html").write_text(page, encoding="utf-8")
