"""Scalar regressions with no options, on data that could mislead them."""

import numpy as np
import pandas as pd
import pytest

from tests.helpers import DATA, T, curves, holds, noise, quick_regression, warned

BETA = 6 * np.sin(2 * np.pi * T)


def integral(values):
    return np.trapezoid(values * BETA, T)


def means_of(fit):
    return fit.parameters().set_index("name")["mean"]


def test_measurements_get_an_intercept_only_where_they_have_an_offset(rng):
    values = rng.standard_normal((60, len(T)))
    y = values @ BETA + 0.1 * rng.standard_normal(60)
    assert "intercept" not in means_of(quick_regression(curves(values, y=y), measure="matrix"))
    shifted = curves(values, y=y + 5)
    assert means_of(quick_regression(shifted, measure="matrix"))["intercept"] == pytest.approx(5, abs=0.06)
    assert warned(quick_regression(shifted, "y ~ 0 + A(x)", measure="matrix"), "has an offset")
    counts = curves(values, y=rng.poisson(np.exp(2 + y / 50)))
    assert means_of(quick_regression(counts, measure="matrix", family="poisson"))["intercept"] == pytest.approx(
        2, abs=0.2
    )
    fourier = pd.read_csv(DATA / "measurements.csv")
    assert means_of(quick_regression(fourier.assign(y=fourier["y"] + 2)))["intercept"] == pytest.approx(2, abs=0.03)


def test_outliers_do_not_hide_each_other(rng):
    values = noise(rng, 60, 0.05)
    is_wrong = np.arange(60) < 10
    y = integral(values) + 0.1 * rng.standard_normal(60)
    assert not warned(quick_regression(curves(values, y=y)), "outlying")
    assert warned(quick_regression(curves(values, y=y + 5 * is_wrong)), "10 outlying")
    counts = rng.poisson(np.exp(3 + y / 8)) * np.where(np.arange(60) < 5, 30, 1)
    assert warned(quick_regression(curves(values, y=counts), family="poisson"), "5 outlying")


@pytest.mark.parametrize("subject", ["none", "subject"])
def test_the_prior_has_not_seen_the_response(rng, subject):
    dose = rng.standard_normal(60)
    data = curves(noise(rng, 60), y=50 * dose + rng.standard_normal(60), dose=dose, subject=np.arange(60) % 6)
    prior = quick_regression(data, "y ~ A(x) + dose", prior_only=True, subject=subject).parameters().set_index("name")
    assert prior.loc["dose", "lower"] < -50 and prior.loc["dose", "upper"] > 50
    assert abs(prior.loc["dose", "mean"]) < 0.1 * prior.loc["dose", "sd"]


def test_separation_does_not_move_the_prior(rng):
    values = noise(rng, 60, 0.05)
    outcomes = (integral(values) > 0, rng.uniform(size=60) > 0.5)
    separated, unrelated = (quick_regression(curves(values, y=y), prior_only=True) for y in outcomes)
    assert separated.posterior.account.priors == unrelated.posterior.account.priors


@pytest.mark.parametrize("subject", ["none", "subject"])
def test_a_link_needs_no_intercept_and_no_covariate(rng, subject):
    values = noise(rng, 300, 0.05)
    data = curves(values, y=integral(values) + rng.logistic(size=300) > 0, subject=np.arange(300) % 6)
    assert holds(quick_regression(data, "y ~ 0 + A(x)", subject=subject).curve(), BETA)
    # On a cycle, and after snv, beta has no free line either.
    assert not quick_regression(data, "y ~ 0 + A(snv(x))", subject=subject, period=1 + T[1]).regions().empty


@pytest.mark.parametrize(("formula", "n_classes"), [("y ~ A(x)", 2), ("y ~ 0 + A(x)", 2), ("y ~ A(x)", 3)])
def test_a_covariate_may_be_called_intercept(rng, formula, n_classes):
    values = noise(rng, 80, 0.05)
    y = np.array([*"abc"])[rng.integers(n_classes, size=80)]
    dose, age = rng.normal(3, 1, (2, 80))
    usual, awkward = (
        means_of(quick_regression(curves(values, y=y, dose=dose, **{name: age}), f"{formula} + dose + {name}"))
        for name in ("age", "intercept")
    )
    assert awkward.index.tolist() == [name.replace("age", "intercept (covariate)") for name in usual.index]
    np.testing.assert_allclose(awkward, usual)
