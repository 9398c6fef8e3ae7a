"""The first-order walk and white noise, against their dense covariances."""

import numpy as np
import pytest

from funcreg.numerics.domains import Cycle, Interval, Windows
from funcreg.numerics.domains.rougher import of_order

POINTS = np.random.default_rng(0).uniform(1, 3, 24).cumsum()
PERIOD = 60.0
DOMAINS = {
    "interval": Interval(POINTS),
    "cycle": Cycle(POINTS, PERIOD),
    "windows": Windows(POINTS, np.array([9])),
}


def dense_covariance(name, order):
    if order == 0:
        return np.diag(1 / DOMAINS[name].shares)
    distance = np.abs(np.subtract.outer(POINTS, POINTS))
    if name == "cycle":
        return -distance * (PERIOD - distance)
    is_first = np.arange(len(POINTS)) < 9
    return -distance * (np.equal.outer(is_first, is_first) | (name == "interval"))


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("name", DOMAINS)
def test_the_prior_is_the_dense_one_less_its_lines_with_unit_mean_variance(rng, name, order):
    base = DOMAINS[name]
    domain = of_order(base, order)
    Z = domain.curves(np.eye(len(POINTS))).T
    without_lines = np.eye(len(POINTS)) - base.lines @ base.lines.T * base.shares
    expected = without_lines @ dense_covariance(name, order) @ without_lines.T
    np.testing.assert_allclose(Z @ Z.T, expected / (base.shares @ np.diag(expected)), atol=1e-10)

    A = rng.standard_normal((5, len(POINTS)))
    np.testing.assert_allclose(domain.observe(A), A @ Z, atol=1e-10)
