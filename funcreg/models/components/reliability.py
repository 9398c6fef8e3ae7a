"""The reliability of a single trial at each point: the intraclass correlation, and the sd within subjects."""

from dataclasses import dataclass

import numpy as np

from funcreg.models.components.jackknife import positive_interval, share_interval
from funcreg.models.components.layout import Layout, Split
from funcreg.models.components.sessions import Sessions
from funcreg.models.components.sparse import Pointwise
from funcreg.numerics.linear import RANK_TOLERANCE, TINY, sums_by, tails

CHANGE_IN_SDS = 1.96 * np.sqrt(2)  # two trials of one subject differ by less in 95% of cases
FEWEST_FIRST = [0, 2, 1]  # of an interval: the highest reliability needs the fewest trials
LEAST_DOF = 0.5  # with fewer at a point, for all the gaps there, it has no estimate


@dataclass(frozen=True, kw_only=True)
class Reliability:
    """An *interval* holds the estimate, the lower end and the upper end. All is NaN where the curves cannot tell."""

    icc: np.ndarray  # interval x channels x points
    between_sd: np.ndarray  # channels x points
    within_sd: np.ndarray  # interval x channels x points, with the noise
    session_sd: np.ndarray | None = None  # channels x points: the part of `within_sd` that a session's trials share

    def trials_needed(self, target: float) -> np.ndarray:
        """Interval x channels x points: in one session, for their mean to reach the target. Infinite if none do.

        The mean of k has the error variance within (shared + (1 - shared) / k).
        """
        if self.session_sd is None:
            return self.sessions_needed(target)
        shared = (self.session_sd / self.within_sd[0].clip(TINY)) ** 2
        icc = self.icc[FEWEST_FIRST]
        room = (icc * (1 - target) / target - (1 - icc) * shared).clip(0)
        with np.errstate(divide="ignore", invalid="ignore"):
            needed = np.ceil((1 - icc) * (1 - shared) / room - RANK_TOLERANCE).clip(1)
        return np.where(room == 0, np.inf, needed)

    def sessions_needed(self, target: float) -> np.ndarray:
        """The same, of independent trials, by the Spearman-Brown formula. Infinite where `icc` is 0."""
        icc = self.icc[FEWEST_FIRST]
        with np.errstate(divide="ignore"):
            return np.ceil(target / (1 - target) * (1 - icc) / icc - RANK_TOLERANCE).clip(1)


@dataclass(frozen=True, kw_only=True)
class _Anova:
    """With unweighted means at each point, of the values that were seen there. The last axis is the points."""

    means: np.ndarray  # units x points
    n_seen: np.ndarray  # units x points
    unit_dof: np.ndarray  # units x points
    among: np.ndarray  # the variance of the units' means
    within: np.ndarray
    within_dof: np.ndarray

    @property
    def per_trial(self) -> np.ndarray:
        return 1 / self.n_seen.clip(1)


@dataclass(frozen=True, kw_only=True)
class _Parts:
    """The variances that a reliability is made of, at each point."""

    anova: _Anova
    errors: np.ndarray  # units x points: the error variance of each unit's mean
    further: np.ndarray  # what a single trial varies by beyond `anova.within`
    further_error: np.ndarray  # its square over its degrees of freedom
    session_variance: np.ndarray | None = None

    @property
    def error_of_means(self) -> np.ndarray:
        """What `errors` add to the variance of the units' means."""
        return (self.anova.unit_dof * self.errors).sum(0) / self.anova.unit_dof.sum(0)

    @property
    def between(self) -> np.ndarray:
        return (self.anova.among - self.error_of_means).clip(0)

    @property
    def within(self) -> np.ndarray:
        return self.anova.within + self.further


def of_dense_curves(
    split: Split, is_seen: np.ndarray, layout: Layout, sessions: Sessions | None, level: float
) -> Reliability:
    """By the analysis of variance at each point. `is_seen` is curves x channels x points."""
    shape = is_seen.shape[1:]
    is_seen = is_seen.reshape(len(is_seen), -1)
    with np.errstate(divide="ignore", invalid="ignore"):
        parts = _across_sessions(split, is_seen, layout, sessions) if sessions else _of_trials(split, is_seen, layout)
        icc = _icc_interval(parts, layout.n_subjects, level)
        between = parts.between
        within = _within_interval(parts, level)
    is_constant = np.sqrt(parts.anova.among + parts.within) <= RANK_TOLERANCE * np.abs(split.mean)
    return Reliability(
        icc=np.where(is_constant, np.nan, icc).reshape(-1, *shape),
        between_sd=np.sqrt(between).reshape(shape),
        within_sd=np.sqrt(within).reshape(-1, *shape),
        session_sd=None if parts.session_variance is None else np.sqrt(parts.session_variance.clip(0)).reshape(shape),
    )


