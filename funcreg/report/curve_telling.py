"""The words for a fit with curves as the response."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from funcreg.errors import counted
from funcreg.formula.terms import Term
from funcreg.report.fit_telling import FitTelling
from funcreg.report.numbers import number
from funcreg.report.page import Section
from funcreg.report.per_curve_words import per_curve_methods, per_curve_sections
from funcreg.report.sentences import mean_sentence
from funcreg.results.curve_fit import CurveFit

if TYPE_CHECKING:
    from funcreg.report.drawing import Drawing

MOST_DESCRIBED_CHANNELS = 12


class CurveTelling(FitTelling):
    fit: CurveFit

    def heading(self) -> str:
        provenance = self.fit.provenance
        if provenance.formula is not None:
            return f"Curves on {provenance.formula.replace('`', '')}: {self.size('curve')}"
        return f"The {'prior for the mean' if provenance.prior_only else 'mean'} of {self.size('curve')}"

    def facts(self) -> list[str]:
        return [
            f"{row.measure.capitalize()}{'' if row.condition == 'all' else f' for {row.condition}'}: "
            f"mean {number(row.mean)}, sd {number(row.sd)}, from {number(row.min)} to {number(row.max)}."
            for row in self.fit.durations().itertuples()
        ]

    def sections(self) -> list[Section]:
        return per_curve_sections(self.fit)

    def further_methods(self) -> list[str]:
        return per_curve_methods(self.fit)

    def data_in_words(self) -> str:
        provenance = self.fit.provenance
        mean = f"a functional linear model in {provenance.formula}" if provenance.formula else "a mean curve"
        model = f"{counted(provenance.n_curves, 'curve')} were modelled as {mean} plus a Gaussian-process residual."
        preparation = [step.in_words() for step in self.fit.steps if step.in_words()]
        return " ".join([*preparation, model])

    def directions(self, term: Term) -> tuple[str, str]:
        if len(term.effects) != 1:
            return super().directions(term)
        (effect,) = term.effects
        if effect.is_slope:
            return f"the curves rise with {effect.variable}", f"the curves fall with {effect.variable}"
        return f"{effect.high} is higher than {effect.low}", f"{effect.high} is lower than {effect.low}"

    def mean_in_words(self, term: Term) -> str:
        trajectories = self.fit.trajectories
        sentences = []
        if trajectories.n_rotation_channels:
            widest = number(self.fit.rotations(term.name)["band_angle"].max())
            sentences.append(f"The mean rotation is known to within {widest} degrees at all times.")
        n_described = min(len(trajectories.channels), MOST_DESCRIBED_CHANNELS)
        for channel in range(trajectories.n_rotation_channels, n_described):
            sentences.append(mean_sentence(self.fit, term, channel))
        return " ".join(sentences)

    def drawings(self) -> "Iterator[Drawing]":
        from funcreg.report.curve_figures import curve_drawings

        return curve_drawings(self.fit)
