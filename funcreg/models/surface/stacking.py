"""Averaging the fits of several priors, by how well they predict units that are left out.

To choose one is unsteady: on real curves it can predict worse than any of them would have alone.
"""

from dataclasses import dataclass

import numpy as np

from funcreg.models.surface.ridge import Ridge
from funcreg.models.surface.walks import Walk
from funcreg.numerics.linear import TINY, members

# Of tau. Errors that are not normal, or a surface unlike its prior, make the evidence miss the best size.
STRETCHES = (0.45, 1.0, 2.2)
N_RESAMPLES = 50
SUM_TO_ONE = 100  # the weight of that constraint, beside errors of about 1
SUPPORTED = 0.25  # the bands assume the smoothest order that, with all smoother ones, has this much weight


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """One order of the prior."""

    order: int
    ridge: Ridge
    log_taus: np.ndarray  # quantiles x surfaces


@dataclass(frozen=True, kw_only=True)
class Stack:
    """Its ridge has each surface's columns of all the orders side by side."""

    ridge: Ridge
    weights: np.ndarray  # columns x rows: M
    shares: dict[int, float]  # of each order
    assumed: Candidate | None  # by the bands


def stacking_weights(residuals: np.ndarray, unit: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """From fits x rows x points, held out. The mix with the least squared error, averaged over a Bayesian bootstrap."""
    from scipy.optimize import nnls

    n_fits = len(residuals)
    by_unit = [residuals[:, rows].reshape(n_fits, -1) for rows in members(unit)]
    products = np.array([own @ own.T for own in by_unit])
    products /= max(products.mean(0).diagonal().min(), TINY)
    total = np.zeros(n_fits)
    for resample in rng.dirichlet(np.ones(len(products)), N_RESAMPLES):
        squares, directions = np.linalg.eigh(np.tensordot(resample, products, 1))
        root = np.sqrt(squares.clip(0))[:, None] * directions.T
        total += nnls(np.vstack([root, np.full(n_fits, SUM_TO_ONE)]), np.r_[np.zeros(n_fits), SUM_TO_ONE])[0]
    return total / total.sum()


def stack_of(candidates: list[Candidate], weights: list[np.ndarray], shares: np.ndarray) -> Stack:
    """The candidates come smoothest first, and each one's `weights` are scaled by its share already."""
    used = [(own.ridge, M) for own, M, share in zip(candidates, weights, shares) if share > 0]
    assumed = candidates[int(np.argmax(shares.cumsum() >= SUPPORTED))]
    blocks = [np.sum([M[ridge.owner < 0] for ridge, M in used], axis=0)]
    walks = []
    for number, walk in enumerate(assumed.ridge.walks):
        blocks += [M[ridge.owner == number] for ridge, M in used]
        shapes = np.hstack([ridge.walks[number].shapes for ridge, _ in used])
        scores = np.hstack([ridge.walks[number].scores for ridge, _ in used])
        walks.append(Walk(root=walk.root, shapes=shapes, scores=scores))
    return Stack(
        ridge=Ridge(fixed=assumed.ridge.fixed, walks=walks, sharing=assumed.ridge.sharing),
        weights=np.vstack(blocks),
        shares={own.order: float(share) for own, share in zip(candidates, shares)},
        assumed=assumed,
    )
