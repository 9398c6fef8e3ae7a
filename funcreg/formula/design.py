"""The design for curves as a response: what varies between the independent units, and what within them.

A curve's row is the product of its unit's between-unit row and its own within-unit row, so every
within-unit coefficient may depend on every between-unit term.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import plain
from funcreg.errors import InputError, counted, listing
from funcreg.formula.coding import Coding, coding_of, refuse_confounding, refuse_empty_cells
from funcreg.formula.design_checks import (
    can_adjust,
    refuse_confounded_slopes,
    refuse_too_few,
    refuse_unseen_products,
    warn_of_thin_terms,
)
from funcreg.formula.parsing import Formula
from funcreg.formula.variables import Values, Variable, learn_variable, values_of
from funcreg.journal import Journal
from funcreg.numerics.linear import row_products, sums_by

FEWEST_FREE_UNITS_IN_A_GROUP = 3
USUALLY_BETWEEN = ("group", "sex", "gender", "cohort", "diagnosis", "genotype", "arm")


@dataclass(frozen=True)
class Design:
    variables: list[Variable]
    terms: list[list[str]]  # the formula's, by their variables' names
    training: pd.DataFrame  # the columns that the variables were learned from
    within_names: list[str]
    between: Coding
    within: Coding
    typical: Values  # one row: factors spread equally over their levels, numbers at their means
    origins: Values  # one row: what is taken from a within-unit number to centre it
    unit: np.ndarray  # curves: the unit that each belongs to
    group: np.ndarray  # units: those of one group share a covariance
    between_rows: np.ndarray  # units x between columns
    within_rows: np.ndarray  # curves x within columns
    cell: np.ndarray  # curves: the combination of the levels of all factors

    @property
    def n_units(self) -> int:
        return len(self.between_rows)

    @property
    def rows(self) -> np.ndarray:
        """The design of the curves themselves: curves x (between x within columns)."""
        return row_products(self.between_rows[self.unit], self.within_rows)

    def weights_at(self, settings: Values) -> np.ndarray:
        """The contrast, between x within columns, that gives the mean curve at these settings."""
        values = self.typical | settings
        return self.between.rows(values).T @ self.within.rows(values)

    def values_at(self, new: Dataset) -> Values:
        values = values_of(self.variables, self.training, new)
        return self.typical | {name: value - self.origins.get(name, 0) for name, value in values.items()}

    def group_at(self, settings: Values) -> int:
        """The group of the unit that is most like these settings."""
        return int(self.group[((self.between_rows - self.between.rows(settings)) ** 2).sum(1).argmin()])


def design_of(formula: Formula, dataset: Dataset, subject: str | None, journal: Journal) -> Design:
    by_code = {code: learn_variable(code, dataset) for code in formula.codes}
    variables = list({variable.name: variable for variable in by_code.values()}.values())
    terms = [tuple(by_code[code].name for code in term) for term in formula.terms]
    training = dataset.covariates[list(dict.fromkeys(column for variable in variables for column in variable.columns))]
    values, n_curves = values_of(variables, training, dataset), len(dataset)
    unit = _units(dataset, subject, variables, values, journal)
    first_rows = np.unique(unit, return_index=True)[1]

    within_names = [name for name, value in values.items() if _varies_within(unit, value).any()]
    typical, origins, usual = {}, {}, {}
    for variable in variables:
        name, means = variable.name, sums_by(unit, values[variable.name]) / np.bincount(unit)[:, None]
        typical[name] = np.full(means[:1].shape, 1 / len(variable.levels)) if variable.levels else means.mean(0)[None]
        if name in within_names and not variable.levels:
            usual[f"each subject's mean {name}"] = means
            # Uncentred, a difference between subjects would pass for a slope within them.
            values[name], origins[name], typical[name] = values[name] - means[unit], typical[name], 0 * typical[name]
    if within_names:
        journal.note(f"Within subjects, each with a random slope: {listing(within_names, 12)}.")

    factors = [variable for variable in variables if variable.levels]
    for term in terms:
        refuse_empty_cells([factor for factor in factors if factor.name in term], values)
    warn_of_thin_terms(terms, variables, values, unit, journal)
    intercept = formula.intercept or bool(within_names) or not terms
    between_terms = [part for term in terms if (part := tuple(name for name in term if name not in within_names))]
    within_terms = [part for term in terms if (part := tuple(name for name in term if name in within_names))]
    between = coding_of(between_terms, intercept, variables, values)
    within = coding_of(within_terms, True, variables, values)
    refuse_too_few(len(first_rows), len(between.names), subject)
    for coding in (between, within):
        refuse_confounding(coding.rows(values, n_curves), coding.owners())
    refuse_confounded_slopes(within, list(origins), values, unit)
    for name, means in usual.items() if between_terms else ():
        if can_adjust(between.rows(values, n_curves)[first_rows], means, name, journal):
            values[name], typical[name] = means[unit], means.mean(0)[None]
            between = between.with_columns(name, means.shape[1])
    unit_values = {name: value[first_rows] for name, value in values.items()}
    if between_terms and within_terms:
        refuse_unseen_products(between, within, factors, within_names, values, n_curves)
    between, within = between.standardised(unit_values, len(first_rows)), within.standardised(values, n_curves)
    between_rows = between.rows(unit_values, len(first_rows))
    group = _groups([unit_values[v.name] for v in variables if v.name not in within_names], between_rows)
    cell = _cells([values[factor.name].argmax(1) for factor in factors], n_curves)
    return Design(
        variables, [list(term) for term in terms], training, within_names, between, within, typical, origins,
        unit, group, between_rows, within.rows(values, n_curves), cell,
    )  # fmt: skip


def _units(
    dataset: Dataset, subject: str | None, variables: list[Variable], values: Values, journal: Journal
) -> np.ndarray:
    if subject is None:
        return np.arange(len(dataset))
    unit, labels = pd.factorize(dataset.covariates[subject].astype(object), sort=True)
    for variable in variables:
        varies = _varies_within(unit, values[variable.name])
        if not varies.any():
            continue
        which = f"{counted(varies.sum(), 'subject label')} ({listing(labels[varies], 4)})"
        recurring = f"{which} with more than one '{variable.name}'"
        if varies.sum() < 3 and varies.mean() < 0.5:
            if not variable.levels:
                raise InputError(
                    f"There is only {recurring}: too few for a slope within subjects. Give each subject one value."
                )
            journal.warn(
                f"Found {recurring}. That is too few for a comparison within subjects, "
                "so each is taken as separate people, who add to the units."
            )
            labels = np.array([f"{label}" for label in labels], object)[unit]
            unit = _cells([unit, values[variable.name].argmax(1)], len(unit))
            labels = labels[np.unique(unit, return_index=True)[1]]
        elif variable.levels and (varies.mean() < 0.5 or plain(variable.name) in USUALLY_BETWEEN):
            journal.warn(
                f"Found {recurring}. Each is taken as one person measured in several conditions; if a label "
                "recurs for different people, give them labels of their own."
            )
    return unit


def _varies_within(unit: np.ndarray, values: np.ndarray) -> np.ndarray:
    first = values[np.unique(unit, return_index=True)[1]]
    return np.bincount(unit, (np.abs(values - first[unit]) > 1e-9 * np.ptp(values, axis=0)).any(1)) > 0


def _cells(codes: list[np.ndarray], n_rows: int) -> np.ndarray:
    return np.unique(np.column_stack([np.zeros(n_rows, int), *codes]), axis=0, return_inverse=True)[1].ravel()


def _groups(between_values: list[np.ndarray], between_rows: np.ndarray) -> np.ndarray:
    """Cells of the between-unit factors and two-valued numbers, split for as long as each keeps enough units."""
    group = np.zeros(len(between_rows), int)
    for values in between_values:
        codes = np.unique(values, axis=0, return_inverse=True)[1].ravel()
        if codes.max() == 1 or np.isin(values, (0, 1)).all():
            finer = _cells([group, codes], len(group))
            parts = (between_rows[finer == cell] for cell in range(finer.max() + 1))
            if all(
                len(part) - np.linalg.matrix_rank(part, rtol=1e-9) >= FEWEST_FREE_UNITS_IN_A_GROUP for part in parts
            ):
                group = finer
    return group
