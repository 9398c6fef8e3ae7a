"""A result's figures, and saving them."""

import base64
import io
import warnings
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from funcreg.errors import not_found
from funcreg.options.fitting import FIGURE_FORMATS
from funcreg.report.curve_figures import curve_drawings
from funcreg.report.drawing import STYLE
from funcreg.report.scalar_figures import assessment_drawings, scalar_drawings
from funcreg.results.curve_fit import CurveFit
from funcreg.results.scalar_fit import ScalarFit

DOTS_AN_INCH = 150


class Figures(dict[str, Figure]):
    """matplotlib figures by name. A notebook shows them all."""

    def __init__(self) -> None:
        super().__init__()
        self.captions: dict[str, str] = {}

    def save(self, folder: str | Path, figure_format: str = "png") -> dict[str, str]:
        """Write a file for each figure. Returns each as a PNG data address, for a page."""
        if figure_format not in FIGURE_FORMATS:
            raise not_found("figure format", figure_format, FIGURE_FORMATS)
        Path(folder).mkdir(parents=True, exist_ok=True)
        addresses = {}
        for name, figure in self.items():
            png = _rendered(figure, "png")
            Path(folder, f"{name}.{figure_format}").write_bytes(
                png if figure_format == "png" else _rendered(figure, figure_format)
            )
            addresses[name] = _address(png)
        return addresses

    def _repr_html_(self) -> str:
        return "".join(f'<img width="700" src="{_address(_rendered(figure, "png"))}">' for figure in self.values())


def figures_of(result: object) -> Figures:
    figures = Figures()
    draw = (
        curve_drawings
        if isinstance(result, CurveFit)
        else scalar_drawings
        if isinstance(result, ScalarFit)
        else assessment_drawings
    )
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        for name, caption, figure in draw(result):  # type: ignore[arg-type]
            figures[name], figures.captions[name] = figure, caption
    return figures


def _rendered(figure: Figure, figure_format: str) -> bytes:
    buffer = io.BytesIO()
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(buffer, format=figure_format, dpi=DOTS_AN_INCH)
    return buffer.getvalue()


def _address(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()
