"""The response of a scalar regression: its family, and its coding as numbers."""

from dataclasses import dataclass

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.errors import InputError
from funcreg.families import event_times, family_named
from funcreg.families.classes import ClassFamily, labels_in
from funcreg.families.family import Family, Outcomes
from funcreg.families.survival import Survival
from funcreg.formula.parsing import Formula
from funcreg.formula.variables import Variable, learn_variable
from funcreg.io.cells import label_of
from funcreg.journal import Journal
from funcreg.options.scalars import FAMILIES, ResponseOptions


@dataclass(frozen=True)
class Response:
    variable: Variable
    family: Family
    event: str | None = None  # the value of a binary response, or of the status, that counts as 1
    status: Variable | None = None  # of censored times: whether each ended in the event

    @property
    def name(self) -> str:
        return self.variable.name

    def of(self, dataset: Dataset) -> np.ndarray:
        """The model's y, for the rows that it is fitted to."""
        values = self.variable.values(dataset.covariates, dataset)
        if self.status is not None:
            return event_times.signed_times(values[:, 0], _labels(self.status, dataset) == self.event)
        return self.coded(values)

    def coded(self, values: np.ndarray) -> np.ndarray:
        """The variable's values as the model's y."""
        if isinstance(self.family, ClassFamily):
            return self.family.from_observed({"observed": labels_in(values, self.variable.levels)})
        if self.event is None:
            return values[:, 0]
        if self.variable.levels:
            return values[:, self.variable.levels.index(self.event)]
        return (values[:, 0] == float(self.event)).astype(float)


def learn_response(
    formula: Formula, dataset: Dataset, options: ResponseOptions, journal: Journal, from_curves: bool = True
) -> Response:
    outcomes = _outcomes(formula, dataset, from_curves)
    noise_is_known = options.noise_sd is not None
    if options.family:
        family = family_named(options.family)
    else:
        family = next(own for own in map(family_named, FAMILIES) if own.is_default_for(outcomes, noise_is_known))
        family.note_default(outcomes, journal)
    _refuse_survival_mismatch(family, outcomes)
    family = family.suited_to(outcomes, options.event, journal)
    event = _checked_event(family, outcomes, options.event, journal)
    if noise_is_known and not family.takes_known_noise:
        raise InputError(f"--noise-sd is for a Gaussian response, and the family here is {family.name}.")
    return Response(outcomes.variable, family, event, outcomes.status)


def _outcomes(formula: Formula, dataset: Dataset, from_curves: bool) -> Outcomes:
    first, *others = formula.response_codes
    variable = learn_variable(first, dataset)
    values = variable.values(dataset.covariates, dataset)
    if not variable.levels and values.shape[1] > 1:
        raise InputError(f"The response '{variable.name}' has several columns, and must have one.")
    return Outcomes(
        variable=variable,
        values=values,
        distinct=variable.levels or [label_of(value) for value in np.unique(values)[:3]],
        dataset=dataset,
        status=event_times.status_variable(others[0], dataset) if others else None,
        from_curves=from_curves,
        offsets=tuple(formula.offsets),
    )


def _checked_event(family: Family, outcomes: Outcomes, stated: str | None, journal: Journal) -> str | None:
    if outcomes.status is not None:
        event_times.check_times(outcomes, journal)
        return event_times.checked_event(outcomes, _labels(outcomes.status, outcomes.dataset), stated, journal)
    if isinstance(family, ClassFamily):
        return None
    return family.checked_event(outcomes, stated, journal)


def _refuse_survival_mismatch(family: Family, outcomes: Outcomes) -> None:
    if isinstance(family, Survival) and outcomes.status is None:
        raise InputError('The family survival needs times and their events, as in "Surv(months, died) ~ A(x)".')
    if outcomes.status is not None and not isinstance(family, Survival):
        raise InputError(f"Surv(...) gives censored times, which the family {family.name} cannot take. Leave it out.")


def _labels(variable: Variable, dataset: Dataset) -> np.ndarray:
    return labels_in(variable.values(dataset.covariates, dataset), variable.levels)
