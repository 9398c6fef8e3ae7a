"""Who gave which curve, and how curves are split into a part between subjects and a part within them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcreg.numerics.linear import RANK_TOLERANCE, TINY, column_space, first_of_each, means_by, project_out

BETWEEN = "between"
WITHIN = "within"
FEWEST_REPEATING = 3  # subjects with repeats: the jackknife leaves out one, and needs to compare the rest
FEWEST_IN_A_SUBSET = 60  # subjects, however many curves each has
MOSTLY = 0.5  # of an effect's variance: with more inside the units, its slope there also adjusts their means


@dataclass(frozen=True, kw_only=True)
class Split:
    """Curves less the formula's effects."""

    mean: np.ndarray  # values: over the units, with equal weights
    between: np.ndarray  # units x values: each one's mean
    within: np.ndarray  # curves x values: each less its unit's mean


@dataclass(frozen=True, kw_only=True)
class Layout:
    subject: np.ndarray  # curves: the independent ones, who may be the single curves
    unit: np.ndarray  # curves: those of one unit repeat one measurement. It is a subject, or one in one condition
    effects: np.ndarray  # curves x columns: an orthonormal basis of the formula
    within_effects: np.ndarray  # curves x columns, orthonormal: the formula, less the units' means of it
    carried: np.ndarray  # units x those columns: what each adds to the units' means
    between_effects: np.ndarray  # units x columns, orthonormal: what only the units' means can tell

    @property
    def has_repeats(self) -> bool:
        return len(self.n_trials) < len(self.unit)

    @property
    def has_enough_repeats(self) -> bool:
        dof = np.bincount(self.subject, self.within_dof)
        return bool((dof > RANK_TOLERANCE).sum() >= FEWEST_REPEATING and self.between_dof.sum() > 1)

    @property
    def n_subjects(self) -> int:
        return int(self.subject.max()) + 1

    @property
    def n_trials(self) -> np.ndarray:
        return np.bincount(self.unit)

    @property
    def subject_of_unit(self) -> np.ndarray:
        return self.subject[first_of_each(self.unit)]

    @property
    def between_dof(self) -> np.ndarray:
        """Units: each one's part of the degrees of freedom."""
        return 1 - (self.between_effects**2).sum(1)

    @property
    def within_leverage(self) -> np.ndarray:
        return (self.within_effects**2).sum(1)

    @property
    def within_dof(self) -> np.ndarray:
        """Curves: each one's part of the degrees of freedom."""
        return 1 - 1 / self.n_trials[self.unit] - self.within_leverage

    def first_subjects(self, n_curves: int) -> np.ndarray:
        """Curves: whether each is of the first subjects, who together have about this many."""
        sizes = np.bincount(self.subject)
        return (sizes.cumsum() - sizes < n_curves)[self.subject] | (self.subject < FEWEST_IN_A_SUBSET)

    def split(self, values: np.ndarray) -> Split:
        """`values` are curves x anything, with no gaps."""
        means = means_by(self.unit, values)
        within = values - means[self.unit]
        slopes = self.within_effects.T @ within
        within -= self.within_effects @ slopes
        between = project_out(self.between_effects, means - self.carried @ slopes)
        return Split(mean=means.mean(0), between=between, within=within)


def layout_of(rows: np.ndarray, subject: np.ndarray, unit: np.ndarray) -> Layout:
    """`rows` code the formula, with a constant. Subjects and units are numbered again, in the order of the curves."""
    unit = pd.factorize(unit)[0]
    effects = column_space(rows / np.linalg.norm(rows, axis=0).clip(TINY))
    means = means_by(unit, effects)
    # Rotate the effects to be orthogonal within the units too. `sizes` squared are their shares of variance there.
    inside, sizes, turn = np.linalg.svd(effects - means[unit], full_matrices=False)
    varies = sizes**2 > RANK_TOLERANCE
    is_mostly_inside = sizes**2 > MOSTLY
    means = means @ turn.T
    # An age that creeps up between visits has a slope within subjects too vague to compare them by.
    carried = np.where(is_mostly_inside, means / sizes.clip(TINY), 0)
    return Layout(
        subject=pd.factorize(subject)[0],
        unit=unit,
        effects=effects,
        within_effects=inside[:, varies],
        carried=carried[:, varies],
        between_effects=column_space(means[:, ~is_mostly_inside]),
    )


def order_of(values: np.ndarray, seed: int) -> np.ndarray:
    """A random order of the curves, which depends on neither the order of the rows nor the channels' units."""
    rng = np.random.default_rng(seed)
    key = np.zeros(len(values))
    for channel in values.swapaxes(0, 1):
        key += np.nan_to_num(channel) @ rng.standard_normal(channel.shape[1]) / max(np.nanmax(np.abs(channel)), TINY)
    return rng.permutation(np.argsort(key, kind="stable"))
