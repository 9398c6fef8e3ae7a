"""The reweighted quadratic expansion of a likelihood, against Stan's draws from the likelihood itself."""

import numpy as np
import pytest
from scipy import special

import funcreg
from funcreg.models.scalar.glm import many_rows, model
from tests.helpers import T, curves


def fitted(monkeypatch, data, family, costly):
    """The fit, and whether it came from the expansion."""
    results = []

    def spy(*arguments):
        results.append(many_rows.sample_expanded(*arguments))
        return results[-1]

    monkeypatch.setattr(model, "sample_expanded", spy)
    monkeypatch.setattr(many_rows, "COSTLY_DESIGN", costly)
    return funcreg.fit_scalar_on_function(data, family=family, smoothness="uniform"), results[0] is not None


def study(rng, family, n_rows, size):
    values = rng.standard_normal((n_rows, len(T)))
    eta = size * values @ np.sin(6 * T) - 1
    return curves(values, y=rng.poisson(np.exp(eta)) if family == "poisson" else rng.binomial(1, special.expit(eta)))


@pytest.mark.parametrize("family", ["bernoulli", "poisson"])
def test_the_posterior_is_the_exact_one(rng, monkeypatch, family):
    data = study(rng, family, n_rows=1500, size=0.2)
    ours, is_expanded = fitted(monkeypatch, data, family, costly=0)
    exact, _ = fitted(monkeypatch, data, family, costly=np.inf)
    assert is_expanded
    sd = exact.draws().std(0)
    assert np.abs((ours.draws().mean(0) - exact.draws().mean(0)) / sd).max() < 0.15
    assert ours.draws().std(0) / sd == pytest.approx(1, abs=0.1)


def test_a_likelihood_that_is_far_from_normal_is_sampled_as_it_is(rng, monkeypatch):
    fit, is_expanded = fitted(monkeypatch, study(rng, "bernoulli", n_rows=60, size=1), "bernoulli", costly=0)
    assert fit.summary["converged"] and not is_expanded
