"""Predictions against what was observed, the outcomes of shuffles, and power."""

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from funcreg.families.family import Family
from funcreg.families.poisson import Poisson
from funcreg.numerics.linear import evenly
from funcreg.report.drawing import BLUE, ORANGE, Drawing, label, legend, panels

MOST_DRAWN_ROWS = 1000
ROWS_A_BIN = 20
FEWEST_BINS = 2
MOST_BINS = 10
FEWEST_IN_A_BIN = 8
N_PROBABILITY_BARS = 20
MOST_TICKS = 7
ROOT_MARGIN = 0.04  # of a square-root axis
WIDE_RANGE = 10  # the ratio of an axis' ends, from which its ticks go 1, 2, 5, 10
REACH_BIN = 0.05
LEAST_DRAWN_REACH = 1.2


def agreement(kind: str, table: pd.DataFrame, predicted: str, response: str, family: Family) -> Drawing:
    """`kind` is "fitted" or "held-out", and `predicted` the table's column of such values."""
    if family.predicts_probability:
        return _reliability(kind, table[predicted].to_numpy(), table["observed"].to_numpy(), response)
    if isinstance(family, Poisson):
        return _counts(kind, table, predicted, response)
    figure, (axes,) = panels(1)
    part = table.iloc[evenly(len(table), MOST_DRAWN_ROWS)]
    centre = part["observed"].mean()
    axes.vlines(part["observed"], part["lower"], part["upper"], color=BLUE, alpha=0.3)
    axes.plot(part["observed"], part[predicted], ".", color=BLUE)
    axes.axline((centre, centre), slope=1, color="0.3", lw=0.8)
    label(axes, f"observed {response}", f"{kind} {response}")
    caption = "values against observed ones, each with the interval for a new observation."
    return Drawing(kind, f"{kind.capitalize()} {caption}", figure)


def shuffles(reach: np.ndarray) -> Drawing:
    figure, (axes,) = panels(1)
    edges = np.arange(0, max(LEAST_DRAWN_REACH, reach.max()) + REACH_BIN, REACH_BIN)
    axes.hist(reach, bins=edges.tolist(), color=BLUE)
    axes.axvline(1, color=ORANGE)
    label(axes, "largest effect, as a share of the band's half-width", "shuffles")
    return Drawing("shuffles", "Shuffles to the right of the line claimed a difference.", figure)


def power_by_size(table: pd.DataFrame, target: float, n_needed: int | None, units: str) -> Drawing:
    figure, (axes,) = panels(1)
    axes.fill_between(
        table["n"], table["lower"], table["upper"], color=BLUE, alpha=0.2, lw=0, label="allowing for a small pilot"
    )
    axes.plot(table["n"], table["power"], ".-", color=BLUE, label="power")
    axes.axhline(target, color="0.3", lw=0.8)
    if n_needed is not None:
        axes.plot(
            n_needed, np.interp(n_needed, table["n"], table["power"]), "o", color=ORANGE, label=f"{n_needed} needed"
        )
    axes.set(ylim=(0, 1.02), xlim=(0, None))
    axes.legend(loc="lower right")
    label(axes, units, "share of studies that find the effect")
    return Drawing("power", "Power by the size of the study. The shading allows for the pilot's small size.", figure)


