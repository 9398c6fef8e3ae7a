"""`fit.plot_comparison`: the standard figure for one term, in pyplot or on the user's own axes."""

from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes

from funcreg.curves.names import resolve
from funcreg.errors import InputError, listing
from funcreg.report.compared import compared_in
from funcreg.report.drawing import Key, visible
from funcreg.report.house_style import SMALL_SIZE, HouseFigure, house_style
from funcreg.report.margins import set_margins
from funcreg.report.standard_figure import MOST_COLUMNS, StandardFigure, usual_channels
from funcreg.results.curve_fit import CurveFit


def plot_comparison(fit: CurveFit, term: str | None, channel: str | Sequence[str] | None, axes: Any) -> np.ndarray:
    if not isinstance(term, str | None):
        raise InputError(f"term must be one name, such as '{fit.terms[-1]}'. Give your own axes as axes=.")
    plot = StandardFigure(fit, compared_in(fit, term), _channels_named(fit, channel))
    if axes is None:
        from matplotlib import pyplot

        # Made outside the style, whose end would undo what a notebook sets with its first figure.
        figure = pyplot.figure(FigureClass=HouseFigure, layout="none")
        with house_style():
            grid = plot.fill(figure)
            set_margins(figure)
    else:
        grid = _checked(axes, plot)
        with matplotlib.rc_context({"text.parse_math": False}):
            plot.draw(grid)
            _explain_on(grid, plot.key())
    return grid[:, 0] if len(plot.channels) == 1 else grid


def _explain_on(grid: np.ndarray, key: Key) -> None:
    """On the user's axes: above the first; or, with several channels, above the figure."""
    words = [visible(name) for name in key]
    look: dict[str, Any] = {"frameon": False, "fontsize": SMALL_SIZE}
    first = grid[0, 0]
    if grid.shape[1] == 1:
        first.legend(key.values(), words, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1), borderaxespad=0, **look)
    else:
        place = "outside upper center" if first.figure.get_constrained_layout() else "upper center"
        first.figure.legend(key.values(), words, ncols=MOST_COLUMNS, loc=place, **look)


def _channels_named(fit: CurveFit, names: str | Sequence[str] | None) -> list[int]:
    channels = fit.trajectories.channels
    named = [] if names is None else [str(name) for name in np.ravel(names)]
    return [channels.index(resolve(name, channels, "channel")) for name in named] or usual_channels(fit)


def _checked(axes: Any, plot: StandardFigure) -> np.ndarray:
    grid = np.array(axes, dtype=object)
    shape = (plot.n_rows, len(plot.channels))
    if not all(isinstance(own, Axes) for own in grid.flat):
        raise InputError("axes must be matplotlib axes, such as the second value that plt.subplots returns.")
    if grid.squeeze().shape != np.empty(shape).squeeze().shape:
        rows = "the means above and the effects beneath" if plot.n_rows == 2 else "the mean"
        channels = listing(plot.fit.trajectories.channels[channel] for channel in plot.channels)
        columns = f", in a column for each of {channels} (or choose one with channel=)" if shape[1] > 1 else ""
        raise InputError(f"This figure needs the axes of plt.subplots{shape}: {rows}{columns}.")
    return grid.reshape(shape)
