"""What all figures are made of: panels, lines, bands, and the key that says what each shading means."""

import math
import textwrap
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.typing import LineStyleType

from funcreg.curves.holes import UNBROKEN, Continuity
from funcreg.models.estimate import Estimate
from funcreg.report.axis_words import axis_words, channel_words
from funcreg.report.house_style import COLUMN, LABEL_SIZE, SMALL_SIZE, WIDTH, HouseFigure
from funcreg.report.margins import text_width
from funcreg.report.numbers import percent
from funcreg.results.regions import stretches_of

# Okabe and Ito's colours, which stay distinct with any common colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE = COLOURS[0]
ORANGE = COLOURS[1]
GREEN = COLOURS[2]
AMBER = COLOURS[4]
# The look of regions. In grey the first is lighter than any band, and its edge shows it.
MARKED: dict[str, Any] = {"facecolor": "#FDF1D6", "edgecolor": "#DDB45C", "lw": 0.5}
EQUIVALENT: dict[str, Any] = {"facecolor": "none", "edgecolor": GREEN, "hatch": "////", "lw": 0}
STRIP_HEIGHT = 0.06  # of a panel
# In grey, these tell apart what the colours did.
DASHES: tuple[LineStyleType, ...] = ("-", "--", ":", "-.", (0, (8, 2)), (0, (4, 1.2, 1, 1.2, 1, 1.2)))
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
BAND_OPACITY = 0.25
INTERVAL_OPACITY = 0.25  # on top of the band's

# In inches.
PANEL_HEIGHT = 1.7
MARGIN_HEIGHT = 0.4
LEAST_HEIGHT = 2.5
KEY_ROW_HEIGHT = 0.13
KEY_HANDLE_WIDTH = 0.42  # with the spaces about it

MOST_PANELS_IN_ONE_COLUMN = 3
MOST_PANELS_IN_TWO_COLUMNS = 8
MOST_TICK_STEPS = 5
FEWEST_LETTERS_A_LINE = 12
SHORTENING = 0.95  # of a line that is still too long
FEWEST_TICKS = 3
ROUND_STEPS = (1, 2, 2.5, 5, 10)
MOST_DRAWN_POINTS = 1000  # of a thin line: more than a panel has pixels
WIDEST_DRAWN_MARGIN = 4  # times the band; a wider one would flatten the curve

Key = dict[str, Artist]  # a sample of each line or shading, by what it means


class Drawing(NamedTuple):
    """A report shows its drawings in their order, the first beside the answer, and the folded ones on request."""

    name: str  # of its file
    caption: str
    figure: Figure
    is_folded: bool = False


class LineStyle(TypedDict):
    color: str
    linestyle: LineStyleType


def panels(
    count: int,
    n_columns: int | None = None,
    height: float = PANEL_HEIGHT,
    width: float | None = None,
    layout: Literal["constrained"] | None = None,
) -> tuple[Figure, list[Axes]]:
    """One column of panels is a journal's column wide, and more are two.

    `Figures` sets the margins. Only a colour bar, slanted ticks or a legend beside a panel need the slower `layout`.
    """
    n_columns = n_columns or _n_columns(count)
    n_rows = math.ceil(count / n_columns)
    width = width or (COLUMN if n_columns == 1 else WIDTH)
    figure = HouseFigure(figsize=(width, max(LEAST_HEIGHT, height * n_rows + MARGIN_HEIGHT)), layout=layout)
    places = figure.add_gridspec(n_rows, n_columns)
    grid = [figure.add_subplot(places[number]) for number in range(count)]
    for axes in grid:
        few_ticks(axes)
    return figure, grid


def few_ticks(axes: Axes) -> None:
    axes.locator_params(nbins=MOST_TICK_STEPS, steps=ROUND_STEPS, min_n_ticks=FEWEST_TICKS)


def label_lowest_only(grid: list[Axes]) -> None:
    """For labelled panels along one axis: only the lowest of each column names and numbers it."""
    places = grid[0].get_gridspec()
    assert places is not None
    for axes, beneath in zip(grid, grid[places.ncols :]):
        beneath.sharex(axes)
        axes.set_xlabel("")
        axes.tick_params(labelbottom=False)


