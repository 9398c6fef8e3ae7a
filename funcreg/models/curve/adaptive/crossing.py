"""Crossed groupings: each is analysed with the others' effects taken off, as far as they show within its units.

What is taken off is learned from differences within its units alone. Its own effects therefore stay whole, however
poorly the groupings are crossed.
"""

from dataclasses import dataclass

import numpy as np

from funcreg.formula.design import Design
from funcreg.formula.groupings.grouping import cells_of, is_nested
from funcreg.formula.strata import Stratum
from funcreg.models.curve.adaptive.reduction import nest_of
from funcreg.numerics.linear import RANK_TOLERANCE, evenly, grams_by, moments_by, project_out

N_SWEEPS = 8  # of backfitting: a balanced design needs one, and stopping early only shrinks what is taken off
SETTLED = 1e-6  # of a sum of squares: a sweep that moves less is the last
RIDGE = 1.0  # curves: an effect that rests on few is shrunk
N_PROBES = 16  # columns of random signs, for Hutchinson's estimate of the degrees of freedom
LEAST_FREE_SHARE = 0.05  # of the curves; with fewer degrees of freedom, the noise is not known
MOST_NOISE_CURVES = 2000
MOST_ALIASED = 32
FADED = 0.1  # a singular value after the sweeps; that of a pattern which both strata can make stays above 1
NEARLY_SHARED = 0.9  # of its variance
UNITS_PER_ALIAS = 3  # each costs a degree of freedom


@dataclass(frozen=True)
class _Effects:
    """Each unit's own regression on W."""

    unit: np.ndarray  # curves
    W: np.ndarray  # curves x effects
    inverses: np.ndarray  # units x effects x effects

    @staticmethod
    def of(unit: np.ndarray, W: np.ndarray, ridge: float = 0.0) -> "_Effects":
        grams = grams_by(unit, W) + ridge * np.eye(W.shape[1])
        return _Effects(unit, W, np.linalg.pinv(grams, rtol=RANK_TOLERANCE, hermitian=True))

    def fitted(self, values: np.ndarray) -> np.ndarray:
        effects = self.inverses @ moments_by(self.unit, self.W, values)
        return sum((self.W[:, [effect]] * effects[self.unit, effect] for effect in range(self.W.shape[1])), np.zeros(1))


def others_effects(own: Stratum, design: Design, values: np.ndarray) -> list[np.ndarray]:
    """What each other independent stratum adds to the curves, as far as it shows within the units of `own`."""
    regressions = [_Effects.of(stratum.unit, stratum.rows, RIDGE) for stratum in _crossing(own, design)]
    if not regressions:
        return []
    within = _Effects.of(own.unit, own.rows)
    remainder = values.reshape(len(values), -1).copy()
    effects = np.zeros((len(regressions), *remainder.shape))
    for _ in range(N_SWEEPS):
        moved = np.zeros(remainder.shape[1])
        for total, regression in zip(effects, regressions):
            step = regression.fitted(remainder - within.fitted(remainder))
            total += step
            remainder -= step
            moved += _squares(step)
        if (moved <= SETTLED * _squares(effects[0])).all():
            break
    return [total.reshape(values.shape) for total in effects]


def aliased_columns(own: Stratum, design: Design) -> np.ndarray:
    """Curves x columns: patterns that the effects of `own` and of another stratum can both make.

    In a counterbalanced study, a difference between the lists of subjects looks like a slope of the items. Left in the
    items' residuals, it would be counted twice.
    """
    found = [np.empty((len(own.unit), 0))]
    for other in _crossing(own, design):
        both = [_Effects.of(stratum.unit, stratum.rows) for stratum in (other, own)]
        # Projecting on each in turn leaves only what they share.
        columns = np.random.default_rng(0).standard_normal((len(own.unit), MOST_ALIASED))
        for _ in range(N_SWEEPS):
            for effects in both:
                columns = effects.fitted(project_out(design.rows / np.sqrt(len(columns)), columns))
        basis, strength, _ = np.linalg.svd(columns, full_matrices=False)
        basis = basis[:, strength > FADED]
        shared, directions = np.linalg.eigh(basis.T @ both[0].fitted(basis))
        found.append(basis @ directions[:, shared > NEARLY_SHARED])
    return np.hstack(found)[:, : (own.n_units - own.n_between) // UNITS_PER_ALIAS]


def _squares(values: np.ndarray) -> np.ndarray:
    return np.einsum("rc,rc->c", values, values)


def _crossing(own: Stratum, design: Design) -> list[Stratum]:
    """For each other independent stratum, the finest in it that is still crossed with `own`."""
    nests = [nest_of(other, design) for other in design.independent_strata if other is not own]
    return [next(inner for inner in nest if not is_nested(inner.unit, own.unit)) for nest in nests]


def noise_of(design: Design, values: np.ndarray) -> np.ndarray:
    """Rows x channels x points. Their squares sum to the residual variance after all groupings, over n curves."""
    n_curves = len(values)
    regressions = [_Effects.of(stratum.unit, stratum.rows) for stratum in design.strata if stratum.name]
    cell = cells_of([stratum.unit for stratum in design.independent_strata], n_curves)
    if np.median(np.bincount(cell)) > 1:
        regressions.append(_Effects.of(cell, np.ones((n_curves, 1))))
    probes = np.random.default_rng(0).choice([-1.0, 1.0], (n_curves, N_PROBES))
    remainder = np.c_[probes, values.reshape(n_curves, -1)]
    for _ in range(N_SWEEPS):
        before = _squares(remainder)
        for regression in regressions:
            remainder -= regression.fitted(remainder)
        if (before - _squares(remainder) <= SETTLED * before).all():
            break
    free_share = np.mean(remainder[:, :N_PROBES] ** 2)
    if free_share < LEAST_FREE_SHARE:
        return np.empty((0, *values.shape[1:]))
    some = remainder[evenly(n_curves, MOST_NOISE_CURVES), N_PROBES:]
    return some.reshape(len(some), *values.shape[1:]) / np.sqrt(free_share * len(some) * n_curves)
