"""A design restricted to some of its curves, so that its terms keep their meaning."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from funcreg.formula.design import Design
from funcreg.formula.groupings.grouping import are_the_same
from funcreg.formula.strata import Stratum
from funcreg.numerics.linear import RANK_TOLERANCE


def design_among(design: Design, is_kept: np.ndarray) -> tuple[Design, np.ndarray] | None:
    """The design for least squares on the kept curves, and the matrix that takes a term's weights to its columns.

    None if those curves cannot tell all the terms, or all the groupings, apart.
    """
    rows = design.rows[is_kept]
    sizes, directions = np.linalg.eigh(rows.T @ rows / len(rows))
    strata = [_stratum_among(stratum, is_kept) for stratum in design.strata]
    groupings_merge = any(are_the_same(one.unit, other.unit) for one, other in combinations(strata, 2))
    if sizes[0] < RANK_TOLERANCE or groupings_merge:
        return None
    # Least squares takes the columns to be orthogonal, with a mean square of 1.
    standardiser = directions / np.sqrt(sizes) @ directions.T
    return replace(design, rows=rows @ standardiser, cell=design.cell[is_kept], strata=strata), standardiser


def _stratum_among(stratum: Stratum, is_kept: np.ndarray) -> Stratum:
    kept_units, unit = np.unique(stratum.unit[is_kept], return_inverse=True)
    _, group = np.unique(stratum.group[kept_units], return_inverse=True)
    return replace(stratum, unit=unit, group=group, rows=stratum.rows[is_kept])
