"""The telling of each kind of result."""

from collections.abc import Callable
from typing import Any

from funcreg.assess.calibration import Calibration
from funcreg.assess.cross_validation import CrossValidation
from funcreg.assess.norms.comparison import Comparison
from funcreg.report.alignment_telling import AlignmentTelling
from funcreg.report.assessment_tellings import CalibrationTelling, CrossValidationTelling
from funcreg.report.comparison_telling import ComparisonTelling
from funcreg.report.curve_telling import CurveTelling
from funcreg.report.scalar_telling import ScalarTelling
from funcreg.report.telling import Telling
from funcreg.results.alignment import Alignment
from funcreg.results.curve_fit import CurveFit
from funcreg.results.result import Result
from funcreg.results.scalar_fit import ScalarFit

_TELLINGS: dict[type[Result], Callable[[Any], Telling]] = {
    CurveFit: CurveTelling,
    ScalarFit: ScalarTelling,
    Alignment: AlignmentTelling,
    Comparison: ComparisonTelling,
    Calibration: CalibrationTelling,
    CrossValidation: CrossValidationTelling,
}


def telling_of(result: Result) -> Telling:
    return _TELLINGS[type(result)](result)
