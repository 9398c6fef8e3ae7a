"""A `Telling` gives a result's text, figures and report. Printing loads neither matplotlib nor Jinja."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from funcreg.errors import InputError
from funcreg.report.page import Picture, rendered

if TYPE_CHECKING:
    from funcreg.report.drawing import Drawing
    from funcreg.report.figures import Figures

LINE_WIDTH = 110
MOST_PRINTED = 40  # sentences, or rows of a table


class Telling(ABC):
    @abstractmethod
    def text(self) -> str:
        """What a command prints."""

    @abstractmethod
    def drawings(self) -> "Iterator[Drawing]": ...

    def has_converged(self) -> bool:
        """Whether every sampler behind the result did. One that samples nothing has."""
        return True

    def html(self) -> str | None:
        """What a notebook shows, if not the text."""
        return None

    def figures(self) -> "Figures":
        from funcreg.report.figures import Figures

        return Figures(self.drawings(), self.has_converged())

    def plot_comparison(self, term: str | None, channel: str | Sequence[str] | None, axes: Any) -> np.ndarray:
        raise InputError(
            "plot_comparison is for a mean curve, or curves regressed on scalars. Use plot() for this fit."
        )

    def write(self, folder: Path, figure_format: str) -> None:
        self.figures().save(folder / "figures", figure_format)


class ReportTelling(Telling):
    """For a result that has a report.html beside its figures."""

    @abstractmethod
    def heading(self) -> str: ...

    def sentences(self) -> dict[str, str]:
        """The answer for each term, mode or patient, by its name."""
        return {}

    @abstractmethod
    def facts(self) -> list[str]:
        """The rest of the answer."""

    @abstractmethod
    def methods(self) -> str:
        """A paragraph that could go into a paper."""

    @abstractmethod
    def page(self, pictures: list[Picture]) -> str:
        """The content of report.html."""

    def write(self, folder: Path, figure_format: str) -> None:
        figures = self.figures()
        addresses = figures.save(folder / "figures", figure_format)
        (folder / "report.html").write_text(self.page(figures.pictures(addresses)), encoding="utf-8")

    def _named_sentences(self) -> list[str]:
        return [f"[{name}] {sentence}" for name, sentence in self.sentences().items()]

    def _answer(self) -> dict[str, object]:
        return {"heading": self.heading(), "answers": self.sentences().items(), "facts": self.facts()}

    def _filled(self, template: str, pictures: list[Picture], *, path: str, notes: list[str], **more: object) -> str:
        """A report gets shared, so of the `path` of its input it gives only the file's name."""
        file_name = Path(path).name
        usual = {
            "source": file_name,
            "figures": pictures,
            "notes": [note.replace(path, file_name) for note in notes],
            "methods": self.methods(),
        }
        return rendered(template, **self._answer() | usual | more)


def hanging_lines(sentences: Iterable[str]) -> str:
    """Each starts a line, and goes on indented."""
    return "\n".join(textwrap.fill(sentence, LINE_WIDTH, subsequent_indent="  ") for sentence in sentences)
