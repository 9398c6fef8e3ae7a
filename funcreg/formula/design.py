"""The design for curves as a response: what varies between the independent units, and what within them.

A curve's row is the product of its unit's between-unit row and its own within-unit row, so every
within-unit coefficient may depend on every between-unit term.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.errors import listing
from funcreg.formula.centring import Centred, centred_within
from funcreg.formula.coding import Coding, coding_of
from funcreg.formula.design_checks import can_adjust, check_codings, check_terms, refuse_unseen_products
from funcreg.formula.groupings.grouping import cells_of
from funcreg.formula.parsing import Formula
from funcreg.formula.units import groups_of, units_of
from funcreg.formula.variables import Terms, Values, Variable, learn_variables, values_of
from funcreg.journal import Journal
from funcreg.numerics.linear import row_products

WITHIN_VARIABLES_NAMED = 12  # in the note: more than a study usually has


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
        centred = {name: value - self.origins.get(name, 0) for name, value in values.items()}
        return self.typical | centred

    def group_at(self, settings: Values) -> int:
        """The group of the unit that is most like these settings."""
        differences = self.between_rows - self.between.rows(settings)
        nearest_unit = (differences**2).sum(axis=1).argmin()
        return int(self.group[nearest_unit])


@dataclass(frozen=True)
class _Coded:
    """A design on its way: the two codings, not yet standardised, and the values that they code."""

    between: Coding
    within: Coding
    centred: Centred


def design_of(formula: Formula, dataset: Dataset, subject: str | None, journal: Journal) -> Design:
    variables, terms = learn_variables(formula, dataset)
    training = _columns_used(variables, dataset)
    values = values_of(variables, training, dataset)
    unit = units_of(dataset, subject, variables, values, journal)
    centred = centred_within(unit, variables, values)
    if centred.within_names:
        names = listing(centred.within_names, WITHIN_VARIABLES_NAMED)
        journal.note(f"Within subjects, each with a random slope: {names}.")
    check_terms(terms, centred, journal)

    coded = _code(terms, formula.intercept, centred)
    check_codings(coded.between, coded.within, centred, subject)
    if centred.between_names and centred.within_names:
        coded = _adjusted_for_unit_means(coded, journal)
        refuse_unseen_products(coded.between, coded.within, coded.centred)
    return _standardised_design(coded, terms, training)


def _columns_used(variables: list[Variable], dataset: Dataset) -> pd.DataFrame:
    used = [column for variable in variables for column in variable.columns]
    return dataset.covariates[list(dict.fromkeys(used))]


def _code(terms: Terms, intercept: bool, centred: Centred) -> _Coded:
    # The two rows are multiplied, so without this constant a within-unit term could not stand alone.
    between_intercept = intercept or bool(centred.within_names) or not terms
    between_terms = _parts_in(centred.between_names, terms)
    within_terms = _parts_in(centred.within_names, terms)
    return _Coded(
        between=coding_of(between_terms, between_intercept, centred.variables, centred.values),
        within=coding_of(within_terms, intercept=True, variables=centred.variables, values=centred.values),
        centred=centred,
    )


def _parts_in(names: list[str], terms: Terms) -> Terms:
    """What is left of each term with only these variables, where anything is."""
    parts = [tuple(name for name in term if name in names) for term in terms]
    return [part for part in parts if part]


def _adjusted_for_unit_means(coded: _Coded, journal: Journal) -> _Coded:
    """What centring took from a number comes back as a covariate between the units, where the data allow it."""
    between = coded.between
    centred = coded.centred
    for number, means in coded.centred.unit_means.items():
        name = f"each subject's mean {number}"
        between_rows = between.rows(centred.unit_values, centred.n_units)
        if can_adjust(between_rows, means, name, journal):
            between = between.with_columns(name, means.shape[1])
            centred = centred.with_unit_covariate(name, means)
    return _Coded(between=between, within=coded.within, centred=centred)


def _standardised_design(coded: _Coded, terms: Terms, training: pd.DataFrame) -> Design:
    centred = coded.centred
    unit_values = centred.unit_values
    between = coded.between.standardised(unit_values, centred.n_units)
    within = coded.within.standardised(centred.values, centred.n_curves)
    between_rows = between.rows(unit_values, centred.n_units)
    between_values = [unit_values[name] for name in centred.between_names]
    level_codes = [centred.values[factor.name].argmax(axis=1) for factor in centred.factors]
    return Design(
        variables=centred.variables,
        terms=[list(term) for term in terms],
        training=training,
        within_names=centred.within_names,
        between=between,
        within=within,
        typical=centred.typical,
        origins=centred.origins,
        unit=centred.unit,
        group=groups_of(between_values, between_rows),
        between_rows=between_rows,
        within_rows=within.rows(centred.values, centred.n_curves),
        cell=cells_of(level_codes, centred.n_curves),
    )
