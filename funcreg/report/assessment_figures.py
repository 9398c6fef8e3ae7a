"""Predictions against what was observed, the outcomes of shuffles, and power."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from funcreg.families.family import Family
from funcreg.numerics.linear import evenly
from funcreg.report.drawing import BLUE, ORANGE, Drawing, label, panels

MOST_DRAWN_ROWS = 1000
ROWS_A_BIN = 20
FEWEST_BINS = 2
MOST_BINS = 10
REACH_BIN = 0.05
LEAST_DRAWN_REACH = 1.2


def agreement(kind: str, table: pd.DataFrame, predicted: str, response: str, family: Family) -> Drawing:
    """`kind` is "fitted" or "held-out", and `predicted` the table's column of such values."""
    figure, (axes,) = panels(1)
    if family.predicts_probability:
        _draw_reliability(axes, table[predicted].to_numpy(), table["observed"].to_numpy())
        label(axes, f"{kind} probability", f"share of events in {response}")
        caption = "probabilities against the share of events among rows that have about that probability."
    else:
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
    axes.fill_between(table["n"], table["lower"], table["upper"], color=BLUE, alpha=0.2, lw=0, label="the pilot's luck")
    axes.plot(table["n"], table["power"], ".-", color=BLUE, label="power")
    axes.axhline(target, color="0.3", lw=0.8)
    if n_needed is not None:
        axes.plot(n_needed, target, "o", color=ORANGE, label=f"{n_needed} needed")
    axes.set(ylim=(0, 1.02), xlim=(0, None))
    axes.legend(loc="lower right")
    label(axes, units, "share of studies that find the effect")
    return Drawing("power", "Power by the size of the study. The shading allows for the pilot's small size.", figure)


def _draw_reliability(axes: Axes, probability: np.ndarray, y: np.ndarray) -> None:
    some = evenly(len(y), MOST_DRAWN_ROWS)
    axes.plot(probability[some], y[some], "|", color="0.4", alpha=0.4)
    bins = np.array_split(np.argsort(probability), int(np.clip(len(y) // ROWS_A_BIN, FEWEST_BINS, MOST_BINS)))
    centre = np.array([probability[rows].mean() for rows in bins])
    share = np.array([y[rows].mean() for rows in bins])
    error = np.sqrt(centre * (1 - centre) / len(bins[0]))
    axes.errorbar(centre, share, np.minimum(error, [share, 1 - share]), fmt="o", color=BLUE)
    axes.plot([0, 1], [0, 1], color="0.3", lw=0.8)
