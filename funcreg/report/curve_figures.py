"""The figures of a fit with curves as the response."""

from collections.abc import Iterator
from itertools import groupby, product
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from funcreg.formula.terms import Term
from funcreg.numerics.linear import evenly, members
from funcreg.report.drawing import (
    BLUE,
    MOST_DRAWN_CURVES,
    WIDTH,
    Drawing,
    band_words,
    draw_band,
    draw_effect,
    label,
    legend,
    panels,
    style_of,
    thin_lines,
)
from funcreg.results.curve_fit import CurveFit

MOST_CHANNELS = 12
MOST_PANELS = 12
MOST_EFFECT_FIGURES = 12
MOST_CONDITIONS = 12


def curve_drawings(fit: CurveFit) -> Iterator[Drawing]:
    trajectories = fit.trajectories
    if fit.record.kind == "mean":
        yield _mean(fit)
    yield from _effects(fit)
    yield _curves(fit)
    if len(_path_channels(fit)) in (2, 3):
        yield _path(fit)
    if trajectories.rotation_centre is not None:
        yield _rotations(fit)
    if trajectories.extents:
        yield _extents(fit)
    yield _residuals(fit)
    if fit.basis is not None:
        yield _basis(fit)


def _channels(fit: CurveFit) -> range:
    return range(min(len(fit.trajectories.channels), MOST_CHANNELS))


def _cut_short(fit: CurveFit) -> str:
    return f" Only the first {MOST_CHANNELS} channels are drawn." * (len(fit.trajectories.channels) > MOST_CHANNELS)


