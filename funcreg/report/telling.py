"""How a result is told, in words and figures. Printing loads neither matplotlib nor Jinja."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from funcreg.errors import InputError

if TYPE_CHECKING:
    from funcreg.report.drawing import Drawing
    from funcreg.report.figures import Figures


class Telling(ABC):
    @abstractmethod
    def text(self) -> str:
        """What a command prints."""

    @abstractmethod
    def drawings(self) -> "Iterator[Drawing]": ...

    def html(self) -> str | None:
        """What a notebook shows, if not the text."""
        return None

    def figures(self) -> "Figures":
        from funcreg.report.figures import Figures

        return Figures(self.drawings())

    def plot_comparison(self, term: str | None, channel: str | Sequence[str] | None, axes: Any) -> np.ndarray:
        raise InputError(
            "plot_comparison is for a mean curve, or curves regressed on scalars. Use plot() for this fit."
        )

    def write(self, folder: Path, figure_format: str) -> None:
        self.figures().save(folder / "figures", figure_format)
