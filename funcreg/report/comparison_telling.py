"""The words for new curves against a norm."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from funcreg.assess.norms.comparison import REGION_COLUMNS, Comparison, Judged
from funcreg.errors import counted
from funcreg.models.curve.trials import around_subjects
from funcreg.report.curve_telling import CurveTelling
from funcreg.report.fit_telling import size_in_words, software_in_words
from funcreg.report.numbers import number, percent, readable
from funcreg.report.page import Picture
from funcreg.report.sentences import departure_sentence
from funcreg.report.telling import MOST_PRINTED, ReportTelling, hanging_lines

if TYPE_CHECKING:
    from funcreg.report.drawing import Drawing


@dataclass(frozen=True)
class ComparisonTelling(ReportTelling):
    comparison: Comparison

    def has_converged(self) -> bool:
        return bool(self.comparison["converged"])

    def heading(self) -> str:
        size = size_in_words(self.comparison.norm.provenance, "curve")
        return f"{counted(self.comparison['n_curves'], 'new curve')} against a norm of {size}"

    def sentences(self) -> dict[str, str]:
        """Of the cases that lie furthest from the norm."""
        furthest_first = sorted(self.comparison.judged, key=lambda own: -own.reach)
        return {own.case.name: self._sentence(own) for own in furthest_first[:MOST_PRINTED]}

    def facts(self) -> list[str]:
        comparison = self.comparison
        facts = [
            f"Outside the norm: {comparison['n_outside']:,} of {counted(comparison['n_patients'], 'patient')}. "
            f"Up to about {percent(1 - comparison['level'])} of ordinary patients are, by chance."
        ]
        if len(comparison.judged) > MOST_PRINTED:
            facts.insert(0, f"{len(comparison.judged) - MOST_PRINTED:,} more, nearer the norm, are in comparison.csv.")
        if not comparison["converged"]:
            facts.append(f"The norm's own fit: {comparison.norm.posterior.account.verdict.sentence}")
        return facts

    def methods(self) -> str:
        norm = self.comparison.norm
        cases = [own.case for own in self.comparison.judged]
        sentences = [
            f"The norm was fitted as follows. {CurveTelling(norm).model_in_words()}",
            "New curves were prepared in the same way, and held against a simultaneous "
            f"{percent(norm.provenance.level)} prediction band for a new subject"
            + (" with the same covariates." if norm.design.variables else "."),
        ]
        if any(len(case.rows) > 1 for case in cases):
            sentences.append("A patient's trials in one condition were averaged.")
        if norm.posterior.new_unit_is_one_curve:
            sentences.append("The band was widened if it held fewer of the norm's own curves than that.")
        else:
            if norm.design.subjects.name:
                sentences.append("The band allowed for the variance between trials, given each patient's number.")
            for sites in around_subjects(norm.design):
                sentences.append(
                    f"For a patient from no known {sites.name}, it allowed for there being {sites.n_units}."
                )
        if any(case.n_of_patient > 1 for case in cases):
            sentences.append("Several comparisons of one patient shared the error rate, by Bonferroni's rule.")
        sentences.append("A patient was outside the norm if the curve left the band at any observed point.")
        return " ".join([*sentences, f"Software of the norm: {software_in_words(norm.provenance)}."])

    def text(self) -> str:
        return "\n\n".join([self.heading(), hanging_lines(self._named_sentences()), "\n".join(self.facts())])

    def drawings(self) -> "Iterator[Drawing]":
        from funcreg.report.comparison_figures import comparison_drawings

        return comparison_drawings(self.comparison)

    def page(self, pictures: list[Picture]) -> str:
        comparison = self.comparison
        regions = comparison.regions()[REGION_COLUMNS]
        new_file = Path(comparison["source"]).name
        norm_file = Path(comparison.norm.provenance.source).name
        return self._filled(
            "comparison.html",
            pictures,
            path=comparison["source"],
            notes=comparison["notes"],
            source=f"New curves: {new_file}. Norm: {norm_file}.",
            warnings=comparison["warnings"],
            regions=readable(regions.assign(beyond=regions["beyond"].map(number))),
        )

    def _sentence(self, judged: Judged) -> str:
        n_trials = len(judged.case.rows)
        subject = f"The mean of {n_trials:,} trials" if n_trials > 1 else "The curve"
        norm = self.comparison.norm
        if not judged.is_outside:
            seen = judged.seen_in_part(norm.trajectories.channels)
            where = f" where it was seen ({seen})" if seen else ""
            return f"{subject} stays within the norm{where}, and goes {judged.reach:.0%} of the way to a limit."
        regions = pd.DataFrame(self.comparison.regions_of(judged))
        return f"{subject} is {departure_sentence(regions, norm.axes(norm.reported[0]))}"
