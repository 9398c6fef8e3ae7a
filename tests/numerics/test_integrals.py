"""Splines, kernels, quadrature and the random walk, against dense formulas and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.interpolate import BSpline

from funcreg.numerics.domains import Cycle, Interval
from funcreg.numerics.kernels import kernel_root
from funcreg.numerics.quadrature import fourier_rows, interval_rows, point_rows, trapezoid_weights
from funcreg.numerics.splines import SplineBasis

grids = st.builds(
    lambda seed, n: np.random.default_rng(seed).uniform(0.1, 2, n).cumsum(), st.integers(0, 99), st.integers(4, 40)
)


@given(grids)
def test_a_constant_integrates_to_the_length(t):
    assert trapezoid_weights(t).sum() == pytest.approx(t[-1] - t[0])
    assert trapezoid_weights(t, period=100).sum() == pytest.approx(100)


def test_measurement_rows_are_exact_for_a_piecewise_linear_beta(rng):
    grid, beta = np.linspace(2, 5, 41), rng.standard_normal(41)

    def integral(weight, low, high):
        return quad(
            lambda t: weight(t) * np.interp(t, grid, beta),
            low,
            high,
            points=grid[(grid > low) & (grid < high)],
            limit=200,
        )[0]

    assert point_rows(grid, np.array([3.21])) @ beta == pytest.approx(np.interp(3.21, grid, beta))
    assert interval_rows(grid, np.array([2.3]), np.array([4.01])) @ beta == pytest.approx(
        integral(lambda t: 1, 2.3, 4.01) / 1.71
    )
    wave = integral(lambda t: np.cos(2 * np.pi * 1.1 * t + 0.4), 2, 5)
    assert fourier_rows(grid, np.array([1.1]), np.array([0.4])) @ beta == pytest.approx(wave)


@given(grids)
def test_the_walk_is_its_dense_matrix(t):
    walk = Interval(t)
    Z = np.subtract.outer(walk.t, walk.t).clip(0) * np.sqrt(420 * walk.shares)
    line = np.c_[np.ones(len(t)), walk.t]
    Z -= line @ np.linalg.solve(line.T * walk.shares @ line, line.T * walk.shares @ Z)
    np.testing.assert_allclose(walk.curves(np.eye(len(t))).T, Z, atol=1e-9)
    np.testing.assert_allclose(walk.observe(np.eye(len(t))), Z, atol=1e-9)


@pytest.mark.parametrize("period", [None, 1.0])
def test_the_walk_has_unit_variance_on_a_fine_grid(period):
    t = np.arange(400) / 400
    walk = Cycle(t, period) if period else Interval(t)
    Z = walk.curves(np.eye(400)).T
    np.testing.assert_allclose(walk.observe(np.eye(400)), Z, atol=1e-9)
    assert walk.shares @ (Z**2).sum(1) == pytest.approx(1, rel=0.01)
    if period:
        np.testing.assert_allclose(np.roll(Z @ Z.T, (90, 90), (0, 1)), Z @ Z.T, atol=1e-8)


@given(grids, st.integers(0, 12))
def test_splines_match_scipy(grid, n_interior):
    t = (grid - grid[0]) / np.ptp(grid)
    basis = SplineBasis.with_knots(n_interior, t, cyclic=False)
    np.testing.assert_allclose(
        basis.at(t), BSpline.design_matrix(t, np.r_[0, 0, 0, basis.knots, 1, 1, 1], 3).toarray(), atol=1e-12
    )


def test_cyclic_splines_close_smoothly():
    values = SplineBasis.of_size(7, np.linspace(0, 1, 30) ** 2, cyclic=True).at(np.array([0, 1e-7, 1 - 1e-7, 1]))
    np.testing.assert_allclose(values[0], values[3], atol=1e-12)
    np.testing.assert_allclose(values[1] - values[0], values[3] - values[2], atol=1e-10)
    np.testing.assert_allclose(values.sum(1), 1)


@pytest.mark.parametrize("cyclic", [False, True])
def test_kernel_root(cyclic):
    t = np.linspace(0, 1, 200)
    lag = np.subtract.outer(t, t)
    root = kernel_root(t, 0.07, cyclic)
    np.testing.assert_allclose(
        root.T @ root, np.exp(-0.5 * (np.sin(np.pi * lag) / np.pi if cyclic else lag) ** 2 / 0.07**2), atol=2e-4
    )
    assert len(root) < 50


@given(grids, st.integers(0, 12))
def test_the_penalty_leaves_straight_lines_free(grid, n_interior):
    t = (grid - grid[0]) / np.ptp(grid)
    basis = SplineBasis.with_knots(n_interior, t, cyclic=False)
    fine = np.linspace(0, 1, 50)
    np.testing.assert_allclose(np.diff(basis.at(fine) @ basis.smooth_and_rough()[0], 2, axis=0), 0, atol=1e-7)
