"""The words for modes of variation and for reliability."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from funcreg.curves.timing import TIMING
from funcreg.errors import counted, listing
from funcreg.models.components.modes import Modes
from funcreg.models.components.reliability import CHANGE_IN_SDS, Reliability
from funcreg.report.fit_telling import size_in_words, software_in_words
from funcreg.report.numbers import number, percent, place
from funcreg.report.page import Picture
from funcreg.report.telling import ReportTelling, hanging_lines
from funcreg.results.components import Components

if TYPE_CHECKING:
    from funcreg.report.drawing import Drawing

MOST_DESCRIBED = 3  # modes of a level
MOST_CHANNELS = 12
SLIGHT = 0.25  # of a mode's peak: a smaller swing the other way is not mentioned
EVEN = 0.05  # of a mode's peak: with a smaller range, no place is named
NOTABLE_NOISE = 0.005  # of all variance
MOST_OF_THE_AXIS = 0.9
SHARES_OF_TWO_DIGITS = (0.095, 0.995)  # these round to 10% to 99%


def share_in_words(share: float) -> str:
    low, high = SHARES_OF_TWO_DIGITS
    needs_no_decimal = low <= share < high or share in (0, 1)
    return f"{share:.0%}" if needs_no_decimal else f"{share:.1%}"


def _mode_name(result: Components, modes: Modes, position: int) -> str:
    return f"{modes.level if result.variation.reliability else 'mode'} {position + 1}"


@dataclass(frozen=True)
class ComponentsTelling(ReportTelling):
    result: Components

    def heading(self) -> str:
        provenance = self.result.provenance
        after = f", beyond {provenance.formula}" if provenance.formula else ""
        return f"The variation of {size_in_words(provenance, 'curve')}{after}"

    def sentences(self) -> dict[str, str]:
        result = self.result
        sentences = {}
        for modes in result.variation.levels:
            for position in range(min(len(modes), MOST_DESCRIBED)):
                sentences[_mode_name(result, modes, position)] = self._mode_in_words(modes, position)
        if reliability := result.variation.reliability:
            channels = result.axes.channels
            for channel, name in enumerate(channels[:MOST_CHANNELS]):
                heading = f"reliability of {name}" if len(channels) > 1 else "reliability"
                sentences[heading] = self._reliability_in_words(reliability, channel)
        return sentences

    def facts(self) -> list[str]:
        variation = self.result.variation
        facts = [self._level_in_words(modes) for modes in variation.levels]
        if variation.noise_share >= NOTABLE_NOISE and any(map(len, variation.levels)):
            facts.append(f"Noise is {share_in_words(variation.noise_share)} of all variance, and is in no share.")
        if variation.conditions:
            names = listing(f"'{name}'" for name in variation.conditions)
            facts.append(f"The reliability is across changes in {names}. For that of one condition, use --formula.")
        if not variation.reliability:
            facts.append(f"There is no reliability to report. {variation.why_no_reliability}")
        return facts

    def methods(self) -> str:
        result = self.result
        provenance = result.provenance
        variation = result.variation
        sentences = [f"Functional principal components were taken of {size_in_words(provenance, 'curve')}."]
        sentences += result.preparation
        if provenance.formula:
            sentences.append(f"The effects of {provenance.formula} were taken off first.")
        if np.ptp(variation.scales) > 0:
            sentences.append("Channels were divided by their standard deviations, pooled over those of one unit.")
        sentences += [
            variation.in_words,
            f"{percent(provenance.level)} intervals of shares and modes are from a jackknife over "
            f"{'subjects' if provenance.groupings else 'curves'}, and are pointwise.",
        ]
        if variation.reliability:
            sentences.append(
                "The intraclass correlation is the variance between subjects over that of a single trial, noise "
                "included. The smallest detectable change is 1.96 sqrt(2) times the standard deviation within "
                "subjects, and numbers of trials follow from the Spearman-Brown formula."
            )
            if variation.reliability.session_sd is not None:
                sentences.append("For trials of one session, it was applied to the variance within sessions alone.")
        return " ".join([*sentences, f"Software: {software_in_words(provenance)}."])

    def text(self) -> str:
        paragraphs = map(hanging_lines, ([self.heading()], self._named_sentences(), self.facts()))
        return "\n\n".join(filter(None, paragraphs))

    def drawings(self) -> "Iterator[Drawing]":
        from funcreg.report.component_figures import component_drawings

        return component_drawings(self.result)

    def page(self, pictures: list[Picture]) -> str:
        provenance = self.result.provenance
        return self._filled(
            "components.html",
            pictures,
            path=provenance.source,
            notes=provenance.notes,
            warnings=provenance.warnings,
            shares=self._readable_shares(),
        )

    def _readable_shares(self) -> pd.DataFrame:
        shares = self.result.shares()
        shown = shares[["level", "component"] if self.result.variation.reliability else ["component"]]
        as_words = {name: shares[name].map(share_in_words) for name in ("share", "lower", "upper")}
        return shown.assign(**as_words, sd=shares["sd"].map(number))

    def _mode_in_words(self, modes: Modes, position: int) -> str:
        axes = self.result.axes
        shape = modes.sd[position] * modes.curves[0, position]
        channel = int(((shape / self.result.variation.scales[:, None]) ** 2).sum(1).argmax())
        values = shape[channel]
        peak, opposite = sorted((values.argmax(), values.argmin()), key=lambda point: -abs(values[point]))
        more, less = ("later", "earlier") if axes.channels[channel] == TIMING else ("higher", "lower")
        change = f"{number(abs(values[peak]))} {more if values[peak] > 0 else less}"
        is_even = np.ptp(values) <= EVEN * abs(values[peak])
        changes = [f"{change} throughout" if is_even else f"up to {change} at {place(axes.t[peak])}"]
        if values[opposite] / values[peak] < -SLIGHT:
            way = more if values[opposite] > 0 else less
            changes.append(f"{number(abs(values[opposite]))} {way} at {place(axes.t[opposite])}")
        what = axes.channel_labels[channel] if len(axes.channels) > 1 else "the curve"
        return (
            f"{_interval_in_words(modes.share[:, position])} of the smooth variance. "
            f"At one sd above the mean score, {what} is {', and '.join(changes)}."
        )

    def _level_in_words(self, modes: Modes) -> str:
        held = f"{counted(len(modes), 'mode')} for {share_in_words(min(modes.share_of_level[0].sum(), 1))}"
        if not self.result.variation.reliability:
            if not len(modes):
                return "No mode stands out from the noise: these curves show no smooth variation."
            return f"The tables have {held} of the smooth variance."
        if not len(modes):
            return f"No mode {modes.level} subjects stands out from what chance would give."
        share = _interval_in_words(modes.level_share)
        return f"{modes.level.capitalize()} subjects lies {share} of the smooth variance, with {held} of that."

    def _reliability_in_words(self, reliability: Reliability, channel: int) -> str:
        result = self.result
        is_told = ~np.isnan(reliability.icc[0, channel])
        if not is_told.any():
            return "It cannot be told, as the curves do not vary or hardly repeat."
        icc, lower, upper = reliability.icc[:, channel, is_told]
        t = result.axes.t[is_told]
        change = CHANGE_IN_SDS * reliability.within_sd[0, channel, is_told]
        target = result.target_icc
        needed = _needed_in_words(reliability.trials_needed(target)[0, channel, is_told], "trial")
        if reliability.session_sd is None:
            reaching = f"An ICC of {target:g} is {needed}."
        else:
            sessions = _needed_in_words(reliability.sessions_needed(target)[0, channel, is_told], "session")
            reaching = (
                f"Both are from one session to another. With one session, an ICC of {target:g} is {needed}. "
                f"With one trial a session, it is {sessions}."
            )
        lowest = f"{icc.min():.2f}"
        highest = f"{icc.max():.2f}"
        course = f"runs from {lowest} at {place(t[icc.argmin()])} to {highest} at {place(t[icc.argmax()])}"
        if lowest == highest:
            course = "is the same throughout"
        return (
            f"One trial's ICC is {np.median(icc):.2f} ({np.median(lower):.2f} to {np.median(upper):.2f}) at the median "
            f"point, and {course}. The smallest detectable change is {number(np.median(change))} at the median "
            f"point, and at most {number(change.max())}. {reaching}"
        )


def _needed_in_words(needed: np.ndarray, noun: str) -> str:
    half, most = np.quantile(needed, [0.5, MOST_OF_THE_AXIS], method="higher")
    if np.isinf(half):
        where = "the whole axis" if np.isinf(needed).all() else "half the axis or more"
        return f"out of reach on {where}, however many {noun}s are averaged"
    reached = f"reached on half the axis by the mean of {counted(int(half), noun)}"
    if np.isinf(most):
        return f"{reached}, and is out of reach on {np.isinf(needed).mean():.0%} of it"
    return f"{reached}, and on {percent(MOST_OF_THE_AXIS)} of it by {counted(int(most), noun)}"


def _interval_in_words(interval: np.ndarray) -> str:
    share, lower, upper = map(share_in_words, interval)
    return f"{share} ({lower} to {upper})"
