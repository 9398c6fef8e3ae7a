"""What each level of a grouping adds to the linear predictor:  z' b[level],  with b ~ Normal(0, diag(sd^2))."""

from dataclasses import dataclass

import numpy as np

from funcreg.models.scalar.levels import UNKNOWN_LEVEL
from funcreg.models.scalar.predictors import Rows


@dataclass(frozen=True, kw_only=True)
class EffectColumns:
    """z = constant + X on_fixed + the sum over fields of A on_field. The first column is the intercept's."""

    constant: np.ndarray  # columns
    on_fixed: np.ndarray  # fixed columns x columns
    on_fields: list[np.ndarray]  # each points x columns

    def of(self, rows: Rows, part: slice = slice(None)) -> np.ndarray:
        z = self.constant + rows.fixed[part] @ self.on_fixed
        for A, on_field in zip(rows.observations, self.on_fields):
            z += A[part] @ on_field
        return z

    def times(self, matrix: np.ndarray) -> "EffectColumns":
        return EffectColumns(
            constant=self.constant @ matrix,
            on_fixed=self.on_fixed @ matrix,
            on_fields=[on_field @ matrix for on_field in self.on_fields],
        )


@dataclass(frozen=True, kw_only=True)
class Effects:
    columns: EffectColumns
    draws: np.ndarray  # draws x levels x columns
    sd: np.ndarray  # draws x columns

    def of_known_levels(self, rows: Rows, level: np.ndarray, part: slice) -> np.ndarray:
        """Rows x draws. An unknown level adds nothing here."""
        z = self.columns.of(rows, part)
        level = level[part]
        added = np.zeros((len(z), len(self.draws)))
        for number in np.unique(level[level != UNKNOWN_LEVEL]):
            is_own = level == number
            added[is_own] = z[is_own] @ self.draws[:, number].T
        return added

    def variance_of_new_levels(self, rows: Rows, level: np.ndarray, part: slice) -> np.ndarray:
        """Rows x draws. A known level adds nothing here."""
        is_new = level[part, None] == UNKNOWN_LEVEL
        return (is_new * self.columns.of(rows, part) ** 2) @ (self.sd**2).T
