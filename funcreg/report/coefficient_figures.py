"""A scalar regression's coefficient curves, over the curves that they weigh."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from funcreg.formula.terms import Term
from funcreg.models.scalar.fields import Field
from funcreg.numerics.linear import TINY, evenly
from funcreg.report.bands import (
    band_key,
    draw_effect,
    draw_line,
    draw_zero,
    mark_regions,
    region_key,
    shade_between,
    spans_of,
    thin_lines,
)
from funcreg.report.drawing import (
    BAND_OPACITY,
    BLUE,
    ESTIMATE,
    Drawing,
    Key,
    drop_repeated_labels,
    explain,
    give_one_scale,
    label,
    label_lowest_only,
    panels,
    shading,
    style_of,
    thin_sample,
)
from funcreg.report.house_style import LABEL_SIZE
from funcreg.report.margins import text_width
from funcreg.report.numbers import percent
from funcreg.report.predictor_words import PRIOR_SHARES, coefficient_label, curve_label, term_title
from funcreg.results.scalar_fit import ScalarFit

MOST_CURVES = 60
MOST_COLUMNS = 3
MOST_PAIRS = 12
MOST_OPEN_PAIRS = 3
DRAWN_SIZES = (0.3, 0.5, 0.6, 0.7, 0.75)  # quantiles of the sizes of the prior's draws
PRIOR_HEADROOM = 1.5  # times the outer shading: the rarer draws of a heavy tail leave the panel
LABEL_LINES = 3  # a longer label makes its panel taller
PANEL_HEIGHT = 1.6  # inches
ROOM_FOR_TICKS = 0.7  # inches, with a title
CURVE_GREY = "0.65"

RowSets = dict[str, np.ndarray]  # the rows that each mean curve is of, by its words


class Coefficient(NamedTuple):
    term: Term
    field: Field


class Recorded(NamedTuple):
    field: Field
    curves: np.ndarray  # rows x points, as they entered the model


def coefficient_drawings(fit: ScalarFit, coefficients: list[Coefficient], sets: RowSets) -> Iterator[Drawing]:
    """The one difference of two groups stands beside them. More have a figure of their own."""
    pairs = [own for own in coefficients if own.term.effects]
    are_pairs_apart = len(pairs) > 1
    shown = [own for own in coefficients if not own.term.effects] if are_pairs_apart else coefficients
    recorded = _recorded_curves(fit) if fit.predictors.measure == "curves" else []
    figure = _figure(fit, shown, recorded, {} if fit.provenance.prior_only else sets)
    yield Drawing("beta", _caption(fit, len(shown)), figure)
    if are_pairs_apart:
        yield _differences(fit, pairs)


def _differences(fit: ScalarFit, pairs: list[Coefficient]) -> Drawing:
    estimates = [fit.estimate(own.term) for own in pairs]
    reach = np.array([(np.abs(own.mean) / own.half_width.clip(TINY)).max() for own in estimates])
    clearest = [pairs[number] for number in np.sort(np.argsort(-reach)[:MOST_PAIRS])]
    caption = "The differences between those coefficient curves. The bands hold all pairs at once."
    if len(clearest) < len(pairs):
        caption += f" Shown are the {len(clearest)} clearest of {len(pairs)}; curves.csv has all."
    figure = _figure(fit, clearest, recorded=[], sets={})
    return Drawing("differences", caption, figure, is_folded=len(pairs) > MOST_OPEN_PAIRS)


def _figure(fit: ScalarFit, shown: list[Coefficient], recorded: list[Recorded], sets: RowSets) -> Figure:
    """A panel for each coefficient curve, and then one for each predictor's curves, with the mean of each set."""
    # Where a few predictors have one coefficient curve each, their curves lie beneath it.
    is_paired = len(recorded) == len(shown) <= MOST_COLUMNS
    longest = max(text_width(coefficient_label(own.field, fit.response), LABEL_SIZE) for own in shown)
    height = max(PANEL_HEIGHT, longest / LABEL_LINES + ROOM_FOR_TICKS)
    figure, grid = panels(len(shown) + len(recorded), len(shown) if is_paired else None, height)
    key: Key = {}
    for axes, own in zip(grid, shown):
        key |= _draw_prior(axes, fit, own) if fit.provenance.prior_only else _draw_posterior(axes, fit, own)
        label(axes, own.field.axis_label, coefficient_label(own.field, fit.response), term_title(*own))
    for function in {own.field.shared_name for own in shown}:
        give_one_scale([axes for axes, own in zip(grid, shown) if own.field.shared_name == function])
    for axes, (field, curves), above in zip(grid[len(shown) :], recorded, shown):
        if is_paired and not fit.provenance.prior_only:
            mark_regions(axes, spans_of(fit.axes(above.term), fit.estimate(above.term), channel=0))
        key |= _draw_curves(axes, field, curves, sets)
        label(axes, field.axis_label, curve_label(field), "" if is_paired else "the curves")
    if is_paired:
        label_lowest_only(grid)
    drop_repeated_labels(grid)
    explain(figure, key)
    return figure


