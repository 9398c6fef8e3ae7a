"""The columns of a design matrix, coded as patsy codes them, and the reasons why they may be confounded."""

import math
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
import patsy
import patsy.builtins

from funcreg.errors import InputError, listing
from funcreg.formula.variables import Values, Variable
from funcreg.limits import check_limit
from funcreg.numerics.linear import RANK_TOLERANCE, TINY, row_products

INTERCEPT = "the intercept"  # as messages name that term
SMALLEST_PART = 1e-6  # a column of unit length that adds less than this to another is there by rounding

Block = dict[str, np.ndarray]  # a product of variables: the matrix that codes each one's values


@dataclass(frozen=True)
class Coding:
    """Rows of a design from the variables' values. It is linear in each, so levels can be averaged first."""

    blocks: list[Block]
    names: list[str]  # of the columns
    standardiser: np.ndarray | None = None  # columns x columns

    def rows(self, values: Values, n_rows: int = 1) -> np.ndarray:
        no_columns = np.ones((n_rows, 0))  # a formula may have no terms at all
        rows = np.hstack([no_columns, *(_block_rows(block, values, n_rows) for block in self.blocks)])
        if self.standardiser is None:
            return rows
        return rows @ self.standardiser

    def standardised(self, values: Values, n_rows: int) -> "Coding":
        """The same model with columns that are orthonormal over these rows, so that the coding changes nothing."""
        # With X = Q R, the columns of X inv(R) sqrt(n) have mean square 1. The signs make R's diagonal positive.
        triangle = np.linalg.qr(self.rows(values, n_rows), mode="r")
        signs = np.sign(np.diag(triangle))
        return replace(self, standardiser=np.linalg.inv(triangle) * signs * np.sqrt(n_rows))

    def owners(self) -> list[str]:
        """The term that each column belongs to."""
        owners = []
        for block in self.blocks:
            term = ":".join(block) or INTERCEPT
            n_columns = math.prod(code.shape[1] for code in block.values())
            owners += [term] * n_columns
        return owners


def coding_of(terms: list[tuple[str, ...]], intercept: bool, variables: list[Variable], values: Values) -> Coding:
    """`terms` name their variables."""
    if intercept:
        terms = [(), *terms]  # the product of no variables
    subterms = _subterms(terms, variables, values)
    check_limit("columns of the design", sum(subterm.num_columns for subterm in subterms), "Simplify the formula.")
    return Coding(
        blocks=[_block(subterm, values) for subterm in subterms],
        names=[name for subterm in subterms for name in _column_names(subterm, values)],
    )


def refuse_empty_cells(factors: list[Variable], values: Values) -> None:
    """Every combination of these factors' levels must occur."""
    if not factors:
        return
    seen = set(zip(*(_labels(factor, values) for factor in factors)))
    for cell in product(*(factor.levels or [] for factor in factors)):
        if cell not in seen:
            where = " and ".join(f"{factor.name}={level}" for factor, level in zip(factors, cell))
            raise InputError(
                f"The cell with {where} is empty, so its mean cannot be estimated. Leave out the interaction or "
                "one of those levels, or join the factors into one."
            )


def refuse_confounding(rows: np.ndarray, owners: list[str]) -> None:
    """Name the first term that the ones before it already determine."""
    n_rows, n_columns = rows.shape
    if n_rows <= n_columns:
        raise InputError(f"There are too few rows: {n_rows}, for a formula with {n_columns} coefficients.")
    scaled = rows / np.linalg.norm(rows, axis=0).clip(min=TINY)
    # The diagonal of R is each column's distance from the span of those before it.
    distances = np.abs(np.diag(np.linalg.qr(scaled, mode="r")))
    determined = np.flatnonzero(distances < RANK_TOLERANCE)
    if not len(determined):
        return
    column = determined[0]
    weights = np.linalg.lstsq(scaled[:, :column], scaled[:, column])[0]
    involved = dict.fromkeys(owner for owner, weight in zip(owners, weights) if abs(weight) > SMALLEST_PART)
    others = [f"'{owner}'" for owner in involved if owner not in (owners[column], INTERCEPT)]
    raise InputError(
        f"'{owners[column]}' is confounded with {listing(others) or 'the other terms'}: the data cannot tell "
        "their effects apart. Take one of them out of the formula."
    )


def _block_rows(block: Block, values: Values, n_rows: int) -> np.ndarray:
    rows = np.ones((n_rows, 1))
    for name, code in block.items():
        rows = row_products(rows, values[name] @ code)
    return rows


def _subterms(terms: list[tuple[str, ...]], variables: list[Variable], values: Values) -> list[patsy.SubtermInfo]:
    """patsy's choice of blocks, in which none repeats what another spans. One row of data tells it enough."""
    first_row = {}
    for variable in variables:
        if variable.levels:
            first_level = pd.Categorical(variable.levels[:1], categories=variable.levels)
            first_row[variable.name] = patsy.builtins.C(first_level, variable.contrast)
        else:
            first_row[variable.name] = values[variable.name][:1]
    patsy_terms = [patsy.Term([patsy.LookupFactor(name) for name in term]) for term in terms]
    distinct = list(dict.fromkeys(patsy_terms))
    (info,) = patsy.design_matrix_builders([distinct], lambda: iter([first_row]), patsy.EvalEnvironment([]))
    return [subterm for subterms in info.term_codings.values() for subterm in subterms]


def _block(subterm: patsy.SubtermInfo, values: Values) -> Block:
    block = {}
    for factor in subterm.factors:
        name = factor.name()
        contrast = subterm.contrast_matrices.get(factor)
        block[name] = contrast.matrix if contrast else np.eye(values[name].shape[1])
    return block


def _column_names(subterm: patsy.SubtermInfo, values: Values) -> list[str]:
    """Such as `group[T.b]:age`, with the last variable changing fastest."""
    names_by_variable = []
    for factor in subterm.factors:
        name = factor.name()
        contrast = subterm.contrast_matrices.get(factor)
        width = values[name].shape[1]
        if contrast:
            names_by_variable.append([name + suffix for suffix in contrast.column_suffixes])
        elif width > 1:
            names_by_variable.append([f"{name}[{column}]" for column in range(width)])
        else:
            names_by_variable.append([name])
    return [":".join(parts) or "intercept" for parts in product(*names_by_variable)]


def _labels(factor: Variable, values: Values) -> np.ndarray:
    """The level that each row has."""
    return np.array(factor.levels, object)[values[factor.name].argmax(axis=1)]
