"""Room for the words about a grid of panels, found from their sizes. matplotlib's own layouts draw everything twice."""

from functools import cache

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.text import Annotation
from matplotlib.textpath import text_to_path

from funcreg.report.house_style import LABEL_SIZE, POINTS_AN_INCH, SMALL_SIZE

# In inches.
EDGE = 0.05
GAP = 0.08
TICK = 0.07  # with the space between it and its number
LABEL_PAD = 0.05
LEAST_PANEL = 0.4

LINE_SPACING = 1.3  # in sizes of the font
SPARE_WIDTH = 1.04  # a drawn text can be so much wider than its letters' sum


def set_margins(figure: Figure) -> None:
    """A figure with a layout engine is left to it."""
    if figure.get_layout_engine() is not None:
        return
    places = [(axes, spec) for axes in figure.axes if (spec := axes.get_subplotspec())]
    n_rows, n_columns = places[0][1].get_geometry()[:2]
    numbers = [0.0] * n_columns
    names = [0.0] * n_columns  # apart from the numbers, since a column's may be aligned
    right = [0.0] * n_columns
    above = [0.0] * n_rows
    below = [0.0] * n_rows
    for axes, spec in places:
        rows = spec.rowspan
        columns = spec.colspan
        x_numbers = _tick_labels(axes.xaxis, "labelbottom")
        overhang = max(map(text_width, x_numbers), default=0) / 2
        y_numbers = [TICK + text_width(number) for number in _tick_labels(axes.yaxis, "labelleft")]
        numbers[columns[0]] = max([numbers[columns[0]], overhang, *y_numbers])
        names[columns[0]] = max(names[columns[0]], _room_for(axes.get_ylabel()))
        right[columns[-1]] = max(right[columns[-1]], overhang)
        above[rows[0]] = max(above[rows[0]], _room_above(axes))
        below[rows[-1]] = max(below[rows[-1]], _room_below(axes, x_numbers))
    above[0] += sum(legend.get_window_extent().height for legend in figure.legends) / figure.dpi
    below[-1] += _room_for(figure.get_supxlabel())
    width, height = figure.get_size_inches()
    start, end, wspace = _shares(width, [sum(own) for own in zip(numbers, names)], right)
    top, bottom, hspace = _shares(height, above, below)
    figure.subplots_adjust(left=start, right=1 - end, top=1 - top, bottom=bottom, wspace=wspace, hspace=hspace)


def text_width(text: str, size: float = SMALL_SIZE) -> float:
    """In inches, of its longest line, in the font that is set: the house's, or on a user's axes theirs."""
    font_file = findfont(FontProperties())
    longest = max(sum(_letter_width(letter, font_file) for letter in line) for line in text.split("\n"))
    return SPARE_WIDTH * size * longest / POINTS_AN_INCH


def text_height(text: str, size: float = LABEL_SIZE) -> float:
    return len(text.splitlines()) * LINE_SPACING * size / POINTS_AN_INCH


@cache
def _letter_width(letter: str, font_file: str) -> float:
    """In sizes of the font. One that the font lacks is taken to be square."""
    if not letter.isascii() and letter not in "−±":
        return 1.0
    font = FontProperties(fname=font_file, size=1)
    between, without = (
        text_to_path.get_text_width_height_descent(own, font, False)[0] for own in (f"|{letter}|", "||")
    )
    return float(between - without)


def _shares(length: float, before: list[float], after: list[float]) -> tuple[float, float, float]:
    """The two margins as shares of the figure, and the space between panels as a share of one panel."""
    count = len(before)
    first = EDGE + before[0]
    last = EDGE + after[-1]
    between = GAP + max((one + other for one, other in zip(after, before[1:])), default=0)
    panel = max((length - first - last - (count - 1) * between) / count, LEAST_PANEL)
    needed = first + last + count * panel + (count - 1) * between
    return first / needed, last / needed, between / panel


def _tick_labels(axis: Axis, side: str) -> list[str]:
    if not axis.get_tick_params().get(side, True):
        return []
    return axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))


def _room_below(axes: Axes, numbers: list[str]) -> float:
    height = max((text_height(number, SMALL_SIZE) for number in numbers), default=0)
    return TICK + height + _room_for(axes.get_xlabel() or axes.xaxis.get_major_formatter().get_offset())


def _room_above(axes: Axes) -> float:
    """The title is raised above any power of ten. With neither, half of the highest number stands there."""
    title = axes.get_title()
    power = axes.yaxis.get_major_formatter().get_offset()
    if title and power:
        axes.set_title(title, pad=POINTS_AN_INCH * _room_for(power))
    raised = [
        own.xyann[1] / POINTS_AN_INCH + text_height(own.get_text(), SMALL_SIZE)
        for own in axes.texts
        if isinstance(own, Annotation) and own.xycoords == "axes fraction" and own.xy[1] == 1
    ]
    return max(_room_for(title) + _room_for(power), LABEL_PAD, *raised)


def _room_for(label: str) -> float:
    return LABEL_PAD + text_height(label) if label else 0.0
