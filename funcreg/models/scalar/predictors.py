"""Everything on the right of a scalar regression's formula: learned from the training rows, replayed on new ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import plain
from funcreg.errors import InputError
from funcreg.formula.coding import Coding, coding_of, refuse_confounding, refuse_empty_cells
from funcreg.formula.expressions import Expression
from funcreg.formula.functions import parse_function
from funcreg.formula.parsing import Formula
from funcreg.formula.variables import Variable, learn_variable, values_of
from funcreg.io.cells import label_of
from funcreg.journal import Journal
from funcreg.limits import check_limit
from funcreg.models.scalar.fields import Field, function_name, measured_field, recorded_field
from funcreg.options.scalars import PredictorOptions

FEWEST_FREE_ROWS = 3


@dataclass(frozen=True)
class Rows:
    """A table as the models see it."""

    observations: list[np.ndarray]  # A of each field: rows x points
    fixed: np.ndarray  # rows x columns: the intercept and the covariates
    offset: np.ndarray  # rows
    subject: np.ndarray  # rows: a training subject's number, or -1


@dataclass(frozen=True)
class Predictors:
    fields: list[Field]
    variables: list[Variable]
    offsets: list[Variable]
    coding: Coding
    training: pd.DataFrame  # the training rows' covariates and labels
    subject: str | None
    subjects: list[str]

    def rows_of_covariates(self) -> np.ndarray:
        """The training rows' intercept and covariates."""
        training = Dataset("", {}, self.training, np.arange(len(self.training)))
        return self.coding.rows(values_of(self.variables, self.training, training), len(training))

    def rows(self, dataset: Dataset) -> Rows:
        fixed = self.coding.rows(values_of(self.variables, self.training, dataset), len(dataset))
        offset = sum(
            (variable.values(self.training, dataset)[:, 0] for variable in self.offsets), np.zeros(len(dataset))
        )
        subject = np.full(len(dataset), -1)
        for column in dataset.covariates:
            if self.subject and plain(column) == plain(self.subject):
                subject = pd.Index(self.subjects).get_indexer(dataset.covariates[column].map(label_of))
        return Rows([field.rows(dataset) for field in self.fields], fixed, offset, subject)


def learn_predictors(
    formula: Formula, dataset: Dataset, subject: str | None, options: PredictorOptions, journal: Journal
) -> Predictors:
    by_code = {code: learn_variable(code, dataset) for code in formula.codes}
    variables = list(by_code.values())
    terms = [tuple(by_code[code].name for code in term) for term in formula.terms]
    values = values_of(variables, dataset.covariates, dataset)
    for term in terms:
        refuse_empty_cells([variable for variable in variables if variable.levels and variable.name in term], values)
    coding = coding_of(terms, formula.intercept, variables, values)
    needed = len(coding.names) + 2 * len(formula.functions) + FEWEST_FREE_ROWS
    if len(dataset) < needed:
        raise InputError(f"There are too few rows: {len(dataset)}, where this formula needs at least {needed}.")
    if coding.names:
        refuse_confounding(coding.rows(values, len(dataset)), coding.owners())

    fields = _fields(formula, dataset, str(options.measure), options, journal)
    check_limit(
        "rows or points, whichever are fewer, in a scalar regression", min(len(dataset), sum(len(f.t) for f in fields))
    )
    subjects = sorted(set(dataset.covariates[subject].map(label_of))) if subject else []
    check_limit("subjects in a scalar regression", len(subjects), "Average each subject's rows first.")
    offsets = [_offset(code, dataset) for code in formula.offsets]
    return Predictors(fields, variables, offsets, coding, dataset.covariates, subject, subjects)


def _fields(
    formula: Formula, dataset: Dataset, measure: str, options: PredictorOptions, journal: Journal
) -> list[Field]:
    parsed = [parse_function(code) for code in formula.functions]
    if measure not in ("curves", "matrix"):
        if parsed != [("x", [])]:
            raise InputError("Measurements have one signal, which takes no preprocessing: write A(x) in the formula.")
        return [measured_field(dataset, measure, options)]
    functions = [function_name(dataset, name) for name, _ in parsed]
    return [
        recorded_field(
            code if functions.count(function) > 1 else function,
            function,
            steps,
            dataset,
            measure,
            options.period,
            journal,
        )
        for code, function, (_, steps) in zip(formula.functions, functions, parsed)
    ]


def _offset(code: str, dataset: Dataset) -> Variable:
    expression = Expression(code, dataset.covariates)
    if expression.values(dataset.covariates).dtype == object:
        raise InputError(f"The offset '{expression.name}' holds text, and must be numbers.")
    return Variable(expression.name, code, expression.columns, None)
