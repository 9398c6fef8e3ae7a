"""The look that all figures share."""

import math
import textwrap
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import NamedTuple, TypedDict

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from funcreg.curves.holes import UNBROKEN, Continuity
from funcreg.models.estimate import Estimate
from funcreg.results.regions import stretches_of

# Okabe and Ito's colours, which stay distinct with any common colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE = COLOURS[0]
ORANGE = COLOURS[1]
GREEN = COLOURS[2]
AMBER = COLOURS[4]
DASHES = ("-", "--", ":", "-.")

# In inches.
WIDTH = 7.0
PANEL_HEIGHT = 2.3
MARGIN_HEIGHT = 0.4
LEAST_HEIGHT = 3.8
# In characters.
Y_LABEL_WIDTH = 28
TITLE_WIDTH = 80
LEGEND_WIDTH = 75
LEGEND_HANDLE_WIDTH = 7

MOST_PANELS_IN_ONE_COLUMN = 3
MOST_PANELS_IN_TWO_COLUMNS = 8
MOST_DRAWN_POINTS = 2000
WIDEST_DRAWN_MARGIN = 4  # times the band; a wider one would flatten the curve


class Drawing(NamedTuple):
    name: str  # of its file
    caption: str
    figure: Figure


class LineStyle(TypedDict):
    color: str
    linestyle: str


def house_style() -> AbstractContextManager[None]:
    return matplotlib.rc_context(
        {
            "text.parse_math": False,  # a label with dollar signs is text
            "text.usetex": False,
            "font.size": 10,
            "axes.titlesize": 10,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "pdf.fonttype": 42,
            "svg.fonttype": "none",
            "svg.hashsalt": "funcreg",
        }
    )


def panels(count: int, n_columns: int | None = None, height: float = PANEL_HEIGHT) -> tuple[Figure, list[Axes]]:
    n_columns = n_columns or _n_columns(count)
    n_rows = math.ceil(count / n_columns)
    figure = Figure(figsize=(WIDTH, max(LEAST_HEIGHT, height * n_rows + MARGIN_HEIGHT)), layout="constrained")
    return figure, [figure.add_subplot(n_rows, n_columns, number + 1) for number in range(count)]


def _n_columns(n_panels: int) -> int:
    if n_panels <= MOST_PANELS_IN_ONE_COLUMN:
        return 1
    return 2 if n_panels <= MOST_PANELS_IN_TWO_COLUMNS else 3


def label(axes: Axes, x: str, y: str, title: str = "") -> None:
    grid = axes.get_gridspec()
    assert grid is not None
    axes.set(xlabel=x, ylabel=textwrap.fill(y, Y_LABEL_WIDTH), title=textwrap.fill(title, TITLE_WIDTH // grid.ncols))


def style_of(number: int) -> LineStyle:
    lap, colour = divmod(number, len(COLOURS))
    return {"color": COLOURS[colour], "linestyle": DASHES[lap % len(DASHES)]}


def legend(figure: Figure, handles: Iterable[Artist], names: Iterable[str]) -> None:
    # The space is there because matplotlib hides a label that starts with an underscore.
    words = [f" {name}" for name in names]
    n_fitting = LEGEND_WIDTH // (max(map(len, words)) + LEGEND_HANDLE_WIDTH)
    figure.legend(list(handles), words, loc="outside upper center", ncols=int(np.clip(n_fitting, 1, len(words))))


def thin_lines(
    axes: Axes,
    t: np.ndarray,
    curves: np.ndarray,
    colour: str,
    opacity: float | None = None,
    continuity: Continuity = UNBROKEN,
) -> None:
    """The more curves there are, the fainter each is, unless `opacity` says otherwise."""
    step = max(1, curves.shape[1] // MOST_DRAWN_POINTS)
    lines = list(np.stack([np.broadcast_to(t, curves.shape), curves], axis=2)[:, ::step])
    if continuity.holes:
        lines = [line[piece] for line in lines for piece in continuity.pieces(line[:, 0])]
    opacity = opacity or float(np.clip(2.5 / np.sqrt(max(len(curves), 1)), 0.2, 0.6))
    axes.add_collection(LineCollection(lines, colors=colour, linewidths=0.6, alpha=opacity))
    axes.autoscale_view()


def draw_band(
    axes: Axes,
    t: np.ndarray,
    estimate: Estimate,
    channel: int,
    number: int = 0,
    interval: bool = True,
    continuity: Continuity = UNBROKEN,
) -> Artist:
    style = style_of(number)
    colour = style["color"]
    lines = []
    for piece in continuity.pieces(t):
        part = (channel, piece)
        axes.fill_between(t[piece], estimate.band_lower[part], estimate.band_upper[part], color=colour, alpha=0.2, lw=0)
        if interval:
            axes.fill_between(t[piece], estimate.lower[part], estimate.upper[part], color=colour, alpha=0.22, lw=0)
        marker = "o" if len(t[piece]) == 1 else ""
        lines += axes.plot(t[piece], estimate.mean[part], lw=1.7, zorder=4, marker=marker, **style)
    return lines[0]


def draw_effect(
    axes: Axes,
    t: np.ndarray,
    estimate: Estimate,
    channel: int,
    margin: float | None = None,
    continuity: Continuity = UNBROKEN,
    can_show: np.ndarray | None = None,
) -> None:
    """A band about zero, shaded where it excludes zero and hatched where it lies within the margin."""
    reach = np.abs([estimate.band_lower[channel], estimate.band_upper[channel]]).max()
    if margin and margin >= WIDEST_DRAWN_MARGIN * reach:
        margin = None
    for piece in continuity.pieces(t):
        own = t[piece]
        edges = np.r_[own[0], (own[1:] + own[:-1]) / 2, own[-1]]
        for start, stop, kind in stretches_of(estimate, channel, margin, [piece], can_show):
            ends = edges[[start - piece.start, stop - piece.start]]
            if margin and kind == "equivalent":
                axes.fill_between(ends, -margin, margin, facecolor="none", edgecolor=GREEN, hatch="//", lw=0, alpha=0.5)
            else:
                axes.axvspan(*ends, color=AMBER, alpha=0.2, lw=0)
    if margin:
        axes.axhline(-margin, color=GREEN, lw=0.8, ls="--")
        axes.axhline(margin, color=GREEN, lw=0.8, ls="--")
    axes.axhline(0, color="0.3", lw=0.8)
    draw_band(axes, t, estimate, channel, continuity=continuity)


def band_words(level: float) -> str:
    return f"The light band holds the whole curve with probability {level:g}, and the dark one each point."
