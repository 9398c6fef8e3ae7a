"""The key on a user's own axes. It fits their width, and asks the layout only for height."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.legend import Legend
from matplotlib.transforms import Bbox, ScaledTranslation

from funcreg.report.drawing import Key, key_columns, visible, wrapped
from funcreg.report.house_style import SMALL_SIZE
from funcreg.report.margins import text_height, text_width
from funcreg.report.unconverged import MARK, MARK_COLOUR

# In inches.
ROOM_FOR_AN_AXIS = 0.7  # its numbers and two lines of words, in matplotlib's usual type
SAMPLE_WIDTH = 0.16  # with the spaces after it, as LOOK has them
KEY_GAP = 0.05  # above the panel

NARROW_SIZE = 6  # points: where words must be broken, a key in larger type leaves the panels no height

LOOK: dict[str, Any] = {
    "frameon": False,
    "alignment": "left",
    "handlelength": 1.6,
    "handletextpad": 0.1,
    "columnspacing": 1.2,
    "labelspacing": 0.25,
    "borderpad": 0,
    "borderaxespad": 0,
}


class KeyAbove(Legend):
    """A layout that made room beside it would narrow the panel, which then needs more room, until nothing is left."""

    axes: Axes

    def get_tightbbox(self, renderer: RendererBase | None = None) -> Bbox:
        box = self.get_window_extent(renderer)
        left, right = np.clip(box.intervalx, *self.axes.bbox.intervalx)
        return Bbox.from_extents(left, box.y0, right, box.y1)

    def remove(self) -> None:
        self.axes.legend_ = None


def panel_width(axes: Axes) -> float:
    """In inches. A layout comes later, and may leave it no more than its share of the figure less an axis' words."""
    width = axes.bbox.width / axes.figure.dpi
    place = axes.get_subplotspec()
    if place is None:
        return width
    ratios = np.array(place.get_gridspec().get_width_ratios())
    share = ratios[place.colspan].sum() / ratios.sum() * axes.figure.bbox.width / axes.figure.dpi
    return float(np.clip(share - ROOM_FOR_AN_AXIS, width / 2, width))


def explain_above(row: np.ndarray, key: Key, has_converged: bool) -> None:
    """As the legend of the first axes of the `row`. It runs on above those to its right."""
    first = row[0]
    beside = [axes for axes in row if np.isclose(axes.bbox.y1, first.bbox.y1) and axes.bbox.x0 >= first.bbox.x0]
    room = sum(map(panel_width, beside))
    size = SMALL_SIZE if SAMPLE_WIDTH + max(map(text_width, key)) <= room else NARROW_SIZE
    words = [visible(_broken(name, room - SAMPLE_WIDTH, size)) for name in key]
    raised = ScaledTranslation(0, KEY_GAP + _height_of_power(first), first.figure.dpi_scale_trans)
    first.legend_ = KeyAbove(
        first,
        list(key.values()),
        words,
        ncols=key_columns(words, room),
        loc="lower left",
        bbox_to_anchor=(0, 1),
        bbox_transform=first.transAxes + raised,
        title=None if has_converged else wrapped(MARK, room, size),
        fontsize=size,
        title_fontsize=size,
        **LOOK,
    )
    first.legend_.get_title().set_color(MARK_COLOUR)


def _broken(name: str, inches: float, size: float) -> str:
    """A `factor=level` that is too long for a line breaks after its sign, and not within a word."""
    words = [word.replace("=", "= ") if text_width(word, size) > inches else word for word in name.split(" ")]
    return wrapped(" ".join(words), inches, size)


def _height_of_power(axes: Axes) -> float:
    """Of the power of ten that may stand above the axis, in inches."""
    formatter = axes.yaxis.get_major_formatter()
    formatter.set_locs(list(axes.get_yticks()))
    return text_height(formatter.get_offset(), axes.yaxis.get_offset_text().get_fontproperties().get_size_in_points())
