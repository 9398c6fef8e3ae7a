"""The words for a calibration and for a cross-validation."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from funcreg.assess.calibration import Calibration
from funcreg.assess.cross_validation import CrossValidation
from funcreg.errors import counted
from funcreg.families import family_named
from funcreg.families.shaped import OutcomeFamily
from funcreg.report.numbers import number, percent
from funcreg.report.telling import Telling

if TYPE_CHECKING:
    from funcreg.report.drawing import Drawing


@dataclass(frozen=True)
class CalibrationTelling(Telling):
    calibration: Calibration

    def has_converged(self) -> bool:
        return bool(self.calibration["converged"])

    def text(self) -> str:
        summary = self.calibration.summary
        low, high = summary["interval"]
        promised = 1 - summary["level"]
        verdict = "The bands claim too much on these data." if low > promised else "That is in keeping with it."
        return (
            f"With '{summary['term']}' shuffled, a difference was claimed in "
            f"{percent(summary['false_positive_rate'])} of {counted(summary['repeats'], 'fit')} "
            f"(95% interval {percent(low)} to {percent(high)}).\n"
            f"The bands promise at most {percent(promised)}. {verdict}"
        )

    def drawings(self) -> "Iterator[Drawing]":
        from funcreg.report.assessment_figures import shuffles

        yield shuffles(self.calibration.table["reach"].to_numpy())


@dataclass(frozen=True)
class CrossValidationTelling(Telling):
    result: CrossValidation

    def has_converged(self) -> bool:
        return bool(self.result["converged"])

    def text(self) -> str:
        summary = self.result.summary
        heading = f"{summary['formula']}, in {summary['folds']} folds"
        if "concordance" in summary:
            return (
                f"{heading}\nHeld-out concordance: {number(summary['concordance'])}, against 0.5 for chance.\n"
                "That is the share of pairs in which the row with the earlier event was given the higher risk."
            )
        baseline = "the classes' shares" if "classes" in summary else "the mean"
        if family_named(summary["family"]).predicts_probability:
            score = f"log loss: {number(summary['log_loss'])}"
            check = (
                f"The likeliest outcome was right in {percent(summary['accuracy'])} of rows; "
                f"with no predictor, in {percent(summary['baseline_accuracy'])}."
            )
        else:
            score = f"root mean square error: {number(summary['rmse'])}"
            check = f"{percent(summary['level'])} intervals held {percent(summary['coverage'])} of the rows."
        if "classes" in summary:
            check += "\n\n" + self.result.confusion().to_string(index=False)
        return f"{heading}\nHeld-out {score}, against {number(summary['baseline'])} for predicting {baseline}.\n{check}"

    def drawings(self) -> "Iterator[Drawing]":
        from funcreg.report.agreement_figures import agreement
        from funcreg.report.outcome_figures import held_out_drawings

        summary = self.result.summary
        family = family_named(summary["family"])
        if isinstance(family, OutcomeFamily):
            yield from held_out_drawings(self.result.table, summary)
        else:
            yield agreement("held-out", self.result.table, summary["response"], family, summary["level"])
