"""What every result offers: a summary, tables, words, figures and saving.

Only here does the library import from a later folder, and only when it is asked to show or to save.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from funcreg.spelling import for_the_caller, page_for_the_caller

if TYPE_CHECKING:
    from funcreg.report.figures import Figures
    from funcreg.report.telling import Telling

FORMAT = 2  # of a results folder. docs/saved-fits.md describes it.

NamedTables = Iterator[tuple[str, pd.DataFrame]]


class Result(ABC):
    folder_kind: ClassVar[str]  # a folder of one kind is never replaced by another

    @property
    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""

    @abstractmethod
    def each_table(self) -> NamedTables:
        """The content of each CSV file. The longest comes first, to be written while the others are worked out."""

    def tables(self) -> dict[str, pd.DataFrame]:
        return dict(self.each_table())

    def plot(self) -> "Figures":
        """The matplotlib figures, by name."""
        return self._telling().figures()

    def save(
        self,
        folder: str | os.PathLike[str],
        no_plots: bool = False,
        figure_format: str = "png",
        inputs: Iterable[Path] = (),
    ) -> None:
        """Write the tables and figures, and for a fit its report and itself. No file among `inputs` is replaced."""
        from funcreg.store.saving import save

        save(self, Path(folder), figure_format=None if no_plots else figure_format, inputs=inputs)

    def __repr__(self) -> str:
        return for_the_caller(self._telling().text())

    def _repr_html_(self) -> str | None:
        page = self._telling().html()
        return page and page_for_the_caller(page)

    def _telling(self) -> "Telling":
        from funcreg.report.tellings import telling_of

        return telling_of(self)
