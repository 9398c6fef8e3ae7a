"""The levels of a grouping that a fit has seen, and how new rows are matched to them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcreg.curves.names import plain
from funcreg.formula.groupings.grouping import labels_of

UNKNOWN_LEVEL = -1


@dataclass(frozen=True, kw_only=True)
class Levels:
    columns: tuple[str, ...]  # one; or several, whose combinations are the levels
    labels: list[str]

    @staticmethod
    def seen_in(columns: tuple[str, ...], covariates: pd.DataFrame) -> "Levels":
        return Levels(columns=columns, labels=sorted(set(labels_of(columns, covariates).dropna())))

    @property
    def name(self) -> str:
        return ":".join(self.columns)

    def numbers(self, covariates: pd.DataFrame) -> np.ndarray:
        """Each row's place among the labels, or UNKNOWN_LEVEL."""
        headers = {plain(header): header for header in covariates}
        found = [column if column in covariates else headers.get(plain(column)) for column in self.columns]
        if None in found:
            return np.full(len(covariates), UNKNOWN_LEVEL)
        return pd.Index(self.labels).get_indexer(labels_of(tuple(map(str, found)), covariates))
