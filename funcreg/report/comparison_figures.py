"""Patients' curves within a norm's limits."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from funcreg.assess.norms.comparison import Comparison, Judged
from funcreg.curves.trajectories import Trajectories
from funcreg.report.axis_words import channel_words
from funcreg.report.drawing import (
    BAND_OPACITY,
    BLUE,
    ORANGE,
    Drawing,
    Key,
    drop_repeated_labels,
    explain,
    label,
    panels,
    shading,
)
from funcreg.report.numbers import percent

MOST_PANELS = 12
PANEL_HEIGHT = 1.5  # inches


def comparison_drawings(comparison: Comparison) -> Iterator[Drawing]:
    fitted = comparison.norm.trajectories
    furthest_first = sorted(comparison.judged, key=lambda own: -own.reach)
    n_channels = min(len(fitted.channels), MOST_PANELS)
    shown = furthest_first[: MOST_PANELS // n_channels]
    pairs = [(own, channel) for own in shown for channel in _furthest_channels(own, n_channels)]
    # With few channels, each case has a row.
    is_a_grid = len(shown) > 1 and n_channels in (2, 3)
    figure, all_axes = panels(len(pairs), n_columns=n_channels if is_a_grid else None, height=PANEL_HEIGHT)
    for axes, (own, channel) in zip(all_axes, pairs):
        _draw_case(axes, own, channel, fitted)
    key: Key = {
        "patient": Line2D([], [], color="black", lw=1),
        "mean of the norm": Line2D([], [], color=BLUE, lw=0.9, ls="--"),
        f"{percent(comparison['level'])} limits, whole curve": shading(BLUE),
    }
    if any(own.is_outside for own in shown):
        key["outside the limits"] = Line2D([], [], color=ORANGE, marker="o", ls="")
    drop_repeated_labels(all_axes)
    explain(figure, key)
    caption = (
        "Each curve, or mean of trials, beside the norm for its covariates. The limits hold the whole curve for "
        f"{percent(comparison['level'])} of ordinary patients or more."
    )
    if len(shown) < len(furthest_first):
        caption += f" Shown are the {len(shown)} of {len(furthest_first):,} that lie furthest from the norm."
    yield Drawing("comparison", caption, figure)


def _furthest_channels(judged: Judged, count: int) -> np.ndarray:
    """In their own order."""
    return np.sort(np.argsort(-judged.is_beyond.sum(1), kind="stable")[:count])


def _draw_case(axes: Axes, judged: Judged, channel: int, fitted: Trajectories) -> None:
    t = judged.t
    mean = judged.mean[channel]
    observed = judged.observed[channel]
    lower = mean - judged.half_width[channel]
    upper = mean + judged.half_width[channel]
    if fitted.is_sparse:
        axes.vlines(t, lower, upper, color=BLUE, alpha=BAND_OPACITY, lw=6)
        axes.plot(t, mean, "_", color=BLUE)
        axes.plot(t, observed, ".-", color="black", lw=0.8)
    else:
        for piece in fitted.continuity.pieces(t):
            axes.fill_between(t[piece], lower[piece], upper[piece], color=BLUE, alpha=BAND_OPACITY, lw=0)
            axes.plot(t[piece], mean[piece], color=BLUE, lw=0.9, ls="--")
            axes.plot(t[piece], observed[piece], color="black", lw=1)
    is_beyond = judged.is_beyond[channel]
    axes.plot(t[is_beyond], observed[is_beyond], "o", color=ORANGE, ms=3.5, mew=0, zorder=1.5)
    label(axes, fitted.axis_label, channel_words(fitted.channel_labels)[channel], judged.case.name)
