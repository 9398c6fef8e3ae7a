"""The look that all figures share."""

import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from funcreg.models.estimate import Estimate
from funcreg.results.regions import runs

# Okabe and Ito's colours, which stay distinct with any common colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, ORANGE, GREEN = COLOURS[:3]
DASHES = ("-", "--", ":", "-.")
WIDTH = 7.0
MOST_DRAWN_CURVES = 150
STYLE = {
    "text.parse_math": False,  # a label with dollar signs is text
    "text.usetex": False,
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "funcreg",
}
Drawing = tuple[str, str, Figure]  # a name for the file, a caption, and the figure


def panels(count: int, n_columns: int | None = None, height: float = 2.3) -> tuple[Figure, list[Axes]]:
    n_columns = n_columns or (1 if count <= 3 else 2 if count <= 8 else 3)
    n_rows = -(-count // n_columns)
    figure = Figure(figsize=(WIDTH, max(3.8, height * n_rows + 0.4)), layout="constrained")
    return figure, [figure.add_subplot(n_rows, n_columns, number + 1) for number in range(count)]


def label(axes: Axes, x: str, y: str, title: str = "") -> None:
    n_columns = axes.get_gridspec().ncols  # type: ignore[union-attr]
    axes.set(xlabel=x, ylabel=textwrap.fill(y, 28), title=textwrap.fill(title, 80 // n_columns))


def style_of(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": DASHES[number // len(COLOURS) % len(DASHES)]}


def legend(figure: Figure, handles: Iterable[Any], names: Iterable[str]) -> None:
    # Given explicitly, since matplotlib hides a label that starts with an underscore.
    words = [f" {name}" for name in names]
    n_columns = int(np.clip(75 // (max(map(len, words)) + 7), 1, len(words)))
    figure.legend(list(handles), words, loc="outside upper center", ncols=n_columns)


def thin_lines(axes: Axes, t: np.ndarray, curves: np.ndarray, colour: object, opacity: float | None = None) -> None:
    step = max(1, curves.shape[1] // 2000)
    lines = np.stack([np.broadcast_to(t, curves.shape), curves], axis=2)[:, ::step]
    opacity = opacity or float(np.clip(2.5 / np.sqrt(max(len(curves), 1)), 0.2, 0.6))
    axes.add_collection(LineCollection(list(lines), colors=colour, linewidths=0.6, alpha=opacity))  # type: ignore[arg-type]
    axes.autoscale_view()


def draw_band(
    axes: Axes, t: np.ndarray, estimate: Estimate, channel: int, number: int = 0, interval: bool = True
) -> object:
    style = style_of(number)
    axes.fill_between(
        t, estimate.band_lower[channel], estimate.band_upper[channel], color=style["color"], alpha=0.2, lw=0
    )
    if interval:
        axes.fill_between(t, estimate.lower[channel], estimate.upper[channel], color=style["color"], alpha=0.22, lw=0)
    return axes.plot(t, estimate.mean[channel], lw=1.7, zorder=4, color=style["color"], ls=style["linestyle"])[0]


def draw_effect(axes: Axes, t: np.ndarray, estimate: Estimate, channel: int, margin: float | None = None) -> None:
    """A band about zero, shaded where it excludes zero and hatched where it lies within the margin."""
    low, high = estimate.band_lower[channel], estimate.band_upper[channel]
    edges = np.r_[t[0], (t[1:] + t[:-1]) / 2, t[-1]]
    for start, stop in runs(low > 0) + runs(high < 0):
        axes.axvspan(edges[start], edges[stop], color="#E69F00", alpha=0.2, lw=0)
    # A margin far beyond the band would flatten the curve.
    if margin and margin < 4 * np.abs([low, high]).max():
        for start, stop in runs((low > -margin) & (high < margin)):
            axes.fill_between(
                edges[[start, stop]], -margin, margin, facecolor="none", edgecolor=GREEN, hatch="//", lw=0, alpha=0.5
            )
        for side in (-margin, margin):
            axes.axhline(side, color=GREEN, lw=0.8, ls="--")
    axes.axhline(0, color="0.3", lw=0.8)
    draw_band(axes, t, estimate, channel)


def band_words(level: float) -> str:
    return f"The light band holds the whole curve with probability {level:g}, and the dark one each point."