def binned_shares(probability: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Among rows of about one probability: its mean, the share of events, and that share's errors below and above.

    Bins are of one width, so that sure predictions do not take them all. One with few rows joins the next.
    """
    n_bins = int(np.clip(len(y) // ROWS_A_BIN, FEWEST_BINS, MOST_BINS))
    order = np.argsort(probability)
    starts = [0]
    for start in np.searchsorted(probability[order], np.linspace(probability.min(), probability.max(), n_bins + 1)):
        if min(start - starts[-1], len(y) - start) >= FEWEST_IN_A_BIN:
            starts.append(start)
    bins = np.split(order, starts[1:])
    centre = np.array([probability[rows].mean() for rows in bins])
    share = np.array([y[rows].mean() for rows in bins])
    error = np.sqrt(centre * (1 - centre) / [len(rows) for rows in bins])
    return centre, share, np.minimum(error, [share, 1 - share])


def _reliability(kind: str, probability: np.ndarray, y: np.ndarray, response: str) -> Drawing:
    figure, (calibration, spread) = panels(2, n_columns=2)
    calibration.plot([0, 1], [0, 1], color="0.3", lw=0.8)
    centre, share, errors = binned_shares(probability, y)
    calibration.errorbar(centre, share, errors, fmt="o-", lw=1, color=BLUE)
    label(calibration, f"{kind} probability", f"share of events in {response}")
    edges = np.linspace(0, 1, N_PROBABILITY_BARS + 1).tolist()
    for outcome, name, colour in ((0, "no event", BLUE), (1, "event", ORANGE)):
        spread.hist(probability[y == outcome], edges, color=colour, alpha=0.55, label=name)
    spread.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    label(spread, f"{kind} probability", "rows")
    caption = (
        f"Left: {kind} probabilities against the share of events among rows that have about that probability, with "
        "one standard error. Right: those probabilities in the rows with the event, and in those without."
    )
    return Drawing(kind, caption, figure)


def _counts(kind: str, table: pd.DataFrame, predicted: str, response: str) -> Drawing:
    """Counts are too noisy and too often equal to be read one by one, so their means are shown too."""
    figure, (axes,) = panels(1)
    ordered = table.sort_values(predicted)
    part = ordered.iloc[evenly(len(table), MOST_DRAWN_ROWS)]
    n_bins = int(np.clip(len(table) // ROWS_A_BIN, FEWEST_BINS, MOST_BINS))
    bins = ordered.groupby(np.arange(len(table)) * n_bins // len(table))
    means = bins[[predicted, "observed"]].mean()
    band = axes.fill_between(part[predicted], part["lower"], part["upper"], color=BLUE, alpha=0.15, lw=0, step="mid")
    (rows,) = axes.plot(part[predicted], part["observed"], ".", color=BLUE, ms=3, alpha=0.5)
    expected = np.linspace(part[predicted].min(), part[predicted].max(), MOST_DRAWN_ROWS)
    axes.plot(expected, expected, color="0.3", lw=0.8)
    binned = axes.errorbar(means[predicted], means["observed"], bins["observed"].sem(), fmt="o", color=ORANGE, ms=5)
    roots = (lambda x: np.sign(x) * np.sqrt(np.abs(x)), lambda x: x * np.abs(x))
    axes.set_xscale("function", functions=roots)
    axes.set_yscale("function", functions=roots)
    shown = part[["observed", "lower", "upper"]].to_numpy()
    for axis, values in ((axes.xaxis, expected), (axes.yaxis, shown)):
        axis.set_ticks(_root_ticks(values.min(), values.max()))
        axis.set_major_formatter("{x:g}")
    low, high = np.sqrt([shown.min(), shown.max()])
    margin = ROOT_MARGIN * max(high - low, 1)
    axes.set_ylim(roots[1](low - margin), roots[1](high + margin))
    label(axes, f"{kind} mean of {response}", f"observed {response}")
    legend(figure, [rows, binned.lines[0], band], ["rows", "their means", "interval for a count"])
    caption = f"Observed counts against their {kind} means, on square-root axes. The means should lie along the line."
    return Drawing(kind, caption, figure)


def _root_ticks(low: float, high: float) -> list[float]:
    """Round numbers that do not crowd a square-root axis."""
    if high > WIDE_RANGE * low:
        candidates = np.r_[0, np.outer(10.0 ** np.arange(-3, 10), [1, 2, 5]).ravel()]
    else:
        candidates = np.array(MaxNLocator(MOST_TICKS).tick_values(low, high))
    least_gap = (np.sqrt(high) - np.sqrt(low)) / (2 * MOST_TICKS)
    ticks: list[float] = []
    for value in candidates[(candidates >= low) & (candidates <= high)]:
        if not ticks or np.sqrt(value) - np.sqrt(ticks[-1]) > least_gap:
            ticks.append(value)
    return ticks
