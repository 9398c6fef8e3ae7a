"""Whole posteriors, against the plain Stan programs that sample every coefficient."""

import numpy as np
import pytest

import funcreg
from benchmarks import plain
from tests.helpers import T, curves


def assert_same_posterior(fit, theirs):
    ours = {"curve": fit.draws()[:, 0], **fit.posterior.account.parameters}
    for name, draws in theirs.items():
        mine, other = (ours[name], draws) if name == "curve" else (np.log(ours[name]), np.log(draws))
        assert np.max(np.abs(mine.mean(0) - other.mean(0)) / other.std(0)) < 0.2, name
        assert mine.std(0) / other.std(0) == pytest.approx(1, abs=0.15), name


def test_kernel_model():
    values, t = plain.worked_example()
    fit = funcreg.fit_mean(funcreg.Curves(values, t), residual="kernel", knots=10, prior=plain.WORKED_PRIORS)
    assert_same_posterior(fit, plain.plain_kernel(values, t, metric="dense_e", iter_warmup=500, iter_sampling=500))


def test_regression(rng):
    values = rng.standard_normal((60, len(T)))
    y = 3 + np.trapezoid(values * 8 * np.sin(7 * T), T) + 0.7 * rng.standard_normal(60)
    fit = funcreg.fit_scalar_on_function(curves(values, y=y), smoothness="uniform")
    assert_same_posterior(fit, plain.plain_regression(fit, adapt_delta=0.95, iter_warmup=500))
