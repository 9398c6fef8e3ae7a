"""The variables of a design, told apart into those that vary within the units and those that do not."""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.formula.units import varies_within
from funcreg.formula.variables import Values, Variable
from funcreg.numerics.linear import first_of_each, means_by


@dataclass(frozen=True)
class Centred:
    """The variables' values, where each number that varies within units is centred on its unit's mean."""

    variables: list[Variable]
    within_names: list[str]  # of the variables that vary within units
    unit: np.ndarray  # curves: the unit that each belongs to
    values: Values  # a row for each curve
    typical: Values  # one row: factors spread equally over their levels, numbers at their means
    unit_means: Values  # a row for each unit: what was taken from each centred number

    @property
    def n_curves(self) -> int:
        return len(self.unit)

    @property
    def n_units(self) -> int:
        return int(self.unit.max()) + 1

    @property
    def factors(self) -> list[Variable]:
        return [variable for variable in self.variables if variable.levels]

    @property
    def between_names(self) -> list[str]:
        return [variable.name for variable in self.variables if variable.name not in self.within_names]

    @property
    def origins(self) -> Values:
        """One row: what is taken from each centred number in a new row, whose unit is not known."""
        return {name: _mean_row(means) for name, means in self.unit_means.items()}

    @property
    def unit_values(self) -> Values:
        """A row for each unit: that of its first curve."""
        first_rows = first_of_each(self.unit)
        return {name: values[first_rows] for name, values in self.values.items()}

    def with_unit_covariate(self, name: str, unit_values: np.ndarray) -> "Centred":
        return replace(
            self,
            values=self.values | {name: unit_values[self.unit]},
            typical=self.typical | {name: _mean_row(unit_values)},
        )


def centred_within(unit: np.ndarray, variables: list[Variable], values: Values) -> Centred:
    """Uncentred, a difference between subjects would pass for a slope within them."""
    within_names = [name for name in values if varies_within(unit, values[name]).any()]
    centred = dict(values)
    typical = {}
    unit_means = {}
    for variable in variables:
        name = variable.name
        means = means_by(unit, values[name])
        if variable.levels:
            n_levels = len(variable.levels)
            typical[name] = np.full((1, n_levels), 1 / n_levels)
        elif name in within_names:
            centred[name] = values[name] - means[unit]
            typical[name] = 0 * _mean_row(means)
            unit_means[name] = means
        else:
            typical[name] = _mean_row(means)
    return Centred(
        variables=variables,
        within_names=within_names,
        unit=unit,
        values=centred,
        typical=typical,
        unit_means=unit_means,
    )


def _mean_row(values: np.ndarray) -> np.ndarray:
    return values.mean(axis=0, keepdims=True)
