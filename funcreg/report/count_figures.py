"""The figures of a fit of curves of counts, or of 0 and 1. Drawn as lines, such curves would hide each other."""

from collections.abc import Iterator
from itertools import cycle, product

import numpy as np

from funcreg.report.axis_words import channel_words
from funcreg.report.bands import (
    band_key,
    band_of,
    draw_line,
    shade_between,
)
from funcreg.report.conditions import Condition, conditions_of
from funcreg.report.curve_figures import MOST_CHANNELS, MOST_PANELS, cut_short, estimate_drawings
from funcreg.report.drawing import (
    BLUE,
    Drawing,
    explain,
    label,
    label_lowest_only,
    panels,
    style_of,
    wrapped,
)
from funcreg.report.house_style import SMALL_SIZE
from funcreg.report.per_curve_figures import per_curve_drawings
from funcreg.report.spread import averages
from funcreg.report.standard_figure import standard_drawings
from funcreg.results.count_fit import CountFit

PALEST_MARK = 0.25
SIDE_ROOM = 0.01  # of the axis, so that marks at its ends show
NAME_WIDTH = 0.8  # inches


def count_drawings(fit: CountFit) -> Iterator[Drawing]:
    conditions = conditions_of(fit)
    first, *others = standard_drawings(fit)
    yield from (first, _raster(fit, conditions), *others, _fitted(fit, conditions))
    yield from per_curve_drawings(fit, conditions)
    yield from estimate_drawings(fit)


def _fitted(fit: CountFit, conditions: list[Condition]) -> Drawing:
    """Single values of 0 and 1 say little beside a fitted curve, so each condition's are averaged."""
    trajectories = fit.trajectories
    posterior = fit.posterior
    labels = fit.labels_as(posterior.link.quantity)
    pairs = list(product(conditions, range(len(labels))))
    figure, grid = panels(min(len(pairs), MOST_PANELS), 2 if len(pairs) == 2 else None)
    for axes, (condition, channel) in zip(grid, pairs):
        if not posterior.on_link_scale:
            shade_between(axes, trajectories, band_of(fit.estimate(condition.mean), channel), BLUE)
        fitted = posterior.on_response_scale(condition.mean)[channel]
        line = draw_line(axes, trajectories, fitted, style_of(0))
        dots = averages(trajectories, condition.members, channel)
        (dot,) = axes.plot(dots["t"], dots["value"], "o", color="black", ms=2.2, mew=0, zorder=5)
        label(axes, trajectories.axis_label, labels[channel], condition.mean.name if len(conditions) > 1 else "")
    # The conditions of one channel share a scale.
    for axes, first in zip(grid[len(labels) :], cycle(grid[: len(labels)])):
        axes.sharey(first)
        first.autoscale()
    label_lowest_only(grid)
    bands = {} if posterior.on_link_scale else band_key(fit.provenance.level, interval=False)
    explain(figure, {"fitted": line, "recorded average": dot} | bands)
    caption = f"The fitted {posterior.link.quantity}, and the averages of the recorded values."
    if len(pairs) > len(grid):
        caption += " The rest are in fitted.csv."
    has_dots_already = not posterior.on_link_scale and (len(conditions) > 1 or not fit.effects)
    return Drawing("curves", caption, figure, is_folded=has_dots_already)


def _raster(fit: CountFit, conditions: list[Condition]) -> Drawing:
    trajectories = fit.trajectories
    figure, grid = panels(min(len(trajectories.channels), MOST_CHANNELS))
    drawn = np.concatenate([condition.curves for condition in conditions])
    sizes = np.array([len(condition.curves) for condition in conditions])
    ends = sizes.cumsum()
    for channel, (axes, words) in enumerate(zip(grid, channel_words(trajectories.channels))):
        values = trajectories.values[drawn, channel]
        row, point = np.nonzero(values > 0)
        if len(row):
            opacity = PALEST_MARK + (1 - PALEST_MARK) * values[row, point] / np.nanmax(values)
            times = trajectories.times[drawn[row], point]
            axes.vlines(times, row + 0.1, row + 0.9, color="black", alpha=opacity.clip(max=1), lw=0.8, rasterized=True)
        for end in ends[:-1]:
            axes.axhline(end, color=BLUE, lw=0.8)
        axes.set_ylim(max(len(drawn), 1), 0)
        room = SIDE_ROOM * trajectories.span
        axes.set_xlim(trajectories.t[0] - room, trajectories.t[-1] + room)
        if len(conditions) > 1:
            axes.set_yticks(ends - sizes / 2, [wrapped(own.mean.name, NAME_WIDTH, SMALL_SIZE) for own in conditions])
        else:
            axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        label(axes, trajectories.axis_label, "a row for each curve", words if len(grid) > 1 else "")
    label_lowest_only(grid)
    n_curves = fit.provenance.n_curves
    which = "each curve" if len(drawn) == n_curves else f"each of {len(drawn)} of the {n_curves:,} curves"
    darker = " A darker mark is a higher count." if fit.posterior.link.family == "poisson" else ""
    return Drawing("events", f"The events, with a row for {which}.{darker}{cut_short(fit)}", figure)