def _n_columns(n_panels: int) -> int:
    if n_panels <= MOST_PANELS_IN_ONE_COLUMN:
        return 1
    return 2 if n_panels <= MOST_PANELS_IN_TWO_COLUMNS else 3


def label(axes: Axes, x: str, y: str, title: str = "") -> None:
    """Each is broken into lines that fit the panel. A bare t or x is put into words."""
    width, height = np.divide(axes.figure.bbox.size, axes.figure.dpi)
    # The panel's first place is near enough to the one that it will have among its words.
    box = axes.get_position()
    size = axes.xaxis.label.get_fontproperties().get_size_in_points()
    axes.set_xlabel(wrapped(axis_words(x), width * box.width, size))
    axes.set_ylabel(wrapped(channel_words([y])[0], height * box.height, size))
    if title:
        axes.set_title(wrapped(title, width * box.width, size), fontsize=size)


def wrapped(text: str, inches: float, size: float = LABEL_SIZE) -> str:
    return "\n".join(_wrapped_line(line, inches, size) for line in text.splitlines())


def _wrapped_line(line: str, inches: float, size: float) -> str:
    """In as few lines as fit, of about equal lengths."""
    if text_width(line, size) <= inches:
        return line
    longest = len(line)
    while longest > FEWEST_LETTERS_A_LINE and text_width(textwrap.fill(line, longest), size) > inches:
        longest = int(longest * SHORTENING)
    n_lines = len(textwrap.wrap(line, longest))
    lengths = range(min(max(map(len, line.split()), default=1), longest), longest + 1)
    return textwrap.fill(line, next(own for own in lengths if len(textwrap.wrap(line, own)) <= n_lines))


def style_of(number: int) -> LineStyle:
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": DASHES[number % len(DASHES)]}


def marker_of(number: int) -> str:
    return MARKERS[number % len(MARKERS)]


def legend(figure: Figure, handles: Iterable[Artist], names: Iterable[str]) -> None:
    """Above the panels, in as few rows as fit; the figure grows by all but the first. A figure has one."""
    room = figure.get_figwidth()
    words = [visible(wrapped(name, room - 2 * KEY_HANDLE_WIDTH, SMALL_SIZE)) for name in names]
    widths = np.array([KEY_HANDLE_WIDTH + text_width(own) for own in words])
    fitting = [n for n in range(2, len(words) + 1) if sum(own.max() for own in np.array_split(widths, n)) <= room]
    n_rows = math.ceil(len(words) / max(fitting, default=1))
    n_columns = min((n for n in fitting if n * n_rows >= len(words)), default=1)
    figure.set_figheight(figure.get_figheight() + (n_rows - 1) * KEY_ROW_HEIGHT)
    place: Any = "upper center" if figure.get_layout_engine() is None else "outside upper center"
    figure.legend(list(handles), words, loc=place, ncols=n_columns, borderaxespad=0.2)


def visible(name: str) -> str:
    """A legend hides a name that starts with an underscore."""
    return f" {name}"


def explain(figure: Figure, key: Key) -> None:
    """Say in the figure what its lines and shadings mean, as in `explain(figure, lines | effect_key(level))`."""
    if key:
        legend(figure, key.values(), key)


def line_key(names: Iterable[str]) -> Key:
    return {name: Line2D([], [], **style_of(number)) for number, name in enumerate(names)}


def shading(colour: str, opacity: float = BAND_OPACITY) -> Patch:
    return Patch(facecolor=to_rgba(colour, opacity), lw=0)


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