def _icc_interval(parts: _Parts, n_subjects: int, level: float) -> np.ndarray:
    """With S the variance of the units' means, W that within them, and c the mean of 1 / trials, S / (c W) is
    1 + between / (c within) times an F variate: exactly so for balanced normal data.

    With sessions, those are of the sessions' means, and a single trial varies by a further part of its own variance.
    """
    from scipy.special import fdtri

    anova = parts.anova
    S = anova.among
    W = anova.within
    chance = parts.error_of_means
    between = parts.between
    # Satterthwaite's degrees of freedom of what S is compared with.
    ratio = between / parts.within
    error = (chance + ratio * W) ** 2 / anova.within_dof + ratio**2 * parts.further_error
    error_dof = np.fmax((chance + between) ** 2 / error, anova.within_dof)
    # And of S: means of unequal precision tell less, and a subject's several conditions count as one.
    of_means = between + parts.errors
    between_dof = (anova.unit_dof * of_means).sum(0) ** 2 / (anova.unit_dof * of_means**2).sum(0)
    between_dof = (between_dof * n_subjects / len(anova.unit_dof)).clip(1)
    low, high = tails(level)
    F = np.array([np.ones_like(S), fdtri(between_dof, error_dof, high), fdtri(between_dof, error_dof, low)])
    betweens = (S / F - chance).clip(0)
    return betweens / (betweens + parts.within)


def _within_interval(parts: _Parts, level: float) -> np.ndarray:
    """Of the variance within subjects, from chi-squared with Satterthwaite's degrees of freedom."""
    from scipy.special import chdtri

    anova = parts.anova
    within = parts.within
    dof = within**2 / (anova.within**2 / anova.within_dof + parts.further_error)
    dof = np.fmax(dof, anova.within_dof)
    return within * np.array([np.ones_like(within), *(dof / chdtri(dof, tail) for tail in tails(level))])


def _of_trials(split: Split, is_seen: np.ndarray, layout: Layout) -> _Parts:
    anova = _anova(split, is_seen, layout)
    nothing = np.zeros_like(anova.within)
    return _Parts(anova=anova, errors=anova.within * anova.per_trial, further=nothing, further_error=nothing)


def _across_sessions(split: Split, is_seen: np.ndarray, layout: Layout, sessions: Sessions) -> _Parts:
    """The analysis is of the sessions' means. Each holds a share of the trials' variance: the mean of 1 / trials."""
    upper = sessions.of_means
    curves = split.between[layout.unit] + split.within
    trials = _anova(sessions.of_trials.split(curves), is_seen, sessions.of_trials)
    has_mean = trials.n_seen > 0
    anova = _anova(upper.split(trials.means), has_mean, upper)
    session_dof = (1 - anova.per_trial[upper.unit]) * has_mean
    share = (session_dof * trials.per_trial).sum(0) / session_dof.sum(0)
    session_variance = anova.within - share * trials.within
    of_trials = sums_by(upper.unit, trials.per_trial * has_mean) * anova.per_trial**2
    further = (1 - share) * trials.within
    return _Parts(
        anova=anova,
        errors=session_variance * anova.per_trial + trials.within * of_trials,
        further=further,
        further_error=further**2 / trials.within_dof,
        session_variance=session_variance,
    )


def _anova(split: Split, is_seen: np.ndarray, layout: Layout) -> _Anova:
    n_seen = sums_by(layout.unit, is_seen.astype(float))
    per_trial = 1 / n_seen.clip(1)
    shift = sums_by(layout.unit, split.within * is_seen) * per_trial
    squares = sums_by(layout.subject, (split.within - shift[layout.unit]) ** 2 * is_seen)
    subject_dof = sums_by(layout.subject, (1 - per_trial[layout.unit] - layout.within_leverage[:, None]) * is_seen)
    unit_dof = layout.between_dof[:, None] * (n_seen > 0)
    within_dof = subject_dof.sum(0)
    is_estimable = np.minimum(within_dof, unit_dof.sum(0)) > LEAST_DOF
    within = np.where(is_estimable, squares.sum(0) / within_dof, np.nan)
    means = split.between + shift
    return _Anova(
        means=means,
        n_seen=n_seen,
        unit_dof=unit_dof,
        among=(means**2 * (n_seen > 0)).sum(0) / unit_dof.sum(0),
        within=within,
        within_dof=np.fmin(within_dof, _dof_from_spread(squares, subject_dof, within)),
    )


def _dof_from_spread(squares: np.ndarray, dof: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Where some subjects are steadier than others, their pooled variance has fewer degrees of freedom."""
    n_subjects = (dof > 0).sum(0)
    error = ((squares - dof * variance) ** 2).sum(0) / dof.sum(0) ** 2 * n_subjects / (n_subjects - 1)
    return (2 * variance**2 / error).clip(1)


def of_sparse_curves(variances: Pointwise, level: float) -> Reliability:
    within = variances.within.clip(TINY)
    return Reliability(
        icc=share_interval(variances.between / (variances.between + within), level),
        between_sd=np.sqrt(variances.between[0]),
        within_sd=positive_interval(np.sqrt(within), level),
        session_sd=None if variances.sessions is None else np.sqrt(variances.sessions),
    )
