"""The figures of a scalar regression."""

from collections.abc import Iterator

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from funcreg.curves.dataset import covariates_alone
from funcreg.curves.holes import Continuity
from funcreg.models.scalar.measurements import HEADERS, measurement_columns, settings_of
from funcreg.numerics.linear import evenly
from funcreg.report.agreement_figures import agreement
from funcreg.report.coefficient_figures import Coefficient, RowSets, coefficient_drawings
from funcreg.report.drawing import (
    BLUE,
    Drawing,
    Key,
    drop_repeated_labels,
    explain,
    label,
    panels,
    shading,
    thinning,
    upright_sample,
)
from funcreg.report.lag_figures import recording_drawing
from funcreg.report.numbers import number, percent
from funcreg.report.step_figures import step_drawings
from funcreg.results.scalar_fit import ScalarFit

MOST_PHASE_PANELS = 4
PHASE_DECIMALS = 3
MOST_MATRIX_ROWS = 400
MOST_MATRIX_POINTS = 600
UNSATURATED = 0.99  # the share of the matrix' entries within the colour scale
MATRIX_COLOURS = "cividis"  # it grows lighter all the way, so it holds in grey


def scalar_drawings(fit: ScalarFit) -> Iterator[Drawing]:
    shown = [Coefficient(term, fit.predictors.field_of(term)) for term in fit.reported]
    yield from coefficient_drawings(fit, shown, _low_and_high(fit))
    if not fit.provenance.prior_only:
        if fit.predictors.measure in HEADERS and not fit.response.family.predicts_probability:
            yield _measurements(fit)
        elif fit.preparation.lagging:
            yield recording_drawing(fit)
        yield fitted_drawing(fit)._replace(is_folded=fit.predictors.measure in HEADERS)
    yield from closing_drawings(fit, fit.in_sample["observed"].to_numpy())


def fitted_drawing(fit: ScalarFit) -> Drawing:
    return agreement("fitted", fit.in_sample, fit.response.name, fit.response.family, fit.provenance.level)


def closing_drawings(fit: ScalarFit, observed: np.ndarray) -> Iterator[Drawing]:
    """Those that check how the curves were prepared."""
    for drawing in step_drawings(fit.preparation.steps):
        yield drawing._replace(is_folded=True)
    if not fit.preparation.lagging:
        yield _observation_matrices(fit, observed)


def _low_and_high(fit: ScalarFit) -> RowSets:
    """The rows without the event and with it; or the response's lowest and highest third, with their ties."""
    y = fit.in_sample["observed"].to_numpy()
    name = fit.response.name
    if np.ptp(y) == 0:
        return {}
    if fit.response.event is not None:
        return {f"{name} ≠ {fit.response.event}": y == 0, f"{name} = {fit.response.event}": y == 1}
    low = min(np.quantile(y, 1 / 3, method="lower"), y[y < y.max()].max())
    high = max(np.quantile(y, 2 / 3, method="higher"), y[y > low].min())
    return {f"{name} ≤ {number(low, high - low)}": y <= low, f"{name} ≥ {number(high, high - low)}": y >= high}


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
            rows_by_title = {f"phase {own:.3g} rad": phase == own for own in np.unique(phase)}
    figure, grid = panels(len(rows_by_title))
    for axes, (title, rows) in zip(grid, rows_by_title.items()):
        part = fit.in_sample[rows]
        axes.vlines(position[rows], part["lower"], part["upper"], color=BLUE, alpha=0.3, lw=0.8)
        (fitted,) = axes.plot(position[rows], part["fitted"], "_", color=BLUE, ms=4)
        (measured,) = axes.plot(position[rows], part["observed"], ".", color="black", ms=2)
        label(axes, axis_label, f"measured {fit.response.name}", title)
    drop_repeated_labels(grid)
    interval = f"{percent(fit.provenance.level)} prediction interval"
    explain(figure, {"measured": measured, "fitted": fitted, interval: upright_sample(BLUE, 0.3)})
    caption = "Each measurement beside its fitted value, with the interval for a new measurement."
    return Drawing("measurements", caption, figure)


def _observation_matrices(fit: ScalarFit, observed: np.ndarray) -> Drawing:
    fields = fit.predictors.fields
    figure, grid = panels(len(fields))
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
            axes.pcolormesh(
                t[piece], rows + 1, shown[:, piece], cmap=MATRIX_COLOURS, vmin=-limit, vmax=limit, rasterized=True
            )
        row_label = f"row, in order of {fit.response.name}" if are_curves else "row"
        scale = f"the scale ends at ±{number(limit)}"
        label(axes, field.axis_label, row_label, f"{field.name}: {scale}" if len(fields) > 1 else scale)
    drop_repeated_labels(grid)
    explain(figure, _matrix_key("the mean" if are_curves else "zero"))
    caption = "The observation matrix: the weight that each row gives to each point of the coefficient curve."
    caption += thinning(len(rows), len(observed), "rows")
    return Drawing("observation-matrix", caption, figure, is_folded=True)


def _matrix_key(centre: str) -> Key:
    """A colour bar would take as long to draw as the matrix does."""
    places = {f"weight below {centre}": 0.0, "at it": 0.5, "above it": 1.0}
    return {words: shading(to_hex(colormaps[MATRIX_COLOURS](place)), 1) for words, place in places.items()}