def thin_lines(
    axes: Axes,
    t: np.ndarray,
    curves: np.ndarray,
    colour: str,
    opacity: float | None = None,
    continuity: Continuity = UNBROKEN,
    dashes: LineStyleType = "-",
) -> None:
    """The more curves there are, the fainter each is, unless `opacity` says otherwise."""
    step = max(1, curves.shape[1] // MOST_DRAWN_POINTS)
    lines = list(np.stack([np.broadcast_to(t, curves.shape)[:, ::step], curves[:, ::step]], axis=2))
    if continuity.holes:
        lines = [line[piece] for line in lines for piece in continuity.pieces(line[:, 0])]
    opacity = opacity or float(np.clip(2.5 / np.sqrt(max(len(curves), 1)), 0.2, 0.6))
    axes.add_collection(LineCollection(lines, colors=colour, linewidths=0.4, alpha=opacity, linestyles=[dashes]))
    axes.autoscale_view()


def shade_between(
    axes: Axes,
    t: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    colour: str,
    opacity: float = BAND_OPACITY,
    continuity: Continuity = UNBROKEN,
) -> None:
    for piece in continuity.pieces(t):
        # A point that stands alone has no area, so its edge is drawn.
        edge = 3 if len(t[piece]) == 1 else 0
        axes.fill_between(t[piece], lower[piece], upper[piece], color=colour, alpha=opacity, lw=edge)


def draw_line(
    axes: Axes,
    t: np.ndarray,
    values: np.ndarray,
    style: LineStyle,
    continuity: Continuity = UNBROKEN,
    is_bold: bool = False,
) -> Artist:
    """A bold line has a white edge, to stand out from thin ones of its colour."""
    lines = []
    for piece in continuity.pieces(t):
        marker = "o" if len(t[piece]) == 1 else ""
        if is_bold:
            axes.plot(t[piece], values[piece], color="white", lw=3, alpha=0.8, zorder=3)
        lines += axes.plot(t[piece], values[piece], lw=1.7 if is_bold else 1.3, zorder=4, marker=marker, **style)
        lines[-1].set_clip_on(not marker)  # a dot at an end of the axis stays whole
    return lines[0]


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
    shade_between(axes, t, estimate.band_lower[channel], estimate.band_upper[channel], colour, BAND_OPACITY, continuity)
    if interval:
        shade_between(axes, t, estimate.lower[channel], estimate.upper[channel], colour, INTERVAL_OPACITY, continuity)
    return draw_line(axes, t, estimate.mean[channel], style, continuity)


def region_ends(
    t: np.ndarray,
    estimate: Estimate,
    channel: int,
    margin: float | None = None,
    continuity: Continuity = UNBROKEN,
    can_show: np.ndarray | None = None,
) -> list[tuple[float, float, str]]:
    """Each region's ends and kind. It reaches half a step beyond its points, so that one of a single point shows."""
    regions = []
    for piece in continuity.pieces(t):
        own = t[piece]
        edges = np.r_[own[0], (own[1:] + own[:-1]) / 2, own[-1]]
        for start, stop, kind in stretches_of(estimate, channel, margin, [piece], can_show):
            regions.append((edges[start - piece.start], edges[stop - piece.start], kind))
    return regions


def mark_regions(axes: Axes, regions: list[tuple[float, float, str]], margin: float | None = None) -> None:
    """Shaded where a band excludes zero, and hatched where it lies within the margin: up to that, or in a strip."""
    for start, end, kind in regions:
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
    reach = np.abs([estimate.band_lower[channel], estimate.band_upper[channel]]).max()
    return margin if margin and margin < WIDEST_DRAWN_MARGIN * reach else None


def draw_zero(axes: Axes) -> None:
    axes.axhline(0, color="0.3", lw=0.6)


def draw_effect(
    axes: Axes,
    t: np.ndarray,
    estimate: Estimate,
    channel: int,
    margin: float | None = None,
    continuity: Continuity = UNBROKEN,
    can_show: np.ndarray | None = None,
) -> None:
    """A band about zero, with its regions."""
    regions = region_ends(t, estimate, channel, margin, continuity, can_show)
    mark_regions(axes, regions, drawn_margin(estimate, channel, margin))
    draw_zero(axes)
    draw_band(axes, t, estimate, channel, continuity=continuity)


def band_words(level: float) -> str:
    return f"The light band holds the whole curve with probability {level:g}, and the dark one each point."
