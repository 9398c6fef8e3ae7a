"""The telling of each kind of result."""

from collections.abc import Callable
from typing import Any

from funcreg.assess.calibration import Calibration
from funcreg.assess.cross_validation import CrossValidation
from funcreg.assess.curve_validation import CurveValidation
from funcreg.assess.norms.comparison import Comparison
from funcreg.assess.power.plan import Plan
from funcreg.report.assessment_tellings import CalibrationTelling, CrossValidationTelling
from funcreg.report.comparison_telling import ComparisonTelling
from funcreg.report.count_telling import CountTelling
from funcreg.report.curve_telling import CurveTelling
from funcreg.report.power_telling import PlanTelling
from funcreg.report.scalar_telling import ScalarTelling
from funcreg.report.surface_telling import CurveValidationTelling, SurfaceTelling
from funcreg.report.telling import Telling
from funcreg.results.count_fit import CountFit
from funcreg.results.curve_fit import CurveFit
from funcreg.results.result import Result
from funcreg.results.scalar_fit import ScalarFit
from funcreg.results.surface_fit import SurfaceFit

_TELLINGS: dict[type[Result], Callable[[Any], Telling]] = {
    CurveFit: CurveTelling,
    CountFit: CountTelling,
    ScalarFit: ScalarTelling,
    SurfaceFit: SurfaceTelling,
    CurveValidation: CurveValidationTelling,
    Comparison: ComparisonTelling,
    Calibration: CalibrationTelling,
    CrossValidation: CrossValidationTelling,
    Plan: PlanTelling,
}


def telling_of(result: Result) -> Telling:
    return _TELLINGS[type(result)](result)
