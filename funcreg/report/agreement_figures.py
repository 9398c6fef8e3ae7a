"""Fitted or held-out values against what was observed."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from funcreg.families.family import Family
from funcreg.families.poisson import Poisson
from funcreg.numerics.linear import TINY, evenly
from funcreg.report.drawing import (
    BAND_OPACITY,
    BLUE,
    ORANGE,
    Drawing,
    Key,
    explain,
    label,
    panels,
    shading,
    thinning,
    upright_sample,
)
from funcreg.report.numbers import percent
from funcreg.report.page import NORMAL_95

MOST_DRAWN_ROWS = 1000
ROWS_A_BIN = 20
FEWEST_BINS = 2
MOST_BINS = 10
FEWEST_IN_A_BIN = 8
N_PROBABILITY_BARS = 20
MOST_TICKS = 5
ROOT_MARGIN = 0.04  # of a square-root axis
WIDE_RANGE = 10  # the ratio of an axis' ends, from which its ticks go 1, 2, 5, 10
SQUARE_HEIGHT = 2.8  # inches
PROBABILITY_LIMITS = (-0.03, 1.03)  # so that a marker at 0 or 1 is whole
PREDICTED_COLUMNS = {"fitted": "fitted", "held-out": "mean"}
BINS_IN_WORDS = "The intervals take the rows as independent."


class Bins(NamedTuple):
    """For each set of rows with about one prediction: its mean, and the observed mean with its 95% interval."""

    predicted: np.ndarray
    observed: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


def agreement(kind: str, table: pd.DataFrame, response: str, family: Family, level: float) -> Drawing:
    """`kind` is "fitted" or "held-out"."""
    predicted = PREDICTED_COLUMNS[kind]
    if family.predicts_probability:
        return _probabilities(kind, table[predicted].to_numpy(), table["observed"].to_numpy(), response)
    if isinstance(family, Poisson):
        return _counts(kind, table, predicted, response, level)
    figure, (axes,) = panels(1, height=SQUARE_HEIGHT)
    part = table.iloc[evenly(len(table), MOST_DRAWN_ROWS)]
    key = draw_equality(axes, part["observed"].to_numpy())
    axes.vlines(part["observed"], part["lower"], part["upper"], color=BLUE, alpha=0.35, lw=0.6)
    (key["one row"],) = axes.plot(part["observed"], part[predicted], ".", color=BLUE)
    key[f"{percent(level)} prediction interval"] = upright_sample(BLUE, 0.35)
    label(axes, f"observed {response}", f"{kind} {response}")
    explain(figure, key)
    caption = "values against observed ones, each with the interval for a new observation."
    return Drawing(kind, f"{kind.capitalize()} {caption}{_thinning(table)}", figure)


def binned_shares(probability: np.ndarray, y: np.ndarray) -> Bins:
    """Bins are of one width, so that sure predictions do not take them all. One with few rows joins the next."""
    order = np.argsort(probability)
    edges = np.linspace(probability.min(), probability.max(), _n_bins(len(y)) + 1)
    starts = [0]
    for start in np.searchsorted(probability[order], edges):
        if min(start - starts[-1], len(y) - start) >= FEWEST_IN_A_BIN:
            starts.append(start)
    bins = np.split(order, starts[1:])
    share = np.array([y[rows].mean() for rows in bins])
    # Wilson's interval holds each p with (share - p)^2 < k p (1 - p), where k = z^2 / n.
    k = NORMAL_95**2 / np.array([len(rows) for rows in bins])
    centre = (share + k / 2) / (1 + k)
    reach = np.sqrt(k * share * (1 - share) + k**2 / 4) / (1 + k)
    return Bins(np.array([probability[rows].mean() for rows in bins]), share, centre - reach, centre + reach)


def binned_counts(expected: np.ndarray, y: np.ndarray) -> Bins:
    """Bins have equal numbers of rows."""
    bins = np.array_split(np.argsort(expected, kind="stable"), _n_bins(len(y)))
    mean = np.array([y[rows].mean() for rows in bins])
    dispersion = (np.array([y[rows].var(ddof=1) for rows in bins]) / mean.clip(TINY)).clip(1)
    # The score interval holds each m with (mean - m)^2 < k m, where k = z^2 dispersion / n.
    k = NORMAL_95**2 * dispersion / np.array([len(rows) for rows in bins])
    centre = mean + k / 2
    reach = np.sqrt(k * mean + k**2 / 4)
    return Bins(np.array([expected[rows].mean() for rows in bins]), mean, (centre - reach).clip(0), centre + reach)


def draw_bins(axes: Axes, bins: Bins, colour: str = BLUE, marker: str = "o") -> Artist:
    axes.vlines(bins.predicted, bins.lower, bins.upper, color=colour, lw=0.8)
    return axes.plot(bins.predicted, bins.observed, marker=marker, ls="", color=colour)[0]


def draw_equality(axes: Axes, values: np.ndarray) -> Key:
    ends = [values.min(), values.max()]
    return {"perfect agreement": axes.plot(ends, ends, color="0.3", lw=0.7, ls="--")[0]}


def _n_bins(n_rows: int) -> int:
    return int(np.clip(n_rows // ROWS_A_BIN, FEWEST_BINS, MOST_BINS))


def _thinning(table: pd.DataFrame) -> str:
    return thinning(MOST_DRAWN_ROWS, len(table), "rows")


def _probabilities(kind: str, probability: np.ndarray, y: np.ndarray, response: str) -> Drawing:
    figure, (calibration, spread) = panels(2, n_columns=1)
    key = draw_equality(calibration, np.array([0, 1]))
    key["share of a bin of rows"] = draw_bins(calibration, binned_shares(probability, y))
    key["its 95% interval"] = upright_sample(BLUE)
    calibration.set(xlim=PROBABILITY_LIMITS, ylim=PROBABILITY_LIMITS)
    label(calibration, "", "observed share of events")
    edges = np.linspace(0, 1, N_PROBABILITY_BARS + 1)
    without, with_event = (np.histogram(probability[y == outcome], edges)[0] for outcome in (0, 1))
    key["rows with no event"] = spread.stairs(without, edges, fill=True, color="0.8", lw=0)
    key["rows with the event"] = spread.stairs(with_event, edges, color=ORANGE, hatch="////", lw=1)
    spread.set_xlim(PROBABILITY_LIMITS)
    spread.locator_params(axis="y", integer=True)
    label(spread, f"{kind} probability of the event ({response})", "number of rows")
    explain(figure, key)
    caption = (
        f"Above: among rows with about one {kind} probability, the share that had the event, which should lie on the "
        f"line. {BINS_IN_WORDS} Below: how well those probabilities part the rows."
    )
    return Drawing(kind, caption, figure)


def _counts(kind: str, table: pd.DataFrame, predicted: str, response: str, level: float) -> Drawing:
    """Counts are too noisy and too often equal to be read one by one, so their means come first."""
    figure, (of_bins, of_rows) = panels(2, n_columns=1)
    bins = binned_counts(table[predicted].to_numpy(), table["observed"].to_numpy())
    key = draw_equality(of_bins, bins.predicted)
    key["mean of a bin of rows"] = draw_bins(of_bins, bins)
    key["its 95% interval"] = upright_sample(BLUE)
    _take_roots(of_bins)

    part = table.sort_values(predicted).iloc[evenly(len(table), MOST_DRAWN_ROWS)]
    of_rows.fill_between(
        part[predicted], part["lower"], part["upper"], color=BLUE, alpha=BAND_OPACITY, lw=0, step="mid"
    )
    (key["one row"],) = of_rows.plot(part[predicted], part["observed"], ".", color="0.15", ms=2.5, mew=0)
    key[f"{percent(level)} prediction interval"] = shading(BLUE)
    _take_roots(of_rows, shows_counts=True)
    label(of_bins, f"{kind} mean of {response}", f"observed mean of {response}")
    label(of_rows, f"{kind} mean of {response}", f"observed {response}")
    explain(figure, key)
    caption = (
        f"Above: among rows with about one {kind} mean, the mean count, which should lie on the line. {BINS_IN_WORDS} "
        f"Below: each count, with the interval for a new one. The axes are square roots.{_thinning(table)}"
    )
    return Drawing(kind, caption, figure)


def _take_roots(axes: Axes, shows_counts: bool = False) -> None:
    """On a square-root scale, counts of every size scatter about as widely."""
    roots = (lambda x: np.sign(x) * np.sqrt(np.abs(x)), lambda x: x * np.abs(x))
    axes.set_xscale("function", functions=roots)
    axes.set_yscale("function", functions=roots)
    for axis, set_limits, ends in (
        (axes.xaxis, axes.set_xlim, axes.dataLim.intervalx),
        (axes.yaxis, axes.set_ylim, axes.dataLim.intervaly),
    ):
        low, high = np.sqrt(ends)
        margin = ROOT_MARGIN * ((high - low) or 1)
        limits = roots[1](np.array([low - margin, high + margin]))
        axis.set_ticks(_root_ticks(max(limits[0], 0), limits[1], are_counts=shows_counts and axis is axes.yaxis))
        axis.set_major_formatter("{x:g}")
        set_limits(*limits)


def _root_ticks(low: float, high: float, are_counts: bool) -> list[float]:
    """Round numbers that do not crowd a square-root axis."""
    if high > WIDE_RANGE * low:
        candidates = np.outer(10.0 ** np.arange(-4, 10), [1, 2, 5]).ravel()
        candidates = np.r_[0, candidates[candidates > high / WIDE_RANGE**2]]
    else:
        candidates = np.array(MaxNLocator(MOST_TICKS).tick_values(low, high))
    if are_counts:
        candidates = candidates[candidates % 1 == 0]
    least_gap = (np.sqrt(high) - np.sqrt(low)) / (2 * MOST_TICKS)
    ticks: list[float] = []
    for value in candidates[(candidates >= low) & (candidates <= high)]:
        if not ticks or np.sqrt(value) - np.sqrt(ticks[-1]) > least_gap:
            ticks.append(value)
    return ticks
