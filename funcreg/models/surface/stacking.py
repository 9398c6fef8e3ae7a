"""Averaging the fits of several priors, by how well they predict units that are left out.

To choose one is unsteady: on real curves it can predict worse than any of them would have alone.

Where rows are grouped, each prior is also fitted as if they were not. Weighting by V learns mostly from differences
within subjects, which predicts a new subject badly where differences between them have another effect.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from funcreg.models.surface.estimator import Estimator
from funcreg.models.surface.ridge import NO_SCALES, Ridge
from funcreg.models.surface.sharing import Sharing
from funcreg.models.surface.walks import COMPONENTS, Order
from funcreg.numerics.linear import TINY, members

# Of tau. Errors that are not normal, or a surface unlike its prior, make the evidence miss the best size.
STRETCHES = (0.45, 1.0, 2.2)
UNGROUPED_STRETCHES = (0.1, 0.3, 1.0)  # the evidence then counts every trial, and asks for too much
N_RESAMPLES = 50
SUM_TO_ONE = 100  # the weight of that constraint, beside errors of about 1
# The bands assume the smoothest order that, with all smoother ones, has this much of the walks' weight.
SUPPORTED = 0.25


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """One order of the prior, and one weighting of the rows."""

    order: Order
    ridge: Ridge
    log_taus: np.ndarray  # quantiles x surfaces
    stretches: tuple[float, ...]


@dataclass(frozen=True)
class _Member:
    """A candidate's fit at one stretch of its scales."""

    candidate: Candidate
    fit: Estimator
    weight: float


@dataclass(frozen=True, kw_only=True)
class Stack:
    """Its ridge has each surface's columns of all the orders side by side."""

    ridge: Ridge
    estimator: Estimator
    shares: dict[Order, float]  # of each order
    ungrouped_share: float  # of the fits that weigh all rows alike
    assumed: Candidate  # by the bands


def stacked(
    candidates: list[Candidate],
    same: np.ndarray,
    held_out: Callable[[Estimator], np.ndarray],
    unit: np.ndarray,
    rng: np.random.Generator,
) -> Stack:
    """The candidates come smoothest first, and the first has the rows' own V. `held_out` gives a fit's residuals."""
    owners = [own for own in candidates for _ in own.stretches]
    fits = [
        own.ridge.estimator(own.log_taus + np.log(stretch), same) for own in candidates for stretch in own.stretches
    ]
    weights = stacking_weights(np.array([held_out(fit) for fit in fits]), unit, rng)
    every = [_Member(owner, fit, weight) for owner, fit, weight in zip(owners, fits, weights)]
    mixed = [own for own in every if own.weight > 0]
    shares = {own.order: _share(_of_order(own.order, mixed)) for own in candidates}
    order = _supported_walk(shares)
    ridge, on_columns = _side_by_side(mixed, candidates[0].ridge.sharing)
    estimator = replace(
        fits[0],
        columns=ridge.columns,
        weights=on_columns,
        slope_weights=np.sum([own.weight * own.fit.slope_weights for own in mixed], axis=0),
    )
    return Stack(
        ridge=ridge,
        estimator=estimator,
        shares=shares,
        ungrouped_share=_share([own for own in mixed if not own.candidate.ridge.sharing.levels]),
        assumed=max(_of_order(order, every), key=lambda own: own.weight).candidate,
    )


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
        # Least w' P w with w >= 0, where P = root' root. A further, heavy row makes w sum to one.
        total += nnls(np.vstack([root, np.full(n_fits, SUM_TO_ONE)]), np.r_[np.zeros(n_fits), SUM_TO_ONE])[0]
    return total / total.sum()


def _supported_walk(shares: dict[Order, float]) -> Order:
    """Never the predictor's own components, which would take the surface to be zero wherever the data are silent."""
    walks = {order: share for order, share in shares.items() if order != COMPONENTS}
    cumulative = np.cumsum(list(walks.values()))
    return list(walks)[int(np.argmax(cumulative >= SUPPORTED * cumulative[-1]))]


def _of_order(order: Order, mixed: list[_Member]) -> list[_Member]:
    return [own for own in mixed if own.candidate.order == order]


def _share(mixed: list[_Member]) -> float:
    return float(sum(own.weight for own in mixed))


def _side_by_side(mixed: list[_Member], sharing: Sharing) -> tuple[Ridge, np.ndarray]:
    """The columns of all the orders, and their M. The design's coefficients are always weighted by V."""
    ridges = {own.candidate.order: own.candidate.ridge for own in mixed}
    weights = {
        order: np.sum([own.weight * own.fit.weights for own in _of_order(order, mixed)], axis=0) for order in ridges
    }
    walks = []
    blocks = [np.empty((0, len(mixed[0].fit.columns)))]
    for number, own in enumerate(zip(*(ridge.walks for ridge in ridges.values()))):
        shapes = np.hstack([walk.shapes for walk in own])
        walks.append(replace(own[0], shapes=shapes, scores=np.hstack([walk.scores for walk in own])))
        blocks += [weights[order][ridge.owner == number] for order, ridge in ridges.items()]
    whole = Ridge(fixed=mixed[0].candidate.ridge.fixed, walks=walks, sharing=sharing)
    of_surfaces = np.vstack(blocks)
    # The design is fitted by generalised least squares to what the surfaces leave.
    of_design = replace(whole, walks=[]).weights(NO_SCALES)
    of_design -= of_design @ whole.columns[:, whole.owner >= 0] @ of_surfaces
    return whole, np.vstack([of_design, of_surfaces])
