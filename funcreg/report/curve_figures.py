"""The figures of a fit with curves as the response."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from funcreg.curves.holes import Continuity
from funcreg.formula.terms import Term
from funcreg.numerics.splines import SplineBasis
from funcreg.report.alignment_figures import alignment_drawings
from funcreg.report.axis_words import channel_words, effect_words
from funcreg.report.bands import (
    band_key,
    band_words,
    draw_band,
    draw_effect,
    draw_line,
    draw_zero,
    effect_key,
    thin_lines,
)
from funcreg.report.conditions import Condition, condition_key, conditions_of
from funcreg.report.drawing import (
    BLUE,
    Drawing,
    curves_in_words,
    explain,
    label,
    label_lowest_only,
    line_key,
    marker_of,
    panels,
    style_of,
    thin_sample,
    thinning,
)
from funcreg.report.movement_figures import movement_drawings
from funcreg.report.per_curve_figures import per_curve_drawings
from funcreg.report.sentences import reference_in_words
from funcreg.report.spread import sd_of_curves
from funcreg.report.standard_figure import standard_drawings
from funcreg.report.step_figures import step_drawings
from funcreg.results.curve_fit import CurveFit
from funcreg.results.unknown_timing import can_show_an_effect

MOST_CHANNELS = 12
MOST_PANELS = 12
MOST_EFFECT_FIGURES = 12
MOST_EFFECT_PANELS = 36  # in all of them: each takes time to draw, and nobody reads a hundred
N_DRAWN_DRAWS = 20
N_BASIS_POINTS = 600
MOST_SIDE_BY_SIDE = 3
BASIS_HEIGHT = 1.5  # inches


def curve_drawings(fit: CurveFit) -> Iterator[Drawing]:
    conditions = conditions_of(fit)
    first, *others = standard_drawings(fit)
    yield from (first, _curves(fit, conditions), *others)
    yield from per_curve_drawings(fit, conditions)
    if fit.trajectories.has_timing:
        yield from alignment_drawings(fit.trajectories, [(own.mean.name, own.curves) for own in conditions])
    yield from movement_drawings(fit, conditions)
    yield from estimate_drawings(fit)
    yield from step_drawings(fit.steps)
    yield _residuals(fit, conditions)
    if fit.posterior.basis is not None:
        yield _basis(fit, fit.posterior.basis)


def _channels(fit: CurveFit) -> range:
    return range(min(len(fit.trajectories.channels), MOST_CHANNELS))


def cut_short(fit: CurveFit) -> str:
    """What a caption adds where there are too many channels."""
    if len(fit.trajectories.channels) <= MOST_CHANNELS:
        return ""
    return f" Only the first {MOST_CHANNELS} channels are drawn."


def estimate_drawings(fit: CurveFit) -> Iterator[Drawing]:
    """Each estimate by itself, in more detail than the standard figure has."""
    if fit.provenance.kind == "mean":
        yield _draws(fit)
    yield from _effects(fit)


def _draws(fit: CurveFit) -> Drawing:
    trajectories = fit.trajectories
    mean = fit.reported[0]
    words = channel_words(fit.axes(mean).channel_labels)
    draws = fit.posterior.few_draws(mean, fit.estimate(mean), fit.provenance.seed, N_DRAWN_DRAWS)
    figure, grid = _channel_panels(fit)
    for channel, axes in enumerate(grid):
        thin_lines(axes, trajectories.t, draws[:, channel], "0.25", opacity=0.5, continuity=trajectories.continuity)
        line = draw_band(axes, trajectories, fit.estimate(mean), channel)
        label(axes, trajectories.axis_label, words[channel])
    label_lowest_only(grid)
    explain(figure, {"mean": line, "a draw of it": thin_sample("0.25")} | band_key(fit.provenance.level))
    caption = f"The mean, with {N_DRAWN_DRAWS} of its draws. {band_words(fit.provenance.level)}{cut_short(fit)}"
    return Drawing("draws", caption, figure, is_folded=not fit.provenance.prior_only)


def _effects(fit: CurveFit) -> Iterator[Drawing]:
    pages = _pages(fit)
    n_panels_so_far = np.cumsum([len(terms) * len(_channels(fit)) for terms in pages])
    n_figures = min(int(np.sum(n_panels_so_far <= MOST_EFFECT_PANELS)), MOST_EFFECT_FIGURES)
    for number, terms in enumerate(pages[:n_figures], 1):
        caption = _effects_caption(fit, terms[0])
        if number == n_figures and len(pages) > number:
            caption += " Further terms are in curves.csv."
        yield Drawing(f"effect-{number}", caption + cut_short(fit), _effects_figure(fit, terms), is_folded=True)


def _effects_figure(fit: CurveFit, terms: list[Term]) -> Figure:
    along = fit.axes(terms[0])
    words = channel_words(along.channel_labels)
    channels = _channels(fit)
    margin = fit.provenance.equivalent_within
    side_by_side = 1 < len(channels) <= MOST_SIDE_BY_SIDE
    figure, grid = panels(len(terms) * len(channels), len(channels) if side_by_side else None)
    for axes, (term, channel) in zip(grid, product(terms, channels)):
        draw_effect(axes, along, fit.departure(term), channel, margin)
        label(axes, along.axis_label, effect_words(term, words[channel], reference_in_words(fit)), term.name)
    label_lowest_only(grid)
    explain(figure, effect_key(fit.provenance.level, margin))
    return figure


def _effects_caption(fit: CurveFit, term: Term) -> str:
    shown = f"{term.kind.capitalize()} for {term.family}"
    if term.kind == "mean":
        shown = f"The mean less {reference_in_words(fit)}"
    caption = f"{shown}. {band_words(fit.provenance.level)} Shading marks where the light one excludes zero."
    if not can_show_an_effect(fit.trajectories, fit.steps).all():
        caption += " Timing is not marked where the mean shape is too flat to show it."
    if fit.provenance.equivalent_within:
        caption += " Hatching marks where it lies within the margin of equivalence."
    return caption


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
    figure, grid = _channel_panels(fit)
    for channel, (axes, words) in enumerate(zip(grid, channel_words(trajectories.channel_labels))):
        for number, condition in enumerate(conditions):
            colour = style_of(number)["color"] if len(conditions) > 1 else "0.5"
            recorded = trajectories.values[condition.curves, channel]
            _draw_recorded(axes, fit, condition.curves, recorded, colour=colour, marker=marker_of(number))
            mean = fit.estimate(condition.mean).mean[channel]
            draw_line(axes, trajectories, mean, style_of(number), is_bold=True)
        label(axes, trajectories.axis_label, words)
    label_lowest_only(grid)
    explain(figure, condition_key(conditions) | {"a recorded curve": thin_sample("0.5")})
    n_drawn = sum(len(condition.curves) for condition in conditions)
    which = curves_in_words(n_drawn, fit.provenance.n_curves)
    means = "the means" if len(conditions) > 1 else "the mean"
    return Drawing("curves", f"{which}, under {means}.{cut_short(fit)}", figure)


def _channel_panels(fit: CurveFit) -> tuple[Figure, list[Axes]]:
    """A few lie side by side, as in the standard figure."""
    n_channels = len(_channels(fit))
    return panels(n_channels, n_channels if n_channels <= MOST_SIDE_BY_SIDE else None)


def _draw_recorded(
    axes: Axes, fit: CurveFit, curves: np.ndarray, values: np.ndarray, *, colour: str, marker: str
) -> None:
    """`values` is curves x points. Those of sparse curves are marked."""
    times = fit.trajectories.times[curves]
    thin_lines(axes, times, values, colour, continuity=fit.trajectories.continuity)
    if fit.trajectories.is_sparse:
        axes.plot(times.ravel(), values.ravel(), marker, color=colour, ms=1.5, mew=0, alpha=0.6)


def _residuals(fit: CurveFit, conditions: list[Condition]) -> Drawing:
    trajectories = fit.trajectories
    figure, grid = _channel_panels(fit)
    for number, condition in enumerate(conditions):
        if not len(condition.curves):
            continue
        style = style_of(number)
        marker = marker_of(number)
        residuals = trajectories.values[condition.curves] - fit.fitted_values(condition.curves)
        about_zero = replace(trajectories.take(condition.curves), values=residuals)
        for channel, axes in enumerate(grid):
            _draw_recorded(axes, fit, condition.curves, residuals[:, channel], colour=style["color"], marker=marker)
            sd = sd_of_curves(about_zero, np.arange(len(residuals)), channel, np.zeros(len(trajectories.t)))
            draw_line(axes, trajectories, sd, style, is_bold=True)
    for axes, words in zip(grid, channel_words(trajectories.channel_labels)):
        draw_zero(axes)
        label(axes, trajectories.axis_label, f"residual of {words}")
    label_lowest_only(grid)
    names = [f"sd for {own.mean.name}" for own in conditions] if len(conditions) > 1 else ["sd"]
    explain(figure, line_key(names) | {"a curve's residual": thin_sample("0.5")})
    caption = "Each drawn curve less its fitted mean. Look for wild curves, and for spread that differs."
    caption += thinning(sum(len(own.curves) for own in conditions), fit.provenance.n_curves)
    return Drawing("residuals", caption, figure, is_folded=True)


def _basis(fit: CurveFit, basis: SplineBasis) -> Drawing:
    trajectories = fit.trajectories
    figure, (axes,) = panels(1)
    figure.set_figheight(BASIS_HEIGHT)
    fine = trajectories.t[0] + trajectories.span * np.linspace(0, 1, N_BASIS_POINTS)
    splines = basis.at(trajectories.on_unit_axis(fine)).T
    thin_lines(axes, fine, splines, BLUE, opacity=1.0, continuity=Continuity(trajectories.omitted))
    label(axes, trajectories.axis_label, "basis function")
    return Drawing("basis", f"The {basis.size} cubic B-splines that the estimates are made of.", figure, is_folded=True)
