"""The response of a scalar regression: its family, and its coding as numbers."""

from dataclasses import dataclass

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.errors import InputError
from funcreg.families import family_named
from funcreg.families.family import Family, Outcomes
from funcreg.formula.variables import Variable, learn_variable
from funcreg.io.cells import label_of
from funcreg.journal import Journal
from funcreg.options.scalars import FAMILIES, ResponseOptions


@dataclass(frozen=True)
class Response:
    variable: Variable
    family: Family
    event: str | None = None  # the value of a binary response that counts as 1

    @property
    def name(self) -> str:
        return self.variable.name

    def of(self, dataset: Dataset) -> np.ndarray:
        """The model's y, for the rows that it is fitted to."""
        return self.coded(self.variable.values(dataset.covariates, dataset))

    def coded(self, values: np.ndarray) -> np.ndarray:
        """The variable's values as the model's y."""
        if self.event is None:
            return values[:, 0]
        if self.variable.levels:
            return values[:, self.variable.levels.index(self.event)]
        return (values[:, 0] == float(self.event)).astype(float)


def learn_response(code: str, dataset: Dataset, options: ResponseOptions, journal: Journal) -> Response:
    variable = learn_variable(code, dataset)
    values = variable.values(dataset.covariates, dataset)
    if not variable.levels and values.shape[1] > 1:
        raise InputError(f"The response '{variable.name}' has several columns, and must have one.")
    distinct = variable.levels or [label_of(value) for value in np.unique(values)[:3]]
    outcomes = Outcomes(variable=variable, values=values, distinct=distinct, dataset=dataset)
    noise_is_known = options.noise_sd is not None
    if options.family:
        family = family_named(options.family)
    else:
        family = next(own for own in map(family_named, FAMILIES) if own.is_default_for(outcomes, noise_is_known))
    event = family.checked_event(outcomes, options.event, journal)
    if noise_is_known and not family.takes_known_noise:
        raise InputError(f"--noise-sd is for a Gaussian response, and the family here is {family.name}.")
    return Response(variable, family, event)
