"""The figures of a scalar regression, of its cross-validation, and of a calibration."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from funcreg.curves.dataset import Dataset
from funcreg.models.scalar.measurements import HEADERS, measurement_columns, settings_of
from funcreg.numerics.linear import evenly
from funcreg.report.drawing import BLUE, ORANGE, Drawing, band_words, draw_effect, label, legend, panels
from funcreg.results.scalar_fit import ScalarFit

MOST_DRAWN_ROWS = 1000


def scalar_drawings(fit: ScalarFit) -> Iterator[Drawing]:
    yield _betas(fit)
    if fit.predictors.fields[0].measure in HEADERS and fit.response.family != "bernoulli":
        yield _measurements(fit)
    yield "fitted", *_agreement(fit.in_sample, "fitted", fit.response.variable.name, fit.response.family, "Fitted")
    yield _observation_matrices(fit)


def assessment_drawings(assessment: Any) -> Iterator[Drawing]:
    summary, table = assessment.summary, assessment.table
    if summary["kind"] == "cross-validation":
        yield "held-out", *_agreement(table, "mean", summary["response"], summary["family"], "Held-out")
        return
    figure, (axes,) = panels(1)
    axes.hist(table["reach"], bins=np.arange(0, max(1.2, table["reach"].max()) + 0.05, 0.05).tolist(), color=BLUE)
    axes.axvline(1, color=ORANGE)
    label(axes, "largest effect, as a share of the band's half-width", "shuffles")
    yield "shuffles", "Shuffles to the right of the line claimed a difference.", figure


def _betas(fit: ScalarFit) -> Drawing:
    figure, grid = panels(len(fit.reported))
    per_unit = ", for each unit of the curve and of the axis" * (fit.predictors.fields[0].measure == "curves")
    scale = {"bernoulli": "the log odds of ", "poisson": "the log rate of "}.get(fit.response.family, "")
    for axes, term, field in zip(grid, fit.reported, fit.predictors.fields):
        draw_effect(axes, field.t, fit.estimate(term), 0)
        label(
            axes,
            field.axis_label,
            "signal (beta)"
            if field.measure in HEADERS
            else f"effect of {field.name} on {scale}{fit.response.variable.name}",
        )
    return (
        "beta",
        f"The coefficient curve{per_unit}. {band_words(fit.record.level)} Orange marks where it excludes zero.",
        figure,
    )


def _measurements(fit: ScalarFit) -> Drawing:
    field, table = fit.predictors.fields[0], fit.in_sample
    training = Dataset("", {}, fit.predictors.training, np.full(len(table), ""))
    settings, columns = settings_of(training, field.measure), measurement_columns(training, field.measure)
    groups, position, name = {"": np.ones(len(table), bool)}, settings.mean(0), field.axis_label
    if field.measure == "fourier":
        phases, position, name = np.unique(settings[1].round(3)), settings[0], columns[0]
        groups = (
            {f"phase {phase + 0:.3g}": settings[1].round(3) == phase for phase in phases}
            if len(phases) <= 4
            else groups
        )
    figure, grid = panels(len(groups))
    for axes, (title, rows) in zip(grid, groups.items()):
        part, x = table[rows], position[rows]
        axes.vlines(x, part["lower"], part["upper"], color=BLUE, alpha=0.3)
        handles = axes.plot(x, part["fitted"], "_", color=BLUE, ms=5) + axes.plot(
            x, part["observed"], ".", color=ORANGE, ms=4
        )
        label(axes, name, fit.response.variable.name, title)
    legend(figure, handles, ["fitted, with its interval", "measured"])
    return "measurements", "Each measurement beside its fitted value, with the interval for a new measurement.", figure


def _agreement(table: pd.DataFrame, predicted: str, response: str, family: str, word: str) -> tuple[str, Any]:
    figure, (axes,) = panels(1)
    if family == "bernoulli":
        _reliability(axes, table[predicted].to_numpy(), table["observed"].to_numpy())
        label(axes, f"{word.lower()} probability", f"share of events in {response}")
        return f"{word} probabilities against the share of events among rows that have about that probability.", figure
    part = table.iloc[evenly(len(table), MOST_DRAWN_ROWS)]
    axes.vlines(part["observed"], part["lower"], part["upper"], color=BLUE, alpha=0.3)
    axes.plot(part["observed"], part[predicted], ".", color=BLUE)
    axes.axline((part["observed"].mean(),) * 2, slope=1, color="0.3", lw=0.8)
    label(axes, f"observed {response}", f"{word.lower()} {response}")
    return f"{word} values against observed ones, each with the interval for a new observation.", figure


def _reliability(axes: Axes, probability: np.ndarray, y: np.ndarray) -> None:
    some = evenly(len(y), MOST_DRAWN_ROWS)
    axes.plot(probability[some], y[some], "|", color="0.4", alpha=0.4)
    bins = np.array_split(np.argsort(probability), int(np.clip(len(y) // 20, 2, 10)))
    centre, share = np.array([[probability[rows].mean(), y[rows].mean()] for rows in bins]).T
    error = np.sqrt(centre * (1 - centre) / len(bins[0]))
    axes.errorbar(centre, share, np.minimum(error, [share, 1 - share]), fmt="o", color=BLUE)
    axes.plot([0, 1], [0, 1], color="0.3", lw=0.8)


def _observation_matrices(fit: ScalarFit) -> Drawing:
    fields = fit.predictors.fields
    figure, grid = panels(len(fields), height=2.8)
    is_centred = fields[0].measure == "curves"
    for axes, field, A in zip(grid, fields, fit.observations):
        order = fit.in_sample["observed"].to_numpy().argsort(kind="stable") if is_centred else np.arange(len(A))
        rows, points = evenly(len(A), 400), evenly(len(field.t), 1000)
        shown = A[np.ix_(order[rows], points)] - is_centred * A.mean(0)[points]
        limit = np.quantile(np.abs(shown[shown != 0]), 0.99)
        mesh = axes.pcolormesh(
            field.t[points], rows + 1, shown, cmap="RdBu_r", vmin=-limit, vmax=limit, rasterized=True
        )
        figure.colorbar(mesh, label="A, less its column means" if is_centred else "A")
        label(
            axes,
            field.axis_label,
            f"row, in order of {fit.response.variable.name}" if is_centred else "row",
            field.name * (len(fields) > 1),
        )
    return (
        "observation-matrix",
        "The observation matrix A: the weight that each row gives to each point of beta.",
        figure,
    )
