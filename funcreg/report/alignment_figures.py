"""Curves before and after aligning, and the warps between."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes

from funcreg.curves.timing import axis_of
from funcreg.curves.trajectories import Trajectories
from funcreg.report.axis_words import UNNAMED_AXIS, channel_words
from funcreg.report.bands import (
    thin_lines,
)
from funcreg.report.drawing import (
    Drawing,
    Key,
    LineStyle,
    curves_in_words,
    drop_repeated_labels,
    explain,
    label,
    line_key,
    panels,
    style_of,
)

MOST_CHANNELS = 6

Group = tuple[str, np.ndarray]  # its name, and the curves of it that are drawn


def alignment_drawings(curves: Trajectories, groups: Sequence[Group]) -> Iterator[Drawing]:
    # A turn is measured from the mean rotation at its own time, so it cannot be drawn at another.
    channels = range(curves.n_rotation_channels, curves.n_measured)[:MOST_CHANNELS]
    if channels:
        yield _before_and_after(curves, groups, channels)
    if curves.has_timing:
        yield _warps(curves, groups)


def _before_and_after(curves: Trajectories, groups: Sequence[Group], channels: range) -> Drawing:
    words = channel_words(curves.channel_labels[: curves.n_measured])
    figure, grid = panels(2 * len(channels), n_columns=2)
    for channel, before, after in zip(channels, grid[::2], grid[1::2]):
        for number, (_, rows) in enumerate(groups):
            _draw_as_recorded(before, curves, rows, channel, style_of(number))
            _draw_group(after, curves, curves.t, curves.values[rows, channel], style_of(number))
        after.sharex(before)
        after.sharey(before)
        is_first = channel == channels[0]
        label(before, curves.axis_label, words[channel], "as recorded" if is_first else "")
        label(after, curves.axis_label, "", "aligned" if is_first else "")
    drop_repeated_labels(grid)
    explain(figure, _key(groups))
    which = curves_in_words(sum(len(rows) for _, rows in groups), len(curves.values))
    return Drawing("alignment", f"{which}, before and after aligning.", figure)


def _draw_as_recorded(axes: Axes, curves: Trajectories, rows: np.ndarray, channel: int, style: LineStyle) -> None:
    """Each aligned value was recorded at its point plus its timing."""
    axis = axis_of(curves)
    values = curves.values[rows, channel]
    times = axis.t + (np.nan_to_num(curves.values[rows, -1]) if curves.has_timing else np.zeros(values.shape))
    values = np.where(axis.is_off(times), np.nan, values)
    times = axis.wrapped(times)
    order = np.argsort(times, axis=1)
    _draw_group(axes, curves, np.take_along_axis(times, order, 1), np.take_along_axis(values, order, 1), style)


def _warps(curves: Trajectories, groups: Sequence[Group]) -> Drawing:
    figure, (warps, delays) = panels(2, n_columns=2)
    for number, (_, rows) in enumerate(groups):
        timing = curves.values[rows, -1]
        _draw_group(warps, curves, curves.t, curves.t + timing, style_of(number))
        _draw_group(delays, curves, curves.t, timing, style_of(number))
    warps.plot(curves.t, curves.t, color="black", lw=0.8)
    unmoved = delays.axhline(0, color="black", lw=0.8)
    axis = "position" if curves.axis_label == UNNAMED_AXIS else curves.axis_label
    label(warps, f"aligned {axis}", f"recorded {axis}")
    label(delays, f"aligned {axis}", f"{curves.channel_labels[-1]}: later than on average")
    explain(figure, _key(groups) | {"a curve that was not moved": unmoved})
    caption = "Where each aligned point was recorded, and how much later than on average that is: the timing."
    return Drawing("warps", caption, figure, is_folded=True)


def _draw_group(axes: Axes, curves: Trajectories, t: np.ndarray, values: np.ndarray, style: LineStyle) -> None:
    thin_lines(axes, t, values, style["color"], continuity=curves.continuity, dashes=style["linestyle"])


def _key(groups: Sequence[Group]) -> Key:
    return line_key(name for name, _ in groups) if len(groups) > 1 else {}
