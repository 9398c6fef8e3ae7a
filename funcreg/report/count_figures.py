"""The figures of a fit of curves of counts, or of 0 and 1. Drawn as lines, such curves would hide each other."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from funcreg.report.conditions import Condition, conditions_of, name_conditions
from funcreg.report.curve_figures import MOST_CHANNELS, cut_short, effect_drawings, mean_drawing
from funcreg.report.drawing import Drawing, draw_band, label, panels, style_of
from funcreg.report.per_curve_figures import per_curve_drawings
from funcreg.results.count_fit import CountFit

MOST_DOTS = 100  # for a condition's observed means
PALEST_MARK = 0.25


def count_drawings(fit: CountFit) -> Iterator[Drawing]:
    conditions = conditions_of(fit)
    if fit.provenance.kind == "mean":
        yield mean_drawing(fit)
    yield from effect_drawings(fit)
    yield _means(fit, conditions)
    yield _raster(fit, conditions)
    yield from per_curve_drawings(fit, conditions)


def _means(fit: CountFit, conditions: list[Condition]) -> Drawing:
    trajectories = fit.trajectories
    labels = fit.axes(fit.reported[0]).channel_labels
    shows_data = not fit.posterior.on_link_scale
    figure, grid = panels(min(len(labels), MOST_CHANNELS))
    for channel, axes in enumerate(grid):
        lines = []
        for number, condition in enumerate(conditions):
            estimate = fit.estimate(condition.mean)
            lines.append(draw_band(axes, trajectories.t, estimate, channel, number, False, trajectories.continuity))
            if shows_data:
                dots = _observed_means(fit, condition.members, channel)
                axes.plot(dots["t"], dots["value"], ".", color=style_of(number)["color"], ms=3, alpha=0.7)
        label(axes, trajectories.axis_label, labels[channel])
    name_conditions(figure, lines, conditions)
    dots_in_words = " Dots are the averages of the recorded values." if shows_data else ""
    return Drawing("curves", f"The {fit.posterior.quantity}, with its band.{dots_in_words}{cut_short(fit)}", figure)


def _observed_means(fit: CountFit, curves: np.ndarray, channel: int) -> pd.DataFrame:
    trajectories = fit.trajectories
    seen = pd.DataFrame(
        {"t": trajectories.times[curves].ravel(), "value": trajectories.values[curves, channel].ravel()}
    ).dropna()
    points_a_dot = int(np.ceil(len(trajectories.t) / MOST_DOTS))
    return seen.groupby(np.searchsorted(trajectories.t, seen["t"]) // points_a_dot).mean()


def _raster(fit: CountFit, conditions: list[Condition]) -> Drawing:
    trajectories = fit.trajectories
    figure, grid = panels(min(len(trajectories.channels), MOST_CHANNELS))
    n_drawn = sum(len(condition.curves) for condition in conditions)
    for channel, axes in enumerate(grid):
        largest = max(np.nanmax(trajectories.values[:, channel]), 1)
        first_row = 1
        keys = []
        for number, condition in enumerate(conditions):
            colour = style_of(number)["color"]
            values = trajectories.values[condition.curves, channel]
            row, point = np.nonzero(values > 0)
            if len(row):
                opacity = (PALEST_MARK + (1 - PALEST_MARK) * values[row, point] / largest).clip(max=1)
                times = trajectories.times[condition.curves[row], point]
                middle = first_row + row
                axes.vlines(times, middle - 0.4, middle + 0.4, color=colour, alpha=opacity, lw=1.2, rasterized=True)
            keys += axes.plot([], [], color=colour)
            first_row += len(values)
        axes.set(xlim=trajectories.t[[0, -1]], ylim=(n_drawn + 1, 0))
        axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        label(axes, trajectories.axis_label, "curve", trajectories.channels[channel] if len(grid) > 1 else "")
    name_conditions(figure, list(keys), conditions)
    n_curves = fit.provenance.n_curves
    which = "each curve" if n_drawn == n_curves else f"each of {n_drawn} of the {n_curves:,} curves"
    darker = " A darker mark is a higher count." if fit.posterior.link.family == "poisson" else ""
    return Drawing("events", f"The events, with a row for {which}.{darker}{cut_short(fit)}", figure)
