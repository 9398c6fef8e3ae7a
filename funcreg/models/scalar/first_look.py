"""What a scalar study's rows show before it is fitted: which belong together, and whether they have an offset."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.subjects import level_means
from funcreg.families.family import LinkFamily
from funcreg.families.response import Response
from funcreg.formula.groupings.candidates import FEWEST_LEVELS
from funcreg.formula.groupings.choosing import groupings_of
from funcreg.formula.groupings.evidence import Evidence
from funcreg.formula.groupings.grouping import Grouping, are_the_same, columns_in, is_nested
from funcreg.formula.groupings.numbered import refuse_numbered_groups
from funcreg.formula.parsing import Formula
from funcreg.formula.units import row_codes
from funcreg.formula.variables import columns_of
from funcreg.io.screening import screen_labels
from funcreg.journal import Journal
from funcreg.models.scalar.predictors import Predictors, Rows, learn_predictors
from funcreg.models.scalar.quick_fit import Ridge, lines_and_walks, quick_residuals
from funcreg.models.scalar.replicates import replicate_sets
from funcreg.models.scalar.shapes import leading_shapes
from funcreg.numerics.linear import TINY, first_of_each
from funcreg.options.reading import ReadOptions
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
    def predictors(self) -> Predictors:
        return learn_predictors(self.formula, self.dataset, [], self.options, Journal(quiet=True))

    @cached_property
    def rows(self) -> Rows:
        return self.predictors.rows(self.dataset)

    def residuals(self, covariates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The response's, and the leading scores of the predictors."""
        fields = self.predictors.fields
        lines, walks = lines_and_walks(fields, self.rows.observations)
        residuals = quick_residuals(self.response.family, self.y, self.rows.offset, np.c_[covariates, lines], walks)
        centred = [A - A.mean(0) for A in self.rows.observations]
        scores = np.hstack([A @ leading_shapes(field, A, N_SCORES) for field, A in zip(fields, centred)])
        return residuals[:, None], scores / scores.std(0).clip(TINY)

    def has_offset(self) -> bool:
        """Whether the response has a level that neither a smooth beta nor the covariates explain."""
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


def grouped_rows(
    look: FirstLook, reading: ReadOptions, journal: Journal, *, random: tuple[str, ...], reserved: list[str]
) -> tuple[Dataset, list[Grouping]]:
    """The groupings; and the rows, averaged wherever they only repeat one value of the response."""
    dataset = look.dataset
    formula = look.formula
    subject = reading.subject
    outcome = row_codes(look.y[:, None])
    reserved = [*reserved, *(name for name in dataset.covariates if _restates_the_response(name, look, outcome))]
    evidence = Evidence(formula, dataset, look.residuals)
    groupings = groupings_of(dataset, formula, evidence, journal, subject=subject, random=random, reserved=reserved)
    screen_labels(dataset, columns_in(groupings), reading)
    refuse_numbered_groups(evidence, groupings)

    needed = columns_of([str(formula.response), *formula.codes, *formula.offsets], dataset.covariates)
    repeating = [grouping for grouping in groupings if is_nested(grouping.level, outcome)]
    are_independent = subject is not None and subject.lower() == "none"
    if repeating:
        coarsest = min(repeating, key=lambda grouping: grouping.n_levels)
        level = coarsest.level
        unit = coarsest.name
        told = f"'{look.response.name}' has one value for each {unit}, so each one's curves are averaged into one row."
    elif are_independent or (replicates := _replicates(look, outcome, needed, groupings)) is None:
        return dataset, groupings
    else:
        level = replicates
        unit = "set of replicates"
        told = (
            f"The {len(dataset):,} rows look like replicate scans of {level.max() + 1:,} samples, with one value of "
            f"'{look.response.name}' and nearly the same curve, so each sample's curves are averaged into one row. "
            "If they are not, use --subject none."
        )
    journal.warn(f"{told} Average new curves in the same way before you predict from them.")
    first = first_of_each(level)
    around = [grouping.take(first) for grouping in groupings if is_nested(level, grouping.level)]
    return level_means(dataset, level, unit, needed), [own for own in around if own.n_levels < len(first)]


def _restates_the_response(column: str, look: FirstLook, outcome: np.ndarray) -> bool:
    """Whether it gives a response of few values under other labels, or cuts one of many values into classes."""
    level = Grouping.by((column,), look.dataset.covariates).level
    if outcome.max() + 1 < FEWEST_LEVELS:
        return are_the_same(level, outcome)
    ranges = pd.Series(look.y).groupby(level).agg(["min", "max"]).sort_values("min")
    lowest, highest = ranges.to_numpy().T
    gaps = lowest[1:] - highest[:-1]
    # Repeated measurements of a few samples do not overlap either, but lie further apart than they scatter.
    return bool(len(gaps) and gaps.min() > 0 and np.median(gaps) < np.median(highest - lowest))


def _replicates(
    look: FirstLook, outcome: np.ndarray, needed: list[str], groupings: list[Grouping]
) -> np.ndarray | None:
    """Replicates share the formula's columns and every grouping too."""
    dataset = look.dataset
    series = list(dataset.series.values())
    have_one_axis = all(own.t.ndim == 1 for own in series)
    if look.options.measure != "curves" or not have_one_axis or outcome.max() + 1 == len(outcome):
        return None
    alike = dataset.covariates.groupby(needed, observed=True).ngroup().to_numpy()
    shared = row_codes(np.column_stack([alike, *(grouping.level for grouping in groupings)]))
    return replicate_sets([_without_gaps(own.values) for own in series], shared)


def _without_gaps(values: np.ndarray) -> np.ndarray:
    is_gap = np.isnan(values)
    if not is_gap.any():
        return values
    return np.where(is_gap, np.nansum(values, 0) / (~is_gap).sum(0).clip(1), values)
