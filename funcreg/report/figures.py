"""A result's figures, and saving them."""

import base64
import io
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imsave

from funcreg.errors import not_found
from funcreg.options.fitting import FIGURE_FORMATS
from funcreg.report.drawing import Drawing
from funcreg.report.house_style import house_style
from funcreg.report.margins import set_margins
from funcreg.report.page import Picture
from funcreg.report.unconverged import mark_unconverged

DOTS_AN_INCH = 200
PNG_COMPRESSION = 3  # of 9: the usual 6 takes twice as long, for slightly smaller files
PAGE_PIXELS_AN_INCH = 140  # on a screen, type of 8 points is then as large as the page's own


class Figures(dict[str, Figure]):
    """matplotlib figures by name. A notebook shows them all."""

    def __init__(self, drawings: Iterable[Drawing] = (), has_converged: bool = True) -> None:
        """The drawings are made here, as they are asked for, so that they take the house style."""
        super().__init__()
        self.captions: dict[str, str] = {}
        self.folded: set[str] = set()
        with house_style():
            for drawing in drawings:
                if not has_converged:
                    mark_unconverged(drawing.figure)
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
        pngs = self._pngs()
        for name, figure in self.items():
            content = pngs[name] if figure_format == "png" else _as_vectors(figure, figure_format)
            Path(folder, f"{name}.{figure_format}").write_bytes(content)
        return {name: _address(png) for name, png in pngs.items()}

    def pictures(self, addresses: dict[str, str]) -> list[Picture]:
        """For a page, from what `save` returns."""
        return [
            Picture(name, self.captions[name], address, _page_width(self[name]), name in self.folded)
            for name, address in addresses.items()
        ]

    def _repr_html_(self) -> str:
        return "".join(
            f'<img width="{_page_width(self[name])}" src="{_address(png)}">' for name, png in self._pngs().items()
        )

    def _pngs(self) -> dict[str, bytes]:
        """One figure is compressed while the next is drawn."""
        with ThreadPoolExecutor(1) as thread:
            pngs = {name: thread.submit(_as_png, _pixels(figure)) for name, figure in self.items()}
        return {name: png.result() for name, png in pngs.items()}


def _page_width(figure: Figure) -> int:
    return round(PAGE_PIXELS_AN_INCH * figure.get_figwidth())


def _pixels(figure: Figure) -> np.ndarray:
    """Height x width x (red, green, blue, opacity). The figure is left as it was."""
    canvas = figure.canvas
    dpi = figure.dpi
    try:
        figure.set_dpi(DOTS_AN_INCH)
        painter = FigureCanvasAgg(figure)
        with house_style():
            painter.draw()
        return np.asarray(painter.buffer_rgba())
    finally:
        figure.set_dpi(dpi)
        figure.set_canvas(canvas)


def _as_png(pixels: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    packing = {"compress_level": PNG_COMPRESSION}
    imsave(buffer, pixels, format="png", origin="upper", dpi=DOTS_AN_INCH, pil_kwargs=packing)
    return buffer.getvalue()


def _as_vectors(figure: Figure, figure_format: str) -> bytes:
    buffer = io.BytesIO()
    with house_style():
        figure.savefig(buffer, format=figure_format, dpi=DOTS_AN_INCH)
    return buffer.getvalue()


def _address(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()
