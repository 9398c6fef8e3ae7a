"""`fit.plot_comparison`: the standard figure for one term, in pyplot or on the user's own axes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes

from funcreg.curves.names import resolve
from funcreg.errors import InputError, listing
from funcreg.report.compared import compared_in
from funcreg.report.house_style import HouseFigure, house_style
from funcreg.report.margins import set_margins
from funcreg.report.own_axes import explain_above, panel_width
from funcreg.report.standard_figure import StandardFigure, usual_channels
from funcreg.report.unconverged import mark_unconverged
from funcreg.results.curve_fit import CurveFit


def plot_comparison(fit: CurveFit, term: str | None, channel: str | Sequence[str] | None, axes: Any) -> np.ndarray:
    if not isinstance(term, str | None):
        raise InputError(f"term must be one name, such as '{fit.terms[-1]}'. Give your own axes as axes=.")
    plot = StandardFigure(fit, compared_in(fit, term), _channels_named(fit, channel))
    has_converged = fit.posterior.account.verdict.converged
    if axes is None:
        from matplotlib import pyplot

        # Made outside the style, whose end would undo what a notebook sets with its first figure.
        figure = pyplot.figure(FigureClass=HouseFigure, layout="none")
        with house_style():
            grid = plot.fill(figure)
            if not has_converged:
                mark_unconverged(figure)
            set_margins(figure)
    else:
        grid = _checked(axes, plot)
        plot = replace(plot, panel_width=min(map(panel_width, grid.flat)))
        with matplotlib.rc_context({"text.parse_math": False}):
            plot.draw(grid)
            explain_above(grid[0], plot.key(), has_converged)
    return grid[:, 0] if len(plot.channels) == 1 else grid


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
