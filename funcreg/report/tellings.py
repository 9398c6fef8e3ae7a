"""The telling of each kind of result. Each is imported only when it is needed, which keeps start-up short."""

from pkgutil import resolve_name

from funcreg.report.telling import Telling
from funcreg.results.result import Result

# By the result's class.
TELLINGS = {
    "CurveFit": "funcreg.report.curve_telling:CurveTelling",
    "CountFit": "funcreg.report.count_telling:CountTelling",
    "ScalarFit": "funcreg.report.scalar_telling:ScalarTelling",
    "ImageFit": "funcreg.report.image_telling:ImageTelling",
    "OutcomeFit": "funcreg.report.outcome_telling:OutcomeTelling",
    "SurfaceFit": "funcreg.report.surface_telling:SurfaceTelling",
    "Alignment": "funcreg.report.alignment_telling:AlignmentTelling",
    "Components": "funcreg.report.component_telling:ComponentsTelling",
    "Comparison": "funcreg.report.comparison_telling:ComparisonTelling",
    "Calibration": "funcreg.report.assessment_tellings:CalibrationTelling",
    "CrossValidation": "funcreg.report.assessment_tellings:CrossValidationTelling",
    "CurveValidation": "funcreg.report.surface_telling:CurveValidationTelling",
    "Plan": "funcreg.report.power_telling:PlanTelling",
}


def telling_of(result: Result) -> Telling:
    telling: Telling = resolve_name(TELLINGS[type(result).__name__])(result)
    return telling
