import arviz
import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter

import funcreg
from funcreg.engine import sampling, verdict
from funcreg.engine.diagnostics import effective_size, rhat
from tests.helpers import DATA, warned


@pytest.mark.parametrize(("memory", "offset"), [(0, 0), (0.8, 0), (0.5, 0.5)])
def test_diagnostics_match_arviz(rng, memory, offset):
    chains = lfilter([1], [1, -memory], rng.standard_normal((4, 500))) + offset * np.arange(4)[:, None]
    assert rhat(chains) == pytest.approx(arviz.rhat(chains), abs=1e-6)
    assert effective_size(chains) == pytest.approx(arviz.ess(chains), rel=0.05)


@pytest.mark.parametrize(
    ("written", "distribution"),
    [
        ("gamma(5,15)", stats.gamma(5, scale=1 / 15)),
        ("normal(0,0.2)", stats.halfnorm(scale=0.2)),
        ("lognormal(-1,0.5)", stats.lognorm(0.5, scale=np.exp(-1))),
        ("exponential(4)", stats.expon(scale=0.25)),
        ("inv_gamma(3,2)", stats.invgamma(3, scale=2)),
        ("cauchy(0,0.3)", stats.halfcauchy(scale=0.3)),
    ],
)
def test_priors_are_in_the_users_units(rng, written, distribution):
    data = funcreg.Curves(30 * rng.standard_normal((5, 12)), 7 * np.arange(12))
    fit = funcreg.fit_mean(data, prior_only=True, prior=[f"alpha={written}", f"rho={written}", "a=normal(2,3)"])
    for name in ("alpha", "rho"):
        assert stats.kstest(fit.posterior.account.parameters[name], distribution.cdf).statistic < 0.07
    assert (fit.coefficients().mean(), fit.coefficients().std()) == pytest.approx((2, 3), abs=0.1)


@pytest.mark.parametrize("written", ["rho", "rho=beta(1,2)", "rho=gamma(1)", "rho=gamma(-1,2)", "roh=gamma(1,2)"])
def test_wrong_priors(written):
    with pytest.raises(funcreg.InputError, match="prior"):
        funcreg.fit_mean(DATA / "trajectories.csv", prior=written)


def test_a_fit_runs_longer_before_it_gives_up(monkeypatch):
    monkeypatch.setattr(verdict, "SMALLEST_ESS", 10**6)
    monkeypatch.setattr(sampling, "TRIES", ((75, 1), (100, 2)))
    fit = funcreg.fit_mean(DATA / "trajectories.csv")
    assert (fit.summary["converged"], fit.summary["sampler"]["tries"]) == (False, 2)
    assert warned(fit, "did not converge")


def test_a_seed_fixes_the_numbers(mean_fit):
    again, other = (funcreg.fit_mean(DATA / "trajectories.csv", seed=seed) for seed in (1, 2))
    assert again.curves().equals(mean_fit.curves())
    assert again.parameters().equals(mean_fit.parameters())
    assert not other.parameters().equals(mean_fit.parameters())


def test_a_fault_of_our_own_is_not_blamed_on_stan(monkeypatch):
    monkeypatch.setattr(verdict, "rhat", lambda chains: int("our own"))
    with pytest.raises(ValueError, match="our own"):
        funcreg.fit_mean(DATA / "trajectories.csv")


def test_a_run_that_stan_refuses_gives_its_reason():
    run = sampling.Run(method="laplace", seed=1, cores=1)
    with pytest.raises(funcreg.ToolchainError, match="adaptive program failed.*variable does not exist"):
        sampling.sample("adaptive", {}, {"unknown": 0.0}, run)
