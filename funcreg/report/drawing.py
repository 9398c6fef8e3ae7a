"""What all figures are made of: panels with their labels, the colours, and the key to lines and shadings."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.typing import LineStyleType

from funcreg.report.axis_words import axis_words, channel_words
from funcreg.report.house_style import COLUMN, LABEL_SIZE, SMALL_SIZE, WIDTH, HouseFigure
from funcreg.report.margins import text_width

# Okabe and Ito's colours, which stay distinct with any common colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE = COLOURS[0]
ORANGE = COLOURS[1]
GREEN = COLOURS[2]
# In grey, these tell apart what the colours did.
DASHES: tuple[LineStyleType, ...] = ("-", "--", ":", "-.", (0, (8, 2)), (0, (4, 1.2, 1, 1.2, 1, 1.2)))
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
BAND_OPACITY = 0.25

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


ESTIMATE: LineStyle = {"color": BLUE, "linestyle": "-"}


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


def drop_repeated_labels(grid: Sequence[Axes]) -> None:
    """An axis keeps its words unless the panel below, or the one to the left, has the same."""
    places = grid[0].get_gridspec()
    assert places is not None
    y_labels = [axes.get_ylabel() for axes in grid]
    for number, axes in enumerate(grid):
        below = number + places.ncols
        if below < len(grid) and grid[below].get_xlabel() == axes.get_xlabel():
            axes.set_xlabel("")
        if number % places.ncols and y_labels[number - 1] == y_labels[number]:
            axes.set_ylabel("")


def give_one_scale(grid: Sequence[Axes]) -> None:
    """So that a slight curve looks slight beside the others."""
    limits = [axes.get_ylim() for axes in grid]
    for axes in grid:
        axes.set_ylim(np.min(limits), np.max(limits))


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
    longest_word = max(map(len, line.split()), default=1)
    lengths = range(min(longest_word, longest), longest + 1)
    return textwrap.fill(line, next(own for own in lengths if len(textwrap.wrap(line, own)) <= n_lines))


def style_of(number: int) -> LineStyle:
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": DASHES[number % len(DASHES)]}


def marker_of(number: int) -> str:
    return MARKERS[number % len(MARKERS)]


def explain(figure: Figure, key: Key) -> None:
    """The figure's one legend: above the panels, in as few rows as fit. The figure grows by all rows but the first."""
    if not key:
        return
    room = figure.get_figwidth()
    words = [visible(wrapped(name, room - 2 * KEY_HANDLE_WIDTH, SMALL_SIZE)) for name in key]
    n_columns = key_columns(words, room)
    n_rows = math.ceil(len(words) / n_columns)
    figure.set_figheight(figure.get_figheight() + (n_rows - 1) * KEY_ROW_HEIGHT)
    place: Any = "upper center" if figure.get_layout_engine() is None else "outside upper center"
    figure.legend(key.values(), words, loc=place, ncols=n_columns, borderaxespad=0.2)


def key_columns(words: list[str], room: float) -> int:
    """How many give the fewest rows within `room` inches."""
    widths = np.array([KEY_HANDLE_WIDTH + text_width(own) for own in words])
    # The numbers of columns that fit, where each is as wide as its widest entry.
    fitting = [n for n in range(2, len(words) + 1) if sum(own.max() for own in np.array_split(widths, n)) <= room]
    n_rows = math.ceil(len(words) / max(fitting, default=1))
    return min((n for n in fitting if n * n_rows >= len(words)), default=1)


def visible(name: str) -> str:
    """A legend hides a name that starts with an underscore."""
    return textwrap.indent(name, " ")


def line_key(names: Iterable[str]) -> Key:
    return {name: Line2D([], [], **style_of(number)) for number, name in enumerate(names)}


def shading(colour: str, opacity: float = BAND_OPACITY) -> Patch:
    return Patch(facecolor=to_rgba(colour, opacity), lw=0)


def thin_sample(colour: str) -> Artist:
    """A single curve, for a key."""
    return Line2D([], [], color=colour, lw=0.5)


def upright_sample(colour: str, opacity: float = 1) -> Artist:
    """An interval, for a key."""
    return Line2D([], [], color=colour, alpha=opacity, marker="|", ms=8, ls="")


def thinning(n_drawn: int, n_all: int, things: str = "curves") -> str:
    """What a caption adds where only some are drawn."""
    return f" Of {n_all:,} {things}, {n_drawn:,} are drawn." if n_drawn < n_all else ""


def curves_in_words(n_drawn: int, n_curves: int) -> str:
    """The start of a caption."""
    return "The curves" if n_drawn == n_curves else f"{n_drawn} of the {n_curves:,} curves"
