"""The field's standard figure: each condition's mean with its spread, and beneath it the effects with their regions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from funcreg.errors import counted
from funcreg.report.axis_words import channel_words, effect_words
from funcreg.report.bands import (
    band_of,
    draw_line,
    draw_zero,
    drawn_margin,
    mark_regions,
    region_key,
    shade_between,
    spans_of,
)
from funcreg.report.compared import Compared, Mean, comparable_terms, compared_in
from funcreg.report.drawing import (
    BAND_OPACITY,
    COLOURS,
    Drawing,
    Key,
    LineStyle,
    explain,
    few_ticks,
    label,
    line_key,
    marker_of,
    shading,
    style_of,
    wrapped,
)
from funcreg.report.house_style import COLUMN, SMALL_SIZE, WIDTH, HouseFigure
from funcreg.report.numbers import percent
from funcreg.report.region_bars import NAME_START, ROOM_BESIDE_A_NAME, Bar, bar_key, draw_bars, row_height
from funcreg.report.sentences import reference_in_words
from funcreg.report.spread import averages, sd_of_curves
from funcreg.results.curve_fit import CurveFit

MOST_FIGURES = 4  # of a report
MOST_CHANNELS = 6
MOST_COLUMNS = 3
# In inches.
MEANS_HEIGHT = 1.75
EFFECTS_HEIGHT = 1.3
WORDS_HEIGHT = 0.75  # of the key and the axis

GREY = "0.25"  # of a sample in the key that stands for every colour
SPREAD_OPACITY = 0.18
ALL_OPACITY = 0.6  # of all the shadings of a panel together, so that many do not hide the lines
EFFECT_COLOURS = ("#000000", "#AA4499", "#997700", "#332288")  # dark, and none is that of the first three conditions


def standard_drawings(fit: CurveFit) -> Iterator[Drawing]:
    """One for each term of the formula."""
    names = list(comparable_terms(fit))[:MOST_FIGURES] or [fit.reported[0].name]
    for number, name in enumerate(names, 1):
        plot = StandardFigure(fit, compared_in(fit, name), usual_channels(fit))
        figure = HouseFigure()
        plot.fill(figure)
        file = "mean" if fit.provenance.kind == "mean" else "comparison"
        yield Drawing(file if number == 1 else f"{file}-{number}", plot.caption(), figure)


def usual_channels(fit: CurveFit) -> list[int]:
    """All; or of very many, first those that have regions."""
    channels = fit.trajectories.channels
    if len(channels) <= MOST_CHANNELS:
        return list(range(len(channels)))
    is_plain = ~np.isin(channels, fit.regions()["channel"])
    return sorted(np.argsort(is_plain, kind="stable")[:MOST_CHANNELS].tolist())


@dataclass(frozen=True)
class StandardFigure:
    fit: CurveFit
    compared: Compared
    channels: list[int]
    panel_width: float | None = None  # in inches, of a user's own axes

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
        return self.has_curves and self.fit.estimates_rates

    @property
    def shows_bands_of_means(self) -> bool:
        return not self.shows_sd or self.n_rows == 1

    @property
    def has_bars(self) -> bool:
        """The regions of one effect are shaded, and those of several each have a bar."""
        return len(self.compared.effects) > 1

    @property
    def n_blocks(self) -> int:
        """A block is a row of channels, with the means above and the effects beneath."""
        return math.ceil(len(self.channels) / MOST_COLUMNS)

    @property
    def n_columns(self) -> int:
        return math.ceil(len(self.channels) / self.n_blocks)

    @property
    def width(self) -> float:
        return COLUMN if self.n_columns == 1 else WIDTH

    @cached_property
    def bar_names(self) -> list[str]:
        room = self.width / self.n_columns - ROOM_BESIDE_A_NAME
        if self.panel_width is not None:
            room = self.panel_width * (1 - NAME_START)
        # The key names the factor.
        names = [effect.name.removeprefix(f"{effect.term.family}: ") for effect in self.compared.effects]
        return [wrapped(name, room, SMALL_SIZE) for name in names] if self.has_bars else []

    def fill(self, figure: Figure) -> np.ndarray:
        """Size the figure and draw on it. Returns rows x channels of axes."""
        heights = [MEANS_HEIGHT, EFFECTS_HEIGHT][: self.n_rows] * self.n_blocks
        # The rows are evenly spaced, so every gap has room for the bars.
        gaps = sum(map(row_height, self.bar_names)) * (len(heights) - 1)
        figure.set_size_inches(self.width, sum(heights) + WORDS_HEIGHT * self.n_blocks + gaps)
        places = figure.add_gridspec(len(heights), self.n_columns, height_ratios=heights)
        grid = np.empty((self.n_rows, len(self.channels)), object)
        for row, number in np.ndindex(grid.shape):
            block, column = divmod(number, self.n_columns)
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
                if title and self.panel_width is not None:
                    # As small as the bars' names: in a user's type, it would take a narrow panel's height.
                    column[1].set_title(wrapped(title, self.panel_width, SMALL_SIZE), fontsize=SMALL_SIZE)
            for axes in column:
                axes.set_xlim(along.t[0], along.t[-1])

    def _draw_mean(self, axes: Axes, mean: Mean, number: int, channel: int) -> None:
        curves = self.fit.trajectories
        style = style_of(number)
        colour = style["color"]
        centre = mean.estimate.mean[channel]
        if self.shows_sd:
            sd = sd_of_curves(curves, mean.members, channel, centre)
            shade_between(axes, curves, (centre - sd, centre + sd), *self._spread_shading(colour))
        if self.shows_bands_of_means:
            shade_between(axes, curves, band_of(mean.estimate, channel), colour, _opacity(len(self.compared.means)))
        if self.shows_averages:
            dots = averages(curves, mean.members, channel)
            axes.plot(dots["t"], dots["value"], marker_of(number), color=colour, ms=2, mew=0, zorder=3)
        draw_line(axes, curves, centre, style)

    def _spread_shading(self, colour: str) -> tuple[str, float]:
        """Grey where it lies behind a band."""
        return "0.5" if self.shows_bands_of_means else colour, _opacity(len(self.compared.means), SPREAD_OPACITY)

    def _draw_effects(self, column: np.ndarray, channel: int) -> None:
        upper, lower = column
        effects = self.compared.effects
        along = self.fit.axes(effects[0].term)
        margin = self.fit.provenance.equivalent_within
        styles = self._effect_styles()
        draw_zero(lower)
        for effect, style in zip(effects, styles):
            shade_between(lower, along, band_of(effect.estimate, channel), style["color"], _opacity(len(effects)))
            draw_line(lower, along, effect.estimate.mean[channel], style)
        spans = [spans_of(along, effect.estimate, channel, margin) for effect in effects]
        if self.has_bars:
            rows = zip(self.bar_names, styles, spans)
            draw_bars(lower, [Bar(name=name, style=style, spans=own) for name, style, own in rows])
        else:
            mark_regions(upper, [span for span in spans[0] if span.kind != "equivalent"])
            mark_regions(lower, spans[0], drawn_margin(effects[0].estimate, channel, margin))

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
        margin = provenance.equivalent_within
        regions = bar_key(margin, GREY) if self.has_bars else region_key(margin)
        kind = "slope" if self.compared.effects[0].term.kind == "slope" else "difference"
        sample = shading(EFFECT_COLOURS[0], _opacity(len(self.compared.effects)))
        return upper | {f"{band} of the {kind}": sample} | regions

    def caption(self) -> str:
        return " ".join([*self._panels_in_words(), "A band holds the whole curve at once.", *self._caveats()])

    def _panels_in_words(self) -> list[str]:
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
            marks = "The bars mark" if self.has_bars else "Shading marks"
            sentences.append(f"Beneath: {'each' if self.has_bars else 'the'} {what}, with its {level} band.")
            sentences.append(f"{marks} where the band excludes zero.")
        return sentences

    def _caveats(self) -> list[str]:
        fit = self.fit
        sentences = []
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
        return sentences


def _opacity(n_shadings: int, usual: float = BAND_OPACITY) -> float:
    return min(usual, ALL_OPACITY / n_shadings)
