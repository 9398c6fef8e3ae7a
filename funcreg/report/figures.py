"""A result's figures, and saving them."""

import base64
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from funcreg.errors import not_found
from funcreg.options.fitting import FIGURE_FORMATS
from funcreg.report.drawing import Drawing
from funcreg.report.house_style import house_style
from funcreg.report.margins import set_margins
from funcreg.report.page import Picture

DOTS_AN_INCH = 200
PNG_COMPRESSION = 3  # of 9: the usual 6 takes twice as long, for slightly smaller files
PAGE_PIXELS_AN_INCH = 140  # on a screen, type of 8 points is then as large as the page's own


class Figures(dict[str, Figure]):
    """matplotlib figures by name. A notebook shows them all."""

    def __init__(self, drawings: Iterable[Drawing] = ()) -> None:
        """The drawings are made here, as they are asked for, so that they take the house style."""
        super().__init__()
        self.captions: dict[str, str] = {}
        self.folded: set[str] = set()
        with house_style():
            for drawing in drawings:
                set_margins(drawing.figure)
                self[drawing.name] = drawing.figure
                self.captions[drawing.name] = drawing.caption
                if drawing.is_folded:
                    self.folded.add(drawing.name)

    def save(self, folder: str | Path, figure_format: str = "png") -> dict[str, str]:
        """Write a file for each figure. Returns each as a PNG data address, for a page."""
        if figure_format not in FIGURE_FORMATS:
            raise not_found("figure format", figure_format, FIGURE_FORMATS)
        Path(folder).mkdir(parents=True, exist_ok=True)
        addresses = {}
        for name, figure in self.items():
            png = _rendered(figure, "png")
            content = png if figure_format == "png" else _rendered(figure, figure_format)
            Path(folder, f"{name}.{figure_format}").write_bytes(content)
            addresses[name] = _address(png)
        return addresses

    def pictures(self, addresses: dict[str, str]) -> list[Picture]:
        """For a page, from what `save` returns."""
        return [
            Picture(name, self.captions[name], address, _page_width(self[name]), name in self.folded)
            for name, address in addresses.items()
        ]

    def _repr_html_(self) -> str:
        return "".join(
            f'<img width="{_page_width(figure)}" src="{_address(_rendered(figure, "png"))}">'
            for figure in self.values()
        )


def _page_width(figure: Figure) -> int:
    return round(PAGE_PIXELS_AN_INCH * figure.get_figwidth())


def _rendered(figure: Figure, figure_format: str) -> bytes:
    buffer = io.BytesIO()
    packing: dict[str, Any] = {"pil_kwargs": {"compress_level": PNG_COMPRESSION}} if figure_format == "png" else {}
    with house_style():
        figure.savefig(buffer, format=figure_format, dpi=DOTS_AN_INCH, **packing)
    return buffer.getvalue()


def _address(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()
