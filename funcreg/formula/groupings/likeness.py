"""A test of whether the rows of one level are more alike than rows of different levels.

The values are whitened, and the statistic is an F ratio of traces, with Box's correction to its degrees of freedom.
"""

from dataclasses import dataclass

import numpy as np

from funcreg.formula.groupings.grouping import cells_of, is_nested
from funcreg.numerics.linear import RANK_TOLERANCE, TINY, first_of_each, means_by

RIDGE = 0.01  # of the trace: weaker directions are not blown up


@dataclass(frozen=True, kw_only=True)
class Likeness:
    p: float
    share: float  # of the variance, that lies between the levels


NO_LIKENESS = Likeness(p=1.0, share=0.0)


def likeness(
    values: np.ndarray, level: np.ndarray, known: list[np.ndarray], number: np.ndarray | None = None
) -> Likeness:
    """`values` are rows x anything. The likeness must hold beside each of the `known` groupings, in turn.

    If the levels are those of a `number`, its straight line does not count.
    """
    if not known:
        return _of_cells(values, level, np.zeros(len(level), int), number)
    return max((_beside(values, level, other, number) for other in known), key=lambda found: found.p)


def _beside(values: np.ndarray, level: np.ndarray, other: np.ndarray, number: np.ndarray | None) -> Likeness:
    """An outer label is tested on the inner one's means, a crossed one on the cells' means, an inner one on rows."""
    is_inner = is_nested(level, other)
    cell = np.arange(len(level)) if is_inner else cells_of([other, level], len(level))
    first = first_of_each(cell)
    block = other[first]
    is_mostly_outer = np.median(np.bincount(block)) < 2
    if is_mostly_outer:
        block = np.zeros(len(first), int)
    return _of_cells(means_by(cell, values), level[first], block, None if number is None else number[first])


def _of_cells(values: np.ndarray, level: np.ndarray, block: np.ndarray, number: np.ndarray | None) -> Likeness:
    """The cells are independent, but for the means of their blocks."""
    n_blocks = block.max() + 1
    n_levels = level.max() + 1
    n_free = len(values) - n_blocks
    between_dof = n_levels - (n_blocks if is_nested(level, block) else 1)
    size = np.abs(values).max(initial=0)
    values = values - means_by(block, values)[block]
    if number is not None:
        line = number - means_by(block, number)[block]
        values = values - np.outer(line, line @ values) / max(line @ line, TINY)
        between_dof -= 1
        n_free -= 1
    within_dof = n_free - between_dof
    if between_dof < 1 or within_dof < 1 or np.abs(values).max(initial=0) <= RANK_TOLERANCE * size:
        return NO_LIKENESS
    return _f_test(_whitened(values), level, between_dof, within_dof)


def _f_test(white: np.ndarray, level: np.ndarray, between_dof: int, within_dof: int) -> Likeness:
    """F = (tr B / between dof) / (tr W / within dof), with both dof times the effective number of directions."""
    from scipy.special import fdtrc

    total = (white**2).sum()
    between = np.bincount(level) @ (means_by(level, white) ** 2).sum(1)
    ratio = (between / between_dof) / max((total - between) / within_dof, RANK_TOLERANCE * total)
    n_directions = _effective_directions(white)
    p = fdtrc(n_directions * between_dof, n_directions * within_dof, ratio)
    # The intraclass correlation of a one-way analysis of variance: (F - 1) / (F - 1 + cells in a level).
    cells_a_level = len(white) / (level.max() + 1)
    return Likeness(p=float(p), share=max(ratio - 1, 0) / (ratio - 1 + cells_a_level))


def _whitened(values: np.ndarray) -> np.ndarray:
    squares, directions = np.linalg.eigh(values.T @ values)
    return values @ directions / np.sqrt(squares.clip(0) + RIDGE * squares.sum())


def _effective_directions(white: np.ndarray) -> float:
    """tr(C)^2 / tr(C^2). The products of different rows give tr(C^2) without the bias of few rows."""
    n = len(white)
    lengths = (white**2).sum(1)
    n_pairs = n * (n - 1)
    mean_product = -lengths.sum() / n_pairs  # since the rows sum to zero
    mean_square = (((white.T @ white) ** 2).sum() - (lengths**2).sum()) / n_pairs
    return max((lengths.sum() / (n - 1)) ** 2 / max(mean_square - mean_product**2, TINY), 1)
