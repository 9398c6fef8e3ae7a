"""The columns of a design matrix, coded as patsy codes them, and the reasons why they may be confounded."""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import product

import numpy as np
import pandas as pd
import patsy

from funcreg.errors import InputError, listing
from funcreg.formula.variables import Values, Variable
from funcreg.limits import check_limit
from funcreg.numerics.linear import row_products


@dataclass(frozen=True)
class Coding:
    """Rows of a design from the variables' values. It is linear in each, so levels can be averaged first."""

    blocks: list[dict[str, np.ndarray]]  # each a product of variables: the matrix that codes each one's values
    names: list[str]  # of the columns
    standardiser: np.ndarray | None = None  # columns x columns

    def rows(self, values: Values, n_rows: int = 1) -> np.ndarray:
        ones = np.ones((n_rows, 1))
        blocks = [
            reduce(row_products, (values[name] @ code for name, code in block.items()), ones) for block in self.blocks
        ]
        rows = np.hstack([ones[:, :0], *blocks])
        return rows if self.standardiser is None else rows @ self.standardiser

    def standardised(self, values: Values, n_rows: int) -> "Coding":
        """The same model with columns that are orthonormal over these rows, so that the coding changes nothing."""
        triangle = np.linalg.qr(self.rows(values, n_rows), mode="r")
        return replace(self, standardiser=np.linalg.inv(triangle) * np.sign(np.diag(triangle)) * np.sqrt(n_rows))

    def with_columns(self, name: str, width: int) -> "Coding":
        return replace(self, blocks=[*self.blocks, {name: np.eye(width)}], names=[*self.names, *[name] * width])

    def owners(self) -> list[str]:
        """The term that each column belongs to."""
        sizes = [int(np.prod([code.shape[1] for code in block.values()])) for block in self.blocks]
        return [":".join(block) or "the intercept" for block, size in zip(self.blocks, sizes) for _ in range(size)]


def coding_of(terms: list[tuple[str, ...]], intercept: bool, variables: list[Variable], values: Values) -> Coding:
    """`terms` name their variables."""
    example = {
        variable.name: pd.Categorical(variable.levels[:1], variable.levels)
        if variable.levels
        else values[variable.name][:1]
        for variable in variables
    }
    wanted = [patsy.Term([patsy.LookupFactor(name) for name in term]) for term in [()] * intercept + terms]
    info = patsy.design_matrix_builders(
        [list(dict.fromkeys(wanted))], lambda: iter([example]), patsy.EvalEnvironment([])
    )[0]
    subterms = [subterm for subterms in info.term_codings.values() for subterm in subterms]
    check_limit("columns of the design", sum(subterm.num_columns for subterm in subterms), "Simplify the formula.")
    blocks, names = [], []
    for subterm in subterms:
        block, labels = {}, []
        for factor in subterm.factors:
            width, contrast = values[factor.name()].shape[1], subterm.contrast_matrices.get(factor)
            block[factor.name()] = contrast.matrix if contrast else np.eye(width)
            suffixes = contrast.column_suffixes if contrast else [f"[{c}]" if width > 1 else "" for c in range(width)]
            labels.append([factor.name() + suffix for suffix in suffixes])
        blocks.append(block)
        names += [":".join(parts) or "intercept" for parts in product(*labels)]
    return Coding(blocks, names)


def refuse_empty_cells(factors: list[Variable], values: Values) -> None:
    seen = set(zip(*(values[factor.name].argmax(1).tolist() for factor in factors)))
    for cell in product(*(range(len(factor.levels or ())) for factor in factors)):
        if factors and cell not in seen:
            where = " and ".join(
                f"{factor.name}={(factor.levels or [])[level]}" for factor, level in zip(factors, cell)
            )
            raise InputError(
                f"The cell with {where} is empty, so its mean cannot be estimated. Leave out the interaction or "
                "one of those levels, or join the factors into one."
            )


def refuse_confounding(rows: np.ndarray, owners: list[str]) -> None:
    """Name the first term that the ones before it already determine."""
    if len(rows) <= rows.shape[1]:
        raise InputError(f"There are too few rows: {len(rows)}, for a formula with {rows.shape[1]} coefficients.")
    scaled = rows / np.linalg.norm(rows, axis=0).clip(1e-300)
    for column in np.flatnonzero(np.abs(np.diag(np.linalg.qr(scaled, mode="r"))) < 1e-9)[:1]:
        weights = np.linalg.lstsq(scaled[:, :column], scaled[:, column])[0]
        others = dict.fromkeys(owner for owner, weight in zip(owners, weights) if abs(weight) > 1e-6)
        named = [f"'{other}'" for other in others if other not in (owners[column], "the intercept")]
        raise InputError(
            f"'{owners[column]}' is confounded with {listing(named) or 'the other terms'}: the data cannot tell "
            "their effects apart. Take one of them out of the formula."
        )
