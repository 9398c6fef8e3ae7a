"""Finding the sessions. Trials of one are alike, so only different sessions show what lasts in a subject."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcreg.formula.groupings.candidates import FEWEST_LEVELS
from funcreg.formula.groupings.grouping import Grouping, cells_of, is_nested
from funcreg.journal import Journal
from funcreg.models.components.conditions import TEST_SIZE, conditions_in, effective_directions
from funcreg.models.components.layout import FEWEST_REPEATING, Layout, Split, layout_of
from funcreg.models.curve.grouping_evidence import curve_residuals
from funcreg.models.curve.study import CurveStudy
from funcreg.numerics.linear import TINY, first_of_each

# In a column's name, or in one of its labels.
_SESSION = re.compile(r"(?i)(^|[\W_])(session|sess?|visit|day|date|week|month|occasion|re-?test)s?(id)?($|[\W_\d])")


@dataclass(frozen=True, kw_only=True)
class Sessions:
    name: str
    of_trials: Layout  # of the curves, with the sessions as its units
    of_means: Layout  # of the sessions' means, with the study's units

    def in_words(self) -> str:
        return (
            f"The covariance between subjects was taken from curves in different levels of {self.name} (sessions), "
            "so that what differs between sessions counts as within subjects."
        )

    def split(self, values: np.ndarray) -> tuple[Split, Split]:
        """Of the trials, and of the sessions' means."""
        trials = self.of_trials.split(values)
        return trials, self.of_means.split(trials.between)

    def conditions_in(self, covariates: pd.DataFrame, within: np.ndarray) -> dict[str, float]:
        """A column that changes only between sessions is judged by their means."""
        trials, means = self.split(within)
        session = self.of_trials.unit
        steady = [name for name in covariates if is_nested(session, Grouping.by((name,), covariates).level)]
        in_trials = conditions_in(covariates.drop(columns=steady), trials.within, self.of_trials)
        in_means = conditions_in(covariates[steady].iloc[first_of_each(session)], means.within, self.of_means)
        of_trials = float((trials.within**2).sum() / max((within**2).sum(), TINY))
        shares = {name: share * (1 - of_trials) for name, share in in_means.items()}
        return shares | {name: share * of_trials for name, share in in_trials.items()}


@dataclass(frozen=True, kw_only=True)
class _Candidate:
    sessions: Sessions
    is_known: bool  # stated, or called so
    f_ratio: float


def sessions_in(study: CurveStudy, layout: Layout, order: np.ndarray, journal: Journal) -> Sessions | None:
    """Those that are stated or called so; or else a column whose trials are alike, and which is no condition."""
    if not layout.has_repeats:
        return None
    covariates = study.dataset.covariates.iloc[order].reset_index(drop=True)
    stated = {own.name: own.level[order] for own in study.groupings[1:]}
    columns = {name: Grouping.by((name,), covariates).level for name in covariates}
    residuals = curve_residuals(study.trajectories, layout.effects[np.argsort(order)])[0][order]
    found: list[_Candidate] = []
    for name, level in (columns | stated).items():
        session = cells_of([layout.unit, level], len(order))
        n_sessions = session.max() + 1
        if not len(layout.n_trials) < n_sessions < len(order):  # they must part the units, and hold some repeats
            continue
        # Many levels that the subjects share are items.
        is_stated = name in stated and (is_nested(level, layout.subject) or level.max() + 1 < FEWEST_LEVELS)
        is_known = is_stated or (name in columns and _names_sessions(covariates[name]))
        sessions = _sessions_of(name, session, layout)
        if is_known and not sessions.of_means.has_enough_repeats:
            journal.warn(
                f"Fewer than {FEWEST_REPEATING} subjects repeat a measurement in another level of '{name}', so what "
                "differs between its levels counts mostly as between subjects, and the reliability is that within one."
            )
        if not (sessions.of_means.has_enough_repeats and sessions.of_trials.has_enough_repeats):
            continue
        ratio, p = _likeness(sessions, residuals)
        is_alike = name in columns and p < TEST_SIZE / len(columns)
        if is_known or (is_alike and not sessions.conditions_in(covariates[[name]], layout.split(residuals).within)):
            found.append(_Candidate(sessions=sessions, is_known=is_known, f_ratio=ratio))
    if not found:
        return None
    # Of nested ones, the outer has the larger ratio.
    chosen = max(found, key=lambda own: (own.is_known, own.f_ratio)).sessions
    journal.note(
        f"'{chosen.name}' parts a subject's curves into sessions. What differs between them counts as within subjects, "
        "so the reliability is from one session to another. For that within one, name it in --formula."
    )
    return chosen


def _names_sessions(cells: pd.Series) -> bool:
    labels = cells.dropna().unique() if cells.dtype.kind == "O" else []
    return any(_SESSION.search(str(text)) for text in (cells.name, *labels))


def _sessions_of(name: str, session: np.ndarray, layout: Layout) -> Sessions:
    of_trials = layout_of(layout.effects, layout.subject, session)
    first = first_of_each(of_trials.unit)
    of_means = layout_of(of_trials.between_effects, layout.subject[first], layout.unit[first])
    return Sessions(name=name, of_trials=of_trials, of_means=of_means)


def _likeness(sessions: Sessions, residuals: np.ndarray) -> tuple[float, float]:
    """The F ratio of sessions over trials, and its p-value with Box's correction."""
    from scipy.special import fdtrc

    trials, means = sessions.split(residuals)
    trial_dof = sessions.of_trials.within_dof.sum()
    session_dof = sessions.of_means.within_dof
    error = (trials.within**2).sum()
    expected = error / trial_dof * (session_dof / sessions.of_trials.n_trials).sum()
    ratio = (means.within**2).sum() / max(expected, TINY)
    n_directions = effective_directions(trials.within)
    return float(ratio), float(fdtrc(n_directions * session_dof.sum(), n_directions * trial_dof, ratio))
