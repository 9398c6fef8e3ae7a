"""The words for a function-on-function regression, and for its cross-validation."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from funcreg.errors import counted, listing
from funcreg.formula.terms import Term
from funcreg.report.assessment_tellings import CrossValidationTelling
from funcreg.report.fit_telling import FitTelling
from funcreg.report.numbers import number, percent, place
from funcreg.report.sentences import (
    MOST_NAMED_SPANS,
    effect_directions,
    joined_clauses,
    largest_allowed,
    steps_in_words,
)
from funcreg.results.surface_fit import SurfaceFit

if TYPE_CHECKING:
    from funcreg.report.drawing import Drawing


class SurfaceTelling(FitTelling):
    fit: SurfaceFit

    def heading(self) -> str:
        return f"{str(self.fit.provenance.formula).replace('`', '')}, on {self.size('curve')}"

    def sentences(self) -> dict[str, str]:
        regions = self.fit.regions()
        of_surfaces = {
            name: self._of_surface(name, regions[regions["term"] == name]) for name in self.fit.surface_names
        }
        return of_surfaces | (super().sentences() if self.fit.effects else {})

    def facts(self) -> list[str]:
        fit = self.fit
        summary = fit.summary
        left_out = fit.design.independent_strata[0].name or "curve"
        facts = [
            f"With each {left_out} left out in turn, the root mean square error is {number(summary['held_out_rmse'])}. "
            f"The curves vary about their mean by {number(summary['response_sd'])}."
        ]
        if any(term.kind in ("difference", "slope") for term in fit.reported):
            functions = listing(dict.fromkeys(fit.preparation.functions))
            facts.append(f"Covariates are compared at equal curves of {functions}, and means are at the mean curves.")
        return facts

    def data_in_words(self) -> str:
        fit = self.fit
        preparation = steps_in_words([*fit.steps, *fit.preparation.steps])
        model = (
            f"{counted(fit.provenance.n_curves, 'curve')} were fitted by function-on-function regression "
            f"({fit.provenance.formula}), with errors that may be correlated in any way along the curve."
        )
        return " ".join([*preparation, model])

    def directions(self, term: Term) -> tuple[str, str]:
        if term.kind != "coefficient":
            return effect_directions(term)
        higher, lower = (f"more {term.name} goes with a {way} {self.fit.response}" for way in ("higher", "lower"))
        return higher, lower

    def drawings(self) -> "Iterator[Drawing]":
        from funcreg.report.surface_fit_figures import surface_fit_drawings

        return surface_fit_drawings(self.fit)

    def _of_surface(self, name: str, patches: pd.DataFrame) -> str:
        fit = self.fit
        if patches.empty:
            widest = number(largest_allowed(fit.surface_estimate(name)).max())
            return (
                f"The {percent(fit.provenance.level)} band includes zero on the whole surface, and allows "
                f"coefficients up to {widest}. The curve as a whole may still predict, at no place that can be told."
            )
        largest_first = patches.sort_values("peak", key=np.abs, ascending=False)
        clauses = [
            f"more {name} between {place(patch.s_start)} and {place(patch.s_end)} predicts a "
            f"{'higher' if patch.kind == 'above' else 'lower'} {fit.response} "
            f"between {place(patch.start)} and {place(patch.end)}"
            for patch in largest_first.head(MOST_NAMED_SPANS).itertuples()
        ]
        if len(patches) > MOST_NAMED_SPANS:
            clauses.append(f"the table has {counted(len(patches) - MOST_NAMED_SPANS, 'further region')}")
        return joined_clauses(clauses)


@dataclass(frozen=True)
class CurveValidationTelling(CrossValidationTelling):
    def text(self) -> str:
        summary = self.result.summary
        return (
            f"{summary['formula']}, in {summary['folds']} folds\n"
            f"Held-out root mean square error over all points: {number(summary['rmse'])}, against "
            f"{number(summary['baseline'])} for predicting the mean curve.\n"
            f"{percent(summary['level'])} intervals held {percent(summary['coverage'])} of the points."
        )

    def drawings(self) -> "Iterator[Drawing]":
        from funcreg.report.surface_fit_figures import held_out_errors

        yield held_out_errors(self.result.table, self.result["axis_label"], self.result["value_label"])
