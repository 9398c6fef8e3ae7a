"""Curves, their bands and the regions that a band decides, drawn on a panel. No line crosses a hole in the axis."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Patch
from matplotlib.typing import LineStyleType

from funcreg.curves.holes import Continuity
from funcreg.models.estimate import Estimate
from funcreg.report.drawing import BAND_OPACITY, BLUE, ESTIMATE, GREEN, Key, LineStyle, shading
from funcreg.report.numbers import percent
from funcreg.report.sentences import largest_allowed
from funcreg.results.fit import TermAxes
from funcreg.results.regions import stretches_of

# The look of regions. In grey the first is lighter than any band, and its edge shows it.
MARKED: dict[str, Any] = {"facecolor": "#FDF1D6", "edgecolor": "#DDB45C", "lw": 0.5}
EQUIVALENT: dict[str, Any] = {"facecolor": "none", "edgecolor": GREEN, "hatch": "////", "lw": 0}
STRIP_HEIGHT = 0.06  # of a panel
INTERVAL_OPACITY = 0.25  # on top of the band's
MOST_DRAWN_POINTS = 1000  # of a thin line: more than a panel has pixels
WIDEST_DRAWN_MARGIN = 4  # times the band; a wider one would flatten the curve


class Along(Protocol):
    """The axis that curves are drawn along, as `Trajectories`, `TermAxes` and a predictor's `Field` all give it."""

    @property
    def t(self) -> np.ndarray: ...

    @property
    def continuity(self) -> Continuity: ...


class Span(NamedTuple):
    """A region as it is drawn."""

    start: float
    end: float
    kind: str  # above, below or equivalent


def thin_lines(
    axes: Axes,
    t: np.ndarray,
    curves: np.ndarray,
    colour: str,
    *,
    continuity: Continuity,
    opacity: float | None = None,
    dashes: LineStyleType = "-",
) -> None:
    """`t` is points, or like `curves` it is curves x points. By default, the more curves, the fainter each."""
    step = max(1, curves.shape[1] // MOST_DRAWN_POINTS)
    lines = list(np.stack([np.broadcast_to(t, curves.shape)[:, ::step], curves[:, ::step]], axis=2))
    if continuity.holes:
        lines = [line[piece] for line in lines for piece in continuity.pieces(line[:, 0])]
    opacity = opacity or float(np.clip(2.5 / np.sqrt(max(len(curves), 1)), 0.2, 0.6))
    axes.add_collection(LineCollection(lines, colors=colour, linewidths=0.4, alpha=opacity, linestyles=[dashes]))
    axes.autoscale_view()


def draw_line(axes: Axes, along: Along, values: np.ndarray, style: LineStyle, is_bold: bool = False) -> Artist:
    """A bold line has a white edge, to stand out from thin ones of its colour."""
    t = along.t
    lines = []
    for piece in along.continuity.pieces(t):
        marker = "o" if len(t[piece]) == 1 else ""
        if is_bold:
            axes.plot(t[piece], values[piece], color="white", lw=3, alpha=0.8, zorder=3)
        lines += axes.plot(t[piece], values[piece], lw=1.7 if is_bold else 1.3, zorder=4, marker=marker, **style)
        lines[-1].set_clip_on(not marker)  # a dot at an end of the axis stays whole
    return lines[0]


def shade_between(
    axes: Axes, along: Along, ends: tuple[np.ndarray, np.ndarray], colour: str, opacity: float = BAND_OPACITY
) -> None:
    t = along.t
    lower, upper = ends
    for piece in along.continuity.pieces(t):
        # A point that stands alone has no area, so its edge is drawn.
        edge = 3 if len(t[piece]) == 1 else 0
        axes.fill_between(t[piece], lower[piece], upper[piece], color=colour, alpha=opacity, lw=edge)


def band_of(estimate: Estimate, channel: int) -> tuple[np.ndarray, np.ndarray]:
    return estimate.band_lower[channel], estimate.band_upper[channel]


def draw_band(axes: Axes, along: Along, estimate: Estimate, channel: int) -> Artist:
    """The estimate, within its pointwise intervals and its band."""
    shade_between(axes, along, band_of(estimate, channel), BLUE)
    shade_between(axes, along, (estimate.lower[channel], estimate.upper[channel]), BLUE, INTERVAL_OPACITY)
    return draw_line(axes, along, estimate.mean[channel], ESTIMATE)


def draw_effect(axes: Axes, along: TermAxes, estimate: Estimate, channel: int, margin: float | None = None) -> None:
    """A band about zero, with its regions."""
    mark_regions(axes, spans_of(along, estimate, channel, margin), drawn_margin(estimate, channel, margin))
    draw_zero(axes)
    draw_band(axes, along, estimate, channel)


def draw_zero(axes: Axes) -> None:
    axes.axhline(0, color="0.3", lw=0.6)


def spans_of(along: TermAxes, estimate: Estimate, channel: int, margin: float | None = None) -> list[Span]:
    """Each region reaches half a step beyond its points, so that one of a single point shows."""
    spans = []
    for piece in along.continuity.pieces(along.t):
        t = along.t[piece]
        edges = np.r_[t[0], (t[1:] + t[:-1]) / 2, t[-1]]
        for start, stop, kind in stretches_of(estimate, channel, margin, [piece], along.can_show):
            spans.append(Span(edges[start - piece.start], edges[stop - piece.start], kind))
    return spans


def mark_regions(axes: Axes, spans: list[Span], margin: float | None = None) -> None:
    """Shaded where a band excludes zero, and hatched where it lies within the margin: up to that, or in a strip."""
    for start, end, kind in spans:
        if kind != "equivalent":
            axes.axvspan(start, end, zorder=0, **MARKED)
        elif margin:
            axes.fill_between([start, end], -margin, margin, **EQUIVALENT)
        else:
            axes.axvspan(start, end, 0, STRIP_HEIGHT, **EQUIVALENT)
    if margin:
        axes.axhline(-margin, color=GREEN, lw=0.6, ls="--")
        axes.axhline(margin, color=GREEN, lw=0.6, ls="--")


def drawn_margin(estimate: Estimate, channel: int, margin: float | None) -> float | None:
    """The margin of equivalence, unless it is too wide to draw."""
    return margin if margin and margin < WIDEST_DRAWN_MARGIN * largest_allowed(estimate)[channel] else None


def band_key(level: float, interval: bool = True, colour: str = BLUE) -> Key:
    """For `draw_band`."""
    key: Key = {f"{percent(level)} band, whole curve": shading(colour)}
    if interval:
        both = 1 - (1 - BAND_OPACITY) * (1 - INTERVAL_OPACITY)
        key[f"{percent(level)} interval, each point"] = shading(colour, both)
    return key


def region_key(margin: float | None = None) -> Key:
    """For `mark_regions`."""
    key: Key = {"band excludes zero": Patch(**MARKED)}
    if margin:
        key[f"band within ±{margin:g}"] = Patch(**EQUIVALENT)
    return key


def effect_key(level: float, margin: float | None = None) -> Key:
    """For `draw_effect`."""
    return band_key(level) | region_key(margin)


def band_words(level: float) -> str:
    return f"The light band holds the whole curve with probability {level:g}, and the dark one each point."
