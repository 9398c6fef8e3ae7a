"""A formula's factors as variables: learned from the training rows, and replayed on new ones."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import resolve
from funcreg.curves.subjects import refuse_case_twins
from funcreg.errors import InputError, counted, listing, not_found
from funcreg.formula.expressions import Expression
from funcreg.io.cells import MISSING_NUMBERS, parse_numbers
from funcreg.io.missing_codes import refuse_missing_code
from funcreg.journal import Journal
from funcreg.limits import check_limit

# Levels that people subtract, and those that lie between. All others follow in alphabetical order.
FIRST_LEVELS = ("pre", "before", "baseline", "control", "healthy", "placebo", "sham", "slow", "low", "small", "absent")
MIDDLE_LEVELS = ("normal", "medium", "mid", "during")

Values = dict[str, np.ndarray]  # for each variable, rows x its columns; a factor has a 0/1 column for each level


@dataclass(frozen=True)
class Variable:
    name: str
    code: str
    columns: list[str]  # of the table
    levels: list[str] | None  # None for numbers

    def values(self, training: pd.DataFrame, new: Dataset) -> np.ndarray:
        expression = Expression(self.code, training)
        expression.values(training)
        table = pd.DataFrame(
            {column: new.covariates[resolve(column, new.covariates.columns)] for column in self.columns}
        )
        for row, column in np.argwhere(table.isna().to_numpy())[:1]:
            raise InputError(f"{new.source}, {new.label(row)}: '{self.columns[column]}' is missing. Fill it in.")
        for column in self.columns:
            if training[column].dtype.kind != "O" and table[column].dtype.kind == "O":
                _refuse_stray_text(new, table[column], always=True)
        values = expression.values(table)
        if self.levels is None:
            for row in np.flatnonzero(~np.isfinite(values).all(1))[:1]:
                given = listing(f"{column} = {table[column][row]}" for column in self.columns)
                raise InputError(f"{new.source}, {new.label(row)}: '{self.name}' is not a finite number for {given}.")
            return values
        codes = pd.Index(self.levels).get_indexer(values)
        for row in np.flatnonzero(codes < 0)[:1]:
            raise not_found(f"fitted level of '{self.name}' called", values[row], self.levels)
        return np.eye(len(self.levels))[codes]


def columns_of(codes: list[str], covariates: pd.DataFrame) -> list[str]:
    """The columns that these factors use. This also checks that the formula holds nothing forbidden."""
    return list(dict.fromkeys(column for code in codes for column in Expression(code, covariates).columns))


def complete_rows(dataset: Dataset, columns: list[str], journal: Journal) -> Dataset:
    """The rows that have all these columns. The others are counted aloud."""
    is_missing = dataset.covariates[columns].isna()
    rows = np.flatnonzero(is_missing.any(axis=1))
    if not len(rows):
        return dataset
    lacking = listing(f"'{column}'" for column in columns if is_missing[column].any())
    if len(rows) == len(dataset):
        raise InputError(f"{dataset.source}: no row is complete in {lacking}. Fill it in, or change the formula.")
    journal.warn(
        f"Left out {counted(len(rows), 'row')} of {len(dataset):,} with no value for {lacking}: "
        f"{dataset.labels(rows, 3)}."
    )
    return dataset.take(np.flatnonzero(~is_missing.any(axis=1)))


def learn_variable(code: str, dataset: Dataset) -> Variable:
    expression = Expression(code, dataset.covariates)
    # C(...) is how a user says that the labels are meant as they are.
    for column in expression.columns if not re.match(r"C\s*\(", code) else ():
        cells = dataset.covariates[column]
        if cells.dtype.kind == "O":
            _refuse_stray_text(dataset, cells)
            refuse_case_twins(cells, column)
        else:
            refuse_missing_code(cells.to_numpy(float)[:, None], dataset, column)
    values = expression.values(dataset.covariates)
    levels = _levels(expression, values, dataset.covariates) if values.dtype == object else None
    if (values == values[0]).all():
        raise InputError(
            f"'{expression.name}' is constant ({np.ravel(values[0])[0]}) in every row used, so it tells nothing."
        )
    return Variable(expression.name, code, expression.columns, levels)


def values_of(variables: list[Variable], training: pd.DataFrame, new: Dataset) -> Values:
    return {variable.name: variable.values(training, new) for variable in variables}


def level_order(level: str) -> tuple[int, list[tuple[float, str]]]:
    """Baselines first, and numbers by value: 2 before 10."""
    rank = 0 if level.lower() in FIRST_LEVELS else 1 if level.lower() in MIDDLE_LEVELS else 2
    pieces = re.findall(r"((?:^-)?\d+(?:\.\d+)?)|(\D)", level.lower())
    return rank, [(float(number) if number else np.inf, letter) for number, letter in pieces]


def _levels(expression: Expression, labels: np.ndarray, covariates: pd.DataFrame) -> list[str]:
    present = sorted(sorted(set(labels)), key=level_order)
    check_limit("columns of the design", len(present), f"'{expression.name}' has that many levels; is it a label?")
    column = covariates.get(expression.name)
    order = expression.stated_levels or (list(column.cat.categories) if hasattr(column, "cat") else present)
    for level in set(present) - set(order):
        raise InputError(f"'{expression.name}' has the level '{level}', which levels=[...] leaves out. Add it.")
    if expression.reference is not None and expression.reference not in present:
        raise not_found(f"level of '{expression.name}' called", expression.reference, present)
    return sorted((level for level in order if level in present), key=lambda level: level != expression.reference)


def _refuse_stray_text(dataset: Dataset, column: pd.Series, always: bool = False) -> None:
    """A typo would turn a column of numbers into a factor with a level for each."""
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return
    wrong = parse_numbers(column.str.replace(",", "."))[1] & ~column.str.lower().isin(MISSING_NUMBERS).to_numpy()
    if wrong.any() and (always or (wrong.mean() <= 0.2 and (column[~wrong].nunique() > 4 or wrong.sum() == 1))):
        row = int(wrong.argmax())
        raise InputError(
            f"{dataset.source}, {dataset.places[row]}, column '{column.name}': '{column.iloc[row]}' is not a number. "
            f"Correct it, or write C({column.name}) if the column holds labels."
        )
