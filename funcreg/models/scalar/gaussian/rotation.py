"""A Gaussian regression rotated into the few directions that its random columns reach."""

from dataclasses import dataclass

import numpy as np

from funcreg.errors import InputError
from funcreg.models.scalar.field_columns import FieldColumns, refuse_uninformative
from funcreg.models.scalar.model import Regression
from funcreg.numerics.linear import RANK_TOLERANCE, project_out, root_mean_square

LINE_PRIOR_WIDTH = 10  # times what would explain the response
EXACT_FIT = 1e-13  # the share of the response that is rounding error
FAINT = 1e-6  # a share of the response's size below which a line is not measured, or a residual does not count


@dataclass(frozen=True, kw_only=True)
class Rotated:
    """The regression with intercept and covariates projected out, in units of `y_scale`."""

    fields: list[FieldColumns]
    fixed_basis: np.ndarray  # rows x columns
    basis: np.ndarray  # rows x directions: the measured lines, and then what else the random columns reach
    n_lines: int  # of those directions
    y: np.ndarray  # rows
    columns: np.ndarray  # directions x random columns, each field's scaled to unit row length
    lines: np.ndarray  # directions x lines, each times its prior sd
    y_scale: float

    @property
    def n_unreached(self) -> int:
        return max(len(self.y) - self.fixed_basis.shape[1] - self.basis.shape[1], 0)

    @property
    def unreached_squares(self) -> float:
        return float((project_out(self.basis, self.y) ** 2).sum()) if self.n_unreached else 0.0


def rotate(regression: Regression) -> Rotated:
    rows = regression.rows
    y = regression.y - rows.offset
    fixed_basis = np.linalg.qr(rows.fixed)[0]
    remaining = project_out(fixed_basis, y)
    size = root_mean_square(remaining)
    if not size > EXACT_FIT * root_mean_square(y):
        raise InputError("The covariates determine the response exactly, so the curves have nothing to explain.")
    fields = []
    for field, observation in zip(regression.predictors.fields, rows.observations):
        A = project_out(fixed_basis, observation)
        refuse_uninformative(field, A, observation)
        fields.append(FieldColumns.of(field, A, LINE_PRIOR_WIDTH * size))

    lines = np.hstack([field.lines for field in fields])
    line_basis = _directions_above(lines, FAINT * size * np.sqrt(len(y)))
    y_scale = max(root_mean_square(project_out(line_basis, remaining)), FAINT * size, regression.noise_sd or 0)

    columns = np.hstack([field.walk for field in fields])
    reached = reached_beyond(line_basis, columns, RANK_TOLERANCE * np.sqrt(len(y)))
    n_free = len(y) - fixed_basis.shape[1] - line_basis.shape[1]
    basis = np.c_[line_basis, reached[:, :n_free]]
    return Rotated(
        fields=fields,
        fixed_basis=fixed_basis,
        basis=basis,
        n_lines=line_basis.shape[1],
        y=remaining / y_scale,
        columns=basis.T @ columns,
        lines=basis.T @ lines / y_scale,
        y_scale=y_scale,
    )


def reached_beyond(line_basis: np.ndarray, columns: np.ndarray, least_strength: float) -> np.ndarray:
    """An orthonormal basis of what the columns reach outside the lines, the strongest direction first."""
    return _directions_above(project_out(line_basis, columns), least_strength)


def _directions_above(columns: np.ndarray, least_strength: float) -> np.ndarray:
    if columns.shape[1] > len(columns):
        columns = np.transpose(np.linalg.qr(columns.T, mode="r"))  # the same directions and strengths, found sooner
    directions, strength, _ = np.linalg.svd(columns, full_matrices=False)
    return directions[:, strength > least_strength]
