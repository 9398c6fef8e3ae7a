"""The Chebyshev series that stands for the curves in both models, against Stan's sums over the curves."""

import numpy as np
import pytest
from scipy import stats

import funcreg
from funcreg.engine import sampling
from funcreg.engine.compiling import program
from funcreg.models.curve.adaptive import scales as adaptive
from funcreg.models.curve.kernel import scales
from funcreg.models.curve.kernel.coefficients import CoefficientPrior
from funcreg.models.curve.kernel.series import Observations
from funcreg.numerics.splines import SplineBasis
from tests.helpers import T, curves, noise


@pytest.fixture
def runs(monkeypatch):
    """The data and the method of each run of Stan."""
    seen = []

    def spy(name, data, start, run, **keywords):
        seen.append((data, run.method))
        return sampling.sample(name, data, start, run, **keywords)

    monkeypatch.setattr(scales, "sample", spy)
    monkeypatch.setattr(adaptive, "sample", spy)
    return seen


def noisy(rng, n_curves, share_seen):
    values = np.sin(5 * T) + noise(rng, n_curves) + 0.3 * rng.standard_normal((n_curves, len(T)))
    return curves(np.where(rng.random(values.shape) < share_seen, values, np.nan))


@pytest.mark.parametrize(("n_curves", "share_seen"), [(120, 0.25), (50, 1)])
def test_the_series_gives_the_density_of_the_curves(rng, runs, monkeypatch, n_curves, share_seen):
    monkeypatch.setattr(scales, "COSTLY", 0)
    fit = funcreg.fit_mean(noisy(rng, n_curves, share_seen), residual="kernel")
    (exact, _), (series, _) = runs[0], runs[-1]
    assert fit.summary["converged"] and series["n_series"] == 0 < exact["n_series"]
    for excess, ratio in series["box_centre"] + series["box_half_width"] * rng.uniform(-0.6, 0.6, (3, 2)):
        point = {"log_total": 0.1, "log_excess": excess, "log_ratio": ratio, "log_tau": [0.3] * exact["n_tau"]}
        ours, theirs = (program("kernel").log_prob(point, data, sig_figs=12).iloc[0] for data in (series, exact))
        np.testing.assert_allclose(ours, theirs, atol=0.01, rtol=1e-5)


@pytest.mark.parametrize(("sizes", "n_channels"), [((12, 9), 1), ((150, 5), 2)])
def test_the_series_gives_the_density_of_the_adaptive_model(rng, runs, sizes, n_channels):
    values = np.stack([noise(rng, sum(sizes)) * (1 + 3 * T) for _ in range(n_channels)], axis=2)
    values += 0.2 * rng.standard_normal(values.shape)
    fit = funcreg.fit_function_on_scalar(funcreg.Curves(values, T, {"group": np.repeat(["a", "b"], sizes)}), "group")
    (exact, _), (series, _) = runs[0], runs[-1]
    assert fit.summary["converged"] and exact["n_terms"][0] == 0 < series["n_terms"][0]
    for alpha, rho, sigma, delta in fit.posterior.subjects.scales[::500]:
        logs = np.log([np.hypot(alpha, sigma), rho - exact["rho_floor"], sigma / alpha, delta])
        point = dict(zip(adaptive.START, logs))
        ours, theirs = (program("adaptive").log_prob(point, data, sig_figs=12).iloc[0] for data in (series, exact))
        np.testing.assert_allclose(ours, theirs, atol=0.01, rtol=1e-4)


def test_the_series_is_judged_by_the_dense_normal_density(rng):
    values = noise(rng, 4) + 0.3 * rng.standard_normal((4, len(T)))
    basis = SplineBasis.of_size(6, T, cyclic=False)
    observed = Observations(
        times=np.tile(T, (4, 1)), values=values, rows=np.ones((4, 1)), basis=basis, rotation=np.eye(6)
    )
    alpha = 1.3
    prior_sd = np.linspace(0.5, 2, 6)
    root_of_mean = np.tile(basis.at(T), (4, 1)) * prior_sd
    prior = CoefficientPrior(rotation=np.eye(6), sd=prior_sd, tau_of=np.zeros(6, int), n_tau=0)
    sampler = scales.ScaleSampler(
        batches=observed.merged_batches(), scale_priors=[], coefficient_prior=prior, rho_floor=0, prior_only=False
    )
    differences = []
    for rho, ratio in [(0.1, 0.2), (0.2, 0.5), (0.05, 1)]:
        sums = sampler.sums(np.log([[rho], [ratio]])).ravel()
        logs = np.log([alpha * np.hypot(1, ratio), rho, ratio]).reshape(3, 1, 1)
        drawn = sampling.Sample(draws=dict(zip(scales.START, logs)), verdict=None)
        S = alpha**2 * (np.exp(-0.5 * np.subtract.outer(T, T) ** 2 / rho**2) + ratio**2 * np.eye(len(T)))
        dense = stats.multivariate_normal.logpdf(
            values.ravel(), cov=np.kron(np.eye(4), S) + root_of_mean @ root_of_mean.T
        )
        differences.append(sampler.log_likelihood(sums, drawn, 0) - dense)
    assert np.ptp(differences) < 1e-5


@pytest.mark.parametrize(("residual", "model"), [("kernel", scales), ("adaptive", adaptive)])
@pytest.mark.parametrize(("setting", "too_small"), [("n_terms", 2), ("margin", 0.3)])
def test_stan_works_from_the_curves_where_the_series_does_not_serve(
    rng, runs, monkeypatch, residual, model, setting, too_small
):
    monkeypatch.setattr(model, "COSTLY", 0)
    monkeypatch.setattr(model.ScaleSampler, setting, (too_small,) * len(model.ScaleSampler.margin))
    fit = funcreg.fit_mean(noisy(rng, 6, 1), residual=residual)
    data, method = runs[-1]
    assert fit.summary["converged"] and not np.any(data["n_terms"]) and method == "nuts" and len(runs) > 1
