"""Censored times: reading them, their martingale residuals and the concordance index.

y is the time of an event, or minus the time at which a row was censored.
"""

import re

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.errors import InputError, counted, listing
from funcreg.families.family import Outcomes, stated_value
from funcreg.formula.expressions import Expression
from funcreg.formula.variables import Variable
from funcreg.journal import Journal
from funcreg.numerics.linear import chunks

# In lower case: the ways to say that a time ended in the event, and that it was censored.
HAPPENED = ("1", "true", "yes", "y", "event", "dead", "died", "death", "deceased")
CENSORED = ("0", "false", "no", "n", "censored", "alive")
YES_OR_NO = ("1", "0", "true", "false", "yes", "no", "y", "n")
# Data sets code such a column both ways.
_NAMES_CENSORING = re.compile(r"(?i)(is[_. ]?)?(cens|censor|censored|censoring|cnsr|alive|survived)")
FEWEST_EVENTS = 3


def status_variable(code: str, dataset: Dataset) -> Variable:
    """Unlike any other variable it may be constant, since no time need be censored."""
    expression = Expression(code, dataset.covariates)
    values = expression.values(dataset.covariates)
    levels = sorted(set(values)) if values.dtype == object else None
    return Variable(name=expression.name, code=code, columns=expression.columns, levels=levels)


def checked_event(outcomes: Outcomes, statuses: np.ndarray, stated: str | None, journal: Journal) -> str:
    """The status that means an event. Any other means that the time is censored."""
    assert outcomes.status is not None
    name = outcomes.status.name
    distinct = sorted(set(statuses.tolist()))
    event = _usual_event(name, distinct) if stated is None else stated_value(stated, distinct, f"'{name}'")
    n_events = int((statuses == event).sum())
    if not n_events:
        raise InputError(f"All times are censored: '{name}' is {listing(distinct)} in every row, so no event was seen.")
    if n_events < FEWEST_EVENTS:
        raise InputError(f"'{name}' shows only {counted(n_events, 'event')}, and a fit needs {FEWEST_EVENTS} or more.")
    journal.note(
        f"{counted(n_events, 'time')} ended in the event, where '{name}' is {event}, and "
        f"{len(statuses) - n_events:,} are censored."
    )
    return event


def check_times(outcomes: Outcomes, journal: Journal) -> None:
    variable = outcomes.variable
    if variable.levels:
        raise InputError(
            f"The times '{variable.name}' hold text ({listing(variable.levels)}). Write Surv(time, event), with the "
            "time from the start as a number."
        )
    times = outcomes.values[:, 0]
    if times.min() < 0:
        row = (times < 0).argmax()
        raise outcomes.dataset.error(f"'{variable.name}' is {times[row]:g}, and a time cannot be negative.", row)
    if len(outcomes.distinct) == 2:
        raise InputError(
            f"The times '{variable.name}' have only two values ({listing(outcomes.distinct)}). In Surv(time, event), "
            "the time comes first."
        )
    if times.min() == 0:
        journal.note(
            f"'{variable.name}' is 0 in {counted((times == 0).sum(), 'row')}, and is taken there as half of the "
            f"shortest other time: {_after_zero(times).min():g}."
        )


def signed_times(times: np.ndarray, is_event: np.ndarray) -> np.ndarray:
    return np.where(is_event, 1, -1) * _after_zero(times)


def martingale_residuals(y: np.ndarray) -> np.ndarray:
    """Each row's events, less the Nelson-Aalen estimate of those expected by its time."""
    _, place, n_leaving = np.unique(np.abs(y), return_inverse=True, return_counts=True)
    n_at_risk = n_leaving[::-1].cumsum()[::-1]
    return (y > 0) - (np.bincount(place, y > 0) / n_at_risk).cumsum()[place]


def concordance(y: np.ndarray, risk: np.ndarray) -> float:
    """Of the pairs in which one row is known to have had its event first, the share where it has more risk."""
    events = np.flatnonzero(y > 0)
    n_pairs = 0
    balance = 0
    for part in chunks(len(events), len(y)):
        first = events[part, None]
        outlasts = (np.abs(y) > y[first]) | (y == -y[first])
        n_pairs += outlasts.sum()
        balance += np.sign(risk[first] - risk)[outlasts].sum()
    return 0.5 + 0.5 * balance / max(n_pairs, 1)


def _after_zero(times: np.ndarray) -> np.ndarray:
    """A time of zero was rounded down, and has no logarithm."""
    return np.where(times > 0, times, times[times > 0].min() / 2)


def _usual_event(name: str, distinct: list[str]) -> str:
    if _NAMES_CENSORING.fullmatch(name) and len(distinct) == 2 and set(map(str.lower, distinct)) <= set(YES_OR_NO):
        raise InputError(
            f"Surv(time, event) takes a 1 or a yes for the event, but the name '{name}' suggests that it marks the "
            f"censored times. Say which of {listing(distinct)} is the event with --event VALUE."
        )
    happened = [value for value in distinct if value.lower() in HAPPENED]
    censored = [value for value in distinct if value.lower() in CENSORED]
    if len(happened) > 1 or len(happened) + len(censored) < len(distinct):
        raise InputError(
            f"In Surv(time, event), '{name}' must be 1 for an event and 0 for a censored time, and it holds "
            f"{listing(distinct)}. If one of those is the event, name it with --event VALUE."
        )
    return happened[0] if happened else HAPPENED[0]
