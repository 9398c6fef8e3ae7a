"""The Chebyshev series that stands for the curves in the kernel model, against Stan's sums over the curves."""

import numpy as np
import pytest
from scipy import stats

import funcreg
from funcreg.engine import sampling
from funcreg.engine.compiling import program
from funcreg.models.curve.kernel import chebyshev, scales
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


def test_the_series_is_judged_by_the_dense_normal_density(rng):
    values = noise(rng, 4) + 0.3 * rng.standard_normal((4, len(T)))
    basis = SplineBasis.of_size(6, T, cyclic=False)
    observed = Observations(
        times=np.tile(T, (4, 1)), values=values, rows=np.ones((4, 1)), basis=basis, rotation=np.eye(6)
    )
    alpha = 1.3
    prior_sd = np.linspace(0.5, 2, 6)
    root_of_mean = np.tile(basis.at(T), (4, 1)) * prior_sd
    differences = []
    for rho, ratio in [(0.1, 0.2), (0.2, 0.5), (0.05, 1)]:
        (sums,) = chebyshev.exact_sums(observed.merged_batches(), np.log([[rho, ratio]]), rho_floor=0)
        S = alpha**2 * (np.exp(-0.5 * np.subtract.outer(T, T) ** 2 / rho**2) + ratio**2 * np.eye(len(T)))
        dense = stats.multivariate_normal.logpdf(
            values.ravel(), cov=np.kron(np.eye(4), S) + root_of_mean @ root_of_mean.T
        )
        differences.append(chebyshev.log_likelihood(sums, alpha, prior_sd) - dense)
    assert np.ptp(differences) < 1e-5


@pytest.mark.parametrize("fault", ["coarse series", "small box"])
def test_stan_works_from_the_curves_where_the_series_does_not_serve(rng, runs, monkeypatch, fault):
    monkeypatch.setattr(scales, "COSTLY", 0)
    monkeypatch.setattr(chebyshev, *(("N_TERMS", 2) if fault == "coarse series" else ("BOX_MARGIN", 0.3)))
    fit = funcreg.fit_mean(noisy(rng, 6, 1), residual="kernel")
    data, method = runs[-1]
    assert fit.summary["converged"] and (data["n_terms"], method) == (0, "nuts")
