"""The words for a fit with curves as the response."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from funcreg.errors import counted
from funcreg.formula.terms import Term
from funcreg.models.curve.whole_curve.flipping import N_FLIPS
from funcreg.report.alignment_words import aligned_sentence, timing_directions
from funcreg.report.fit_telling import FitTelling
from funcreg.report.numbers import number
from funcreg.report.page import Section
from funcreg.report.per_curve_words import per_curve_methods, per_curve_sections
from funcreg.report.sentences import (
    effect_directions,
    mean_sentence,
    reference_in_words,
    steps_in_words,
    whole_curve_sentence,
)
from funcreg.results.curve_fit import CurveFit

if TYPE_CHECKING:
    from funcreg.report.drawing import Drawing

MOST_DESCRIBED_CHANNELS = 12
WILD_BOOTSTRAP = (
    "Each term was tested over the whole curve by the smallest p-value of four studentised statistics (the largest and "
    "the mean squared t, and Hotelling's with two ridges), referred to a wild bootstrap of the independent units' null "
    f"residuals ({N_FLIPS} draws). For a term that rests on under five units, it is the smallest risk at which a "
    "band excludes zero."
)
INVERTED_BAND = "The p-value is the smallest risk at which the band excludes that value."


class CurveTelling(FitTelling):
    fit: CurveFit
    test_in_words = WILD_BOOTSTRAP

    def heading(self) -> str:
        provenance = self.fit.provenance
        if provenance.formula is not None:
            return f"Curves on {provenance.formula.replace('`', '')}: {self.size('curve')}"
        return f"The {'prior for the mean' if provenance.prior_only else 'mean'} of {self.size('curve')}"

    def sentences(self) -> dict[str, str]:
        fit = self.fit
        has_both = fit.trajectories.has_timing and fit.trajectories.n_measured
        if has_both and fit.effects and not fit.provenance.prior_only:
            return {term.name: aligned_sentence(fit, term, *self.directions(term)) for term in fit.effects}
        return super().sentences()

    def facts(self) -> list[str]:
        delay = self.fit.hint_of_delay
        return ([delay] if delay else []) + self._tests_in_words() + self._durations_in_words()

    def _methods_of_tests(self) -> list[str]:
        if self.fit.tests().empty:
            return []
        sizes = "Effect sizes are the peak effect over the pooled standard deviation between subjects."
        return [INVERTED_BAND if self.fit.provenance.kind == "mean" else self.test_in_words, sizes]

    def _tests_in_words(self) -> list[str]:
        fit = self.fit
        regions = fit.regions()
        with_regions = set(regions["term"][regions["kind"] != "equivalent"])
        # The variables of each overall effect that has a region.
        placed = [
            {effect.variable for effect in term.effects}
            for term in fit.effects
            if term.name in with_regions and not term.given
        ]
        variables = {":".join(names): set(names) for names in fit.design.terms}
        return [
            whole_curve_sentence(name, p, fit.provenance.level, is_placed=variables.get(name, set()) in placed)
            for name, p in fit.tests().to_numpy()
        ]

    def _durations_in_words(self) -> list[str]:
        return [
            f"{row.measure.capitalize()}{'' if row.condition == 'all' else f' for {row.condition}'}: "
            f"mean {number(row.mean)}, sd {number(row.sd)}, from {number(row.min)} to {number(row.max)}."
            for row in self.fit.durations().itertuples()
        ]

    def sections(self) -> list[Section]:
        return per_curve_sections(self.fit)

    def further_methods(self) -> list[str]:
        return self._methods_of_tests() + per_curve_methods(self.fit)

    def data_in_words(self) -> str:
        model = f"{counted(self.fit.provenance.n_curves, 'curve')} were modelled as {self.likelihood_in_words()}."
        return " ".join([*steps_in_words(self.fit.steps), model])

    def likelihood_in_words(self) -> str:
        formula = self.fit.provenance.formula
        mean = f"a functional linear model in {formula}" if formula else "a mean curve"
        return f"{mean} plus a Gaussian-process residual"

    def directions(self, term: Term) -> tuple[str, str]:
        if term.kind == "mean":
            return (
                f"the mean lies above {reference_in_words(self.fit)}",
                f"the mean lies below {reference_in_words(self.fit)}",
            )
        if len(term.effects) == 1 and not self.fit.trajectories.n_measured:
            return timing_directions(term.effects[0])
        return effect_directions(term)

    def mean_in_words(self, term: Term) -> str:
        trajectories = self.fit.trajectories
        sentences = []
        if trajectories.n_rotation_channels:
            widest = number(self.fit.rotations(term.name)["band_angle"].max())
            sentences.append(f"The mean rotation is known to within {widest} degrees at all times.")
        n_described = min(max(trajectories.n_measured, 1), MOST_DESCRIBED_CHANNELS)
        for channel in range(trajectories.n_rotation_channels, n_described):
            sentences.append(mean_sentence(self.fit, term, channel))
        return " ".join(sentences)

    def drawings(self) -> "Iterator[Drawing]":
        from funcreg.report.curve_figures import curve_drawings

        return curve_drawings(self.fit)

    def plot_comparison(self, term: str | None, channel: str | Sequence[str] | None, axes: Any) -> np.ndarray:
        from funcreg.report.plot_comparison import plot_comparison

        return plot_comparison(self.fit, term, channel, axes)
