"""Modes about the mean, their shares, the scores by group, and the reliability along the curve."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from funcreg.curves.dataset import with_unit
from funcreg.curves.names import split_unit
from funcreg.formula.groupings.grouping import labels_of
from funcreg.formula.levels import level_order
from funcreg.formula.units import row_codes
from funcreg.models.components.modes import Modes
from funcreg.models.components.reliability import CHANGE_IN_SDS, Reliability
from funcreg.numerics.linear import TINY, evenly, first_of_each, means_by
from funcreg.report.axis_words import channel_words
from funcreg.report.bands import (
    draw_line,
    draw_zero,
    shade_between,
)
from funcreg.report.component_telling import share_in_words
from funcreg.report.drawing import (
    BLUE,
    COLOURS,
    ESTIMATE,
    ORANGE,
    Drawing,
    Key,
    LineStyle,
    drop_repeated_labels,
    explain,
    give_one_scale,
    label,
    marker_of,
    panels,
    shading,
    thinning,
    upright_sample,
)
from funcreg.report.house_style import COLUMN
from funcreg.report.numbers import percent
from funcreg.results.components import Components
from funcreg.results.fit import TermAxes

MOST_MODES = 4  # of a level
MOST_MODES_OF_CHANNELS = 3  # where each mode takes a row of panels
MOST_CHANNELS = 3  # in that row
MOST_RELIABILITY_ROWS = 6
MOST_DRAWN_SCORES = 2000
MOST_NUMBERED_BARS = 12
SDS = 2  # how far a drawn curve lies from the mean
MOST_OVERLAID = 0.25  # of the curves: if more share a point with another level, the column does not part the points
MODE_HEIGHT = 1.35  # inches
MEAN: LineStyle = {"color": "0.7", "linestyle": "-"}
ABOVE: LineStyle = {"color": ORANGE, "linestyle": "-"}
BELOW: LineStyle = {"color": BLUE, "linestyle": "--"}


def component_drawings(result: Components) -> Iterator[Drawing]:
    levels = [modes for modes in result.variation.levels if len(modes)]
    for modes in levels:
        yield _modes(result, modes)
    reliability = result.variation.reliability
    if reliability and not np.isnan(reliability.icc).all():
        yield _reliability(result, reliability)
    if levels:
        yield _shares(result, levels)
    for modes in levels:
        yield _scores(result, modes)


def _file_name(stem: str, result: Components, modes: Modes) -> str:
    return f"{stem}-{modes.level}" if result.variation.reliability else stem


def _level_words(result: Components, modes: Modes) -> str:
    """As in " between subjects". Without repeated trials there is one level, which needs no words."""
    return f" {modes.level} subjects" if result.variation.reliability else ""


def _mode_words(result: Components, modes: Modes, position: int) -> str:
    return f"mode {position + 1}{_level_words(result, modes)}"


def _line_with_interval(axes: Axes, along: TermAxes, interval: np.ndarray, style: LineStyle) -> None:
    estimate, lower, upper = interval
    shade_between(axes, along, (lower, upper), style["color"])
    draw_line(axes, along, estimate, style)


def _interval_key(result: Components, style: LineStyle) -> Key:
    return {f"{percent(result.provenance.level)} interval, each point": shading(style["color"])}


def _in_unit(words: str, channel_label: str) -> str:
    return with_unit(words, split_unit(channel_label)[1])


def _modes(result: Components, modes: Modes) -> Drawing:
    """With one channel, each mode stands beside its own shape. With several, it has a panel for each."""
    along = result.axes
    has_one_channel = len(along.channels) == 1
    n_modes = min(len(modes), MOST_MODES if has_one_channel else MOST_MODES_OF_CHANNELS)
    # (estimate, lower, upper) x modes x channels x points, at one sd of the scores.
    shapes = modes.curves[:, :n_modes] * modes.sd[:n_modes, None, None]
    sizes = ((shapes[0] / result.variation.scales[:, None]) ** 2).sum((0, 2))
    channels = np.sort(np.argsort(-sizes, kind="stable")[:MOST_CHANNELS])
    n_columns = 2 if has_one_channel else len(channels)
    figure, all_axes = panels(n_modes * n_columns, n_columns=n_columns, height=MODE_HEIGHT)
    names = channel_words(along.channel_labels)
    lines = {"mean": (0, MEAN), f"mean + {SDS} sd": (SDS, ABOVE), f"mean − {SDS} sd": (-SDS, BELOW)}
    key: Key = {}
    for position in range(n_modes):
        row = all_axes[position * n_columns : (position + 1) * n_columns]
        title = f"{_mode_words(result, modes, position)}: {share_in_words(modes.share[0, position])} of variance"
        for axes, channel in zip(row, channels):
            for name, (sds, style) in lines.items():
                curve = result.variation.mean[channel] + sds * shapes[0, position, channel]
                key[name] = draw_line(axes, along, curve, style)
            label(axes, along.axis_label, names[channel], title if axes is row[0] else "")
        if has_one_channel:
            draw_zero(row[1])
            _line_with_interval(row[1], along, SDS * shapes[:, position, 0], ABOVE)
            label(row[1], along.axis_label, _in_unit(f"change at +{SDS} sd", names[0]))
            key |= _interval_key(result, ABOVE)
    for column in range(n_columns):
        give_one_scale(all_axes[column::n_columns])
    drop_repeated_labels(all_axes)
    explain(figure, key)
    where = _level_words(result, modes)
    caption = f"The mean plus and minus {SDS} sd of each main mode{where}, with its share of the smooth variance."
    if has_one_channel:
        caption += f" Beside it is the mode alone, with {percent(result.provenance.level)} intervals at each point."
    if len(channels) < len(along.channels):
        caption += f" Shown are the {len(channels)} of {len(along.channels)} channels that these modes change most."
    return Drawing(_file_name("modes", result, modes), caption, figure)


def _shares(result: Components, levels: list[Modes]) -> Drawing:
    figure, all_axes = panels(len(levels), width=COLUMN)
    highest = max(modes.share[2].max() for modes in levels)
    for axes, modes in zip(all_axes, levels):
        share, lower, upper = modes.share
        numbers = np.arange(len(modes)) + 1
        axes.bar(numbers, share, color=BLUE, alpha=0.6, width=0.7)
        axes.vlines(numbers, lower, upper, color="black", lw=0.8)
        axes.set(
            xticks=numbers[:: math.ceil(len(numbers) / MOST_NUMBERED_BARS)],
            xlim=(0.3, max(map(len, levels)) + 0.7),
            ylim=(0, 1.05 * highest),
        )
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        label(axes, "mode", "share of the smooth variance", _level_words(result, modes).strip())
    interval = f"{percent(result.provenance.level)} interval"
    drop_repeated_labels(all_axes)
    explain(figure, {"share": shading(BLUE, 0.6), interval: upright_sample("black")})
    return Drawing("shares", f"Each mode's share, with its {interval}.", figure, is_folded=True)


def _scores(result: Components, modes: Modes) -> Drawing:
    scores = modes.scores[:, :2]
    figure, (axes,) = panels(1, height=2.6)
    groups = _best_parting_column(result.labels, scores)
    group = np.zeros(len(scores), int) if groups is None else groups.cat.codes.to_numpy()
    dots = _draw_scores(axes, scores, group)
    names = [f"score on {_mode_words(result, modes, position)}" for position in range(scores.shape[1])]
    label(axes, names[0], "".join(names[1:]))
    where = _level_words(result, modes)
    caption = f"The scores on the first {'two modes' if len(names) > 1 else 'mode'}{where}."
    if groups is not None:
        explain(figure, {f"{groups.name} = {level}": own for level, own in zip(groups.cat.categories, dots)})
        caption += f" Of the columns with a few levels, {groups.name} parts them most."
    caption += thinning(MOST_DRAWN_SCORES, len(np.unique(np.c_[group, scores], axis=0)), "distinct scores")
    return Drawing(_file_name("scores", result, modes), caption, figure, is_folded=True)


def _draw_scores(axes: Axes, scores: np.ndarray, group: np.ndarray) -> list[Artist]:
    """`scores` is curves x one or two modes. With one, each group has a jittered row. Returns each group's dots."""
    has_two_modes = scores.shape[1] > 1
    # A subject's curves share their score between subjects, which is drawn once.
    distinct = np.unique(np.c_[group, scores], axis=0, return_index=True)[1]
    shown = distinct[evenly(len(distinct), MOST_DRAWN_SCORES)]
    size = float(np.clip(150 / np.sqrt(len(shown)), 6, 20))
    dots: list[Artist] = []
    for own in range(group.max() + 1):
        points = scores[shown[group[shown] == own]]
        heights = points[:, 1] if has_two_modes else own + np.random.default_rng(0).uniform(-0.2, 0.2, len(points))
        dots.append(
            axes.scatter(points[:, 0], heights, size, color=COLOURS[own], marker=marker_of(own), alpha=0.7, lw=0)
        )
    axes.axvline(0, color="0.8", lw=0.8, zorder=0)
    if has_two_modes:
        axes.axhline(0, color="0.8", lw=0.8, zorder=0)
    else:
        axes.set(yticks=[], ylim=(-1, group.max() + 1))
    return dots


