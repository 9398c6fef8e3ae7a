"""The figures of a fit with curves as the response."""

from collections.abc import Iterator
from itertools import groupby, product

import numpy as np
from matplotlib.axes import Axes

from funcreg.curves.holes import Continuity
from funcreg.formula.terms import Term
from funcreg.numerics.splines import SplineBasis
from funcreg.report.alignment_figures import alignment_drawings
from funcreg.report.conditions import Condition, conditions_of, name_conditions
from funcreg.report.drawing import (
    BLUE,
    Drawing,
    band_words,
    draw_band,
    draw_effect,
    label,
    panels,
    style_of,
    thin_lines,
)
from funcreg.report.movement_figures import movement_drawings
from funcreg.report.per_curve_figures import per_curve_drawings
from funcreg.report.sentences import reference_in_words
from funcreg.report.step_figures import step_drawings
from funcreg.results.curve_fit import CurveFit
from funcreg.results.unknown_timing import can_show_an_effect

MOST_CHANNELS = 12
MOST_PANELS = 12
MOST_EFFECT_FIGURES = 12
N_DRAWN_DRAWS = 20
N_BASIS_POINTS = 600


def curve_drawings(fit: CurveFit) -> Iterator[Drawing]:
    conditions = conditions_of(fit)
    if fit.provenance.kind == "mean":
        yield mean_drawing(fit)
    yield from effect_drawings(fit)
    yield _curves(fit, conditions)
    if fit.trajectories.has_timing:
        yield from alignment_drawings(fit.trajectories, [(own.mean.name, own.curves) for own in conditions])
    yield from per_curve_drawings(fit, conditions)
    yield from movement_drawings(fit, conditions)
    yield from step_drawings(fit.steps)
    yield _residuals(fit, conditions)
    if fit.posterior.basis is not None:
        yield _basis(fit, fit.posterior.basis)


def _channels(fit: CurveFit) -> range:
    return range(min(len(fit.trajectories.channels), MOST_CHANNELS))


def cut_short(fit: CurveFit) -> str:
    return (
        f" Only the first {MOST_CHANNELS} channels are drawn." if len(fit.trajectories.channels) > MOST_CHANNELS else ""
    )


def mean_drawing(fit: CurveFit) -> Drawing:
    trajectories = fit.trajectories
    labels = fit.axes(fit.reported[0]).channel_labels
    mean = fit.reported[0]
    draws = fit.posterior.few_draws(mean, fit.estimate(mean), fit.provenance.seed, N_DRAWN_DRAWS)
    figure, grid = panels(len(_channels(fit)))
    for channel, axes in enumerate(grid):
        thin_lines(
            axes,
            trajectories.t,
            draws[:, channel],
            "0.25",
            opacity=0.35,
            continuity=trajectories.continuity,
        )
        draw_band(axes, trajectories.t, fit.estimate(mean), channel, continuity=trajectories.continuity)
        label(axes, trajectories.axis_label, labels[channel])
    caption = f"The mean, with {N_DRAWN_DRAWS} of its draws. {band_words(fit.provenance.level)}{cut_short(fit)}"
    return Drawing("mean", caption, figure)


def effect_drawings(fit: CurveFit) -> Iterator[Drawing]:
    trajectories = fit.trajectories
    labels = fit.axes(fit.reported[0]).channel_labels
    channels = _channels(fit)
    margin = fit.provenance.equivalent_within
    can_show = can_show_an_effect(trajectories, fit.steps)
    pages = _pages(fit)
    for number, terms in enumerate(pages[:MOST_EFFECT_FIGURES], 1):
        side_by_side = len(terms) > 1 and len(channels) in (2, 3)
        figure, grid = panels(len(terms) * len(channels), len(channels) if side_by_side else None)
        for axes, (term, channel) in zip(grid, product(terms, channels)):
            draw_effect(axes, trajectories.t, fit.departure(term), channel, margin, trajectories.continuity, can_show)
            per_unit = f" per unit {term.effects[0].variable}" if term.kind == "slope" else ""
            change = f"change in {labels[channel]}{per_unit}"
            if term.kind == "mean":
                change = f"{labels[channel]} less {reference_in_words(fit)}"
            label(axes, trajectories.axis_label, change, term.name)
        shown = f"{terms[0].kind.capitalize()} for {terms[0].family}"
        if terms[0].kind == "mean":
            shown = f"The mean less {reference_in_words(fit)}"
        caption = f"{shown}. {band_words(fit.provenance.level)}"
        caption += " Orange marks where it excludes zero."
        if not can_show.all():
            caption += " Timing is not marked where the mean shape is too flat to show it."
        if margin:
            caption += " Hatching marks where it lies within the margin of equivalence."
        if number == MOST_EFFECT_FIGURES and len(pages) > number:
            caption += " Further terms are in curves.csv."
        yield Drawing(f"effect-{number}", caption + cut_short(fit), figure)


