"""The figures of a function-on-function regression."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from funcreg.formula.terms import Term
from funcreg.numerics.linear import evenly
from funcreg.report.axis_words import axis_words, channel_words, effect_words
from funcreg.report.bands import (
    band_key,
    band_of,
    draw_effect,
    draw_line,
    draw_zero,
    effect_key,
    shade_between,
    thin_lines,
)
from funcreg.report.drawing import (
    BLUE,
    ORANGE,
    Drawing,
    Key,
    LineStyle,
    drop_repeated_labels,
    explain,
    label,
    panels,
    style_of,
    thin_sample,
    thinning,
)
from funcreg.report.predictor_words import effect_label
from funcreg.report.step_figures import step_drawings
from funcreg.report.surface_figures import SurfaceWords, surface_drawing
from funcreg.results.surface_fit import SurfaceFit

MOST_PANELS = 12
MOST_EFFECT_FIGURES = 12
MOST_OPEN_EFFECTS = 2
MOST_MEANS = 6
MOST_BANDS = 2  # in one panel: more hide each other
MOST_CURVES = 100
N_EXAMPLES = 6
EXAMPLE_STYLES: dict[str, LineStyle] = {
    "mean of all": {"color": "0.75", "linestyle": "-"},
    "observed": {"color": "black", "linestyle": "-"},
    "fitted": {"color": ORANGE, "linestyle": "--"},
}


def surface_fit_drawings(fit: SurfaceFit) -> Iterator[Drawing]:
    response = fit.trajectories
    for number, predictor in enumerate(fit.predictors.whole, 1):
        words = SurfaceWords(
            s=f"{predictor.name}: {axis_words(predictor.field.axis_label)}",
            t=f"{fit.response}: {axis_words(response.axis_label)}",
            values=effect_label(predictor.field, response.channel_labels[0], is_integral=True),
        )
        yield surface_drawing(f"surface-{number}", fit.surface(predictor.name), words, fit.provenance.level)
    families = [list(terms) for _, terms in groupby(fit.effects, lambda term: term.family)]
    effects = [_effects(fit, terms, number) for number, terms in enumerate(families[:MOST_EFFECT_FIGURES], 1)]
    n_open = 0 if fit.predictors.whole else MOST_OPEN_EFFECTS
    yield from effects[:n_open]
    yield _means(fit)
    yield from effects[n_open:MOST_OPEN_EFFECTS]
    for drawing in [*effects[MOST_OPEN_EFFECTS:], _examples(fit), *step_drawings(fit.steps), _residuals(fit)]:
        yield drawing._replace(is_folded=True)


def held_out_errors(table: pd.DataFrame, axis_label: str, value_label: str) -> Drawing:
    """From the predictions of a cross-validation."""
    squares = table.assign(
        error=(table["observed"] - table["mean"]) ** 2,
        spread=(table["observed"] - table.groupby("t")["observed"].transform("mean")) ** 2,
    )
    sizes = np.sqrt(squares.groupby("t")[["error", "spread"]].mean())
    figure, (axes,) = panels(1)
    (error,) = axes.plot(sizes.index, sizes["error"], color=BLUE)
    (spread,) = axes.plot(sizes.index, sizes["spread"], color="0.4", ls="--")
    axes.set_ylim(bottom=0)
    label(axes, axis_label, f"root mean square, in {value_label}")
    explain(figure, {"held-out error": error, "spread about the mean curve": spread})
    return Drawing("held-out", "The predictors help where the held-out error lies below the curves' spread.", figure)


def _effects(fit: SurfaceFit, terms: list[Term], number: int) -> Drawing:
    response = fit.trajectories
    figure, grid = panels(min(len(terms), MOST_PANELS))
    for axes, term in zip(grid, terms):
        draw_effect(axes, fit.axes(term), fit.estimate(term), channel=0)
        (channel,) = channel_words(response.channel_labels)
        is_curve = term.kind == "coefficient"
        meaning = f"change in {channel} per unit {term.name}" if is_curve else effect_words(term, channel, "zero")
        label(axes, response.axis_label, meaning, term.name)
    drop_repeated_labels(grid)
    explain(figure, {"estimate": Line2D([], [], color=BLUE)} | effect_key(fit.provenance.level))
    caption = f"{terms[0].kind.capitalize()} for {terms[0].family}."
    if len(terms) > MOST_PANELS:
        caption += " Further terms are in curves.csv."
    return Drawing(f"effect-{number}", caption, figure)


def _means(fit: SurfaceFit) -> Drawing:
    response = fit.trajectories
    means = [term for term in fit.reported if term.kind == "mean"][:MOST_MEANS]
    has_bands = len(means) <= MOST_BANDS
    some = evenly(len(response.values), MOST_CURVES)
    figure, (axes,) = panels(1)
    thin_lines(axes, response.t, response.values[some, 0], "0.6", continuity=response.continuity)
    key: Key = {}
    for number, term in enumerate(means):
        estimate = fit.estimate(term)
        style = style_of(number)
        if has_bands:
            shade_between(axes, response, band_of(estimate, channel=0), style["color"])
        key[term.name] = draw_line(axes, response, estimate.mean[0], style)
    key["one curve"] = thin_sample("0.6")
    if has_bands:
        key |= band_key(fit.provenance.level, interval=False, colour="0.4" if len(means) > 1 else BLUE)
    label(axes, response.axis_label, response.channel_labels[0])
    explain(figure, key)
    caption = "The curves, under the means at the predictors' mean curves."
    return Drawing("curves", caption + thinning(len(some), len(response.values)), figure)


def _examples(fit: SurfaceFit) -> Drawing:
    response = fit.trajectories
    values = response.values[:, 0]
    mean = np.nanmean(values, axis=0)
    errors = np.nanmean((values - fit.fitted_values) ** 2, axis=1)
    rows = np.argsort(errors)[evenly(len(errors), N_EXAMPLES)]
    figure, grid = panels(len(rows), n_columns=3, height=1.5)
    key: Key = {}
    for axes, row in zip(grid, rows):
        for (name, style), curve in zip(EXAMPLE_STYLES.items(), (mean, values[row], fit.fitted_values[row])):
            key[name] = draw_line(axes, response, curve, style)
        label(axes, response.axis_label, response.channel_labels[0], str(fit.labels["source"].iloc[row]))
    drop_repeated_labels(grid)
    explain(figure, key)
    return Drawing("fitted", "Single curves with their fitted values, from the best fitted to the worst.", figure)


def _residuals(fit: SurfaceFit) -> Drawing:
    response = fit.trajectories
    some = evenly(len(response.values), MOST_CURVES)
    figure, (axes,) = panels(1)
    residuals = response.values[:, 0] - fit.fitted_values
    thin_lines(axes, response.t, residuals[some], BLUE, continuity=response.continuity)
    draw_zero(axes)
    label(axes, response.axis_label, f"{channel_words(response.channel_labels)[0]}, less the fitted")
    caption = "Each curve less its fitted values. Look for wild curves."
    return Drawing("residuals", caption + thinning(len(some), len(residuals)), figure)
