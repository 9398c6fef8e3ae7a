"""The figures of a scalar regression."""

from collections.abc import Iterator

import numpy as np

from funcreg.curves.dataset import covariates_alone
from funcreg.curves.holes import Continuity
from funcreg.models.scalar.measurements import HEADERS, measurement_columns, settings_of
from funcreg.numerics.linear import evenly
from funcreg.report.assessment_figures import agreement
from funcreg.report.drawing import BLUE, ORANGE, Drawing, band_words, draw_effect, label, legend, panels
from funcreg.report.lag_figures import recording_drawing
from funcreg.report.step_figures import step_drawings
from funcreg.results.scalar_fit import ScalarFit

MOST_PHASE_PANELS = 4
PHASE_DECIMALS = 3
MOST_MATRIX_ROWS = 400
MOST_MATRIX_POINTS = 1000
UNSATURATED = 0.99  # the share of the matrix' entries within the colour scale


def scalar_drawings(fit: ScalarFit) -> Iterator[Drawing]:
    family = fit.response.family
    yield betas(fit)
    if fit.predictors.measure in HEADERS and not family.predicts_probability:
        yield _measurements(fit)
    yield agreement("fitted", fit.in_sample, "fitted", fit.response.name, family)
    yield from step_drawings(fit.preparation.steps)
    if fit.preparation.lagging:
        yield recording_drawing(fit)
    else:
        yield observation_matrices(fit, fit.in_sample["observed"].to_numpy())


def betas(fit: ScalarFit) -> Drawing:
    figure, grid = panels(len(fit.reported))
    outcome = fit.response.family.effect_in_words(fit.response.name)
    for axes, term in zip(grid, fit.reported):
        field = fit.predictors.field_of(term)
        draw_effect(axes, field.t, fit.estimate(term), channel=0, continuity=field.continuity)
        meaning = f"effect of {field.value_label or field.shared_name} on {outcome}"
        if field.measure in HEADERS:
            meaning = field.value_label or "signal (beta)"
        label(axes, field.axis_label, meaning, title=term.name if field.group else "")
    per_unit = ", for each unit of the curve and of the axis" if fit.predictors.measure == "curves" else ""
    band = band_words(fit.provenance.level)
    return Drawing("beta", f"The coefficient curve{per_unit}. {band} Orange marks where it excludes zero.", figure)


def _measurements(fit: ScalarFit) -> Drawing:
    field = fit.predictors.fields[0]
    training = covariates_alone(fit.predictors.training)
    settings = settings_of(training, field.measure)
    position = settings.mean(0)
    axis_label = field.axis_label
    rows_by_title = {"": np.ones(len(position), bool)}
    if field.measure == "fourier":
        position = settings[0]
        axis_label = measurement_columns(training, field.measure)[0]
        phase = settings[1].round(PHASE_DECIMALS) + 0.0  # which turns -0 into 0
        if len(np.unique(phase)) <= MOST_PHASE_PANELS:
            rows_by_title = {f"phase {own:.3g}": phase == own for own in np.unique(phase)}
    figure, grid = panels(len(rows_by_title))
    for axes, (title, rows) in zip(grid, rows_by_title.items()):
        part = fit.in_sample[rows]
        axes.vlines(position[rows], part["lower"], part["upper"], color=BLUE, alpha=0.3)
        (fitted,) = axes.plot(position[rows], part["fitted"], "_", color=BLUE, ms=5)
        (measured,) = axes.plot(position[rows], part["observed"], ".", color=ORANGE, ms=4)
        label(axes, axis_label, fit.response.name, title)
    legend(figure, [fitted, measured], ["fitted, with its interval", "measured"])
    caption = "Each measurement beside its fitted value, with the interval for a new measurement."
    return Drawing("measurements", caption, figure)


def observation_matrices(fit: ScalarFit, observed: np.ndarray) -> Drawing:
    fields = fit.predictors.fields
    figure, grid = panels(len(fields), height=2.8)
    # Recorded curves are much alike, so their differences are shown, in an order that may reveal an effect.
    are_curves = fit.predictors.measure == "curves"
    order = observed.argsort(kind="stable") if are_curves else np.arange(len(observed))
    rows = evenly(len(observed), MOST_MATRIX_ROWS)
    for axes, field, A in zip(grid, fields, fit.observations):
        points = evenly(len(field.t), MOST_MATRIX_POINTS)
        shown = A[np.ix_(order[rows], points)]
        if are_curves:
            shown = shown - A.mean(0)[points]
        limit = np.quantile(np.abs(shown[shown != 0]), UNSATURATED)
        t = field.t[points]
        for piece in Continuity(field.omitted).pieces(t):
            mesh = axes.pcolormesh(
                t[piece], rows + 1, shown[:, piece], cmap="RdBu_r", vmin=-limit, vmax=limit, rasterized=True
            )
        figure.colorbar(mesh, label="A, less its column means" if are_curves else "A")
        row_label = f"row, in order of {fit.response.name}" if are_curves else "row"
        label(axes, field.axis_label, row_label, title=field.name if len(fields) > 1 else "")
    caption = "The observation matrix A: the weight that each row gives to each point of beta."
    return Drawing("observation-matrix", caption, figure)
