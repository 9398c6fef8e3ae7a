"""The design for curves as a response: the formula's terms, and the strata that the groupings make."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.errors import listing
from funcreg.formula.centring import adjusted_for_subject_means, centred_within
from funcreg.formula.coding import Coding, refuse_confounding
from funcreg.formula.design_checks import check_strata, check_terms
from funcreg.formula.groupings.grouping import Grouping, cells_of, outermost
from funcreg.formula.parsing import Formula
from funcreg.formula.strata import Stratum, stratum_of
from funcreg.formula.units import units_of
from funcreg.formula.variables import Values, Variable, learn_variables, values_of
from funcreg.journal import Journal

SLOPES_NAMED = 12  # in a note: more than a study usually has


@dataclass(frozen=True, kw_only=True)
class Design:
    variables: list[Variable]
    terms: list[list[str]]  # the formula's, by their variables' names
    training: pd.DataFrame  # the columns that the variables were learned from
    coding: Coding
    rows: np.ndarray  # curves x columns, which are orthogonal and have a mean square of 1
    typical: Values  # one row: factors spread equally over their levels, numbers at their means
    origins: Values  # one row: what is taken from a number that varies within subjects, to centre it
    cell: np.ndarray  # curves: the combination of the levels of all factors
    strata: list[Stratum]  # one for each grouping, the subjects first, who may be the single curves

    @property
    def subjects(self) -> Stratum:
        return self.strata[0]

    @property
    def independent_strata(self) -> list[Stratum]:
        """Those whose units are independent of each other: the outer of nested ones, and all that are crossed."""
        return [self.strata[position] for position in outermost([stratum.unit for stratum in self.strata])]

    @property
    def groupings(self) -> dict[str, int]:
        return {stratum.name: stratum.n_units for stratum in self.strata if stratum.name}

    def weights_at(self, settings: Values) -> np.ndarray:
        """Columns: the contrast that gives the mean curve at these settings."""
        return self.coding.rows(self.typical | settings)[0]

    def values_at(self, new: Dataset) -> Values:
        values = values_of(self.variables, self.training, new)
        centred = {name: value - self.origins.get(name, 0) for name, value in values.items()}
        return self.typical | centred

    def group_at(self, settings: Values) -> int:
        """The group of the subject whose curve is most like these settings."""
        return int(self.subjects.group[self.subjects.unit[self._nearest_curve(self.weights_at(settings))]])

    def cell_at(self, weights: np.ndarray) -> int:
        """The condition of the curve that is most like this contrast."""
        return int(self.cell[self._nearest_curve(weights)])

    def _nearest_curve(self, weights: np.ndarray) -> int:
        return int(((self.rows - weights) ** 2).sum(axis=1).argmin())


def design_of(formula: Formula, dataset: Dataset, groupings: list[Grouping], journal: Journal) -> Design:
    variables, terms = learn_variables(formula, dataset)
    columns = [column for variable in variables for column in variable.columns]
    training = dataset.covariates[list(dict.fromkeys(columns))]
    values = values_of(variables, training, dataset)
    units = units_of(dataset, groupings, variables, values, journal)

    centred = centred_within(list(units.values()), variables, terms, formula.intercept, values)
    check_terms(centred, units, journal)
    check_strata([stratum_of(name, unit, centred) for name, unit in units.items()], centred)
    coding = centred.coding()
    refuse_confounding(centred.rows(coding), coding.owners())
    centred = adjusted_for_subject_means(centred, list(units.values()), journal)

    strata = [stratum_of(name, unit, centred).standardised(centred) for name, unit in units.items()]
    for stratum in strata:
        if stratum.slopes:
            slopes = listing(stratum.slopes, SLOPES_NAMED)
            journal.note(f"Within each {stratum.name}, and with a random slope: {slopes}.")
    coding = centred.coding().standardised(centred.values, len(dataset))
    return Design(
        variables=variables,
        terms=[list(term) for term in terms],
        training=training,
        coding=coding,
        rows=centred.rows(coding),
        typical=centred.typical,
        origins=centred.origins,
        cell=cells_of([values[factor.name].argmax(axis=1) for factor in centred.factors], len(dataset)),
        strata=strata,
    )
