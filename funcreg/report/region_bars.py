"""The regions of several effects, as a row of bars for each above their panel. Shadings would hide each other."""

from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation, Transform

from funcreg.report.bands import Span, region_key
from funcreg.report.drawing import GREEN, Key, LineStyle
from funcreg.report.house_style import POINTS_AN_INCH, SMALL_SIZE
from funcreg.report.margins import text_height

# In inches.
BAR_HEIGHT = 0.045
BAR_GAP = 0.05  # beneath it, so that it is seen to belong to the name above
ROOM_BESIDE_A_NAME = 1.2  # the margins, and the sample of its line
# In shares of a panel's width.
SAMPLE_ENDS = (0.02, 0.11)
NAME_START = 0.13

TRACK = "0.94"  # that a bar lies on
BAR: dict[str, Any] = {"lw": POINTS_AN_INCH * BAR_HEIGHT, "solid_capstyle": "butt"}
EQUIVALENT_BAR: dict[str, Any] = BAR | {"color": GREEN, "linestyle": (0, (0.3, 0.3))}


@dataclass(frozen=True, kw_only=True)
class Bar:
    name: str
    style: LineStyle  # of its effect's line
    spans: list[Span]


def row_height(name: str) -> float:
    """In inches."""
    return text_height(name, SMALL_SIZE) + BAR_HEIGHT + BAR_GAP


def draw_bars(axes: Axes, bars: list[Bar]) -> None:
    """A row for each effect: a sample of its line, its name, and its regions.

    They stand above the panel, in inches, so that neither its size nor its limits can lay them over the curves.
    """
    for number, bar in enumerate(bars):
        bar_middle = sum(row_height(beneath.name) for beneath in bars[number + 1 :]) + BAR_GAP + BAR_HEIGHT / 2
        name_bottom = bar_middle + BAR_HEIGHT
        name_middle = name_bottom + text_height(bar.name, SMALL_SIZE) / 2
        _line_above(axes, axes.transAxes, SAMPLE_ENDS, name_middle, lw=1.3, **bar.style)
        raised: dict[str, Any] = {"xytext": (0, POINTS_AN_INCH * name_bottom), "textcoords": "offset points"}
        axes.annotate(bar.name, (NAME_START, 1), xycoords="axes fraction", size=SMALL_SIZE, va="bottom", **raised)
        _line_above(axes, axes.transAxes, (0, 1), bar_middle, color=TRACK, **BAR)
        for start, end, kind in bar.spans:
            look = EQUIVALENT_BAR if kind == "equivalent" else BAR | {"color": bar.style["color"]}
            _line_above(axes, axes.get_xaxis_transform(), (start, end), bar_middle, gid=kind, **look)


def bar_key(margin: float | None, colour: str) -> Key:
    looks: tuple[dict[str, Any], ...] = (BAR | {"color": colour}, EQUIVALENT_BAR)
    return {words: Line2D([], [], **look) for words, look in zip(region_key(margin), looks)}


def _line_above(axes: Axes, along: Transform, ends: tuple[float, float], inches: float, **look: Any) -> None:
    raised = along + ScaledTranslation(0, inches, axes.figure.dpi_scale_trans)
    axes.add_artist(Line2D(ends, [1, 1], transform=raised, clip_on=False, **look))
