"""Sizes and type that go into a journal as they are."""

import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

# In inches: one column of a journal, and two.
COLUMN = 3.4
WIDTH = 7.0
# In points.
LABEL_SIZE = 8
SMALL_SIZE = 7
POINTS_AN_INCH = 72

PRINT_DOTS_AN_INCH = 300
JOURNAL_FONTS = ("Arial", "Liberation Sans")  # the second has the widths of the first
FALLBACK_FONTS = ("DejaVu Sans", "sans-serif")  # the first comes with matplotlib, and has more letters


class HouseFigure(Figure):
    """Whoever saves it, its text stays editable in PDF and SVG."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with house_style():
            super().savefig(*arguments, **options)


@contextmanager
def house_style() -> Iterator[None]:
    with _settings(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def _settings() -> AbstractContextManager[None]:
    return matplotlib.rc_context(
        {
            "text.parse_math": False,  # a label with dollar signs is text
            "text.usetex": False,
            "text.hinting": "none",  # at the resolution of print, it only takes time
            "font.family": fonts(),
            "font.size": LABEL_SIZE,
            "axes.labelsize": LABEL_SIZE,
            "axes.titlesize": LABEL_SIZE,
            "xtick.labelsize": SMALL_SIZE,
            "ytick.labelsize": SMALL_SIZE,
            "legend.fontsize": SMALL_SIZE,
            "axes.titley": 1.0,  # left open, it is found by measuring every tick
            "axes.titlepad": 4,
            "axes.labelpad": 3,
            "axes.linewidth": 0.6,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.formatter.limits": (-4, 6),
            "axes.formatter.use_mathtext": False,
            "xtick.major.size": 2.5,
            "ytick.major.size": 2.5,
            "xtick.major.width": 0.6,
            "ytick.major.width": 0.6,
            "xtick.major.pad": 2,
            "ytick.major.pad": 2,
            "lines.linewidth": 1.2,
            "lines.markersize": 4,
            "hatch.linewidth": 0.6,
            "legend.frameon": False,
            "legend.handlelength": 2.4,
            "legend.handletextpad": 0.3,
            "legend.columnspacing": 1.2,
            "legend.labelspacing": 0.3,
            "figure.autolayout": False,
            "figure.constrained_layout.use": False,
            "savefig.dpi": PRINT_DOTS_AN_INCH,
            "pdf.fonttype": 42,
            "ps.fonttype": 42,
            "svg.fonttype": "none",
            "svg.hashsalt": "funcreg",
        }
    )


@cache
def fonts() -> list[str]:
    """Only those that are installed, since matplotlib logs a warning for any other."""
    installed = fontManager.get_font_names()
    return [*[name for name in JOURNAL_FONTS if name in installed][:1], *FALLBACK_FONTS]
