"""The curves on the right of the formula: learned from the training rows, and replayed on new ones."""

from dataclasses import dataclass

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import resolve
from funcreg.curves.units import two_that_differ
from funcreg.errors import InputError
from funcreg.formula.functions import parse_function
from funcreg.journal import Journal
from funcreg.limits import check_limit
from funcreg.models.scalar.fields import Field
from funcreg.models.scalar.recorded import IMPUTATION_STRIDE, RecordedField, recorded_field
from funcreg.models.surface.study import SurfaceStudy
from funcreg.numerics.linear import RANK_TOLERANCE, evenly
from funcreg.options.scalars import PredictorOptions

FARTHEST_OVERHANG = 0.5  # steps: how far the response's axis may reach beyond that of a curve in same(...)
LEAST_SHARED = 0.05  # of that curve's axis: less suggests another unit, as a share beside per cent
N_IMPUTATIONS = 200
THIN_THEM = "Use fewer with --points, or a window with --between."


@dataclass(frozen=True, kw_only=True)
class Predictor:
    field: Field
    centre: np.ndarray  # points: the training rows' mean row of A

    @property
    def name(self) -> str:
        return self.field.name

    def centred(self, dataset: Dataset) -> np.ndarray:
        """Rows x points: the curves less their mean, times the weights of the integral."""
        return self.field.rows(dataset) - self.centre

    def centred_at(self, t: np.ndarray, dataset: Dataset) -> np.ndarray:
        """Rows x points: the curves less their mean, on the response's axis."""
        values = self.centred(dataset) / self.field.domain.weights
        if np.array_equal(t, self.field.t):
            return values
        return np.array([np.interp(t, self.field.t, curve) for curve in values])


@dataclass(frozen=True, kw_only=True)
class CurveRows:
    """A table as the model sees it."""

    fixed: np.ndarray  # rows x columns of the design
    whole: list[np.ndarray]  # for each A(...): rows x its points
    same: np.ndarray  # curves in same(...) x rows x the response's points

    @property
    def columns(self) -> np.ndarray:
        """All that is the same at every point of the response."""
        return np.hstack([self.fixed, *self.whole])

    def take(self, rows: np.ndarray) -> "CurveRows":
        return CurveRows(fixed=self.fixed[rows], whole=[own[rows] for own in self.whole], same=self.same[:, rows])


@dataclass(frozen=True, kw_only=True)
class CurvePredictors:
    whole: list[Predictor]
    same: list[Predictor]

    @property
    def fields(self) -> list[Field]:
        return [own.field for own in [*self.whole, *self.same]]

    def rows(self, fixed: np.ndarray, dataset: Dataset, t: np.ndarray) -> CurveRows:
        same = np.array([own.centred_at(t, dataset) for own in self.same]).reshape(len(self.same), len(fixed), len(t))
        return CurveRows(fixed=fixed, whole=[own.centred(dataset) for own in self.whole], same=same)

    def is_unfamiliar(self, dataset: Dataset) -> np.ndarray:
        return np.any([field.is_unfamiliar(field.rows(dataset)) for field in self.fields], axis=0)

    def gap_variance(self, dataset: Dataset, surfaces: list[np.ndarray]) -> np.ndarray:
        """For each row, the variance that its gaps leave in the integrals, averaged over the response's points."""
        variance = np.zeros(len(dataset))
        for predictor, surface in zip(self.whole, surfaces):
            # Each of the response's points has a coefficient curve, and these stand in for the draws of one.
            curves = surface.T[evenly(surface.shape[1], N_IMPUTATIONS)]
            variance += predictor.field.gap_variance(dataset, curves.repeat(IMPUTATION_STRIDE, axis=0))
        return variance


def learn_curve_predictors(study: SurfaceStudy, taken: list[str], journal: Journal) -> CurvePredictors:
    """`taken` are the names of other terms. A predictor is called by its function, or else as in the formula."""
    written = [("A", code) for code in study.whole] + [("same", code) for code in study.same]
    functions = [resolve(parse_function(code)[0], study.dataset.series, "function") for _, code in written]
    options = PredictorOptions(measure="curves", windows=study.windows)
    predictors = []
    for (wrapper, code), function in zip(written, functions):
        is_ambiguous = functions.count(function) > 1 or function in taken
        name = f"{wrapper}({code})" if is_ambiguous else function
        field = recorded_field(name, function, parse_function(code)[1], study.dataset, options, journal)
        if wrapper == "same":
            _refuse_another_axis(field, study)
        else:
            check_limit("points a curve in a surface", len(field.t), THIN_THEM)
            check_limit("cells of a surface", len(field.t) * len(study.trajectories.t), THIN_THEM)
        rows = field.rows(study.dataset)
        if np.ptp(rows, axis=0).max() <= RANK_TOLERANCE * np.abs(rows).max():
            raise InputError(f"'{function}' is the same curve in every row, so it tells nothing.")
        predictors.append(Predictor(field=field, centre=rows.mean(0)))
    return CurvePredictors(whole=predictors[: len(study.whole)], same=predictors[len(study.whole) :])


def _refuse_another_axis(field: RecordedField, study: SurfaceStudy) -> None:
    response = study.trajectories
    first_step, last_step = FARTHEST_OVERHANG * np.diff(field.t)[[0, -1]]
    is_covered = field.t[0] - first_step <= response.t[0] and response.t[-1] <= field.t[-1] + last_step
    has_other_unit = two_that_differ([("the predictor", field.axis_unit), ("the response", response.axis_unit)])
    own = f"{field.t[0]:g} to {field.t[-1]:g} {field.axis_unit}".strip()
    wanted = f"{response.t[0]:g} to {response.t[-1]:g} {response.axis_unit}".strip()
    ranges = f"runs from {own}, and the response from {wanted}. Use A({field.function}), --between or --normalise time."
    if has_other_unit or not is_covered:
        raise InputError(
            f"same({field.function}) needs a value at every point of '{response.channels[0]}', but {ranges}"
        )
    if np.ptp(response.t) < LEAST_SHARED * np.ptp(field.t):
        raise InputError(f"same({field.function}) seems to have another unit on its axis: it {ranges}")
