"""A grid of panels that says each thing once."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes


def drop_repeated_labels(grid: Sequence[Axes]) -> None:
    """An axis keeps its words unless the panel below, or the one to the left, has the same."""
    places = grid[0].get_gridspec()
    assert places is not None
    y_labels = [axes.get_ylabel() for axes in grid]
    for number, axes in enumerate(grid):
        below = number + places.ncols
        if below < len(grid) and grid[below].get_xlabel() == axes.get_xlabel():
            axes.set_xlabel("")
        if number % places.ncols and y_labels[number - 1] == y_labels[number]:
            axes.set_ylabel("")


def give_one_scale(grid: Sequence[Axes]) -> None:
    """So that a slight curve looks slight beside the others."""
    limits = [axes.get_ylim() for axes in grid]
    for axes in grid:
        axes.set_ylim(np.min(limits), np.max(limits))
