"""A coefficient surface as a heat map."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, QuadMesh
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from funcreg.numerics.linear import TINY
from funcreg.report.drawing import (
    BLUE,
    Drawing,
    Key,
    explain,
    label,
    panels,
    shading,
    wrapped,
)
from funcreg.report.numbers import percent

HEIGHT = 2.9  # inches
BAR_LABEL_LENGTH = 2.2  # inches
MOST_BAR_STEPS = 5
RED = "#B2182B"
HATCH = "//////"


class SurfaceWords(NamedTuple):
    s: str
    t: str
    values: str
    title: str = ""


def surface_drawing(
    name: str, table: pd.DataFrame, words: SurfaceWords, level: float, is_image: bool = False
) -> Drawing:
    """From one term and channel of surfaces.csv. An image has square pixels, and its first row at the top."""
    figure, (axes,) = panels(1, height=HEIGHT, layout="constrained")
    grid = table.pivot(index="s", columns="t", values=["mean", "band_lower", "band_upper"])
    s_edges = _cell_edges(grid.index.to_numpy(float))
    t_edges = _cell_edges(grid["mean"].columns.to_numpy(float))
    mesh = _draw_signed(axes, grid["mean"].to_numpy(), s_edges, t_edges)
    key: Key = {"above zero": shading(RED, 1), "below zero": Patch(facecolor=BLUE, edgecolor="white", hatch=HATCH)}
    for region in (grid["band_lower"] > 0, grid["band_upper"] < 0):
        if sides := _outline(region.to_numpy(), s_edges, t_edges):
            axes.add_collection(LineCollection(sides, colors="black", linewidths=0.9, capstyle="projecting"))
            key[f"{percent(level)} band excludes zero"] = Line2D(
                [], [], color="black", marker="s", mfc="none", ms=6, ls=""
            )
    label(axes, words.t, words.s, words.title)
    if is_image:
        axes.set_aspect("equal")
        axes.invert_yaxis()
        axes.locator_params(integer=True, steps=(1, 2, 5, 10))
    bar = figure.colorbar(mesh, label=wrapped(words.values, BAR_LABEL_LENGTH), pad=0.02)
    bar.ax.locator_params(axis="y", nbins=MOST_BAR_STEPS)
    bar.ax.axhspan(mesh.get_clim()[0], 0, fill=False, edgecolor="white", hatch=HATCH, lw=0)
    explain(figure, key)
    caption = (
        "The coefficient surface: red is above zero, and hatched blue below. Black lines enclose any part where its "
        f"band excludes zero. The band holds the whole surface with probability {level:g}."
    )
    return Drawing(name, caption, figure)


def _draw_signed(axes: Axes, values: np.ndarray, s_edges: np.ndarray, t_edges: np.ndarray) -> QuadMesh:
    """With t across and s upwards. White hatching tells the sign in grey, and fades with the colour towards zero."""
    limit = max(np.abs(values).max(), TINY)
    mesh = axes.pcolormesh(t_edges, s_edges, values, cmap="RdBu_r", vmin=-limit, vmax=limit, rasterized=True)
    # One rectangle for each run of negative cells in a row.
    rows, changes = np.nonzero(np.diff(np.pad(values < 0, ((0, 0), (1, 1))), axis=1))
    left = t_edges[changes[::2]]
    right = t_edges[changes[1::2]]
    low = s_edges[rows[::2]]
    high = s_edges[rows[::2] + 1]
    corners = np.array([[left, low], [right, low], [right, high], [left, high]]).transpose(2, 0, 1)
    axes.add_artist(PathPatch(Path.make_compound_path_from_polys(corners), fill=False, ec="white", hatch=HATCH, lw=0))
    return mesh


def _cell_edges(centres: np.ndarray) -> np.ndarray:
    if len(centres) == 1:
        return centres + np.array([-0.5, 0.5])
    between = (centres[1:] + centres[:-1]) / 2
    return np.r_[2 * centres[0] - between[0], between, 2 * centres[-1] - between[-1]]


def _outline(region: np.ndarray, s_edges: np.ndarray, t_edges: np.ndarray) -> list[np.ndarray]:
    """The sides between a cell of the region and one outside it. A contour would cut corners, and lose the edges."""
    framed = np.pad(region, 1)
    level_sides = np.argwhere(np.diff(framed, axis=0)[:, 1:-1])
    upright_sides = np.argwhere(np.diff(framed, axis=1)[1:-1])
    return [
        *(np.array([[t_edges[j], s_edges[i]], [t_edges[j + 1], s_edges[i]]]) for i, j in level_sides),
        *(np.array([[t_edges[j], s_edges[i]], [t_edges[j], s_edges[i + 1]]]) for i, j in upright_sides),
    ]
