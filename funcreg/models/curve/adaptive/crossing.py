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
from funcreg.numerics.linear import RANK_TOLERANCE, evenly, grams_by, moments_by

N_SWEEPS = 8  # a balanced design needs one, and stopping early only shrinks what is taken off
RIDGE = 1.0  # curves: an effect that rests on few is shrunk
N_PROBES = 16  # columns of white noise, which count the degrees of freedom
LEAST_FREE_SHARE = 0.05  # of the curves; with fewer degrees of freedom, the noise is not known
MOST_NOISE_CURVES = 2000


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
    others = [stratum for stratum in design.independent_strata if stratum is not own]
    if not others:
        return []
    within = _Effects.of(own.unit, own.rows)
    finest = [
        next(inner for inner in nest_of(other, design) if not is_nested(inner.unit, own.unit)) for other in others
    ]
    regressions = [_Effects.of(stratum.unit, stratum.rows, RIDGE) for stratum in finest]
    remainder = values.reshape(len(values), -1).copy()
    effects = np.zeros((len(others), *remainder.shape))
    for _ in range(N_SWEEPS):
        for total, regression in zip(effects, regressions):
            step = regression.fitted(remainder - within.fitted(remainder))
            total += step
            remainder -= step
    return [total.reshape(values.shape) for total in effects]


def noise_of(design: Design, values: np.ndarray) -> np.ndarray:
    """Rows x channels x points, whose squares sum to the variance that no grouping explains, over the curves' number."""
    n_curves = len(values)
    regressions = [_Effects.of(stratum.unit, stratum.rows) for stratum in design.strata]
    cell = cells_of([stratum.unit for stratum in design.independent_strata], n_curves)
    if np.median(np.bincount(cell)) > 1:
        regressions.append(_Effects.of(cell, np.ones((n_curves, 1))))
    probes = np.random.default_rng(0).choice([-1.0, 1.0], (n_curves, N_PROBES))
    remainder = np.c_[probes, values.reshape(n_curves, -1)]
    for _ in range(N_SWEEPS):
        for regression in regressions:
            remainder -= regression.fitted(remainder)
    free_share = np.mean(remainder[:, :N_PROBES] ** 2)
    if free_share < LEAST_FREE_SHARE:
        return np.empty((0, *values.shape[1:]))
    some = remainder[evenly(n_curves, MOST_NOISE_CURVES), N_PROBES:]
    return some.reshape(len(some), *values.shape[1:]) / np.sqrt(free_share * len(some) * n_curves)
