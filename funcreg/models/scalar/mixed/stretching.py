"""An empirical Bayes step for the covariance of the levels' own curves.

Levels may differ mostly in one way, such as their gain or one peak, which a smooth prior would spread thin.
"""

from dataclasses import replace

import numpy as np

from funcreg.models.scalar.mixed.equations import Solution
from funcreg.models.scalar.mixed.layout import Layout

PRIOR_LEVELS = 3  # what the smooth prior is worth against the levels' own curves
LEAST_VARIANCE = 0.7  # of the smooth prior's: few levels show few directions, and the others must keep their share


def stretched(layout: Layout, solution: Solution, sds: np.ndarray) -> Layout:
    """The same layout, with each grouping's shapes stretched along the directions in which its levels differ."""
    groupings = []
    for number, (terms, (sd,)) in enumerate(zip(layout.groupings, layout.column_sds(sds[None]))):
        stretch = np.eye(terms.n_columns)
        for columns in terms.curve_columns():
            root = _covariance_root(*layout.standardised_effects(solution, sds, number, columns))
            stretch[np.ix_(columns, columns)] = sd[columns, None] * root / sd[columns]
        groupings.append(replace(terms, columns=terms.columns.times(stretch)))
    return replace(layout, groupings=groupings)


def _covariance_root(means: np.ndarray, determined: np.ndarray) -> np.ndarray:
    """One scoring step from I, for the covariance of u:  I + sum of (mean mean' - L) / (prior + sum of |L|^2).

    Where the levels hardly differ, the means and L are near zero, and nothing is stretched.
    """
    n_telling_levels = (np.linalg.eigvalsh(determined)[:, -1] ** 2).sum()
    excess = (means.T @ means - determined.sum(0)) / (PRIOR_LEVELS + n_telling_levels)
    variances, directions = np.linalg.eigh(np.eye(len(excess)) + excess)
    return directions * np.sqrt(variances.clip(LEAST_VARIANCE)) @ directions.T
