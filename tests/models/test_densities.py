"""The Stan programs' log densities, against dense formulas from SciPy."""

import numpy as np
import pytest
from scipy import linalg, stats

import funcreg
from funcreg.engine import sampling
from funcreg.engine.compiling import program
from funcreg.models.curve.adaptive import model as adaptive
from funcreg.models.curve.kernel import model as kernel
from funcreg.models.scalar.gaussian import model as gaussian
from funcreg.numerics.random_walk import RandomWalk
from tests.helpers import T, curves, noise, quick_comparison, quick_mean, quick_regression


@pytest.fixture
def stan_data(monkeypatch):
    """What the last fit passed to Stan."""
    seen = {}

    def spy(name, data, *arguments, **keywords):
        seen.update(data)
        return sampling.sample(name, data, *arguments, **keywords)

    for module in (adaptive, kernel, gaussian):
        monkeypatch.setattr(module, "sample", spy)
    return seen


def assert_same_shape(name, data, points, expected):
    """Densities agree up to a constant."""
    ours = [program(name).log_prob(point, data, sig_figs=15)["lp__"][0] for point in points]
    np.testing.assert_allclose(np.diff(ours), np.diff([expected(point) for point in points]), atol=1e-4)


def kernel_points(rng, **more):
    return [{"log_total": a, "log_excess": b - 2, "log_ratio": c - 1, **more} for a, b, c in rng.normal(0, 0.4, (3, 3))]


def scales_and_prior(point, data):
    ratio = np.exp(point["log_ratio"])
    alpha = np.exp(point["log_total"]) / np.hypot(1, ratio)
    scales = alpha, data["rho_floor"] + np.exp(point["log_excess"]), alpha * ratio
    prior = sum(stats.norm.logpdf(np.log(scale), *row[1:]) for scale, row in zip(scales, data["prior"]))
    return *scales, prior + point["log_excess"] - np.log(scales[1])


def squared_exponential(t, alpha, rho):
    return alpha**2 * np.exp(-0.5 * np.subtract.outer(t, t) ** 2 / rho**2)


@pytest.mark.parametrize("n_curves", [9, 40])
def test_adaptive_is_the_inverse_wishart_marginal(rng, stan_data, n_curves):
    group = ["a"] * 4 + ["b"] * (n_curves - 4)
    quick_comparison(funcreg.Curves(rng.standard_normal((n_curves, 6, 2)), None, {"group": group}), "group")
    roots = np.split(stan_data["residuals"].T.reshape(-1, 12), np.cumsum(stan_data["n_rows"])[:-1])

    def expected(point):
        """p(R) = p(R | Sigma) p(Sigma) / p(Sigma | R), at any Sigma."""
        alpha, rho, sigma, total = scales_and_prior(point, stan_data)
        delta = np.exp(point["log_delta"])
        S = squared_exponential(np.linspace(0, 1, 6), alpha, rho) + (sigma**2 + 1e-4) * np.eye(6)
        scale = np.kron(np.eye(2), delta * S + 1e-4 * np.eye(6))
        for root, nu in zip(roots, stan_data["nu"]):
            total += stats.invwishart.logpdf(np.eye(12), delta + 11, scale)
            total -= stats.invwishart.logpdf(np.eye(12), delta + nu + 11, scale + root.T @ root)
        return total + stats.norm.logpdf(point["log_delta"], 1.5, 2)

    points = [point | {"log_delta": value} for point, value in zip(kernel_points(rng), (0.0, 1.0, 2.5))]
    assert_same_shape("adaptive", stan_data, points, expected)


def test_kernel_is_the_dense_normal_with_a_integrated_out(rng, stan_data):
    values = noise(rng, 7) + 0.2 * rng.standard_normal((7, len(T)))
    values[5, 4:9] = values[6, 20] = np.nan
    fit = quick_mean(curves(values), residual="kernel", knots=3, prior="a=normal(0.5,2)")
    unit, seen = np.exp(fit.outcome.priors["alpha"].first), ~np.isnan(values.ravel())
    B = np.tile(fit.basis.to_numpy(), (7, 1))

    def expected(point):
        alpha, rho, sigma, prior = scales_and_prior(point, stan_data)
        S = unit**2 * (squared_exponential(T, alpha, rho) + sigma**2 * np.eye(len(T)))
        covariance = (np.kron(np.eye(7), S) + 4 * B @ B.T)[np.ix_(seen, seen)]
        return prior + stats.multivariate_normal.logpdf(values.ravel()[seen] - 0.5, cov=covariance)

    assert_same_shape("kernel", stan_data, kernel_points(rng, log_tau=[]), expected)


@pytest.mark.parametrize(("smoothness", "n_rows"), [("uniform", 50), ("uniform", 20), ("local", 13)])
def test_regression_is_the_dense_normal_of_the_error_contrasts(rng, stan_data, smoothness, n_rows):
    values, age = rng.standard_normal((n_rows, len(T))), rng.standard_normal(n_rows)
    y = values @ np.sin(6 * T) + age + rng.standard_normal(n_rows)
    fit = quick_regression(curves(values, y=y, age=age), "y ~ A(x) + age", smoothness=smoothness)
    A, walk, priors = fit.observation_matrix().to_numpy(), RandomWalk.on(T, None), fit.outcome.priors
    contrasts = linalg.null_space(np.c_[np.ones(n_rows), age, A @ walk.lines].T).T
    window = np.minimum(12 * T, 11).astype(int)

    def expected(point):
        (log_tau,), (log_sigma,), local = point["log_tau"], point["log_sigma"], np.r_[point["window"], np.zeros(12)]
        F = contrasts @ A @ walk.curves(np.diag(np.exp(log_tau + priors["tau"].first + 2 * local[window]))).T
        covariance = F @ F.T + (np.exp(log_sigma) / priors["sigma"].second) ** 2 * np.eye(len(F))
        prior = stats.norm.logpdf(log_tau, 0, 4) + log_sigma - np.exp(log_sigma) - 0.5 * local @ local
        return prior + stats.multivariate_normal.logpdf(contrasts @ y, cov=covariance)

    points = [
        {
            "log_tau": rng.normal(size=1),
            "window": rng.normal(0, 0.5, stan_data["n_windows"]),
            "log_sigma": rng.normal(-1, 0.3, 1),
        }
        for _ in range(3)
    ]
    assert_same_shape("regression", stan_data, points, expected)