def _best_parting_column(labels: pd.DataFrame, scores: np.ndarray) -> pd.Series | None:
    """Of the columns with no more levels than there are colours, the one with the largest F ratio."""
    best = None
    largest = -np.inf
    centred = scores - scores.mean(0)
    point = row_codes(scores)
    n_points = point.max() + 1
    most_levels = min(len(COLOURS) - 1, n_points // 2)  # a colour is kept for "not given"
    for name in labels:
        if not 1 < labels[name].nunique() <= most_levels:
            continue
        text = labels_of((name,), labels).fillna("not given")
        groups = text.astype(pd.CategoricalDtype(sorted(text.unique(), key=level_order))).rename(name)
        code = groups.cat.codes.to_numpy()
        first_at_its_point = code[first_of_each(point)][point]
        if np.mean(code != first_at_its_point) > MOST_OVERLAID:
            continue
        explained = (means_by(code, centred)[code] ** 2).sum()
        ratio = explained / code.max() / max((centred**2).sum() - explained, TINY)
        if ratio > largest:
            best = groups
            largest = ratio
    return best


def _reliability(result: Components, reliability: Reliability) -> Drawing:
    along = result.axes
    channels = np.flatnonzero(~np.isnan(reliability.icc[0]).all(1))[:MOST_RELIABILITY_ROWS]
    n_channels = len(channels)
    figure, all_axes = panels(2 * n_channels, n_columns=1 if n_channels == 1 else 2)
    for channel, of_icc, of_change in zip(channels, all_axes[::2], all_axes[1::2]):
        title = channel_words(along.channel_labels)[channel] if len(along.channels) > 1 else ""
        target = of_icc.axhline(result.target_icc, color="0.3", lw=0.7, ls="--")
        _line_with_interval(of_icc, along, reliability.icc[:, channel], ESTIMATE)
        of_icc.set_ylim(0, 1.02)
        label(of_icc, along.axis_label, "ICC of one trial", title)
        _line_with_interval(of_change, along, CHANGE_IN_SDS * reliability.within_sd[:, channel], ESTIMATE)
        of_change.set_ylim(bottom=0)
        label(of_change, along.axis_label, _in_unit("smallest detectable change", along.channel_labels[channel]), title)
    drop_repeated_labels(all_axes)
    key: Key = {"estimate": Line2D([], [], **ESTIMATE), f"target ICC of {result.target_icc:g}": target}
    explain(figure, key | _interval_key(result, ESTIMATE))
    caption = (
        f"The intraclass correlation of one trial, with the target of {result.target_icc:g} dashed, and the change "
        f"that two trials of one subject exceed in 5% of cases. The {percent(result.provenance.level)} intervals hold "
        "at each point."
    )
    if n_channels < len(along.channels):
        caption += f" Shown are {n_channels} of {len(along.channels)} channels."
    return Drawing("reliability", caption, figure)