def _conditions(fit: CurveFit) -> list[tuple[str, np.ndarray, Term]]:
    """The finest cells that have a reported mean, each with some of its curves."""
    means = [term for term in fit.reported if term.kind == "mean"]
    finest = max(means, key=lambda term: len(term.given))
    chosen = [term for term in means if [name for name, _ in term.given] == [name for name, _ in finest.given]]
    cells, conditions = fit.conditions(), []
    for term in chosen[:MOST_CONDITIONS]:
        wanted = [f", {name}={level}, " for name, level in term.given]
        matching = [cell for cell in cells.categories if all(part in f", {cell}, " for part in wanted)]
        curves = np.flatnonzero(cells.isin(matching))
        conditions.append(
            (term.name, curves[evenly(len(curves), MOST_DRAWN_CURVES // len(chosen[:MOST_CONDITIONS]))], term)
        )
    return conditions


def _mean(fit: CurveFit) -> Drawing:
    trajectories, estimate, draws = fit.trajectories, fit.estimate(fit.reported[0]), fit.draws()
    figure, grid = panels(len(_channels(fit)))
    for channel, axes in enumerate(grid):
        thin_lines(axes, trajectories.t, draws[evenly(len(draws), 20), channel], "0.25", 0.35)
        draw_band(axes, trajectories.t, estimate, channel)
        label(axes, trajectories.axis_label, trajectories.channel_labels[channel])
    return "mean", f"The mean, with 20 of its draws. {band_words(fit.record.level)}{_cut_short(fit)}", figure


def _effects(fit: CurveFit) -> Iterator[Drawing]:
    trajectories, channels = fit.trajectories, _channels(fit)
    pages = []
    for _, family in groupby((term for term in fit.reported if term.kind != "mean"), lambda term: term.family):
        terms, step = list(family), max(1, MOST_PANELS // len(channels))
        pages += [terms[first : first + step] for first in range(0, len(terms), step)]
    for number, terms in enumerate(pages[:MOST_EFFECT_FIGURES], 1):
        side_by_side = len(terms) > 1 and len(channels) in (2, 3)
        figure, grid = panels(len(terms) * len(channels), len(channels) if side_by_side else None)
        for axes, (term, channel) in zip(grid, product(terms, channels)):
            draw_effect(axes, trajectories.t, fit.estimate(term), channel, fit.record.equivalent_within)
            per = f" per unit {term.effects[0][0]}" if term.kind == "slope" else ""
            label(axes, trajectories.axis_label, f"change in {trajectories.channel_labels[channel]}{per}", term.name)
        caption = f"{terms[0].kind.capitalize()} for {terms[0].family}. {band_words(fit.record.level)}"
        caption += " Orange marks where it excludes zero."
        caption += " Hatching marks where it lies within the margin of equivalence." * bool(
            fit.record.equivalent_within
        )
        caption += " Further terms are in curves.csv." * (number == MOST_EFFECT_FIGURES < len(pages))
        yield f"effect-{number}", caption + _cut_short(fit), figure


def _curves(fit: CurveFit) -> Drawing:
    trajectories, conditions = fit.trajectories, _conditions(fit)
    figure, grid = panels(len(_channels(fit)))
    for channel, axes in enumerate(grid):
        lines = []
        for number, (_, curves, term) in enumerate(conditions):
            colour = style_of(number)["color"] if len(conditions) > 1 else "0.5"
            _draw_recorded(axes, fit, curves, trajectories.values[curves, channel], colour)
            lines.append(draw_band(axes, trajectories.t, fit.estimate(term), channel, number, interval=False))
        label(axes, trajectories.axis_label, trajectories.channel_labels[channel])
    if len(conditions) > 1:
        legend(figure, lines, [name for name, _, _ in conditions])
    n_drawn = sum(len(curves) for _, curves, _ in conditions)
    which = "The curves" if n_drawn == fit.record.n_curves else f"{n_drawn} of the {fit.record.n_curves:,} curves"
    return (
        "curves",
        f"{which}, under {'the means and their bands' if len(conditions) > 1 else 'the mean and its band'}.",
        figure,
    )


def _draw_recorded(axes: Any, fit: CurveFit, curves: np.ndarray, values: np.ndarray, colour: str) -> None:
    times = fit.trajectories.times[curves]
    thin_lines(axes, times, values, colour)
    if fit.trajectories.own_t is not None:
        axes.plot(times.ravel(), values.ravel(), ".", color=colour, ms=2.5, alpha=0.5)


def _path_channels(fit: CurveFit) -> list[int]:
    return list(range(3 * (fit.trajectories.rotation_centre is not None), len(fit.trajectories.channels)))


def _path(fit: CurveFit) -> Drawing:
    trajectories, channels, conditions = fit.trajectories, _path_channels(fit), _conditions(fit)
    figure = Figure(figsize=(WIDTH, 5.2), layout="constrained")
    axes: Any = figure.add_subplot(projection="3d" if len(channels) == 3 else None)
    lines = []
    for number, (_, curves, term) in enumerate(conditions):
        style, mean = style_of(number), fit.estimate(term).mean[channels]
        for curve in curves[evenly(len(curves), 15)]:
            axes.plot(*trajectories.values[curve, channels], color=style["color"], lw=0.5, alpha=0.3)
        lines += axes.plot(*mean, lw=2.4, marker="o", markevery=[0], **style)
    axes.set(**{f"{name}label": trajectories.channel_labels[channel] for name, channel in zip("xyz", channels)})
    if len(channels) == 3:
        axes.set_box_aspect(None, zoom=0.9)
    if len(conditions) > 1:
        legend(figure, lines, [name for name, _, _ in conditions])
    return (
        "path",
        "The mean path in space, from the dot onwards, among some recorded paths. Each axis has its own scale.",
        figure,
    )


def _rotations(fit: CurveFit) -> Drawing:
    figure, (upper, lower) = panels(2)
    conditions, lines = _conditions(fit), []
    for number, (name, _, _) in enumerate(conditions):
        table = fit.rotations(name)
        quaternions = table[["w", "x", "y", "z"]].to_numpy()
        turned = np.degrees(2 * np.arccos(np.abs(quaternions @ quaternions[0]).clip(0, 1)))
        lines += upper.plot(table["t"], turned, **style_of(number))
        lower.plot(table["t"], table["band_angle"], **style_of(number))
    label(upper, fit.trajectories.axis_label, "angle from the start (degrees)")
    label(lower, fit.trajectories.axis_label, "radius of the band (degrees)")
    lower.set_ylim(0)
    if len(conditions) > 1:
        legend(figure, lines, [name for name, _, _ in conditions])
    return "rotation", "How far the mean rotation lies from its first pose, and the radius of its band.", figure


def _extents(fit: CurveFit) -> Drawing:
    extents, cells = fit.trajectories.extents, fit.conditions()
    figure, grid = panels(len(extents), len(extents))
    for axes, (measure, values) in zip(grid, extents.items()):
        for number, curves in enumerate(members(fit.design.cell)):
            shown = values[curves[evenly(len(curves), 300)]]
            axes.plot(
                shown, number + np.linspace(-0.2, 0.2, len(shown)), ".", color=style_of(number)["color"], alpha=0.6
            )
            axes.vlines(values[curves].mean(), number - 0.3, number + 0.3, color="black")
        axes.set_yticks(range(len(cells.categories)), list(cells.categories))
        label(axes, measure, "")
    return "durations", "What normalising hides: each curve's extent, with the mean of its condition.", figure


def _residuals(fit: CurveFit) -> Drawing:
    trajectories, conditions = fit.trajectories, _conditions(fit)
    is_apart = len(trajectories.channels) == 1
    figure, grid = panels(len(conditions) if is_apart else len(_channels(fit)))
    for number, (name, curves, _) in enumerate(conditions):
        residuals = (
            trajectories.values[curves] - fit.fitted_values(curves) if len(curves) else trajectories.values[curves]
        )
        for channel in _channels(fit):
            axes = grid[number if is_apart else channel]
            _draw_recorded(axes, fit, curves, residuals[:, channel], style_of(number)["color"])
            axes.axhline(0, color="0.3", lw=0.8)
            title = name * (is_apart and len(conditions) > 1)
            label(axes, trajectories.axis_label, f"residual of {trajectories.channel_labels[channel]}", title)
    if is_apart:
        for axes in grid[1:]:
            axes.sharey(grid[0])
        grid[0].autoscale()
    return "residuals", "Each curve less its fitted mean. Look for wild curves, and for spread that differs.", figure


def _basis(fit: CurveFit) -> Drawing:
    trajectories, basis = fit.trajectories, fit.posterior.basis
    assert basis is not None
    figure, (axes,) = panels(1)
    figure.set_figheight(2.2)
    fine = trajectories.t[0] + trajectories.span * np.linspace(0, 1, 600)
    thin_lines(axes, fine, basis.at(trajectories.on_unit_axis(fine)).T, BLUE, 1.0)
    label(axes, trajectories.axis_label, "basis function")
    return "basis", f"The {basis.size} cubic B-splines that the estimates are made of.", figure
