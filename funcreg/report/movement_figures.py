"""Paths in space, rotations, and what normalising hides."""

import re
from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from funcreg.curves.names import plain, split_unit
from funcreg.curves.steps.normalise import Normalise
from funcreg.curves.steps.unwrap import Unwrap
from funcreg.curves.units import is_length, two_that_differ
from funcreg.numerics.linear import evenly, members
from funcreg.report.axis_words import channel_words
from funcreg.report.conditions import Condition, condition_key
from funcreg.report.drawing import (
    MARGIN_HEIGHT,
    Drawing,
    explain,
    label,
    label_lowest_only,
    marker_of,
    panels,
    style_of,
    thinning,
    wrapped,
)
from funcreg.report.house_style import COLUMN, SMALL_SIZE, HouseFigure
from funcreg.results.curve_fit import CurveFit

MOST_DRAWN_PATHS = 15  # of each condition
MOST_DRAWN_EXTENTS = 300
MOST_EXTENT_TICKS = 4  # their labels have many digits where the extents differ little
COORDINATE = re.compile(r"(p|t|pos|position)?[xyz]")
POSITION = re.compile(r"(p|t|pos|position)[xyz]")
PATH_HEIGHT = 3.2  # inches
NAME_WIDTH = 1.0  # inches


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
    """Lengths in one unit. Joint angles are named x, y and z as often as places are, so with no unit it takes more."""
    trajectories = fit.trajectories
    units = [split_unit(trajectories.channel_labels[channel]) for channel in channels]
    if any(unit for _, unit in units):
        return all(is_length(unit) for _, unit in units) and not two_that_differ(units)
    angles = [name for step in fit.steps if isinstance(step, Unwrap) for name in step.channels]
    if any(name in angles for name, _ in units):
        return False
    names = [plain(name) for name, _ in units]
    is_part_of_a_pose = trajectories.n_rotation_channels > 0
    has_a_length = any(isinstance(step, Normalise) and step.by == "distance" for step in fit.steps)
    is_a_plane = names == ["x", "y"]  # a joint has three angles
    pattern = COORDINATE if is_part_of_a_pose or has_a_length or is_a_plane else POSITION
    return all(pattern.fullmatch(name) for name in names)


def _path(fit: CurveFit, conditions: list[Condition], channels: list[int]) -> Drawing:
    trajectories = fit.trajectories
    if len(channels) == 3:
        # Labels in three dimensions lie where no layout looks for them, so the box leaves them room.
        figure: Figure = HouseFigure(figsize=(COLUMN, PATH_HEIGHT))
        axes = figure.add_subplot(projection="3d")
        axes.set_box_aspect(None, zoom=0.85)
        axes.locator_params(nbins=4)
        axes.tick_params(pad=-1)
    else:
        figure, (axes,) = panels(1, height=PATH_HEIGHT - MARGIN_HEIGHT)
    for number, condition in enumerate(conditions):
        style = style_of(number)
        recorded = trajectories.values[condition.curves[evenly(len(condition.curves), MOST_DRAWN_PATHS)]][:, channels]
        if len(recorded):
            # One line for all, with a gap after each.
            gapped = [np.pad(_parted(own, fit), ((0, 0), (0, 1)), constant_values=np.nan) for own in recorded]
            axes.plot(*np.hstack(gapped), color=style["color"], lw=0.4, alpha=0.35)
        mean = _parted(fit.estimate(condition.mean).mean[channels], fit)
        axes.plot(*mean, lw=1.8, marker="o", markevery=[0], zorder=4, **style)
    words = channel_words(trajectories.channel_labels)
    axes.set(**{f"{name}label": words[channel] for name, channel in zip("xyz", channels)})
    explain(figure, condition_key(conditions))
    caption = "The mean path, from the dot onwards, among some recorded paths. Each axis has its own scale."
    return Drawing("path", caption, figure)


def _parted(values: np.ndarray, fit: CurveFit) -> np.ndarray:
    """Rows x points, with a gap between the windows so that no line joins them."""
    return np.insert(values, [window.start for window in fit.trajectories.windows[1:]], np.nan, axis=1)


def _rotations(fit: CurveFit, conditions: list[Condition]) -> Drawing:
    figure, (upper, lower) = panels(2)
    for number, condition in enumerate(conditions):
        table = fit.rotations(condition.mean.name)
        quaternions = table[["w", "x", "y", "z"]].to_numpy()
        turned = np.degrees(2 * np.arccos(np.abs(quaternions @ quaternions[0]).clip(0, 1)))
        t, turned, radius = _parted(np.array([table["t"], turned, table["band_angle"]]), fit)
        upper.plot(t, turned, **style_of(number))
        lower.plot(t, radius, **style_of(number))
    label(upper, fit.trajectories.axis_label, "angle from the start (degrees)")
    label(lower, fit.trajectories.axis_label, "radius of the band (degrees)")
    lower.set_ylim(0)
    label_lowest_only([upper, lower])
    explain(figure, condition_key(conditions))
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
            axes.plot(shown, heights, marker_of(number), color=style_of(number)["color"], alpha=0.6, ms=3, mew=0)
            axes.vlines(values[curves].mean(), number - 0.3, number + 0.3, color="black")
        axes.set_yticks(range(len(names)), [wrapped(name, NAME_WIDTH, SMALL_SIZE) for name in names])
        axes.locator_params(axis="x", nbins=MOST_EXTENT_TICKS)
        axes.ticklabel_format(axis="x", useOffset=False)
        label(axes, measure, "")
    sizes = np.bincount(fit.design.cell)
    caption = "What normalising hides: each curve's extent, with the mean of its condition."
    caption += thinning(sizes.clip(max=MOST_DRAWN_EXTENTS).sum(), sizes.sum())
    return Drawing("durations", caption, figure, is_folded=True)
