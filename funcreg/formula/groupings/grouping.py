"""A grouping of the rows, and how two groupings lie to each other."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcreg.io.cells import label_of
from funcreg.numerics.linear import first_of_each


@dataclass(frozen=True, kw_only=True)
class Grouping:
    columns: tuple[str, ...]  # one; several, whose combinations are the levels; or none, for the single rows
    level: np.ndarray  # rows: 0, 1, ...

    @staticmethod
    def by(columns: tuple[str, ...], covariates: pd.DataFrame) -> "Grouping":
        """A row with no label stands alone."""
        level = pd.factorize(labels_of(columns, covariates), sort=True)[0]
        is_unlabelled = level < 0
        level[is_unlabelled] = level.max() + 1 + np.arange(is_unlabelled.sum())
        return Grouping(columns=columns, level=level)

    @property
    def name(self) -> str:
        return ":".join(self.columns)

    @property
    def n_levels(self) -> int:
        return int(self.level.max()) + 1

    def take(self, rows: np.ndarray) -> "Grouping":
        return Grouping(columns=self.columns, level=np.unique(self.level[rows], return_inverse=True)[1])


def columns_in(groupings: list[Grouping]) -> list[str]:
    return [column for grouping in groupings for column in grouping.columns]


def labels_of(columns: tuple[str, ...], covariates: pd.DataFrame) -> pd.Series:
    """Each row's label as text, or NaN if it has none."""
    first, *others = (_as_text(covariates[column]) for column in columns)
    for other in others:
        first = first + ":" + other
    return first


def is_nested(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether each level of `inner` lies within one level of `outer`. Both are codes 0, 1, ..."""
    return bool((outer == outer[first_of_each(inner)][inner]).all())


def are_the_same(one: np.ndarray, other: np.ndarray) -> bool:
    return bool(one.max() == other.max()) and is_nested(one, other)


def cells_of(codes: list[np.ndarray], n_rows: int) -> np.ndarray:
    """For each row, the number 0, 1, ... of its combination of codes. With no codes, all rows are in cell 0."""
    cell = np.zeros(n_rows, int)
    for code in codes:
        cell = np.unique(cell * (code.max() + 1) + code, return_inverse=True)[1]
    return cell


def outermost(levels: list[np.ndarray]) -> list[int]:
    """The positions of the groupings that lie within no other, the one with the fewest levels first.

    There is one where all are nested, and there are several where some are crossed.
    """
    positions = [
        position
        for position, own in enumerate(levels)
        if not any(other.max() < own.max() and is_nested(own, other) for other in levels)
    ]
    return sorted(positions, key=lambda position: levels[position].max())


def _as_text(cells: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(cells)
    labels = pd.array([label_of(label) for label in distinct], "str")
    return pd.Series(labels.take(codes, allow_fill=True), cells.index)
