"""The bias of shrinking: what the estimator misses of surfaces that are drawn from the prior."""

from dataclasses import dataclass

import numpy as np

from funcreg.models.surface.predictors import CurveRows
from funcreg.models.surface.stacking import Candidate, Stack
from funcreg.numerics.linear import scatter_root

N_MISSES = 400


@dataclass(frozen=True, kw_only=True)
class Misses:
    """The error of a draw is its miss, along the predictors' axes, times its curve along the response's."""

    on_columns: np.ndarray  # draws x columns of the design and points of the predictors
    on_slopes: np.ndarray  # draws x slopes x points
    curves: np.ndarray  # draws x points


def misses_of(stack: Stack, rows: CurveRows, values: np.ndarray, rng: np.random.Generator) -> Misses:
    estimator = stack.estimator
    n_fixed = rows.fixed.shape[1]
    truth = np.zeros((n_fixed, 0))
    curves = np.zeros((0, values.shape[1]))
    if rows.whole:
        truth = np.vstack([np.zeros((n_fixed, N_MISSES)), *_drawn(stack.assumed, rng)])
        root = _root_along_the_response(stack.assumed, values - estimator.of_slopes(values))
        curves = rng.standard_normal((N_MISSES, len(root))) @ root
    effects = rows.columns @ truth
    return Misses(
        on_columns=(stack.ridge.coefficients(estimator.weights @ effects) - truth).T,
        on_slopes=(estimator.slope_weights.mT @ effects).transpose(2, 0, 1),
        curves=curves,
    )


def _drawn(prior: Candidate, rng: np.random.Generator) -> list[np.ndarray]:
    """For each surface, its predictor's points x draws."""
    taus = np.exp(prior.log_taus[np.arange(N_MISSES) % len(prior.log_taus)])
    roots = [walk.root for walk in prior.ridge.walks]
    return [tau * (root @ rng.standard_normal((root.shape[1], N_MISSES))) for root, tau in zip(roots, taus.T)]


def _root_along_the_response(prior: Candidate, values: np.ndarray) -> np.ndarray:
    """What is missed varies along that axis as the fitted surfaces do, with the errors worth one further direction.

    Under the prior, the squares of c / tau sum to the errors' covariance times the directions that are determined.
    """
    ridge = prior.ridge
    is_shrunk = ridge.owner >= 0
    log_tau = prior.log_taus.mean(0)
    weights = ridge.weights(log_tau[None])
    on_columns = weights @ values
    standardised = on_columns[is_shrunk] / np.exp(log_tau)[ridge.owner[is_shrunk], None]
    n_determined = np.einsum("cr,rc->c", weights, ridge.columns)[is_shrunk].sum()
    errors = ridge.sharing.solve(values - ridge.columns @ on_columns)
    n_free = max(len(values) - ridge.fixed.shape[1] - n_determined, 1)
    return scatter_root(np.vstack([standardised, errors / np.sqrt(n_free)])) / np.sqrt(n_determined + 1)
