"""These hold with ArviZ 0.x and 1.x alike."""

import arviz
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import funcreg
from funcreg.results import log_likelihood
from tests.helpers import DATA, ROOT, T, curves, noise, quick_comparison, quick_mean, quick_regression


def flat(variable):
    return variable.to_numpy().reshape(-1, *variable.shape[2:])


def pointwise(fit, **options):
    (variable,) = fit.to_arviz(**options).log_likelihood.data_vars.values()
    return flat(variable)


def test_a_reopened_fit_gives_the_samplers_statistics_and_the_log_likelihood(spectra_fit, tmp_path):
    spectra_fit.save(tmp_path, no_plots=True)
    fresh, reopened = spectra_fit.to_arviz(), funcreg.load(tmp_path).to_arviz()
    for group in ("posterior", "sample_stats", "log_likelihood"):
        for name, variable in fresh[group].data_vars.items():
            np.testing.assert_array_equal(reopened[group][name], variable)
    statistics = reopened.sample_stats
    assert statistics["diverging"].dtype == bool
    assert statistics["diverging"].sum() == spectra_fit.summary["sampler"]["divergences"]
    assert (statistics["step_size"].std("draw") < 1e-12).all()
    assert (statistics["energy"] >= -statistics["lp"]).all()
    loo = arviz.loo(reopened)
    elpd = loo.elpd if hasattr(loo, "elpd") else loo.elpd_loo
    assert elpd == pytest.approx(spectra_fit.summary["loo"]["elpd"], abs=2)


@pytest.mark.parametrize("family", ["gaussian", "bernoulli", "poisson"])
def test_the_log_likelihood_of_rows_is_scipys(rng, family):
    x, dose, exposure = noise(rng, 40), rng.standard_normal(40), rng.uniform(1, 3, 40)
    y = {"gaussian": dose + rng.standard_normal(40), "bernoulli": rng.integers(0, 2, 40), "poisson": rng.poisson(3, 40)}
    data = curves(x, y=y[family], dose=dose, exposure=exposure)
    fit = quick_regression(data, "y ~ A(x) + dose + offset(log(exposure))", family=family)
    drawn = fit.posterior.coefficients
    eta = fit.draws()[:, 0] @ fit.observation_matrix().to_numpy().T + np.log(exposure)
    eta += drawn.fixed[:, :1] + drawn.fixed[:, 1:] * dose
    if family == "gaussian":
        expected = stats.norm(eta, fit.posterior.sigma[:, None]).logpdf(y[family])
    elif family == "bernoulli":
        expected = stats.bernoulli(1 / (1 + np.exp(-eta))).logpmf(y[family])
    else:
        mean = np.exp(eta)
        expected = stats.poisson(mean).logpmf(y[family])
        if excess := fit.posterior.excess:
            variance = (1 + excess["burst_sd"][:, None] ** 2) * mean + (excess["rate_sd"][:, None] * mean) ** 2
            expected = stats.nbinom(mean**2 / (variance - mean), mean / variance).logpmf(y[family])
    np.testing.assert_allclose(pointwise(fit), expected, atol=1e-4)


def test_the_log_likelihood_of_grouped_rows_uses_their_own_level(rng):
    subject = np.arange(48) // 6
    y = 5 * rng.standard_normal(8)[subject] + rng.standard_normal(48)
    fit = quick_regression(curves(noise(rng, 48), y=y, subject=[f"s{number}" for number in subject]))
    assert pointwise(fit).mean() == pytest.approx(stats.norm.logpdf(1), abs=0.4)


def test_the_log_likelihood_of_the_kernel_models_curves_is_scipys(rng):
    values = noise(rng, 8) + 0.1 * rng.standard_normal((8, len(T)))
    values[2, 5:9] = np.nan
    fit = quick_mean(funcreg.Curves(values, 7 * T), residual="kernel")
    ours, means, parameters = pointwise(fit), fit.draws()[:, 0], fit.posterior.account.parameters
    for draw in (0, 1999):
        alpha, rho, sigma = (parameters[name][draw] for name in ("alpha", "rho", "sigma"))
        covariance = alpha**2 * np.exp(-0.5 * (7 * (T[:, None] - T) / rho) ** 2) + sigma**2 * np.eye(len(T))
        for curve, own in enumerate(values):
            seen = ~np.isnan(own)
            normal = stats.multivariate_normal(means[draw, seen], covariance[np.ix_(seen, seen)])
            assert ours[draw, curve] == pytest.approx(normal.logpdf(own[seen]), abs=1e-3)


def test_a_costly_log_likelihood_must_be_asked_for(spectra_fit, monkeypatch):
    monkeypatch.setattr(log_likelihood, "MOST_ROWS", 10)
    assert not hasattr(spectra_fit.to_arviz(), "log_likelihood")
    assert pointwise(spectra_fit, log_likelihood=True).shape == (2000, len(pd.read_csv(DATA / "spectra.csv")))


def test_names_with_a_slash_and_a_fit_with_neither_group(rng):
    fit = quick_comparison(curves(noise(rng, 10), speed=["1 m/s", "2 m/s"] * 5), "speed")
    data = fit.to_arviz()
    names = [name.replace("\u2215", "/") for name in data.posterior.data_vars]
    assert names[-len(fit.terms) :] == fit.terms
    assert not hasattr(data, "sample_stats") and not hasattr(data, "log_likelihood")
    with pytest.raises(funcreg.InputError, match="no log likelihood"):
        fit.to_arviz(log_likelihood=True)


@pytest.mark.parametrize("kind", ["gaussian", "poisson", "points", "kernel", "sparse"])
def test_a_fit_of_format_1_has_its_log_likelihood(kind):
    fit = funcreg.load(ROOT / "tests" / "saved" / "format-1" / kind)
    values = pointwise(fit)
    assert values.shape == (2000, fit.summary["n_curves"]) and np.isfinite(values).all()
