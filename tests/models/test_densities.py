"""The Stan programs' log densities, against dense formulas from SciPy."""

import numpy as np
import pytest
from scipy import linalg, special, stats

import funcreg
from funcreg.engine import sampling
from funcreg.engine.compiling import program
from funcreg.models.curve.adaptive import scales as adaptive
from funcreg.models.curve.kernel import scales as kernel
from funcreg.models.scalar.gaussian import model as gaussian
from funcreg.models.scalar.gaussian import stan_data as gaussian_data
from funcreg.models.scalar.glm import model as glm
from funcreg.models.scalar.shaped import model as shaped
from funcreg.numerics.domains import Interval
from tests.helpers import T, curves, noise, quick_comparison, quick_mean, quick_regression


@pytest.fixture
def stan_data(monkeypatch):
    """What the last fit passed to Stan."""
    seen = {}

    def spy(name, data, *arguments, **keywords):
        seen.update(data)
        return sampling.sample(name, data, *arguments, **keywords)

    for module in (adaptive, kernel, gaussian, glm, shaped):
        monkeypatch.setattr(module, "sample", spy)
    return seen


def results_of(monkeypatch, module, name):
    """A list that gets what each call of a function returns."""
    results, function = [], getattr(module, name)

    def spy(*arguments, **keywords):
        results.append(function(*arguments, **keywords))
        return results[-1]

    monkeypatch.setattr(module, name, spy)
    return results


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
    unit, seen = np.exp(fit.posterior.account.priors["alpha"].first), ~np.isnan(values.ravel())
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
    A, walk, priors = fit.observation_matrix().to_numpy(), Interval(T), fit.posterior.account.priors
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


def test_a_rough_prior_adds_the_score_of_its_ratio(rng, stan_data):
    values = rng.standard_normal((30, len(T)))
    quick_regression(curves(values, y=values @ rng.standard_normal(len(T))), smoothness="ridge")
    # Scores that are straight in the ratio are their own weighted means.
    data = stan_data | {"ratio_score": 3 * np.asarray(stan_data["log_ratio"])}

    def expected(point):
        (log_tau,), (log_sigma,) = point["log_tau"], point["log_sigma"]
        sd = np.sqrt(np.exp(2 * log_tau) * data["power"][:, 0] + np.exp(2 * log_sigma))
        unreached = -data["n_unreached"] * log_sigma - data["unreached_squares"] / 2 / np.exp(2 * log_sigma)
        prior = stats.norm.logpdf([log_tau, log_sigma], [0, -2], 4).sum()
        return prior + stats.norm.logpdf(data["y_separate"], 0, sd).sum() + unreached + 3 * (log_tau - log_sigma)

    points = [{"log_tau": np.array([tau]), "window": np.zeros(0), "log_sigma": np.array([-1.0])} for tau in (-1, 0, 2)]
    assert_same_shape("regression", data, points, expected)


def test_local_smoothness_is_the_dense_normal_within_each_set(rng, stan_data, monkeypatch):
    """The composite likelihood: whole covariances within the sets, and variances alone in every other direction."""
    rotations, found = (
        results_of(monkeypatch, gaussian, "rotate"),
        results_of(monkeypatch, gaussian_data, "coupled_sets"),
    )
    t, values = np.linspace(0, 1, 120), rng.standard_normal((150, 120))
    y = values @ (np.abs(t - 0.4) < 0.1) + 0.3 * rng.standard_normal(150)
    fit = quick_regression(funcreg.Curves(values, t, {"y": y}), smoothness="local")
    (rotated,), (sets,) = rotations, found
    assert len(sets.sizes) > 1 and stan_data["n_separate"] > 0 and stan_data["n_unreached"] > 0

    A, walk, priors = fit.observation_matrix().to_numpy(), Interval(t), fit.posterior.account.priors
    unpenalised = np.c_[np.ones(150), A @ walk.lines]
    reached = rotated.basis[:, rotated.n_lines :] @ sets.rotation
    contrasts = np.c_[reached, linalg.null_space(np.c_[unpenalised, reached].T)].T
    np.testing.assert_allclose(contrasts @ contrasts.T, np.eye(150 - 3), atol=1e-8)
    np.testing.assert_allclose(contrasts @ unpenalised, 0, atol=1e-8)
    is_kept = linalg.block_diag(
        *(np.ones((size, size)) for size in sets.sizes), np.eye(len(contrasts) - sum(sets.sizes))
    )
    window = np.arange(120) // 10

    def expected(point):
        (log_tau,), (log_sigma,), local = point["log_tau"], point["log_sigma"], point["window"]
        F = contrasts @ A @ walk.curves(np.diag(np.exp(log_tau + priors["tau"].first + 2 * local[window]))).T
        covariance = is_kept * (F @ F.T) + (np.exp(log_sigma) / priors["sigma"].second) ** 2 * np.eye(len(F))
        prior = stats.norm.logpdf(log_tau, 0, 4) + log_sigma - np.exp(log_sigma) - 0.5 * local @ local
        return prior + stats.multivariate_normal.logpdf(contrasts @ y, cov=covariance)

    points = [
        {"log_tau": rng.normal(1, 1, 1), "window": rng.normal(0, 0.5, 12), "log_sigma": rng.normal(-1, 0.3, 1)}
        for _ in range(3)
    ]
    assert_same_shape("regression", stan_data, points, expected)


