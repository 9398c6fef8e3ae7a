"""A coefficient curve for each group."""

import numpy as np
import pandas as pd
import pytest

import funcreg
from funcreg import InputError
from tests.helpers import T, curves, holds, noise, quick_regression

BETAS = {"a": 4 * np.sin(2 * np.pi * T), "b": 4 * np.sin(2 * np.pi * T) + 6 * T, "c": 0 * T}


def study(n=150, levels="ab", level_of_curves=0):
    rng = np.random.default_rng(3)
    group = np.resize(list(levels), n)
    values = noise(rng, n, 0.05)
    drive = np.trapezoid(values * [BETAS[own] for own in group], T)
    return values + level_of_curves, group, drive + 0.1 * rng.standard_normal(n)


@pytest.fixture(scope="module")
def fit():
    values, group, y = study(levels="abc")
    return quick_regression(curves(values, y=y, group=group), "y ~ A(x) * group")


def test_each_curve_and_each_difference_is_recovered(fit):
    assert fit.terms[:4] == ["x | group=a", "x | group=b", "x | group=c", "x | group: b - a"]
    for level, beta in BETAS.items():
        assert holds(fit.curve(f"x | group={level}"), beta)
    assert holds(fit.curve("x | group: c - b"), -BETAS["b"])
    assert holds(fit.curve("x | group: a - b"), -6 * T)
    assert "above" in set(fit.regions().query("term == 'x | group: b - a'")["kind"])
    np.testing.assert_allclose(fit.draws("x | group: b - a"), fit.draws("x | group=b") - fit.draws("x | group=a"))


def test_a_reopened_fit_predicts_each_row_with_its_own_curve(fit, tmp_path):
    fit.save(tmp_path / "fit")
    reopened = funcreg.load(tmp_path / "fit")
    values, group, y = study(n=30, levels="cba")
    predicted = reopened.predict(curves(values, group=group))
    assert np.abs(predicted["mean"] - y).mean() < 0.15
    assert predicted["unfamiliar"].mean() < 0.2
    pd.testing.assert_frame_equal(reopened.curves(), fit.curves())
    np.testing.assert_array_equal(reopened.draws("x | group: a - c"), fit.draws("x | group: a - c"))
    assert "own coefficient curve" in (tmp_path / "fit" / "report.html").read_text()
    with pytest.raises(InputError, match="no fitted level of 'group' called 'd'"):
        reopened.predict(curves(values, group=["d"] * 30))


def test_the_level_of_the_curves_changes_no_answer_through_a_link():
    means = []
    for level in (0, 500):
        values, group, y = study(n=300, level_of_curves=level)
        answers = y > np.random.default_rng(0).logistic(size=300) / 2
        means.append(quick_regression(curves(values, y=answers, group=group), "y ~ A(x) * group").curves()["mean"])
    np.testing.assert_allclose(*means, atol=0.3)


def test_two_numbers_are_groups_and_a_third_is_unknown():
    values, group, y = study()
    fit = quick_regression(curves(values, y=y, treated=1 * (group == "b")), "y ~ A(x):treated")
    assert holds(fit.curve("x | treated: 1 - 0"), 6 * T)
    with pytest.raises(InputError, match="'treated' is 2, and the fit has curves for 0 and 1"):
        fit.predict(curves(values[:2], treated=[0, 2]))


def test_own_curves_predict_better_than_one():
    values, group, y = study()
    data = curves(values, y=y, group=group)
    options = {"folds": 2, "method": "laplace", "smoothness": "uniform"}
    own, one = (funcreg.cross_validate(data, f"y ~ A(x) {sign} group", **options).summary["rmse"] for sign in "*+")
    assert own < 0.4 * one


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ A(x) * rare", "rare=b has 3 rows"),
        ("y ~ A(x) * age", r"write C\(age\)"),
        ("y ~ A(x) * group * rare", "one factor"),
        ("y ~ A(x):offset(age)", "not with"),
    ],
)
def test_what_cannot_be_fitted_is_named(formula, words):
    values, group, y = study()
    rare = np.where(np.arange(150) < 3, "b", "a")
    with pytest.raises(InputError, match=words):
        quick_regression(curves(values, y=y, group=group, rare=rare, age=np.linspace(20, 60, 150)), formula)
