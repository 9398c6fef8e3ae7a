"""The columns that could be groupings, by their cells alone."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset, holds_text
from funcreg.curves.names import split_unit
from funcreg.formula.groupings.evidence import Evidence
from funcreg.formula.groupings.grouping import Grouping, are_the_same, cells_of
from funcreg.formula.groupings.hints import names_an_amount

FEWEST_LEVELS = 5  # fewer are conditions as often as individuals


@dataclass(frozen=True, kw_only=True)
class Candidate:
    grouping: Grouping
    labels: list[str]  # the distinct ones
    number: np.ndarray | None  # rows: where the labels are numbers

    @property
    def level(self) -> np.ndarray:
        return self.grouping.level

    @property
    def has_codes(self) -> bool:
        """As `m3`, `12` and `B` are, and words are not."""
        return all(re.search(r"\d|^[A-Z]{1,2}$", label) for label in self.labels)

    @property
    def name(self) -> str:
        return self.grouping.name

    @property
    def has_few_levels(self) -> bool:
        return len(self.labels) < FEWEST_LEVELS


def candidates_of(dataset: Dataset, columns: list[str], known: list[Grouping], evidence: Evidence) -> list[Candidate]:
    """Columns of text or of whole numbers whose labels recur, each way of parting the rows once."""
    covariates = dataset.covariates
    taken = [grouping.level for grouping in known]
    candidates = []
    text_first = sorted(columns, key=lambda column: not holds_text(covariates[column]))
    for column in text_first:
        cells = covariates[column]
        is_text = holds_text(cells)
        labelled = cells.dropna()
        distinct = labelled.unique()
        if not 1 < len(distinct) < len(labelled) or not (is_text or _could_be_labels(labelled, dataset)):
            continue
        grouping = Grouping.by((column,), covariates)
        if any(are_the_same(grouping.level, level) for level in taken) or _renames_a_term(grouping, evidence):
            continue
        taken.append(grouping.level)
        number = None if is_text else cells.fillna(labelled.mean()).to_numpy(float)
        candidates.append(Candidate(grouping=grouping, labels=[str(label) for label in distinct], number=number))
    return candidates


def _could_be_labels(numbers: pd.Series, dataset: Dataset) -> bool:
    name = str(numbers.name)
    is_amount = names_an_amount(name) or split_unit(name)[1] or dataset.units.get(name)
    return not is_amount and bool((numbers % 1 == 0).all())


def _renames_a_term(grouping: Grouping, evidence: Evidence) -> bool:
    """Whether it is a factor of the formula, or all of them together, under other labels."""
    factors = [evidence.partitions[variable.name] for variable in evidence.variables if variable.levels]
    conditions = [own for own in evidence.partitions.values() if own.max() + 1 < FEWEST_LEVELS]
    together = cells_of(factors, len(grouping.level))
    return any(are_the_same(grouping.level, own) for own in (*factors, *conditions, together))
