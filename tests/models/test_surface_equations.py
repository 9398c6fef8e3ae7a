"""The pieces of curves from curves, against dense formulas."""

from types import SimpleNamespace

import numpy as np
import pytest

from funcreg.engine.sampling import Run
from funcreg.models.surface.estimator import Estimator
from funcreg.models.surface.ridge import LOG_TAUS, TAU_PRIOR, Ridge
from funcreg.models.surface.scales import sampled_scales
from funcreg.models.surface.sharing import NOTHING_SHARED, Sharing
from funcreg.models.surface.stacking import stacking_weights
from funcreg.models.surface.walks import walk_of
from funcreg.numerics.domains import Interval
from tests.helpers import T, noise

N = 24
SUBJECT = np.arange(N) // 4
ITEM = np.arange(N) % 4
LOG_TAU = np.array([[0.3, -0.5]])


def dense(sharing):
    return np.eye(N) + sum(ratio * (level[:, None] == level) for level, ratio in zip(sharing.levels, sharing.ratios))


def ridge_of(rng, sharing, orders=(2, 0)):
    domain = Interval(T)
    field = SimpleNamespace(domain=domain, lines=domain.lines)
    curves = [noise(rng, N) * domain.weights for _ in orders]
    walks = [walk_of(field, A, order) for A, order in zip(curves, orders)]
    return Ridge(fixed=np.c_[np.ones(N), rng.standard_normal(N)], walks=walks, sharing=sharing), curves


def covariance(ridge, curves, log_tau):
    """Of the rows, with the surfaces integrated out."""
    effects = [np.exp(own) * A @ walk.root for own, A, walk in zip(log_tau, curves, ridge.walks)]
    return dense(ridge.sharing) + sum(own @ own.T for own in effects)


def test_crossed_groupings_are_solved_and_learned(rng):
    sharing = Sharing([SUBJECT, ITEM], np.array([2.0, 0.5]))
    values = rng.standard_normal((N, 3))
    np.testing.assert_allclose(sharing.solve(values), np.linalg.solve(dense(sharing), values))
    assert sharing.log_determinant == pytest.approx(np.linalg.slogdet(dense(sharing))[1])
    drawn = np.linalg.cholesky(dense(sharing)) @ rng.standard_normal((N, 32))
    np.testing.assert_allclose(Sharing.learn(sharing.levels, drawn).ratios, sharing.ratios, rtol=0.35)


def test_coefficients_are_generalised_least_squares_at_each_point(rng):
    ridge, curves = ridge_of(rng, Sharing([SUBJECT], np.array([1.5])))
    same = np.array([noise(rng, N), noise(rng, N)])
    values = noise(rng, N)
    on_columns, slopes = ridge.estimator(LOG_TAU, same).coefficients(values)
    precision = np.linalg.inv(covariance(ridge, curves, LOG_TAU[0]))
    for point in (0, 17):
        X = np.c_[ridge.fixed, same[:, :, point].T]
        free = np.linalg.solve(X.T @ precision @ X, X.T @ precision @ values[:, point])
        root = np.exp(LOG_TAU[0, 0]) * ridge.walks[0].root
        beta = root @ root.T @ curves[0].T @ precision @ (values[:, point] - X @ free)
        np.testing.assert_allclose(np.r_[on_columns[:2, point], slopes[:, point]], free, atol=1e-6)
        np.testing.assert_allclose(ridge.coefficients(on_columns)[2 : 2 + len(T), point], beta, atol=1e-4)


@pytest.mark.parametrize("orders", [(2, 0), ()])
def test_held_out_residuals_are_those_of_refitting(rng, orders):
    ridge, _ = ridge_of(rng, NOTHING_SHARED, orders)
    log_tau = LOG_TAU[:, : len(orders)]
    same = noise(rng, N)[None]
    values = noise(rng, N)
    held_out, is_lone = ridge.estimator(log_tau, same).held_out(values, SUBJECT)
    kept = SUBJECT != 2
    D = ridge.columns[kept]
    penalty = np.diag(np.r_[np.exp(-2 * log_tau[0]), 0][ridge.owner])
    refit = Estimator.of(D, np.linalg.solve(D.T @ D + penalty, D.T), same[:, kept], NOTHING_SHARED)
    on_columns, slopes = refit.coefficients(values[kept])
    np.testing.assert_allclose(
        held_out[~kept], (values - ridge.columns @ on_columns - same[0] * slopes)[~kept], atol=1e-4
    )
    assert not is_lone.any()


def test_the_evidence_is_the_restricted_likelihood(rng):
    ridge, curves = ridge_of(rng, Sharing([SUBJECT], np.array([1.5])))
    y = 30 * curves[0] @ np.sin(4 * T) + rng.standard_normal(N)
    first, second = ridge.evidence(y[:, None])

    def restricted(log_tau):
        K = covariance(ridge, curves, [first.best_log_tau, log_tau])
        weighted = np.linalg.solve(K, ridge.fixed)
        gram = ridge.fixed.T @ weighted
        left = y @ np.linalg.solve(K, y) - y @ weighted @ np.linalg.solve(gram, weighted.T @ y)
        return -(np.linalg.slogdet(K)[1] + np.linalg.slogdet(gram)[1] + (N - 2) * np.log(left)) / 2

    log_taus = np.array([-2.0, 0.0, 1.5])
    expected = np.diff([restricted(own) for own in log_taus])
    np.testing.assert_allclose(np.diff(second.log_likelihood(log_taus)), expected, atol=1e-5)


@pytest.mark.parametrize(("method", "tolerance"), [("nuts", 0.15), ("laplace", 0.5)])
def test_stan_samples_that_evidence(rng, method, tolerance):
    ridge, curves = ridge_of(rng, NOTHING_SHARED)
    evidence = ridge.evidence(20 * curves[0] @ np.outer(np.sin(4 * T), T) + noise(rng, N))
    draws, verdict = sampled_scales(evidence, [TAU_PRIOR] * 2, Run(method=method, seed=1, cores=1))
    assert verdict.converged
    for own, drawn in zip(evidence, draws.T):
        log_density = own.log_likelihood(LOG_TAUS) - np.log(np.cosh(LOG_TAUS))
        density = np.exp(log_density - log_density.max())
        mean = np.average(LOG_TAUS, weights=density)
        sd = np.sqrt(np.average((LOG_TAUS - mean) ** 2, weights=density))
        assert abs(drawn.mean() - mean) < tolerance * sd
        assert drawn.std() == pytest.approx(sd, rel=tolerance)


def test_stacking_weighs_independent_errors_by_their_precision(rng):
    residuals = rng.standard_normal((2, 200, 30)) * np.array([1, 2])[:, None, None]
    np.testing.assert_allclose(stacking_weights(residuals, np.arange(200), rng), [0.8, 0.2], atol=0.02)
