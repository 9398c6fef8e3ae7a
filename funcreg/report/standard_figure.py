"""The field's standard figure: each condition's mean with its spread, and beneath it the effects with their regions."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation, Transform

from funcreg.curves.names import resolve
from funcreg.errors import InputError, counted, listing
from funcreg.report.axis_words import channel_words, effect_words
from funcreg.report.compared import Compared, Mean, comparable_terms, compared_in
from funcreg.report.drawing import (
    BAND_OPACITY,
    COLOURS,
    GREEN,
    Drawing,
    Key,
    LineStyle,
    draw_line,
    draw_zero,
    drawn_margin,
    explain,
    few_ticks,
    label,
    line_key,
    mark_regions,
    marker_of,
    region_ends,
    region_key,
    shade_between,
    shading,
    style_of,
    visible,
    wrapped,
)
from funcreg.report.house_style import COLUMN, POINTS_AN_INCH, SMALL_SIZE, WIDTH, HouseFigure, house_style
from funcreg.report.margins import set_margins, text_height
from funcreg.report.numbers import percent
from funcreg.report.sentences import reference_in_words
from funcreg.report.spread import averages, sd_of_curves
from funcreg.results.count_fit import CountFit
from funcreg.results.curve_fit import CurveFit

MOST_FIGURES = 4  # of a report
MOST_CHANNELS = 6
MOST_COLUMNS = 3
# In inches.
MEANS_HEIGHT = 1.75
EFFECTS_HEIGHT = 1.3
BAR_HEIGHT = 0.045  # for the regions of one effect among several
BAR_GAP = 0.05  # beneath it, so that it is seen to belong to the name above
ROOM_BESIDE_A_NAME = 1.2  # of such a bar: the margins, and the sample of its line
WORDS_HEIGHT = 0.75  # of the key and the axis
# In shares of a panel's width.
SAMPLE_ENDS = (0.02, 0.11)
NAME_START = 0.13

GREY = "0.25"  # of a sample in the key that stands for every colour
TRACK = "0.94"  # that a bar lies on
BAR: dict[str, Any] = {"lw": POINTS_AN_INCH * BAR_HEIGHT, "solid_capstyle": "butt"}
EQUIVALENT_BAR: dict[str, Any] = BAR | {"color": GREEN, "linestyle": (0, (0.3, 0.3))}
SPREAD_OPACITY = 0.18
ALL_OPACITY = 0.6  # of all the shadings of a panel together, so that many do not hide the lines
EFFECT_COLOURS = ("#000000", "#AA4499", "#997700", "#332288")  # dark, and none is that of the first three conditions


def standard_drawings(fit: CurveFit) -> Iterator[Drawing]:
    """One for each term of the formula."""
    names = list(comparable_terms(fit))[:MOST_FIGURES] or [fit.reported[0].name]
    for number, name in enumerate(names, 1):
        plot = _Plot(fit, compared_in(fit, name), _channels_named(fit, None))
        figure = HouseFigure()
        plot.fill(figure)
        file = "mean" if fit.provenance.kind == "mean" else "comparison"
        yield Drawing(file if number == 1 else f"{file}-{number}", plot.caption(), figure)


def plot_comparison(fit: CurveFit, term: str | None, channel: str | Sequence[str] | None, axes: Any) -> np.ndarray:
    if not isinstance(term, str | None):
        raise InputError(f"term must be one name, such as '{fit.terms[-1]}'. Give your own axes as axes=.")
    plot = _Plot(fit, compared_in(fit, term), _channels_named(fit, channel))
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
    """By default all; or of very many, first those that have regions."""
    channels = fit.trajectories.channels
    named = [] if names is None else [str(name) for name in np.ravel(names)]
    if named:
        return [channels.index(resolve(name, channels, "channel")) for name in named]
    if len(channels) <= MOST_CHANNELS:
        return list(range(len(channels)))
    is_plain = ~np.isin(channels, fit.regions()["channel"])
    return sorted(np.argsort(is_plain, kind="stable")[:MOST_CHANNELS].tolist())


def _checked(axes: Any, plot: "_Plot") -> np.ndarray:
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


@dataclass(frozen=True)
class _Plot:
    fit: CurveFit
    compared: Compared
    channels: list[int]

    @property
    def n_rows(self) -> int:
        return 2 if self.compared.effects else 1

    @property
    def has_curves(self) -> bool:
        """Whether there are recorded curves to draw beside the means."""
        return not self.fit.provenance.prior_only and any(len(mean.members) > 1 for mean in self.compared.means)

    @property
    def shows_sd(self) -> bool:
        """That of counts follows from their mean, and would reach below zero."""
        return self.has_curves and self.fit.has_normal_curves

    @property
    def shows_averages(self) -> bool:
        return self.has_curves and isinstance(self.fit, CountFit) and not self.fit.posterior.on_link_scale

    @property
    def shows_bands_of_means(self) -> bool:
        return not self.shows_sd or self.n_rows == 1

    @property
    def n_bars(self) -> int:
        """The regions of one effect are shaded, and those of several each have a bar."""
        return len(self.compared.effects) if len(self.compared.effects) > 1 else 0

    @property
    def n_columns(self) -> int:
        return math.ceil(len(self.channels) / math.ceil(len(self.channels) / MOST_COLUMNS))

    @property
    def width(self) -> float:
        return COLUMN if self.n_columns == 1 else WIDTH

    @cached_property
    def bar_names(self) -> list[str]:
        room = self.width / self.n_columns - ROOM_BESIDE_A_NAME
        # The key names the factor.
        names = [effect.name.removeprefix(f"{effect.term.family}: ") for effect in self.compared.effects]
        return [wrapped(name, room, SMALL_SIZE) for name in names[: self.n_bars]]

    @property
    def row_heights(self) -> list[float]:
        return [text_height(name, SMALL_SIZE) + BAR_HEIGHT + BAR_GAP for name in self.bar_names]

    def fill(self, figure: Figure) -> np.ndarray:
        """Size the figure and draw on it. Returns rows x channels of axes."""
        n_columns = self.n_columns
        n_blocks = math.ceil(len(self.channels) / n_columns)
        heights = [MEANS_HEIGHT, EFFECTS_HEIGHT][: self.n_rows] * n_blocks
        figure.set_size_inches(
            self.width, sum(heights) + WORDS_HEIGHT * n_blocks + sum(self.row_heights) * (len(heights) - 1)
        )
        places = figure.add_gridspec(len(heights), n_columns, height_ratios=heights)
        grid = np.empty((self.n_rows, len(self.channels)), object)
        for row, number in np.ndindex(grid.shape):
            block, column = divmod(number, n_columns)
            axes = figure.add_subplot(places[block * self.n_rows + row, column], sharex=grid[0, number])
            few_ticks(axes)
            grid[row, number] = axes
        self.draw(grid)
        figure.align_ylabels()
        explain(figure, self.key())
        return grid

    def draw(self, grid: np.ndarray) -> None:
        along = self.fit.axes(self.fit.reported[0])
        words = channel_words(along.channel_labels)
        effects = self.compared.effects
        for column, channel in zip(grid.T, self.channels):
            for number, mean in enumerate(self.compared.means):
                self._draw_mean(column[0], mean, number, channel)
            label(column[0], "" if effects else along.axis_label, words[channel])
            if effects:
                column[0].tick_params(labelbottom=False)
                self._draw_effects(column, channel)
                term = effects[0].term
                title = effects[0].name if len(effects) == 1 and term.kind != "mean" else ""
                change = effect_words(term, words[channel], reference_in_words(self.fit))
                label(column[1], along.axis_label, change, title)
            for axes in column:
                axes.set_xlim(along.t[0], along.t[-1])

    def _draw_mean(self, axes: Axes, mean: Mean, number: int, channel: int) -> None:
        curves = self.fit.trajectories
        style = style_of(number)
        colour = style["color"]
        centre = mean.estimate.mean[channel]
        if self.shows_sd:
            sd = sd_of_curves(curves, mean.members, channel, centre)
            shade_between(axes, curves.t, centre - sd, centre + sd, *self._spread_shading(colour), curves.continuity)
        if self.shows_bands_of_means:
            band = mean.estimate.band_lower[channel], mean.estimate.band_upper[channel]
            shade_between(axes, curves.t, *band, colour, _opacity(len(self.compared.means)), curves.continuity)
        if self.shows_averages:
            dots = averages(curves, mean.members, channel)
            axes.plot(dots["t"], dots["value"], marker_of(number), color=colour, ms=2, mew=0, zorder=3)
        draw_line(axes, curves.t, centre, style, curves.continuity)

    def _spread_shading(self, colour: str) -> tuple[str, float]:
        """Grey where it lies behind a band."""
        return "0.5" if self.shows_bands_of_means else colour, _opacity(len(self.compared.means), SPREAD_OPACITY)

    def _draw_effects(self, column: np.ndarray, channel: int) -> None:
        upper, lower = column
        effects = self.compared.effects
        along = self.fit.axes(effects[0].term)
        margin = self.fit.provenance.equivalent_within
        regions = []
        draw_zero(lower)
        for effect, style in zip(effects, self._effect_styles()):
            estimate = effect.estimate
            band = estimate.band_lower[channel], estimate.band_upper[channel]
            shade_between(lower, along.t, *band, style["color"], _opacity(len(effects)), along.continuity)
            draw_line(lower, along.t, estimate.mean[channel], style, along.continuity)
            regions.append(region_ends(along.t, estimate, channel, margin, along.continuity, along.can_show))
        if self.n_bars:
            self._draw_bars(lower, regions)
        else:
            mark_regions(upper, [region for region in regions[0] if region[2] != "equivalent"])
            mark_regions(lower, regions[0], drawn_margin(effects[0].estimate, channel, margin))

    def _draw_bars(self, axes: Axes, regions: list[list[tuple[float, float, str]]]) -> None:
        """A row for each effect: a sample of its line, its name, and its regions.

        They stand above the panel, in inches, so that neither its size nor its limits can lay them over the curves.
        """
        for number, (name, style) in enumerate(zip(self.bar_names, self._effect_styles())):
            of_bar = sum(self.row_heights[number + 1 :]) + BAR_GAP + BAR_HEIGHT / 2
            of_name = of_bar + BAR_HEIGHT
            _line_above(axes, axes.transAxes, SAMPLE_ENDS, of_name + text_height(name, SMALL_SIZE) / 2, lw=1.3, **style)
            raised: dict[str, Any] = {"xytext": (0, POINTS_AN_INCH * of_name), "textcoords": "offset points"}
            axes.annotate(name, (NAME_START, 1), xycoords="axes fraction", size=SMALL_SIZE, va="bottom", **raised)
            _line_above(axes, axes.transAxes, (0, 1), of_bar, color=TRACK, **BAR)
            for start, end, kind in regions[number]:
                look = EQUIVALENT_BAR if kind == "equivalent" else BAR | {"color": style["color"]}
                _line_above(axes, axes.get_xaxis_transform(), (start, end), of_bar, gid=kind, **look)

    def _effect_styles(self) -> list[LineStyle]:
        """Each level's own, where each is compared with the first."""
        n_effects = len(self.compared.effects)
        if n_effects == 1:
            return [{"color": EFFECT_COLOURS[0], "linestyle": "-"}]
        if n_effects == len(self.compared.means) - 1:
            return [style_of(number + 1) for number in range(n_effects)]
        colours = (*EFFECT_COLOURS, *COLOURS)
        return [{"color": colours[number], "linestyle": style_of(number)["linestyle"]} for number in range(n_effects)]

    def key(self) -> Key:
        provenance = self.fit.provenance
        means = self.compared.means
        colour = GREY if len(means) > 1 else style_of(0)["color"]
        band = f"{percent(provenance.level)} band"
        upper = line_key(mean.name for mean in means)
        if self.shows_sd:
            upper["±1 sd of the curves"] = shading(*self._spread_shading(colour))
        if self.shows_averages:
            upper["recorded average"] = Line2D([], [], color=colour, marker="o", ls="", ms=2, mew=0)
        if self.shows_bands_of_means:
            upper[f"{band} of the mean"] = shading(colour, _opacity(len(means)))
        if not self.compared.effects:
            return upper
        regions = region_key(provenance.equivalent_within)
        if self.n_bars:
            looks: tuple[dict[str, Any], ...] = (BAR | {"color": GREY}, EQUIVALENT_BAR)
            regions = {words: Line2D([], [], **look) for words, look in zip(regions, looks)}
        kind = "slope" if self.compared.effects[0].term.kind == "slope" else "difference"
        sample = shading(EFFECT_COLOURS[0], _opacity(len(self.compared.effects)))
        return upper | {f"{band} of the {kind}": sample} | regions

    def caption(self) -> str:
        fit = self.fit
        means = self.compared.means
        effects = self.compared.effects
        level = percent(fit.provenance.level)
        which = "the mean" if len(means) == 1 else "each condition's mean"
        if not any(len(mean.members) for mean in means) and effects and effects[0].term.kind == "slope":
            which = "the mean at a low and a high value of the covariate (its 10th and 90th percentiles)"
        beside = ["±1 sd of its curves"] if self.shows_sd else []
        beside += [f"its {level} band"] if self.shows_bands_of_means else []
        beside += ["the averages of the recorded values (dots)"] if self.shows_averages else []
        sentences = [f"{'Above: ' + which if effects else which.capitalize()}, with {' and '.join(beside)}."]
        if effects:
            kind = effects[0].term.kind
            what = f"mean less {reference_in_words(fit)}" if kind == "mean" else kind
            marks = "The bars mark" if self.n_bars else "Shading marks"
            sentences.append(f"Beneath: {'each' if self.n_bars else 'the'} {what}, with its {level} band.")
            sentences.append(f"{marks} where the band excludes zero.")
        sentences.append("A band holds the whole curve at once.")
        if fit.trajectories.continuity.holes:
            sentences.append("Lines stop where no curve was seen, and a time that stands alone is a dot.")
        if fit.provenance.prior_only:
            sentences.append("All of this is the prior's.")
        if fit.trajectories.has_timing:
            sentences.append("The curves are aligned, and a positive timing is later.")
        if self.compared.n_left_out:
            more = counted(self.compared.n_left_out, "more pair")
            sentences.append(f"These are set against the first level; curves.csv has {more}.")
        if len(self.channels) < len(fit.trajectories.channels):
            sentences.append(f"These are {len(self.channels)} of the {len(fit.trajectories.channels)} channels.")
        return " ".join(sentences)


def _line_above(axes: Axes, along: Transform, ends: tuple[float, float], inches: float, **look: Any) -> None:
    raised = along + ScaledTranslation(0, inches, axes.figure.dpi_scale_trans)
    axes.add_artist(Line2D(ends, [1, 1], transform=raised, clip_on=False, **look))


def _opacity(n_shadings: int, usual: float = BAND_OPACITY) -> float:
    return min(usual, ALL_OPACITY / n_shadings)
