"""The mixed model that weights a unit's curves:  V_i = s^2 I + W_i G W_i'.

It only sets weights. The errors come from the units' own scatter, and hold if it is wrong.
"""

from dataclasses import dataclass

import numpy as np

from funcreg.numerics.linear import RANK_TOLERANCE, grams_by, moments_by

EM_STEPS = 20
LEAST_VARIANCE = 1e-6  # of the residuals'


@dataclass(frozen=True)
class WorkingCovariance:
    G: np.ndarray  # effects x effects
    noise: float  # s^2

    def damping(self, grams: np.ndarray) -> np.ndarray:
        """For each unit, what turns W_i' Y_i into W_i' V_i^-1 Y_i."""
        return np.linalg.inv(self.noise * np.eye(len(self.G)) + grams @ self.G)


def working_covariance(
    unit: np.ndarray, W: np.ndarray, X: np.ndarray, residuals: np.ndarray, *, terms: list[str], n_rows: int
) -> WorkingCovariance:
    """G by EM. X is the design, `terms` names each column of W's term, and `n_rows` of the rows are not empty."""
    grams = grams_by(unit, W)
    inverses = np.linalg.pinv(grams, rtol=RANK_TOLERANCE, hermitian=True)
    moments = moments_by(unit, W, residuals)
    own_design = inverses @ moments_by(unit, W, X)  # X_i = W_i own_design_i
    noise = _noise(grams, inverses, moments, residuals, n_rows)
    blocks = [np.flatnonzero(np.array(terms) == term) for term in dict.fromkeys(terms)]
    typical_sizes = [_typical_size(grams, block) for block in blocks]

    G = np.eye(W.shape[1]) / W.shape[1]
    for _ in range(EM_STEPS):
        damping = WorkingCovariance(G, noise).damping(grams)
        information = damping @ grams
        pull = damping @ moments
        normal = (own_design.mT @ information @ own_design).sum(0)
        fit = own_design @ np.linalg.solve(normal, np.tensordot(own_design, pull, ((0, 1), (0, 1))))
        effects = G @ (pull - information @ fit)
        expected = (effects @ effects.mT / residuals.shape[1] + G - G @ information @ G).mean(0)
        # Terms are kept uncorrelated, so that in a balanced design no term's estimate depends on another term.
        G = np.zeros(G.shape)
        for block, size in zip(blocks, typical_sizes):
            # With this floor no unit weighs over twice the typical one, however many curves it has.
            G[np.ix_(block, block)] = _at_least(expected[np.ix_(block, block)], max(noise / size, LEAST_VARIANCE))
    return WorkingCovariance(G, noise)


def _noise(grams: np.ndarray, inverses: np.ndarray, moments: np.ndarray, residuals: np.ndarray, n_rows: int) -> float:
    """The scatter about each unit's own least squares; where that leaves nothing, half of that about its own mean."""
    total = (residuals**2).sum()
    n_spare = n_rows - np.linalg.matrix_rank(grams, rtol=RANK_TOLERANCE, hermitian=True).sum()
    if n_spare > 0:
        variance = (total - (moments * (inverses @ moments)).sum()) / n_spare
    else:
        about_means = total - (moments[:, 0] ** 2 / grams[:, :1, 0]).sum()
        variance = about_means / max(n_rows - len(grams), 1) / 2
    return max(variance / residuals.shape[1], LEAST_VARIANCE)


def _typical_size(grams: np.ndarray, block: np.ndarray) -> float:
    """How much the median unit's curves tell of a term, among those that tell anything. For a mean, their number."""
    sizes = grams[:, block, block].mean(1)
    return float(np.median(sizes[sizes > RANK_TOLERANCE * sizes.max()]))


def _at_least(covariance: np.ndarray, floor: float) -> np.ndarray:
    variances, directions = np.linalg.eigh(covariance)
    return directions * variances.clip(floor) @ directions.T
