"""Curves before and after aligning, and the warps between."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from funcreg.curves.timing import axis_of
from funcreg.curves.trajectories import Trajectories
from funcreg.report.drawing import Drawing, label, legend, panels, style_of, thin_lines

MOST_CHANNELS = 6

Group = tuple[str, np.ndarray]  # its name, and the curves of it that are drawn


def alignment_drawings(curves: Trajectories, groups: Sequence[Group]) -> Iterator[Drawing]:
    # A turn is measured from the mean rotation at its own time, so it cannot be drawn at another.
    channels = range(curves.n_rotation_channels, curves.n_measured)[:MOST_CHANNELS]
    n_drawn = sum(len(rows) for _, rows in groups)
    which = "The curves" if n_drawn == len(curves.values) else f"{n_drawn} of the {len(curves.values):,} curves"
    if channels:
        yield _before_and_after(curves, groups, channels, which)
    if curves.has_timing:
        yield _warps(curves, groups)


def _before_and_after(curves: Trajectories, groups: Sequence[Group], channels: range, which: str) -> Drawing:
    figure, grid = panels(2 * len(channels), n_columns=2)
    for channel, before, after in zip(channels, grid[::2], grid[1::2]):
        for number, (_, rows) in enumerate(groups):
            colour = style_of(number)["color"]
            _draw_as_recorded(before, curves, rows, channel, colour)
            thin_lines(after, curves.t, curves.values[rows, channel], colour, continuity=curves.continuity)
        after.sharex(before)
        after.sharey(before)
        is_first = channel == channels[0]
        label(before, curves.axis_label, curves.channel_labels[channel], "before" if is_first else "")
        label(after, curves.axis_label, "", "after" if is_first else "")
    if len(groups) > 1:
        legend(figure, _keys(groups), [name for name, _ in groups])
    return Drawing("alignment", f"{which}, before and after aligning.", figure)


def _draw_as_recorded(axes: Axes, curves: Trajectories, rows: np.ndarray, channel: int, colour: str) -> None:
    """Each aligned value was recorded at its point plus its timing."""
    axis = axis_of(curves)
    values = curves.values[rows, channel]
    times = axis.t + (np.nan_to_num(curves.values[rows, -1]) if curves.has_timing else np.zeros(values.shape))
    values = np.where(axis.is_off(times), np.nan, values)
    times = axis.wrapped(times)
    order = np.argsort(times, axis=1)
    in_order = [np.take_along_axis(array, order, axis=1) for array in (times, values)]
    thin_lines(axes, in_order[0], in_order[1], colour, continuity=curves.continuity)


def _warps(curves: Trajectories, groups: Sequence[Group]) -> Drawing:
    figure, (warps, delays) = panels(2, n_columns=2)
    for number, (_, rows) in enumerate(groups):
        colour = style_of(number)["color"]
        timing = curves.values[rows, -1]
        thin_lines(warps, curves.t, curves.t + timing, colour, continuity=curves.continuity)
        thin_lines(delays, curves.t, timing, colour, continuity=curves.continuity)
    warps.plot(curves.t, curves.t, color="0.2", lw=0.8)
    delays.axhline(0, color="0.2", lw=0.8)
    label(warps, f"aligned {curves.axis_label}", f"recorded {curves.axis_label}", "warps")
    label(delays, f"aligned {curves.axis_label}", curves.channel_labels[-1], "how much later")
    if len(groups) > 1:
        legend(figure, _keys(groups), [name for name, _ in groups])
    caption = "Where each aligned point was recorded, and how much later than on average that is: the timing."
    return Drawing("warps", caption, figure)


def _keys(groups: Sequence[Group]) -> list[Artist]:
    return [Line2D([], [], color=style_of(number)["color"]) for number in range(len(groups))]
