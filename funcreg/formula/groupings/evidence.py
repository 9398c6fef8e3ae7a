"""The evidence that a column groups the rows, taken from the residuals of a fit without groupings."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.formula.coding import coding_of
from funcreg.formula.groupings.likeness import Likeness, likeness
from funcreg.formula.parsing import Formula
from funcreg.formula.units import row_codes
from funcreg.formula.variables import Values, learn_variables, values_of
from funcreg.numerics.linear import column_space, evenly, of_unit_size, project_out, row_products

MOST_SCORES = 256  # the test costs their number cubed

# From an orthonormal basis of the formula's covariates, rows x columns, to the residuals (rows x anything) and the
# further predictors (rows x anything, centred) whose effects a grouping may have its own of.
Residuals = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class Evidence:
    """Nothing is fitted until a column is in doubt."""

    def __init__(self, formula: Formula, dataset: Dataset, residuals: Residuals) -> None:
        self.variables, self._terms = learn_variables(formula, dataset)
        self._dataset = dataset
        self._residuals = residuals

    @cached_property
    def values(self) -> Values:
        return values_of(self.variables, self._dataset.covariates, self._dataset)

    @cached_property
    def partitions(self) -> dict[str, np.ndarray]:
        """For each variable of the formula, the rows that share a value."""
        return {name: row_codes(values) for name, values in self.values.items()}

    @property
    def residuals(self) -> np.ndarray:
        return self._fitted[0]

    def likeness(self, level: np.ndarray, known: list[np.ndarray], number: np.ndarray | None) -> Likeness:
        """Levels may differ in their mean, which shows in the residuals, or in an effect, which shows in the scores."""
        tested = [values for values in self._fitted if values.size]
        found = [likeness(values, level, known, number) for values in tested]
        bonferroni_p = len(found) * min(own.p for own in found)
        return Likeness(p=bonferroni_p, share=max(own.share for own in found))

    @cached_property
    def _fitted(self) -> tuple[np.ndarray, np.ndarray]:
        """The residuals, and the scores: each residual times each predictor."""
        n_rows = len(self._dataset)
        rows = coding_of(self._terms, True, self.variables, self.values).rows(self.values, n_rows)
        basis = column_space(of_unit_size(rows))
        residuals, further = self._residuals(basis)
        predictors = np.c_[_standardised_covariates(basis), further][:, :MOST_SCORES]
        some = evenly(residuals.shape[1], MOST_SCORES // max(predictors.shape[1], 1))
        scores = row_products(predictors, residuals[:, some]) if predictors.size else predictors
        return residuals, scores


def _standardised_covariates(basis: np.ndarray) -> np.ndarray:
    """What an orthonormal basis spans beside the constant, as orthogonal columns with a mean square of 1."""
    n_rows, n_columns = basis.shape
    constant = np.full((n_rows, 1), n_rows**-0.5)
    directions, _, _ = np.linalg.svd(project_out(constant, basis), full_matrices=False)
    return np.sqrt(n_rows) * directions[:, : n_columns - 1]
