"""A number that varies within subjects, split into its change within each and each one's own mean.

This is the within-between, or Mundlak, model. Left whole, a difference between subjects would pass for a slope within
them.
"""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.formula.coding import Coding, coding_of
from funcreg.formula.units import ROUNDING, row_codes, varies_within
from funcreg.formula.variables import Terms, Values, Variable
from funcreg.journal import Journal
from funcreg.numerics.linear import TINY, column_space, first_of_each, means_by

FEWEST_FREE_UNITS = 2  # beyond the coefficients, to tell how much curves vary
NEARLY_ALL = 0.9  # of the subjects
DECIMALS = 8  # of a number's range, that centring and its undoing leave whole
SMALLEST_REMAINDER = 1e-6  # of a column of length 1: with less outside the other terms, it repeats them


@dataclass(frozen=True, kw_only=True)
class Centred:
    """A formula's terms, with the values that they are coded from."""

    variables: list[Variable]
    terms: Terms
    intercept: bool
    subject: np.ndarray  # curves
    values: Values  # a row for each curve
    typical: Values  # one row: factors spread equally over their levels, numbers at their means
    subject_means: Values  # a row for each subject: what was taken from each centred number

    @property
    def factors(self) -> list[Variable]:
        return [variable for variable in self.variables if variable.levels]

    @property
    def origins(self) -> Values:
        """One row: what is taken from each centred number in a new row, whose subject is not known."""
        return {name: _mean_row(means) for name, means in self.subject_means.items()}

    def varying_within(self, unit: np.ndarray) -> list[str]:
        return [name for name, values in self.values.items() if varies_within(unit, values).any()]

    def coding(self) -> Coding:
        return coding_of(self.terms, self.intercept, self.variables, self.values)

    def within_coding(self, unit: np.ndarray) -> Coding:
        """A constant, and the part of each term that varies within these units."""
        return self._coding_of_parts(self.varying_within(unit))

    def between_coding(self, unit: np.ndarray) -> Coding:
        varying = self.varying_within(unit)
        return self._coding_of_parts([name for name in self.values if name not in varying])

    def rows(self, coding: Coding) -> np.ndarray:
        return coding.rows(self.values, len(self.subject))

    def _coding_of_parts(self, names: list[str]) -> Coding:
        parts = [tuple(name for name in term if name in names) for term in self.terms]
        return coding_of([part for part in parts if part], True, self.variables, self.values)


def centred_within(
    units: list[np.ndarray], variables: list[Variable], terms: Terms, intercept: bool, values: Values
) -> Centred:
    """The first `units` are the subjects. A number that belongs to an item, or the like, stays whole."""
    subject = units[0]
    centred = dict(values)
    typical = {}
    subject_means = {}
    for variable in variables:
        name = variable.name
        means = means_by(subject, values[name])
        if variable.levels:
            typical[name] = np.full((1, len(variable.levels)), 1 / len(variable.levels))
        elif all(varies_within(unit, values[name]).any() for unit in units):
            centred[name] = values[name] - means[subject]
            typical[name] = np.zeros_like(_mean_row(means))
            subject_means[name] = means
        else:
            typical[name] = _mean_row(means)
    return Centred(
        variables=variables,
        terms=terms,
        # Centring takes a level away, which the intercept must hold.
        intercept=intercept or bool(subject_means) or not terms,
        subject=subject,
        values=centred,
        typical=typical,
        subject_means=subject_means,
    )


def adjusted_for_subject_means(centred: Centred, units: list[np.ndarray], journal: Journal) -> Centred:
    """Make the terms between subjects compare them at equal values of each centred number.

    Each term with such a number comes again with the subjects' means of it. But where all subjects share one
    value, as a first visit, their means say only how long they were followed. There, and where the means repeat other
    terms, the slope within subjects does the adjusting.
    """
    if len(centred.varying_within(centred.subject)) == len(centred.variables):
        return centred
    with_own_slope: set[str] = set()
    for name, means in centred.subject_means.items():
        if not _differ(means):
            continue
        with_means = _with_means_of((name,), centred)
        if _share_a_value(name, centred) or not _is_estimable(with_means, units):
            journal.note(f"Differences between subjects are adjusted for {name}, by its slope within them.")
            centred = _carried_by_within_slope(name, centred)
        else:
            journal.note(f"Differences between subjects are adjusted for each subject's mean {name}.")
            centred = with_means
            with_own_slope.add(name)
    return _with_interactions_of_means(with_own_slope, centred, units)


def _with_interactions_of_means(names: set[str], centred: Centred, units: list[np.ndarray]) -> Centred:
    """Each interaction whose centred numbers are all among `names` comes again with their means, if it can."""
    for term in sorted(centred.terms, key=len):
        numbers = set(term) & set(centred.subject_means)
        if len(term) > 1 and numbers and numbers <= names:
            with_means = _with_means_of(term, centred)
            if _is_estimable(with_means, units):
                centred = with_means
    return centred


def _share_a_value(name: str, centred: Centred) -> bool:
    """Whether nearly all subjects share one value: the same first visit, or the same row of a spline of the visit."""
    values = centred.values[name] + centred.subject_means[name][centred.subject]
    value = row_codes((values / np.ptp(values, axis=0).clip(TINY)).round(DECIMALS))
    n_subjects_with = np.bincount(np.unique(np.c_[value, centred.subject], axis=0)[:, 0])
    return bool(n_subjects_with.max() >= NEARLY_ALL * len(centred.subject_means[name]))


def _carried_by_within_slope(name: str, centred: Centred) -> Centred:
    """The number gets back what the terms between subjects explain of its means, and no more.

    Those terms then compare at equal values of it, and its slope still rests on changes within subjects alone.
    """
    between = centred.rows(centred.between_coding(centred.subject))[first_of_each(centred.subject)]
    basis = column_space(between / np.abs(between).max(0))
    explained = basis @ (basis.T @ (centred.subject_means[name] - centred.origins[name]))
    return replace(centred, values=centred.values | {name: centred.values[name] + explained[centred.subject]})


def _differ(means: np.ndarray) -> bool:
    return bool(np.ptp(means, axis=0).max() > ROUNDING * np.abs(means).max())


def _with_means_of(term: tuple[str, ...], centred: Centred) -> Centred:
    names = {name: f"each subject's mean {name}" for name in term if name in centred.subject_means}
    added = {names[name]: (centred.subject_means[name] - centred.origins[name])[centred.subject] for name in names}
    variables = [Variable(name=name, code="", columns=[], levels=None) for name in added if name not in centred.values]
    return replace(
        centred,
        variables=[*centred.variables, *variables],
        terms=[*centred.terms, tuple(names.get(name, name) for name in term)],
        values=centred.values | added,
        typical=centred.typical | {name: np.zeros((1, values.shape[1])) for name, values in added.items()},
    )


def _is_estimable(centred: Centred, units: list[np.ndarray]) -> bool:
    rows = centred.rows(centred.coding())
    scaled = rows / np.linalg.norm(rows, axis=0).clip(TINY)
    has_full_rank = np.linalg.matrix_rank(scaled, tol=SMALLEST_REMAINDER) == rows.shape[1]
    n_free = [unit.max() + 1 - len(centred.between_coding(unit).names) for unit in units]
    return bool(has_full_rank and min(n_free) >= FEWEST_FREE_UNITS)


def _mean_row(values: np.ndarray) -> np.ndarray:
    return values.mean(axis=0, keepdims=True)
