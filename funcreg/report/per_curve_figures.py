"""The figures of features of single curves."""

import textwrap
from collections.abc import Iterator
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from funcreg.curves.dataset import with_unit
from funcreg.curves.names import split_unit
from funcreg.curves.steps.unwrap import nearest
from funcreg.formula.terms import Term
from funcreg.numerics.linear import evenly
from funcreg.report.axis_words import channel_words
from funcreg.report.conditions import Condition
from funcreg.report.drawing import (
    BLUE,
    MARGIN_HEIGHT,
    ORANGE,
    Drawing,
    Key,
    explain,
    label,
    panels,
    thinning,
)
from funcreg.report.numbers import percent
from funcreg.report.per_curve_words import feature_unit
from funcreg.results.curve_fit import CurveFit
from funcreg.results.features import TIMES
from funcreg.results.per_curve.analysis import PerCurve

MOST_CHANNELS = 6
MOST_ROWS = 12  # of a panel
MOST_DOTS = 2000  # of a condition: more only blacken its row, and swell a PDF
NAME_WIDTH = 24  # characters
ROW_HEIGHT = 0.35  # inches
AXIS_HEIGHT = 1.0  # inches
DOT_OFFSETS = (0.12, 0.38)  # rows: the single curves lie below their interval


def per_curve_drawings(fit: CurveFit, conditions: list[Condition]) -> Iterator[Drawing]:
    for feature, channels in groupby(fit.curve_features, lambda own: own.feature):
        yield _drawing(fit, feature, list(channels), conditions)


def _drawing(fit: CurveFit, feature: str, channels: list[PerCurve], conditions: list[Condition]) -> Drawing:
    """A row of panels for each channel: the conditions, and beside them any effects."""
    effects = [term for term in fit.reported if term.kind != "mean"]
    drawn = channels[:MOST_CHANNELS]
    n_columns = 2 if effects else 1
    n_rows = min(max(len(conditions), len(effects)), MOST_ROWS)
    height = AXIS_HEIGHT + ROW_HEIGHT * n_rows
    figure, grid = panels(n_columns * len(drawn), n_columns)
    figure.set_figheight(height * len(drawn) + MARGIN_HEIGHT)
    for row, own in enumerate(drawn):
        _draw_conditions(grid[n_columns * row], fit, own, conditions[:MOST_ROWS])
        if effects:
            _draw_effects(grid[n_columns * row + 1], fit, own, effects[:MOST_ROWS])
    key: Key = {
        "a single curve": Line2D([], [], color="0.45", marker=".", ms=3, ls=""),
        f"mean, with its {percent(fit.provenance.level)} interval": Line2D([], [], color=BLUE, marker="o"),
    }
    if effects:
        key["effect that excludes zero"] = Line2D([], [], color=ORANGE, marker="o")
        key["effect that does not"] = Line2D([], [], color=BLUE, marker="o", mfc="white")
    explain(figure, key)
    caption = (
        f"The {feature.replace('_', ' ')} of single curves (grey dots), and its mean with a "
        f"{percent(fit.provenance.level)} interval."
    )
    caption += thinning(sum(len(_dotted(own)) for own in conditions[:MOST_ROWS]), fit.provenance.n_curves)
    if any(np.isnan(own.values).any() for own in drawn):
        caption += " A curve that does not show the feature has no dot."
    if effects:
        caption += " On the right are the effects on it, with a filled dot where the interval excludes zero."
    if len(channels) > MOST_CHANNELS or max(len(conditions), len(effects)) > MOST_ROWS:
        caption += " The rest are in per_curve.csv."
    return Drawing(f"per-curve-{feature}", caption, figure)


def _dotted(condition: Condition) -> np.ndarray:
    return condition.members[evenly(len(condition.members), MOST_DOTS)]


def _draw_conditions(axes: Axes, fit: CurveFit, own: PerCurve, conditions: list[Condition]) -> None:
    period = fit.trajectories.period
    for row, condition in enumerate(conditions):
        interval = own.intervals[fit.terms.index(condition.mean.name)]
        values = own.values[_dotted(condition)]
        if period and own.feature in TIMES:
            values = nearest(values, interval[0], period)
        axes.plot(values, row + np.linspace(*DOT_OFFSETS, len(values)), ".", color="0.45", ms=3, alpha=0.6)
        _draw_interval(axes, row, interval, BLUE)
    _name_rows(axes, [condition.mean.name for condition in conditions])
    label(axes, _quantity(fit, own), "", "single curves")


def _draw_effects(axes: Axes, fit: CurveFit, own: PerCurve, effects: list[Term]) -> None:
    for row, term in enumerate(effects):
        interval = own.intervals[fit.terms.index(term.name)]
        _, lower, upper = interval
        _draw_interval(axes, row, interval, BLUE if lower <= 0 <= upper else ORANGE, is_open=lower <= 0 <= upper)
    axes.axvline(0, color="0.3", lw=0.8)
    _name_rows(axes, [f"{term.name} (per unit)" if term.kind == "slope" else term.name for term in effects])
    label(axes, _quantity(fit, own, is_change=True), "", "effects")


def _draw_interval(axes: Axes, row: int, interval: np.ndarray, colour: str, is_open: bool = False) -> None:
    mean, lower, upper = interval
    axes.plot([lower, upper], [row, row], color=colour, lw=1.5)
    axes.plot(mean, row, "o", color=colour, ms=4.5, mfc="white" if is_open else colour)


def _name_rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), [textwrap.fill(name, NAME_WIDTH) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.locator_params(axis="x", nbins=4)


def _quantity(fit: CurveFit, own: PerCurve, is_change: bool = False) -> str:
    curves = fit.trajectories
    labels = channel_words(curves.channel_labels)
    names = [split_unit(words)[0] for words in labels]
    position = curves.channels.index(own.channel)
    # The channel's unit gives way to the feature's, unless nothing else tells it from another channel.
    channel = names[position] if names.count(names[position]) == 1 else labels[position]
    words = f"{'change in ' if is_change else ''}{own.feature.replace('_', ' ')} of {channel}"
    unit = feature_unit(curves, own, is_change)
    return words if words.endswith(f"({unit})") else with_unit(words, unit)
