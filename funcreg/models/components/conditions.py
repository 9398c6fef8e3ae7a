"""Columns that change a subject's curves, and would pass for measurement error."""

import numpy as np
import pandas as pd

from funcreg.formula.groupings.grouping import Grouping
from funcreg.formula.groupings.hints import names_conditions
from funcreg.models.components.layout import Layout
from funcreg.numerics.linear import RANK_TOLERANCE, TINY, column_space, means_by, project_out

MOST_LEVELS = 100  # of text: more are names of single trials
MOST_NUMBERED_LEVELS = 6  # a number with more values is taken as a line
TEST_SIZE = 0.01  # over all columns
SMALLEST_SHARE = 0.02  # of the variance within subjects: less hardly changes a reliability


def conditions_in(covariates: pd.DataFrame, within: np.ndarray, layout: Layout) -> dict[str, float]:
    """Each column that matters, with the share that it explains of `within` (curves x anything), the largest first."""
    from scipy.special import fdtrc

    total = (within**2).sum()
    n_free = layout.within_dof.sum()
    if total <= TINY:
        return {}
    n_directions = effective_directions(within)
    shares = {}
    for name in covariates:
        basis = _changes_in(covariates, name, layout)
        n_columns = basis.shape[1]
        n_left = n_free - n_columns
        if n_columns == 0 or n_left < 1:
            continue
        explained = ((basis.T @ within) ** 2).sum()
        error = max(total - explained, RANK_TOLERANCE * total) / n_left
        p = fdtrc(n_directions * n_columns, n_directions * n_left, explained / n_columns / error)
        share = 1 - error * n_free / total
        is_condition = names_conditions(name) or p < TEST_SIZE / covariates.shape[1]
        if is_condition and share > SMALLEST_SHARE:
            shares[name] = float(share)
    return dict(sorted(shares.items(), key=lambda entry: -entry[1]))


def effective_directions(residuals: np.ndarray) -> float:
    """Box's correction multiplies an F ratio's degrees of freedom by trace(S)^2 / trace(S^2), with S the covariance."""
    return float(max((residuals**2).sum() ** 2 / max(((residuals.T @ residuals) ** 2).sum(), TINY), 1))


def _changes_in(covariates: pd.DataFrame, name: str, layout: Layout) -> np.ndarray:
    """An orthonormal basis of how a column changes within the units, beyond the formula."""
    cells = covariates[name]
    n_levels = cells.nunique()
    if cells.dtype.kind in "if" and n_levels > MOST_NUMBERED_LEVELS:
        columns = ((cells - cells.mean()) / cells.std()).fillna(0).to_numpy(float)[:, None]
    elif n_levels <= MOST_LEVELS:
        columns = (Grouping.by((name,), covariates).level[:, None] == np.arange(n_levels)).astype(float)
    else:
        columns = np.empty((len(cells), 0))
    changes = project_out(layout.within_effects, columns - means_by(layout.unit, columns)[layout.unit])
    return column_space(changes[:, (changes**2).sum(0) > RANK_TOLERANCE])
