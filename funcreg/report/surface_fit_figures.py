"""The figures of curves from curves."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pandas as pd

from funcreg.formula.terms import Term
from funcreg.numerics.linear import evenly
from funcreg.report.drawing import (
    BLUE,
    ORANGE,
    Drawing,
    band_words,
    draw_band,
    draw_effect,
    label,
    legend,
    panels,
    thin_lines,
)
from funcreg.report.step_figures import step_drawings
from funcreg.report.surface_figures import surface_drawing
from funcreg.results.surface_fit import SurfaceFit

MOST_PANELS = 12
MOST_EFFECT_FIGURES = 12
MOST_MEANS = 7
MOST_CURVES = 150
N_EXAMPLES = 6


def surface_fit_drawings(fit: SurfaceFit) -> Iterator[Drawing]:
    response = fit.trajectories
    for number, predictor in enumerate(fit.predictors.whole, 1):
        yield surface_drawing(
            f"surface-{number}",
            fit.surface(predictor.name),
            s_label=f"{predictor.field.axis_label}, of {predictor.name}",
            t_label=f"{response.axis_label}, of {fit.response}",
            meaning=f"coefficient of {predictor.name}",
            level=fit.provenance.level,
        )
    families = [list(terms) for _, terms in groupby(fit.effects, lambda term: term.family)]
    for number, terms in enumerate(families[:MOST_EFFECT_FIGURES], 1):
        yield _effects(fit, terms, number)
    yield _means(fit)
    yield _examples(fit)
    yield from step_drawings(fit.steps)
    yield _residuals(fit)


def held_out_errors(table: pd.DataFrame, response: str) -> Drawing:
    """From the predictions of a cross-validation."""
    squares = table.assign(
        error=(table["observed"] - table["mean"]) ** 2,
        spread=(table["observed"] - table.groupby("t")["observed"].transform("mean")) ** 2,
    )
    sizes = np.sqrt(squares.groupby("t")[["error", "spread"]].mean())
    figure, (axes,) = panels(1)
    lines = axes.plot(sizes.index, sizes["error"], color=BLUE) + axes.plot(sizes.index, sizes["spread"], color="0.5")
    axes.set_ylim(bottom=0)
    label(axes, "t", f"root mean square, in {response}")
    legend(figure, lines, ["held-out error", "spread about the mean curve"])
    return Drawing("held-out", "The predictors help where the held-out error lies below the curves' spread.", figure)


def _effects(fit: SurfaceFit, terms: list[Term], number: int) -> Drawing:
    response = fit.trajectories
    figure, grid = panels(min(len(terms), MOST_PANELS))
    for axes, term in zip(grid, terms):
        draw_effect(axes, response.t, fit.estimate(term), 0, continuity=response.continuity)
        per_unit = {"difference": "", "coefficient": f" per unit {term.name}"}.get(term.kind)
        if per_unit is None:
            per_unit = f" per unit {term.effects[0].variable}"
        label(axes, response.axis_label, f"change in {response.channel_labels[0]}{per_unit}", term.name)
    caption = (
        f"{terms[0].kind.capitalize()} for {terms[0].family}. {band_words(fit.provenance.level)} "
        "Orange marks where it excludes zero."
    )
    if len(terms) > MOST_PANELS:
        caption += " Further terms are in curves.csv."
    return Drawing(f"effect-{number}", caption, figure)


def _means(fit: SurfaceFit) -> Drawing:
    response = fit.trajectories
    means = [term for term in fit.reported if term.kind == "mean"][:MOST_MEANS]
    some = evenly(len(response.values), MOST_CURVES)
    figure, (axes,) = panels(1)
    thin_lines(axes, response.t, response.values[some, 0], "0.6", continuity=response.continuity)
    lines = [
        draw_band(axes, response.t, fit.estimate(term), 0, number, interval=False, continuity=response.continuity)
        for number, term in enumerate(means)
    ]
    label(axes, response.axis_label, response.channel_labels[0])
    if len(means) > 1:
        legend(figure, lines, [term.name for term in means])
    return Drawing("curves", "The curves, under the means at the predictors' mean curves, with their bands.", figure)


def _examples(fit: SurfaceFit) -> Drawing:
    response = fit.trajectories
    values = response.values[:, 0]
    mean = np.nanmean(values, axis=0)
    errors = np.nanmean((values - fit.fitted_values) ** 2, axis=1)
    rows = np.argsort(errors)[evenly(len(errors), N_EXAMPLES)]
    figure, grid = panels(len(rows), height=1.9)
    for axes, row in zip(grid, rows):
        for curve, colour in ((mean, "0.7"), (values[row], BLUE), (fit.fitted_values[row], ORANGE)):
            for piece in response.continuity.pieces(response.t):
                axes.plot(response.t[piece], curve[piece], color=colour, lw=1.2)
        label(axes, response.axis_label, response.channel_labels[0], str(fit.labels["source"].iloc[row]))
    lines = grid[0].lines
    legend(figure, lines[:: len(lines) // 3], ["mean of all", "observed", "fitted"])
    return Drawing("fitted", "Single curves with their fitted values, from the best fitted to the worst.", figure)


def _residuals(fit: SurfaceFit) -> Drawing:
    response = fit.trajectories
    some = evenly(len(response.values), MOST_CURVES)
    figure, (axes,) = panels(1)
    thin_lines(
        axes, response.t, (response.values[:, 0] - fit.fitted_values)[some], BLUE, continuity=response.continuity
    )
    axes.axhline(0, color="0.3", lw=0.8)
    label(axes, response.axis_label, f"residual of {response.channel_labels[0]}")
    return Drawing("residuals", "Each curve less its fitted values. Look for wild curves.", figure)
