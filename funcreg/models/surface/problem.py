"""What the model for curves from curves takes, and the data that cannot determine it."""

from dataclasses import dataclass

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError
from funcreg.formula.design import Design
from funcreg.formula.terms import Term
from funcreg.models.surface.estimator import Estimator
from funcreg.models.surface.predictors import CurvePredictors, CurveRows
from funcreg.models.surface.sharing import NOTHING_SHARED
from funcreg.numerics.linear import RANK_TOLERANCE, column_space, project_out

FEWEST_FREE_ROWS = 3


@dataclass(frozen=True, kw_only=True)
class SurfaceProblem:
    response: Trajectories
    design: Design
    predictors: CurvePredictors
    rows: CurveRows
    terms: list[Term]  # that will be reported

    @property
    def is_seen(self) -> np.ndarray:
        """Rows x points of the response."""
        return ~np.isnan(self.response.values[:, 0])


def refuse_the_undetermined(problem: SurfaceProblem, values: np.ndarray) -> None:
    rows = problem.rows
    n_coefficients = rows.fixed.shape[1] + len(rows.same) + len(rows.whole)
    if len(values) < n_coefficients + FEWEST_FREE_ROWS:
        needed = n_coefficients + FEWEST_FREE_ROWS
        raise InputError(f"There are too few rows: {len(values)}, where this formula needs at least {needed}.")
    design = column_space(rows.fixed)
    if np.abs(project_out(design, values)).max() <= RANK_TOLERANCE * np.abs(values).max():
        name = problem.response.channels[0]
        raise InputError(f"'{name}' is the same curve in all rows of a condition, so there is nothing to predict.")
    for predictor, A in zip(problem.predictors.whole, rows.whole):
        if np.abs(project_out(design, A)).max() <= RANK_TOLERANCE * np.abs(A).max():
            raise InputError(f"'{predictor.name}' varies only with the covariates. Leave out the one or the others.")
    plain = Estimator.of(design, design.T, rows.same, NOTHING_SHARED)
    for predictor, is_determined in zip(problem.predictors.same, plain.is_determined):
        if not is_determined.any():
            raise InputError(
                f"'{predictor.name}' varies only with the other terms of the formula. Leave out the one or the others."
            )