def test_the_coupled_glm_is_the_dense_posterior_in_standard_coordinates(rng, stan_data, monkeypatch, tmp_path):
    found = results_of(monkeypatch, glm, "coordinates_of")
    values = rng.standard_normal((200, len(T)))
    y = rng.binomial(1, special.expit(values @ np.sin(6 * T) / 3))
    quick_regression(curves(values, y=y), smoothness="local")
    (coordinates,) = found
    assert stan_data["coupled"]
    directions, score = coordinates.directions, coordinates.score
    window = np.minimum(12 * T, 11).astype(int)

    def field_at(point):
        settings = {"chains": 1, "iter_sampling": 1, "fixed_param": True, "sig_figs": 15, "show_progress": False}
        return program("glm").sample(stan_data, inits=point, output_dir=tmp_path, **settings).stan_variable("field")[0]

    def expected(point):
        (log_tau,), local, field = point["log_tau"], point["window"], field_at(point)
        covariance = directions * np.exp(log_tau + 2 * local[window]) ** 2 @ directions.T + 1e-9 * np.eye(len(field))
        # The coordinates make the working posterior standard normal, and that fixes their Jacobian.
        working = np.linalg.inv(np.linalg.inv(covariance) + np.eye(len(field)))
        deviation = field - working @ score
        assert deviation @ np.linalg.solve(working, deviation) == pytest.approx(point["field_raw"] @ point["field_raw"])
        eta = stan_data["eta_offset"] + coordinates.design @ np.r_[point["fixed"], field]
        return (
            stats.norm.logpdf(log_tau, 0, 2)
            + stats.norm.logpdf(np.r_[local, point["fixed"]]).sum()
            + stats.multivariate_normal.logpdf(field, cov=covariance)
            + 0.5 * np.linalg.slogdet(working)[1]
            + stats.bernoulli.logpmf(y, special.expit(eta)).sum()
        )

    sizes = {"log_tau": 1, "window": 12, "fixed": len(coordinates.fixed), "field_raw": len(directions)}
    points = [{name: rng.normal(0, 0.3, size) for name, size in sizes.items()} for _ in range(3)]
    assert_same_shape("glm", stan_data, points, expected)


def test_the_negative_binomial_ends_at_poissons_density(rng, stan_data):
    """Rounding errors there would trap a chain."""
    counts = rng.poisson(4, 60)
    funcreg.fit_scalar_on_function(curves(noise(rng, 60), y=counts), family="negative-binomial")
    n_fixed = stan_data["n_fixed"]
    n_directions = stan_data["n_directions"]
    point = {"log_tau": [0], "window": [0] * stan_data["n_windows"], "field_raw": [0] * n_directions}
    data = stan_data | {"shape_root": [[0]]}
    densities = [
        program("shaped").log_prob(point | {"fixed_raw": [0] * n_fixed}, data | {"shape_centre": [log_sd]}, sig_figs=12)
        for log_sd in (-8, -15, -20, -30)
    ]
    assert np.ptp([own["lp__"][0] for own in densities]) < 1e-3
