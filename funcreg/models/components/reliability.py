"""How well one trial stands for its subject, at each point of the curve."""

from dataclasses import dataclass

import numpy as np

from funcreg.models.components.jackknife import positive_interval, share_interval
from funcreg.models.components.layout import Layout, Split
from funcreg.models.components.sparse import Pointwise
from funcreg.numerics.linear import RANK_TOLERANCE, TINY, sums_by, tails

CHANGE_IN_SDS = 1.96 * np.sqrt(2)  # two trials of one subject differ by less in 95% of cases
LEAST_DOF = 0.5  # with fewer at a point, for all the gaps there, it has no estimate


@dataclass(frozen=True, kw_only=True)
class Reliability:
    """An *interval* holds the estimate, the lower end and the upper end. All is NaN where the curves cannot tell."""

    icc: np.ndarray  # interval x channels x points
    between_sd: np.ndarray  # channels x points
    within_sd: np.ndarray  # interval x channels x points, with the noise


def trials_needed(icc: np.ndarray, target: float) -> np.ndarray:
    """For their mean to have the target's reliability, by the Spearman-Brown formula. Infinite where `icc` is 0."""
    with np.errstate(divide="ignore"):
        return np.ceil(target / (1 - target) * (1 - icc) / icc - RANK_TOLERANCE).clip(1)


def of_dense_curves(split: Split, is_seen: np.ndarray, layout: Layout, level: float) -> Reliability:
    """An analysis of variance with unweighted means at each point, of the values that were seen there.

    With S the variance of the units' means, W that within them, and c the mean of 1 / trials, S / (c W) is
    1 + between / (c within) times an F variate: exactly so for balanced normal data.
    """
    from scipy.special import chdtri, fdtri

    shape = is_seen.shape[1:]
    is_seen = is_seen.reshape(len(is_seen), -1)
    n_trials = sums_by(layout.unit, is_seen.astype(float))
    per_trial = 1 / n_trials.clip(1)
    shift = sums_by(layout.unit, split.within * is_seen) * per_trial
    squares = sums_by(layout.subject, (split.within - shift[layout.unit]) ** 2 * is_seen)
    subject_dof = sums_by(layout.subject, (1 - per_trial[layout.unit] - layout.within_leverage[:, None]) * is_seen)
    unit_dof = layout.between_dof[:, None] * (n_trials > 0)
    within_dof = subject_dof.sum(0)
    between_dof = unit_dof.sum(0)
    is_told = np.minimum(within_dof, between_dof) > LEAST_DOF

    with np.errstate(divide="ignore", invalid="ignore"):
        W = np.where(is_told, squares.sum(0) / within_dof, np.nan)
        S = ((split.between + shift) ** 2 * (n_trials > 0)).sum(0) / between_dof
        c = (unit_dof * per_trial).sum(0) / between_dof
        between = (S - c * W).clip(0)
        within_dof = np.fmin(within_dof, _dof_from_spread(squares, subject_dof, W))
        # Means of unequal precision tell less (Satterthwaite), and a subject's several conditions count as one.
        of_means = between + W * per_trial
        between_dof = (unit_dof * of_means).sum(0) ** 2 / (unit_dof * of_means**2).sum(0)
        between_dof = (between_dof * layout.n_subjects / len(n_trials)).clip(1)
        low, high = tails(level)
        ratios = [np.ones_like(S), fdtri(between_dof, within_dof, high), fdtri(between_dof, within_dof, low)]
        betweens = (S / np.array(ratios) - c * W).clip(0)
        icc = betweens / (betweens + W)
        withins = W * np.array([np.ones_like(W), *(within_dof / chdtri(within_dof, tail) for tail in (low, high))])
    is_constant = np.sqrt(S + W) <= RANK_TOLERANCE * np.abs(split.mean)
    return Reliability(
        icc=np.where(is_constant, np.nan, icc).reshape(3, *shape),
        between_sd=np.sqrt(between).reshape(shape),
        within_sd=np.sqrt(withins).reshape(3, *shape),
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
    )
