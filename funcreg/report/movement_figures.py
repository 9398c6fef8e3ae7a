"""Paths in space, rotations, and what normalising hides."""

import re
from collections.abc import Iterator

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from funcreg.curves.names import plain, split_unit
from funcreg.curves.steps.unwrap import Unwrap
from funcreg.curves.units import is_length, two_that_differ
from funcreg.numerics.linear import evenly, members
from funcreg.report.conditions import Condition, name_conditions
from funcreg.report.drawing import Drawing, label, panels, style_of
from funcreg.report.house_style import WIDTH
from funcreg.results.curve_fit import CurveFit

MOST_DRAWN_PATHS = 15  # of each condition
MOST_DRAWN_EXTENTS = 300
MOST_EXTENT_TICKS = 5  # their labels have many digits where the extents differ little
COORDINATE = re.compile(r"(p|t|pos|position)?[xyz]")


def movement_drawings(fit: CurveFit, conditions: list[Condition]) -> Iterator[Drawing]:
    trajectories = fit.trajectories
    positions = list(range(trajectories.n_rotation_channels, trajectories.n_measured))
    if len(positions) in (2, 3) and _are_a_place(fit, positions):
        yield _path(fit, conditions, positions)
    if trajectories.n_rotation_channels:
        yield _rotations(fit, conditions)
    if trajectories.extents:
        yield _extents(fit)


def _are_a_place(fit: CurveFit, channels: list[int]) -> bool:
    """Lengths in one unit; or x, y and z with no unit, unless they are angles."""
    trajectories = fit.trajectories
    units = [split_unit(trajectories.channel_labels[channel]) for channel in channels]
    if any(unit for _, unit in units):
        return all(is_length(unit) for _, unit in units) and not two_that_differ(units)
    angles = [name for step in fit.steps if isinstance(step, Unwrap) for name in step.channels]
    return all(COORDINATE.fullmatch(plain(name)) and name not in angles for name, _ in units)


def _path(fit: CurveFit, conditions: list[Condition], channels: list[int]) -> Drawing:
    trajectories = fit.trajectories
    figure = Figure(figsize=(WIDTH, 5.2), layout="constrained")
    if len(channels) == 3:
        axes = figure.add_subplot(projection="3d")
        axes.set_box_aspect(None, zoom=0.9)
    else:
        axes = figure.add_subplot()
    lines: list[Artist] = []
    for number, condition in enumerate(conditions):
        style = style_of(number)
        for curve in condition.curves[evenly(len(condition.curves), MOST_DRAWN_PATHS)]:
            axes.plot(*_parted(trajectories.values[curve, channels], fit), color=style["color"], lw=0.5, alpha=0.3)
        mean = _parted(fit.estimate(condition.mean).mean[channels], fit)
        lines += axes.plot(*mean, lw=2.4, marker="o", markevery=[0], **style)
    axes.set(**{f"{name}label": trajectories.channel_labels[channel] for name, channel in zip("xyz", channels)})
    name_conditions(figure, lines, conditions)
    caption = "The mean path in space, from the dot onwards, among some recorded paths. Each axis has its own scale."
    return Drawing("path", caption, figure)


def _parted(values: np.ndarray, fit: CurveFit) -> np.ndarray:
    """Rows x points, with a gap between the windows so that no line joins them."""
    return np.insert(values, [window.start for window in fit.trajectories.windows[1:]], np.nan, axis=1)


def _rotations(fit: CurveFit, conditions: list[Condition]) -> Drawing:
    figure, (upper, lower) = panels(2)
    lines: list[Artist] = []
    for number, condition in enumerate(conditions):
        table = fit.rotations(condition.mean.name)
        quaternions = table[["w", "x", "y", "z"]].to_numpy()
        turned = np.degrees(2 * np.arccos(np.abs(quaternions @ quaternions[0]).clip(0, 1)))
        t, turned, radius = _parted(np.array([table["t"], turned, table["band_angle"]]), fit)
        lines += upper.plot(t, turned, **style_of(number))
        lower.plot(t, radius, **style_of(number))
    label(upper, fit.trajectories.axis_label, "angle from the start (degrees)")
    label(lower, fit.trajectories.axis_label, "radius of the band (degrees)")
    lower.set_ylim(0)
    name_conditions(figure, lines, conditions)
    caption = "How far the mean rotation lies from its first pose, and the radius of its band."
    return Drawing("rotation", caption, figure)


def _extents(fit: CurveFit) -> Drawing:
    extents = fit.trajectories.extents
    names = list(fit.conditions().categories)
    figure, grid = panels(len(extents), n_columns=len(extents))
    for axes, (measure, values) in zip(grid, extents.items()):
        for number, curves in enumerate(members(fit.design.cell)):
            shown = values[curves[evenly(len(curves), MOST_DRAWN_EXTENTS)]]
            heights = number + np.linspace(-0.2, 0.2, len(shown))
            axes.plot(shown, heights, ".", color=style_of(number)["color"], alpha=0.6)
            axes.vlines(values[curves].mean(), number - 0.3, number + 0.3, color="black")
        axes.set_yticks(range(len(names)), names)
        axes.locator_params(axis="x", nbins=MOST_EXTENT_TICKS)
        axes.ticklabel_format(axis="x", useOffset=False)
        label(axes, measure, "")
    return Drawing("durations", "What normalising hides: each curve's extent, with the mean of its condition.", figure)
