"""A formula's factors as variables: learned from the training rows, and replayed on new ones."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset, holds_text
from funcreg.curves.likely_codes import refuse_missing_code
from funcreg.curves.names import resolve
from funcreg.curves.subjects import refuse_case_twins
from funcreg.errors import InputError, counted, listing, not_found
from funcreg.formula.expressions import Expression
from funcreg.formula.levels import contrast_of, ordered_levels
from funcreg.formula.parsing import Formula
from funcreg.io.cells import MISSING_NUMBERS, parse_numbers
from funcreg.journal import Journal

# Text is taken for a slip among numbers only if it is rare, and the numbers are too varied to be labels.
LARGEST_STRAY_SHARE = 0.2
MOST_NUMBERED_LABELS = 4
INCOMPLETE_ROWS_NAMED = 3  # enough to find the cause, in a warning of one line

Terms = list[tuple[str, ...]]  # each the names of its variables
Values = dict[str, np.ndarray]  # for each variable, rows x its columns; a factor has a 0/1 column for each level


@dataclass(frozen=True)
class Variable:
    name: str
    code: str
    columns: list[str]  # of the table
    levels: list[str] | None  # None for numbers
    contrast: object | None = None  # patsy's Sum, Poly, Helmert or Diff, if stated; a saved fit keeps its matrix

    def values(self, training: pd.DataFrame, new: Dataset) -> np.ndarray:
        """Rows x columns for the new rows. A factor has a 0/1 column for each level."""
        expression = Expression(self.code, training)
        expression.values(training)  # centres and knots are learned from the first table
        table = self._checked_columns(training, new)
        values = expression.values(table)
        if self.levels is not None:
            return self._indicators(values, self.levels)
        self._refuse_not_finite(values, table, new)
        return values

    def _checked_columns(self, training: pd.DataFrame, new: Dataset) -> pd.DataFrame:
        """The columns of the new rows, under the names that they had in training."""
        known = new.covariates.columns
        table = pd.DataFrame({column: new.covariates[resolve(column, known)] for column in self.columns})
        is_missing = table.isna().to_numpy()
        if is_missing.any():
            row, position = np.argwhere(is_missing)[0]
            raise new.error(f"'{self.columns[position]}' is missing. Fill it in.", row)
        for column in self.columns:
            if not holds_text(training[column]):
                _refuse_any_text(new, table[column])
        return table

    def _indicators(self, labels: np.ndarray, levels: list[str]) -> np.ndarray:
        codes = pd.Index(levels).get_indexer(labels)
        unknown = labels[codes < 0]
        if len(unknown):
            raise not_found(f"fitted level of '{self.name}' called", unknown[0], levels)
        return np.eye(len(levels))[codes]

    def _refuse_not_finite(self, values: np.ndarray, table: pd.DataFrame, new: Dataset) -> None:
        is_finite = np.isfinite(values).all(axis=1)
        if not is_finite.all():
            row = np.flatnonzero(~is_finite)[0]
            given = listing(f"{column} = {table[column][row]}" for column in self.columns)
            raise new.error(f"'{self.name}' is not a finite number for {given}.", row)


def columns_of(codes: list[str], covariates: pd.DataFrame) -> list[str]:
    """The columns that these factors use. This also checks that the formula holds nothing forbidden."""
    used = [column for code in codes for column in Expression(code, covariates).columns]
    return list(dict.fromkeys(used))


def complete_rows(dataset: Dataset, columns: list[str], journal: Journal) -> Dataset:
    """The rows that have all these columns. A warning counts the others."""
    is_missing = dataset.covariates[columns].isna()
    is_incomplete = is_missing.any(axis=1)
    rows = np.flatnonzero(is_incomplete)
    if not len(rows):
        return dataset
    lacking = listing(f"'{column}'" for column in columns if is_missing[column].any())
    if len(rows) == len(dataset):
        raise dataset.error(f"no row is complete in {lacking}. Fill it in, or change the formula.")
    journal.warn(
        f"Left out {counted(len(rows), 'row')} of {len(dataset):,} with no value for {lacking}: "
        f"{dataset.labels(rows, INCOMPLETE_ROWS_NAMED)}."
    )
    return dataset.take(np.flatnonzero(~is_incomplete))


def learn_variable(code: str, dataset: Dataset) -> Variable:
    expression = Expression(code, dataset.covariates)
    # C(...) is how a user says that the labels are meant as they are.
    if not re.match(r"C\s*\(", code):
        for column in expression.columns:
            _refuse_slips(dataset, column)
    values = expression.values(dataset.covariates)
    is_factor = values.dtype == object
    levels = ordered_levels(expression, values, dataset.covariates) if is_factor else None
    if (values == values[0]).all():
        constant = np.ravel(values[0])[0]
        raise InputError(f"'{expression.name}' is constant ({constant}) in every row used, so it tells nothing.")
    contrast = contrast_of(expression, levels) if levels else None
    return Variable(name=expression.name, code=code, columns=expression.columns, levels=levels, contrast=contrast)


def learn_variables(formula: Formula, dataset: Dataset) -> tuple[list[Variable], Terms]:
    """The variables, and the terms by their names. Two codes may name one variable, as `age` and `Age` do."""
    by_code = {code: learn_variable(code, dataset) for code in formula.codes}
    by_name = {variable.name: variable for variable in by_code.values()}
    for variable in by_code.values():
        _refuse_two_readings(variable, by_name[variable.name])
    terms = [tuple(dict.fromkeys(by_code[code].name for code in term)) for term in formula.terms]
    return list(by_name.values()), terms


def refuse_codings(variables: list[Variable]) -> None:
    """For curves as the response, where a stated coding would change nothing that is reported."""
    for variable in variables:
        if variable.contrast is not None:
            raise InputError(
                f"'{variable.code}' states a coding, but curves are reported as each level's mean and all their "
                f"differences. Write C({variable.name}), and get any weighted sum of the means from fit.contrast."
            )


def values_of(variables: list[Variable], training: pd.DataFrame, new: Dataset) -> Values:
    return {variable.name: variable.values(training, new) for variable in variables}


def _refuse_two_readings(first: Variable, second: Variable) -> None:
    """As of `dose` beside `C(dose)`: results name a variable by its column, so it can be only one of them."""
    has_a_coding = first.contrast is not None or second.contrast is not None
    if first.code != second.code and (first.levels != second.levels or has_a_coding):
        raise InputError(
            f"The formula has '{first.name}' both as {first.code} and as {second.code}. Write it alike in every term."
        )


def _refuse_slips(dataset: Dataset, column: str) -> None:
    cells = dataset.covariates[column]
    if holds_text(cells):
        _refuse_stray_text(dataset, cells)
        refuse_case_twins(cells, column)
    else:
        refuse_missing_code(cells.to_numpy(float)[:, None], dataset, column)


def _refuse_stray_text(dataset: Dataset, cells: pd.Series) -> None:
    """A typo would turn a column of numbers into a factor with a level for each."""
    is_text = _is_text(cells)
    if not is_text.any() or is_text.mean() > LARGEST_STRAY_SHARE:
        return
    numbers_are_varied = cells[~is_text].nunique() > MOST_NUMBERED_LABELS
    if numbers_are_varied or is_text.sum() == 1:
        _refuse_any_text(dataset, cells)


def _refuse_any_text(dataset: Dataset, cells: pd.Series) -> None:
    is_text = _is_text(cells)
    if is_text.any():
        row = np.flatnonzero(is_text)[0]
        raise InputError(
            f"{dataset.source}, {dataset.places[row]}, column '{cells.name}': '{cells.iloc[row]}' is not a number. "
            f"Correct it, or write C({cells.name}) if the column holds labels."
        )


def _is_text(cells: pd.Series) -> np.ndarray:
    """Which cells are neither a number nor missing. Those of a categorical column are labels on purpose."""
    if not holds_text(cells) or isinstance(cells.dtype, pd.CategoricalDtype):
        return np.zeros(len(cells), bool)
    _, is_unreadable = parse_numbers(cells.str.replace(",", "."))
    means_missing = cells.str.lower().isin(MISSING_NUMBERS).to_numpy()
    return is_unreadable & ~means_missing
