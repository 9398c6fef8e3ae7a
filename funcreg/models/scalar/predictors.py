"""Everything on the right of a scalar regression's formula: learned from the training rows, replayed on new ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset, covariates_alone
from funcreg.curves.windows import merged
from funcreg.errors import InputError
from funcreg.formula.coding import INTERCEPT, Coding, coding_of, refuse_confounding, refuse_empty_cells
from funcreg.formula.expressions import Expression
from funcreg.formula.functions import parse_function, parse_lags
from funcreg.formula.groupings.grouping import Grouping
from funcreg.formula.parsing import Formula
from funcreg.formula.terms import Term
from funcreg.formula.variables import Variable, learn_variable, learn_variables, values_of
from funcreg.journal import Journal
from funcreg.limits import check_limit
from funcreg.models.scalar.fields import Field
from funcreg.models.scalar.group_curves import fields_by_level, fields_in, is_in, refuse_rows_in_no_group
from funcreg.models.scalar.images.field import image_field
from funcreg.models.scalar.lags.histories import lag_field
from funcreg.models.scalar.levels import Levels
from funcreg.models.scalar.measured import measured_field
from funcreg.models.scalar.measurements import HEADERS
from funcreg.models.scalar.recorded import function_name, recorded_field
from funcreg.numerics.domains import Domain
from funcreg.options.scalars import PredictorOptions

FEWEST_FREE_ROWS = 3
ROWS_A_LINE = 2  # each window of each function has one


@dataclass(frozen=True, kw_only=True)
class Rows:
    """A table as the models see it."""

    observations: list[np.ndarray]  # A of each field: rows x points
    fixed: np.ndarray  # rows x columns: the intercept and the covariates
    offset: np.ndarray  # rows
    levels: list[np.ndarray]  # for each grouping, rows: a training level's number, or UNKNOWN_LEVEL


@dataclass(frozen=True, kw_only=True)
class Predictors:
    fields: list[Field]
    variables: list[Variable]
    offsets: list[Variable]
    coding: Coding
    training: pd.DataFrame  # the training rows' covariates and labels
    groupings: list[Levels]

    @property
    def domains(self) -> list[Domain]:
        return [field.domain for field in self.fields]

    @property
    def measure(self) -> str:
        return self.fields[0].measure

    @property
    def has_intercept(self) -> bool:
        return INTERCEPT in self.coding.owners()

    @property
    def coefficient_names(self) -> list[str]:
        """Of the fixed columns. A covariate may have the intercept's name, and is then told from it."""
        return [
            f"{name} (covariate)" if name == "intercept" and owner != INTERCEPT else name
            for name, owner in zip(self.coding.names, self.coding.owners())
        ]

    def field_of(self, term: Term) -> Field:
        """For a difference, the first of its two, which share their axis."""
        name = fields_in(term)[0]
        return next(field for field in self.fields if field.name == name)

    def rows(self, dataset: Dataset) -> Rows:
        return self.rows_with([self._observation(field, dataset) for field in self.fields], dataset)

    def rows_with(self, observations: list[np.ndarray], dataset: Dataset) -> Rows:
        fixed = self._fixed(dataset)
        offset = np.zeros(len(dataset))
        for variable in self.offsets:
            offset += variable.values(self.training, dataset)[:, 0]
        levels = [grouping.numbers(dataset.covariates) for grouping in self.groupings]
        return Rows(observations=observations, fixed=fixed, offset=offset, levels=levels)

    def gap_variance(self, dataset: Dataset, betas: dict[str, np.ndarray]) -> np.ndarray:
        variances = [
            field.gap_variance(dataset, betas[field.name]) * self._applies(field, dataset) for field in self.fields
        ]
        return np.sum(variances, axis=0)

    def is_unfamiliar(self, rows: Rows) -> np.ndarray:
        """Rows with a curve unlike the training ones, or a covariate over half of their range beyond it."""
        training = self._fixed(covariates_alone(self.training))
        low = training.min(0)
        high = training.max(0)
        has_far_covariate = (np.abs(rows.fixed - (low + high) / 2) > high - low).any(1)
        has_strange_curve = [_has_strange_curve(field, A) for field, A in zip(self.fields, rows.observations)]
        return has_far_covariate | np.any(has_strange_curve, axis=0)

    def _observation(self, field: Field, dataset: Dataset) -> np.ndarray:
        if field.group is None:
            return field.rows(dataset)
        return (field.rows(dataset) - field.group.centre) * self._applies(field, dataset)[:, None]

    def _applies(self, field: Field, dataset: Dataset) -> np.ndarray:
        """The rows that a field's curve is for."""
        if field.group is None:
            return np.ones(len(dataset), bool)
        factor = next(variable for variable in self.variables if variable.name == field.group.factor)
        values = factor.values(self.training, dataset)
        groups = [own.group for own in self.fields if own.group and own.group.factor == factor.name]
        refuse_rows_in_no_group(groups, factor, values, dataset)
        return is_in(field.group, factor, values)

    def _fixed(self, dataset: Dataset) -> np.ndarray:
        return self.coding.rows(values_of(self.variables, self.training, dataset), len(dataset))


