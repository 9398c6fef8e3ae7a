"""Quick fits to a scalar study's rows, which show its groupings and whether it needs an intercept."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.families.family import LinkFamily
from funcreg.families.response import Response
from funcreg.families.shaped import OutcomeFamily
from funcreg.formula.parsing import Formula
from funcreg.formula.variables import columns_of
from funcreg.journal import Journal
from funcreg.models.scalar.predictors import Predictors, Rows, learn_predictors
from funcreg.models.scalar.quick_fit import Ridge, lines_and_walks, quick_residuals
from funcreg.models.scalar.shapes import leading_shapes
from funcreg.numerics.linear import TINY, column_space, project_out
from funcreg.options.scalars import PredictorOptions

N_SCORES = 8  # of each field, in which a level may show a coefficient curve of its own
CLEAR_OFFSET = 3  # standard errors


class FirstLook:
    """The rows as they were read. Nothing is worked out until a question needs it."""

    def __init__(self, dataset: Dataset, formula: Formula, response: Response, options: PredictorOptions) -> None:
        self.dataset = dataset
        self.formula = formula
        self.response = response
        self.options = options
        self.y = response.of(dataset)

    @cached_property
    def columns(self) -> list[str]:
        return columns_used(self.formula, self.dataset)

    @cached_property
    def predictors(self) -> Predictors:
        return learn_predictors(self.formula, self.dataset, [], self.options, Journal(quiet=True))

    @cached_property
    def rows(self) -> Rows:
        return self.predictors.rows(self.dataset)

    @cached_property
    def curves(self) -> list[np.ndarray]:
        """Of each function, rows x points with no gaps. None at all for measurements, or where axes differ."""
        series = self.dataset.series.values()
        if self.options.measure != "curves" or any(own.t.ndim > 1 for own in series):
            return []
        return [_without_gaps(own.values) for own in series]

    @cached_property
    def scores(self) -> np.ndarray:
        centred = [A - A.mean(0) for A in self.rows.observations]
        scores = np.hstack(
            [A @ leading_shapes(field, A, N_SCORES) for field, A in zip(self.predictors.fields, centred)]
        )
        return scores / scores.std(0).clip(TINY)

    def residuals(self, covariates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The response's, and the leading scores of the predictors."""
        lines, walks = lines_and_walks(self.predictors.fields, self.rows.observations)
        if isinstance(self.response.family, OutcomeFamily):
            numbers = self.response.family.as_numbers(self.y).T
            free = np.c_[covariates, lines]
            return np.column_stack([Ridge.fit(own, free, walks).residuals(own) for own in numbers]), self.scores
        residuals = quick_residuals(self.response.family, self.y, self.rows.offset, np.c_[covariates, lines], walks)
        return residuals[:, None], self.scores

    def has_offset(self) -> bool:
        """Whether the response has a level that neither a smooth beta nor the covariates explain."""
        if isinstance(self.response.family, OutcomeFamily):
            # Classes and times have no zero of their own.
            return not np.allclose(project_out(column_space(self.rows.fixed), np.ones(len(self.y))), 0)
        lines, walks = lines_and_walks(self.predictors.fields, self.rows.observations)
        free = np.c_[self.rows.fixed, lines]
        constant = np.ones(len(self.y))
        y = self.y - self.rows.offset
        family = self.response.family
        if isinstance(family, LinkFamily):
            # One step of reweighting, from the fit that gives every row the same mean.
            level = family.level(self.y, self.rows.offset)
            mean = family.mean(level + self.rows.offset)
            constant = np.sqrt(family.weights(mean).clip(TINY))
            y = constant * level + (self.y - mean) / constant
            free = constant[:, None] * free
            walks = constant[:, None] * walks
        # The noise is judged with the offset removed, or the offset would pass for noise.
        noise = Ridge.fit(y, np.c_[free, constant], walks).noise
        return abs(replace(Ridge.fit(y, free, walks), noise=noise).t_of(constant, y)) > CLEAR_OFFSET


def columns_used(formula: Formula, dataset: Dataset) -> list[str]:
    """Those of the response, the covariates and the offsets."""
    return columns_of([*formula.response_codes, *formula.codes, *formula.offsets], dataset.covariates)


def _without_gaps(values: np.ndarray) -> np.ndarray:
    is_gap = np.isnan(values)
    if not is_gap.any():
        return values
    return np.where(is_gap, np.nansum(values, 0) / (~is_gap).sum(0).clip(1), values)
