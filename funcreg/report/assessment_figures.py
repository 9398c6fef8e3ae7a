"""The figures of a calibration by shuffles, and of a planned study's power."""

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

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
)
from funcreg.report.numbers import percent

REACH_BIN = 0.05
LEAST_DRAWN_REACH = 1.2


def shuffles(reach: np.ndarray) -> Drawing:
    figure, (axes,) = panels(1)
    edges = np.arange(0, max(LEAST_DRAWN_REACH, reach.max()) + REACH_BIN, REACH_BIN)
    axes.stairs(np.histogram(reach, edges)[0], edges, fill=True, color=BLUE, alpha=0.6, lw=0)
    line = axes.axvline(1, color="black", ls="--", lw=0.8)
    axes.locator_params(axis="y", integer=True)
    label(axes, "largest effect, as a share of the band's half-width", "number of shuffles")
    explain(figure, {"beyond this, a difference is claimed": line})
    return Drawing("shuffles", "Shuffles to the right of the line claimed a difference.", figure)


def power_by_size(table: pd.DataFrame, target: float, n_needed: int | None, units: str, pilot_level: float) -> Drawing:
    figure, (axes,) = panels(1)
    n, power, lower, upper = table[["n", "power", "lower", "upper"]].to_numpy(float).T
    axes.fill_between(n, lower, upper, color=BLUE, alpha=BAND_OPACITY, lw=0)
    key: Key = {
        "power": axes.plot(n, power, color=BLUE)[0],
        f"{percent(pilot_level)} range, given the pilot": shading(BLUE),
        f"target of {percent(target)}": axes.axhline(target, color="0.3", lw=0.7, ls="--"),
    }
    if n_needed is not None:
        (key[f"{n_needed} needed"],) = axes.plot(n_needed, np.interp(n_needed, n, power), "o", color=ORANGE, ms=5)
    axes.set(ylim=(0, 1.02), xlim=(0, None))
    axes.locator_params(axis="x", integer=True, steps=(1, 2, 5, 10))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    label(axes, f"number of {units}", "studies that find the effect")
    explain(figure, key)
    return Drawing("power", "Power by the size of the study. The shading allows for the pilot's small size.", figure)
