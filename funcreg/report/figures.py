"""A result's figures, and saving them."""

import base64
import io
import warnings
from collections.abc import Iterable
from pathlib import Path

from matplotlib.figure import Figure

from funcreg.errors import not_found
from funcreg.options.fitting import FIGURE_FORMATS
from funcreg.report.drawing import Drawing, house_style

DOTS_AN_INCH = 150


class Figures(dict[str, Figure]):
    """matplotlib figures by name. A notebook shows them all."""

    def __init__(self, drawings: Iterable[Drawing] = ()) -> None:
        """The drawings are made here, as they are asked for, so that they take the house style."""
        super().__init__()
        self.captions: dict[str, str] = {}
        with house_style():
            for drawing in drawings:
                self[drawing.name] = drawing.figure
                self.captions[drawing.name] = drawing.caption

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

    def _repr_html_(self) -> str:
        return "".join(f'<img width="700" src="{_address(_rendered(figure, "png"))}">' for figure in self.values())


def _rendered(figure: Figure, figure_format: str) -> bytes:
    buffer = io.BytesIO()
    with house_style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(buffer, format=figure_format, dpi=DOTS_AN_INCH)
    return buffer.getvalue()


def _address(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()