def _draw_posterior(axes: Axes, fit: ScalarFit, own: Coefficient) -> Key:
    along = fit.axes(own.term)
    estimate = fit.estimate(own.term)
    draw_effect(axes, along, estimate, channel=0)
    key: Key = {"estimate": Line2D([], [], **ESTIMATE)} | band_key(fit.provenance.level)
    return key | (region_key() if spans_of(along, estimate, channel=0) else {})


def _draw_prior(axes: Axes, fit: ScalarFit, own: Coefficient) -> Key:
    """By quantiles, since a few draws of a heavy tail make up its mean and its standard deviation."""
    field = own.field
    draws = fit.draws(own.term.name)[:, 0]
    key: Key = {}
    for layers, share in enumerate(PRIOR_SHARES, 1):
        lower, upper = np.quantile(draws, [0.5 - share / 2, 0.5 + share / 2], axis=0)
        shade_between(axes, field, (lower, upper), BLUE)
        key[f"middle {percent(share)} of the prior"] = shading(BLUE, 1 - (1 - BAND_OPACITY) ** layers)
    reach = PRIOR_HEADROOM * np.abs(axes.dataLim.intervaly).max()
    ranks = (len(draws) * np.array(DRAWN_SIZES)).astype(int)
    middling = draws[draws.std(1).argsort()[ranks]]
    thin_lines(axes, field.t, middling, "black", opacity=1, continuity=field.continuity)
    draw_zero(axes)
    axes.set_ylim(-reach, reach)
    return key | {"a draw of middling size": Line2D([], [], color="black", lw=0.4)}


def _recorded_curves(fit: ScalarFit) -> list[Recorded]:
    """One for each predictor. The groups of one factor each hold their own rows of A, less a centre."""
    matrices: dict[str, list[tuple[Field, np.ndarray]]] = {}
    for field, A in zip(fit.predictors.fields, fit.observations):
        matrices.setdefault(field.shared_name, []).append((field, A))
    recorded = []
    for parts in matrices.values():
        field, A = parts[0]
        if group := field.group:
            A = group.centre + sum(own for part, own in parts if part.group and part.group.factor == group.factor)
        recorded.append(Recorded(field, A / field.domain.weights))
    return recorded


def _draw_curves(axes: Axes, field: Field, curves: np.ndarray, sets: RowSets) -> Key:
    thin_lines(axes, field.t, curves[evenly(len(curves), MOST_CURVES)], CURVE_GREY, continuity=field.continuity)
    key: Key = {"one curve": thin_sample(CURVE_GREY)}
    # The first style is the estimate's.
    for number, (words, rows) in enumerate(sets.items(), 1):
        key[f"mean, {words}"] = draw_line(axes, field, curves[rows].mean(0), style_of(number))
    return key


def _caption(fit: ScalarFit, n_terms: int) -> str:
    subject = "The coefficient curve" if n_terms == 1 else "The coefficient curves"
    if fit.provenance.prior_only:
        sentences = [f"{subject} before any response is seen. The prior has heavy tails, which reach beyond the panel."]
    elif fit.predictors.measure == "curves":
        sentences = [f"{subject}, for each unit of the curve and of the axis."]
    else:
        sentences = [f"{subject}."]
    if fit.predictors.measure == "curves":
        n_rows = len(fit.in_sample)
        which = f"{MOST_CURVES} of the {n_rows:,}" if n_rows > MOST_CURVES else f"the {n_rows}"
        sentences.append(f"In grey are {which} curves, as they entered the model.")
    return " ".join(sentences)