def _has_strange_curve(field: Field, A: np.ndarray) -> np.ndarray:
    if field.group is None:
        return field.is_unfamiliar(A)
    is_in_group = A.any(axis=1)
    return is_in_group & field.is_unfamiliar(A + field.group.centre)


def learn_predictors(
    formula: Formula, dataset: Dataset, groupings: list[Grouping], options: PredictorOptions, journal: Journal
) -> Predictors:
    variables, coding = _covariates(formula, dataset, n_windows=len(merged(options.windows)) or 1)
    fields = _by_group(_fields(formula, dataset, options, journal), formula, coding, dataset)
    n_points = sum(len(field.t) for field in fields)
    check_limit("rows or points, whichever are fewer, in a scalar regression", min(len(dataset), n_points))
    for grouping in groupings:
        check_limit(
            "levels of a grouping in a scalar regression",
            grouping.n_levels,
            f"Average the rows of each {grouping.name} first.",
        )
    return Predictors(
        fields=fields,
        variables=variables,
        offsets=[_offset(code, dataset) for code in formula.offsets],
        coding=coding,
        training=dataset.covariates,
        groupings=[Levels.seen_in(grouping.columns, dataset.covariates) for grouping in groupings],
    )


def _covariates(formula: Formula, dataset: Dataset, n_windows: int) -> tuple[list[Variable], Coding]:
    variables, terms = learn_variables(formula, dataset)
    values = values_of(variables, dataset.covariates, dataset)
    for term in terms:
        refuse_empty_cells([variable for variable in variables if variable.levels and variable.name in term], values)
    coding = coding_of(terms, formula.intercept, variables, values)
    needed = len(coding.names) + ROWS_A_LINE * n_windows * len(formula.functions) + FEWEST_FREE_ROWS
    if len(dataset) < needed:
        raise InputError(f"There are too few rows: {len(dataset)}, where this formula needs at least {needed}.")
    if coding.names:
        refuse_confounding(coding.rows(values, len(dataset)), coding.owners())
    return variables, coding


def _fields(formula: Formula, dataset: Dataset, options: PredictorOptions, journal: Journal) -> list[Field]:
    if options.measure == "images":
        return [image_field(formula.functions, dataset)]
    if options.measure == "lags":
        return [lag_field(lags, dataset) for lags in filter(None, map(parse_lags, formula.functions))]
    parsed = [parse_function(code) for code in formula.functions]
    if options.measure in HEADERS:
        if parsed != [("x", [])]:
            raise InputError("Measurements have one signal, which takes no preprocessing: write A(x) in the formula.")
        return [measured_field(dataset, options)]
    functions = [function_name(dataset, name) for name, _ in parsed]
    fields: list[Field] = []
    for code, function, (_, steps) in zip(formula.functions, functions, parsed):
        name = code if functions.count(function) > 1 else function
        fields.append(recorded_field(name, function, steps, dataset, options, journal))
    return fields


def _by_group(fields: list[Field], formula: Formula, coding: Coding, dataset: Dataset) -> list[Field]:
    split = []
    for code, field in zip(formula.functions, fields):
        if code in formula.curves_by:
            factor = learn_variable(formula.curves_by[code], dataset)
            split += fields_by_level(field, factor, factor.name in coding.owners(), dataset)
        else:
            split.append(field)
    return split


def _offset(code: str, dataset: Dataset) -> Variable:
    expression = Expression(code, dataset.covariates)
    if expression.values(dataset.covariates).dtype == object:
        raise InputError(f"The offset '{expression.name}' holds text, and must be numbers.")
    return Variable(name=expression.name, code=code, columns=expression.columns, levels=None)