def _pages(fit: CurveFit) -> list[list[Term]]:
    """The effects of each figure: a family, or as much of one as fits."""
    n_fitting = max(1, MOST_PANELS // len(_channels(fit)))
    pages = []
    for _, family in groupby(fit.effects, lambda term: term.family):
        terms = list(family)
        pages += [terms[first : first + n_fitting] for first in range(0, len(terms), n_fitting)]
    return pages


def _curves(fit: CurveFit, conditions: list[Condition]) -> Drawing:
    trajectories = fit.trajectories
    figure, grid = panels(len(_channels(fit)))
    for channel, axes in enumerate(grid):
        lines = []
        for number, condition in enumerate(conditions):
            colour = style_of(number)["color"] if len(conditions) > 1 else "0.5"
            _draw_recorded(axes, fit, condition.curves, trajectories.values[condition.curves, channel], colour)
            lines.append(
                draw_band(
                    axes,
                    trajectories.t,
                    fit.estimate(condition.mean),
                    channel,
                    number,
                    interval=False,
                    continuity=trajectories.continuity,
                )
            )
        label(axes, trajectories.axis_label, trajectories.channel_labels[channel])
    name_conditions(figure, lines, conditions)
    n_drawn = sum(len(condition.curves) for condition in conditions)
    n_curves = fit.provenance.n_curves
    which = "The curves" if n_drawn == n_curves else f"{n_drawn} of the {n_curves:,} curves"
    means = "the means and their bands" if len(conditions) > 1 else "the mean and its band"
    return Drawing("curves", f"{which}, under {means}.", figure)


def _draw_recorded(axes: Axes, fit: CurveFit, curves: np.ndarray, values: np.ndarray, colour: str) -> None:
    times = fit.trajectories.times[curves]
    thin_lines(axes, times, values, colour, continuity=fit.trajectories.continuity)
    if fit.trajectories.is_sparse:
        axes.plot(times.ravel(), values.ravel(), ".", color=colour, ms=2.5, alpha=0.5)


def _residuals(fit: CurveFit, conditions: list[Condition]) -> Drawing:
    """A panel for each condition where there is one channel, and else for each channel."""
    trajectories = fit.trajectories
    by_condition = len(trajectories.channels) == 1
    figure, grid = panels(len(conditions) if by_condition else len(_channels(fit)))
    for number, condition in enumerate(conditions):
        residuals = trajectories.values[condition.curves]
        if len(condition.curves):
            residuals = residuals - fit.fitted_values(condition.curves)
        title = condition.mean.name if by_condition and len(conditions) > 1 else ""
        for channel in _channels(fit):
            axes = grid[number if by_condition else channel]
            _draw_recorded(axes, fit, condition.curves, residuals[:, channel], style_of(number)["color"])
            axes.axhline(0, color="0.3", lw=0.8)
            label(axes, trajectories.axis_label, f"residual of {trajectories.channel_labels[channel]}", title)
    if by_condition:
        for axes in grid[1:]:
            axes.sharey(grid[0])
        grid[0].autoscale()
    caption = "Each curve less its fitted mean. Look for wild curves, and for spread that differs."
    return Drawing("residuals", caption, figure)


def _basis(fit: CurveFit, basis: SplineBasis) -> Drawing:
    trajectories = fit.trajectories
    figure, (axes,) = panels(1)
    figure.set_figheight(2.2)
    fine = trajectories.t[0] + trajectories.span * np.linspace(0, 1, N_BASIS_POINTS)
    thin_lines(
        axes,
        fine,
        basis.at(trajectories.on_unit_axis(fine)).T,
        BLUE,
        opacity=1.0,
        continuity=Continuity(trajectories.omitted),
    )
    label(axes, trajectories.axis_label, "basis function")
    return Drawing("basis", f"The {basis.size} cubic B-splines that the estimates are made of.", figure)
