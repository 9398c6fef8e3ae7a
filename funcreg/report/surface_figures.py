"""A coefficient surface as a heat map."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, QuadMesh

from funcreg.numerics.linear import TINY
from funcreg.report.drawing import Drawing, label, panels

HEIGHT = 5.0  # inches


def surface_drawing(
    name: str, table: pd.DataFrame, *, s_label: str, t_label: str, meaning: str, level: float, is_image: bool = False
) -> Drawing:
    """From one term and channel of surfaces.csv. An image has square pixels, and its first row at the top."""
    figure, (axes,) = panels(1, height=HEIGHT)
    figure.colorbar(draw_surface(axes, table), label=meaning)
    label(axes, t_label, s_label)
    if is_image:
        axes.set_aspect("equal")
        axes.invert_yaxis()
    caption = (
        "The coefficient surface: red is above zero and blue below. Black lines enclose where its band excludes zero. "
        f"The band holds the whole surface with probability {level:g}."
    )
    return Drawing(name, caption, figure)


def draw_surface(axes: Axes, table: pd.DataFrame) -> QuadMesh:
    """The mean, with t across and s upwards, outlined where the band excludes zero."""
    grid = table.pivot(index="s", columns="t", values=["mean", "band_lower", "band_upper"])
    mean = grid["mean"]
    s_edges = _cell_edges(mean.index.to_numpy(float))
    t_edges = _cell_edges(mean.columns.to_numpy(float))
    limit = max(np.abs(mean.to_numpy()).max(), TINY)
    mesh = axes.pcolormesh(t_edges, s_edges, mean, cmap="RdBu_r", vmin=-limit, vmax=limit, rasterized=True)
    for region in (grid["band_lower"] > 0, grid["band_upper"] < 0):
        sides = _outline(region.to_numpy(), s_edges, t_edges)
        axes.add_collection(LineCollection(sides, colors="black", linewidths=1, capstyle="projecting"))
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
