"""The words and figures for a regression on images."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from funcreg.errors import counted
from funcreg.formula.terms import Term
from funcreg.report.numbers import number, percent
from funcreg.report.scalar_telling import ScalarTelling
from funcreg.report.sentences import joined_clauses, largest_allowed, with_largest_peak
from funcreg.results.image_fit import ImageFit

if TYPE_CHECKING:
    from funcreg.report.drawing import Drawing


class ImageTelling(ScalarTelling):
    fit: ImageFit

    def sentences(self) -> dict[str, str]:
        if self.fit.provenance.prior_only:
            return super().sentences()
        return {term.name: self._sentence(term) for term in self.fit.reported}

    def drawings(self) -> "Iterator[Drawing]":
        from funcreg.report.image_figures import image_drawings

        return image_drawings(self.fit)

    def _sentence(self, term: Term) -> str:
        fit = self.fit
        regions = fit.regions()
        regions = regions[regions["term"] == term.name]
        if regions.empty:
            widest = number(largest_allowed(fit.estimate(term)).max())
            band = f"The {percent(fit.provenance.level)} band"
            return f"{band} includes zero at every pixel, and allows effects up to {widest}."
        clauses = [
            f"{words} at {counted(own['pixels'].sum(), 'pixel')} in {counted(len(own), 'region')}"
            for kind, words in zip(("above", "below"), self.directions(term))
            if len(own := regions[regions["kind"] == kind])
        ]
        peak = with_largest_peak(regions)
        clauses.append(f"the largest effect is {number(peak['peak'])} at row {peak['peak_s']}, column {peak['peak_t']}")
        return joined_clauses(clauses)
