"""A regression with curves and covariates centred and each column scaled to its prior."""

from dataclasses import dataclass

import numpy as np

from funcreg.models.scalar.field_columns import FieldColumns, refuse_uninformative
from funcreg.models.scalar.model import Regression
from funcreg.numerics.linear import project_out, root_mean_square, split_columns

# Prior standard deviations on the scale of the link, for a typical row.
INTERCEPT_SD = 5.0
COVARIATE_SD = 2.5
LINE_SD = 5.0


@dataclass(frozen=True, kw_only=True)
class Columns:
    fields: list[FieldColumns]
    fixed: np.ndarray  # rows x (covariates + lines), of unit prior sd
    to_coefficients: np.ndarray  # covariates x covariates: from the scaled coefficients to the user's
    constant: np.ndarray  # covariates: the coefficients that add 1 to every row, or zeros if none do
    level: float  # the prior mean of the linear predictor
    mean_rows: list[np.ndarray]  # of each field's A

    @property
    def walks(self) -> list[np.ndarray]:
        return [field.walk for field in self.fields]

    def in_user_units(self, steps: np.ndarray, fixed: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Each field's beta and the covariates' coefficients, from draws of the scaled ones."""
        scaled, *lines = split_columns(fixed, [len(self.constant), *(own.lines.shape[1] for own in self.fields)])
        walks = split_columns(steps, [walk.shape[1] for walk in self.walks])
        betas = {own.field.name: own.beta(walk, line) for own, walk, line in zip(self.fields, walks, lines)}
        return betas, self.coefficients(list(betas.values()), scaled)

    def coefficients(self, betas: list[np.ndarray], scaled: np.ndarray) -> np.ndarray:
        """The covariates', with the centring of the curves undone."""
        shift = self.level - sum(beta @ mean_row for beta, mean_row in zip(betas, self.mean_rows))
        return scaled @ self.to_coefficients.T + np.outer(shift, self.constant)


def columns_of(regression: Regression) -> Columns:
    rows = regression.rows
    constant = _constant(rows.fixed)
    has_constant = constant.any()
    covariate_basis = np.linalg.qr(rows.fixed)[0]
    mean_rows = [A.mean(0) for A in rows.observations]
    fields = []
    for field, A, mean_row in zip(regression.predictors.fields, rows.observations, mean_rows):
        refuse_uninformative(field, project_out(covariate_basis, A), A)
        fields.append(FieldColumns.of(field, A - mean_row if has_constant else A, LINE_SD))
    to_coefficients = _scaling(rows.fixed, regression.predictors.has_intercept)
    return Columns(
        fields=fields,
        fixed=np.hstack([rows.fixed @ to_coefficients, *(field.lines for field in fields)]),
        to_coefficients=to_coefficients,
        constant=constant,
        level=float(regression.family.level(regression.y, rows.offset)) if has_constant else 0.0,
        mean_rows=mean_rows,
    )


def _constant(X: np.ndarray) -> np.ndarray:
    size = np.abs(X).max(0)
    coefficients = np.linalg.lstsq(X / size, np.ones(len(X)))[0] / size
    return coefficients if np.allclose(X @ coefficients, 1) else np.zeros(X.shape[1])


def _scaling(X: np.ndarray, has_intercept: bool) -> np.ndarray:
    scaling = np.eye(X.shape[1])
    if has_intercept:
        scaling[0, 1:] = -X[:, 1:].mean(0)
    for column, centred in enumerate((X @ scaling).T):
        prior_sd = COVARIATE_SD if np.ptp(centred) else INTERCEPT_SD
        scaling[:, column] *= prior_sd / root_mean_square(centred)
    return scaling
