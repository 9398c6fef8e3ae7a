"""--baseline, --between and --points, against the same by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import savgol_filter

import funcreg
from funcreg.cli.main import main
from funcreg.numerics.domains import Windows
from funcreg.numerics.splines import SplineBasis
from tests.helpers import DATA, T, curves, long_table, noise, quick_comparison, quick_mean, quick_regression, warned

AXIS = np.arange(30) * 0.1
WINDOWS = [(0.3, 1.2), (1.4, 2.7)]  # too near each other for the hole to be told from the axis
KEPT = np.r_[3:13, 14:28]


def test_a_baseline_and_a_window_are_those_taken_by_hand(rng):
    values = noise(rng, 12)
    chosen = quick_mean(funcreg.Curves(values, AXIS), baseline=(0, 0.3), between=(0.6, 2.3))
    by_hand = quick_mean(funcreg.Curves((values - values[:, :4].mean(1, keepdims=True))[:, 6:24], AXIS[6:24]))
    pd.testing.assert_frame_equal(chosen.curves(), by_hand.curves(), atol=1e-4)


def test_no_region_area_or_line_crosses_the_hole(rng, tmp_path):
    group = np.repeat(["a", "b"], 8)
    values = 0.1 * noise(rng, 16) + (group == "b")[:, None]
    quick_comparison(funcreg.Curves(values, AXIS, {"g": group}), "g", between=WINDOWS, out=tmp_path, no_plots=True)
    fit = funcreg.load(tmp_path)
    np.testing.assert_allclose(fit.regions()[["start", "end"]], WINDOWS)
    area = sum(np.trapezoid(values[8:, part], AXIS[part]).mean() for part in (KEPT[:10], KEPT[10:]))
    assert fit.per_curve("area").set_index("term")["mean"]["g=b"] == pytest.approx(area)
    assert fit.feature("g=b", "area").mean() == pytest.approx(area, abs=0.01)
    for line in fit.plot()["effect-1"].axes[0].lines[1:]:
        assert not line.get_xdata().min() < 1.3 < line.get_xdata().max()


@pytest.mark.parametrize("n_interior", [0, 3, 16])
def test_each_spline_lies_in_one_window(n_interior):
    t = (AXIS[KEPT] - 0.3) / 2.4
    basis = SplineBasis.with_knots(n_interior, t, False, t[None, 9:11])
    values = basis.at(t)
    assert values.shape[1] == basis.size == np.linalg.matrix_rank(values) == n_interior + 8
    assert not (values[:10].any(0) & values[10:].any(0)).any()
    np.testing.assert_allclose(values.sum(1), 1)
    smooth, _ = basis.smooth_and_rough()
    step = values[10:].any(0).astype(float)
    np.testing.assert_allclose(smooth @ np.linalg.lstsq(smooth, step)[0], step, atol=1e-8)


@pytest.mark.parametrize("residual", ["kernel", "adaptive"])
def test_a_jump_between_the_windows_is_not_smoothed(rng, residual):
    values = 0.1 * noise(rng, 12, 0.3) + rng.normal(0, 0.02, (12, 30)) + 5 * (AXIS > 1.3)
    fit = quick_mean(funcreg.Curves(values, AXIS), between=WINDOWS, knots=2, residual=residual)
    np.testing.assert_allclose(fit.curve()["mean"], values.mean(0)[KEPT], atol=0.03)


def test_curves_may_differ_in_length_beyond_the_window(rng):
    table = long_table([(T[:n], noise(rng, 1).T[:n]) for n in rng.integers(16, 31, 12)], ["x"])
    fit = quick_mean(table, between=(0, 0.5))
    assert (fit.summary["n_points"], fit.summary["warnings"]) == (15, [])
    assert len(funcreg.compare(fit, table).table) == 12
    with pytest.raises(funcreg.InputError, match="different spans"):
        quick_mean(table, between=(0, 1))


def test_sparse_curves_with_nothing_in_the_windows_are_counted(rng):
    times = np.sort(rng.uniform(0, 10, (60, 4)))
    table = long_table([(t, rng.normal(t, 0.3)[:, None]) for t in times], ["x"])
    fit = quick_mean(table, between=[(0, 2), (7, 9)])
    is_within = (times <= 2) | ((times >= 7) & (times <= 9))
    assert len(fit.fitted()) == is_within.sum()
    assert warned(fit, f"Left out {(~is_within.any(1)).sum()} curves with no value from 0 to 2 and from 7 to 9")
    np.testing.assert_allclose(fit.curve()["mean"], fit.curve()["t"], atol=0.4)


def test_a_curve_with_no_baseline_is_counted(rng):
    values = noise(rng, 8)
    values[2, :5] = np.nan
    fit = quick_mean(curves(values), baseline=(0, 0))
    assert fit.summary["n_curves"] == 7
    assert warned(fit, "Left out 1 curve with no value in the baseline")
    assert not fit.fitted().query("t == 0")["observed"].any()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"between": (5, 6)}, "runs from 0 to 1"),
        ({"between": (0.6, 0.2)}, "the lower one first"),
        ({"between": (10, 60), "normalise": "time"}, "Write 25% as 0.25"),
        ({"baseline": (-2, -1)}, "holds 0 points"),
        ({"value_label": ["a", "b"]}, "2 times for 1 channel"),
    ],
)
def test_a_wrong_window_or_label_is_named(rng, options, words):
    with pytest.raises(funcreg.InputError, match=words):
        quick_mean(curves(noise(rng, 8)), **options)


def test_the_walks_of_windows_are_independent_and_of_unit_size():
    domain = Windows(np.r_[np.linspace(0, 1, 200), np.linspace(3, 5, 300)], np.array([200]))
    Z = domain.curves(np.eye(500)).T
    assert not (Z @ Z.T)[:200, 200:].any()
    assert domain.shares @ (Z**2).sum(1) == pytest.approx(1, abs=0.01)
    np.testing.assert_allclose(domain.observe(np.eye(500)), Z, atol=1e-10)
    np.testing.assert_allclose(domain.lines.T @ (domain.shares[:, None] * domain.lines), np.eye(4), atol=1e-10)
    np.testing.assert_allclose(domain.lines[:, 0], 1)


def test_a_regression_integrates_over_the_windows_alone(rng, tmp_path):
    values = noise(rng, 80, 0.05)
    first, second = (np.trapezoid(values[:, part], AXIS[part]) for part in (KEPT[:10], KEPT[10:]))
    data = funcreg.Curves(values, AXIS, {"y": 2 * first - second + rng.normal(0, 0.01, 80)})
    quick_regression(data, between=WINDOWS, axis_label="depth (m)", out=tmp_path, no_plots=True)
    fit = funcreg.load(tmp_path)
    np.testing.assert_allclose(fit.curve()["mean"], np.repeat([2, -1], [10, 14]), atol=0.05)
    np.testing.assert_allclose(fit.predict(data)["mean"], fit.fitted()["fitted"])
    assert fit.plot()["beta"].axes[-1].get_xlabel() == "depth (m)"


def test_savgol_takes_each_window_by_itself(rng):
    values = noise(rng, 30)
    data = funcreg.Curves(values, AXIS, {"y": rng.random(30)})
    A = quick_regression(data, "y ~ A(savgol(x, 5))", between=WINDOWS).observation_matrix().to_numpy()
    np.testing.assert_allclose(A[:, 1:9], 0.1 * savgol_filter(values[:, 3:13], 5, 2)[:, 1:9])


def test_the_command_takes_windows_and_points(tmp_path):
    options = ["--between", "0", "0.3", "--between", "0.5", "1", "--baseline", "-1", "0.1", "--points", "21"]
    main(
        [
            "fit-mean",
            str(DATA / "trajectories.csv"),
            *options,
            "--no-plots",
            "--method",
            "laplace",
            "--out",
            str(tmp_path),
        ]
    )
    np.testing.assert_allclose(funcreg.load(tmp_path).curve()["t"], np.r_[0:7, 10:21] / 20)
