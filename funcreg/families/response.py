"""The response of a scalar regression: its family, its coding and its likelihood."""

from dataclasses import dataclass

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.errors import InputError, listing, not_found
from funcreg.formula.variables import Variable, learn_variable
from funcreg.io.cells import label_of
from funcreg.journal import Journal
from funcreg.options.scalars import ResponseOptions

EVENT_WORDS = ("yes", "y", "true", "present", "case", "patient", "positive", "correct", "hit", "success", "seen")


@dataclass(frozen=True)
class Response:
    variable: Variable
    family: str
    event: str | None = None  # the value of a binary response that counts as 1

    def coded(self, values: np.ndarray) -> np.ndarray:
        """The variable's values as the model's y."""
        if self.variable.levels:
            return values[:, self.variable.levels.index(str(self.event))]
        return values[:, 0] if self.event is None else (values[:, 0] == float(self.event)).astype(float)


def learn_response(code: str, dataset: Dataset, options: ResponseOptions, journal: Journal) -> Response:
    variable = learn_variable(code, dataset)
    values = variable.values(dataset.covariates, dataset)
    if not variable.levels and values.shape[1] > 1:
        raise InputError(f"The response '{variable.name}' has several columns, and must have one.")
    distinct = variable.levels or [label_of(value) for value in np.unique(values)[:3]]
    family = options.family or ("bernoulli" if len(distinct) == 2 and options.noise_sd is None else "gaussian")
    if family != "gaussian" and options.noise_sd is not None:
        raise InputError(f"--noise-sd is for a Gaussian response, and the family here is {family}.")
    if family == "bernoulli":
        if len(distinct) != 2:
            raise InputError(f"A binary response has two values, and '{variable.name}' has more: {listing(distinct)}.")
        event = _event(distinct, options.event)
        other = distinct[1 - distinct.index(event)]
        journal.note(
            f"'{variable.name}' is binary, so the family is bernoulli: '{event}' is the event, against '{other}'."
        )
        return Response(variable, family, event)
    if options.event is not None:
        raise InputError(f"--event is for a binary response, and the family here is {family}.")
    if variable.levels:
        raise InputError(
            f"The response '{variable.name}' holds text ({listing(variable.levels)}). It must be numbers, or "
            "two words with --family bernoulli."
        )
    if family == "poisson":
        for row in np.flatnonzero((values < 0) | (values % 1 != 0) | (values >= 2**31))[:1]:
            raise InputError(
                f"{dataset.source}, {dataset.label(row)}: '{variable.name}' is {values[row, 0]:g}, which is no count. "
                "For rates, give the counts and add offset(log(exposure)) to the formula."
            )
    elif len(distinct) == 2 < len(dataset):
        journal.warn(f"'{variable.name}' is binary, but is fitted as Gaussian. --family bernoulli suits it better.")
    return Response(variable, family)


def _event(distinct: list[str], stated: str | None) -> str:
    if stated is None:
        return next((value for value in distinct if value.lower() in EVENT_WORDS), distinct[1])
    for value in distinct:
        if value.lower() == label_of(stated).lower():
            return value
    raise not_found("value of the response called", str(stated), distinct)


def inverse_link(family: str, eta: np.ndarray) -> np.ndarray:
    if family == "bernoulli":
        return 1 / (1 + np.exp(-eta.clip(-35, 35)))
    return np.exp(eta.clip(None, 35)) if family == "poisson" else eta


def log_density(family: str, y: np.ndarray, eta: np.ndarray, sd: np.ndarray | float = 1.0) -> np.ndarray:
    from scipy.special import gammaln

    if family == "bernoulli":
        return y * eta - np.logaddexp(0, eta)
    if family == "poisson":
        return y * eta - inverse_link(family, eta) - gammaln(y + 1)
    return -0.5 * (((y - eta) / sd) ** 2 + np.log(2 * np.pi)) - np.log(sd)


def separates(score: np.ndarray, y: np.ndarray, slack: float = 0.1) -> bool:
    """Whether a cut in the score sorts the outcomes, but for a share `slack` of the rarer one."""
    order = np.argsort(score)
    is_cut = np.diff(score[order]) > 0
    wrong = (y[order].cumsum() + ((1 - y).sum() - (1 - y[order]).cumsum()))[:-1][is_cut]
    return bool(np.minimum(wrong, len(y) - wrong).min(initial=len(y)) <= slack * min(y.sum(), (1 - y).sum()))


def leave_one_out(densities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's leave-one-out log density, and the weights that leave it out, from rows x draws of log densities.

    The weights are 1 / density, cut off at sqrt(draws) times their mean (Ionides, 2008).
    """
    weights = np.exp(densities.min(1, keepdims=True) - densities)
    weights = np.minimum(weights, np.sqrt(weights.shape[1]) * weights.mean(1, keepdims=True))
    weights /= weights.sum(1, keepdims=True)
    top = densities.max(1)
    return top + np.log((weights * np.exp(densities - top[:, None])).sum(1).clip(1e-300)), weights
