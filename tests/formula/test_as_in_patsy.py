"""A formula means what it means in patsy, or is refused."""

import numpy as np
import pandas as pd
import patsy
import pytest

import funcreg
from funcreg.curves.dataset import covariates_alone
from funcreg.formula.coding import coding_of
from funcreg.formula.parsing import parse_formula
from funcreg.formula.variables import Variable, learn_variables, values_of
from tests.helpers import curves, noise, quick_comparison, quick_regression

CODINGS = ["Treatment(1)", "Treatment(-1)", "Treatment", "Sum", "Sum(0)", "Sum(omit=1)", "Poly", "Helmert", "Diff()"]
FACTORS = {
    "g": [
        "g",
        "C(g, Treatment('x'))",
        "C(g, Poly([1, 2, 5]), levels=['z', 'x', 'y'])",
        *(f"C(g, {c})" for c in CODINGS),
    ],
    "k": ["k", "C(k)", "I(k > 1)", *(f"C(k, {coding})" for coding in CODINGS)],
    "age": ["age", "cr(age, df=4)", "cr(age, 3)", "cc(age, df=4)", "cr(age, knots=[40, 50])", "bs(age, df=4)"],
    "dose": ["np.log(dose)", "scale(dose)", "cr(dose, df=3)", "cr(dose, df=3, constraints='center')"],
}


@pytest.fixture
def table(rng):
    factors = {"g": rng.choice(list("xyz"), 300), "k": rng.choice([1, 2, 10], 300), "h": ["pre", "mid", "post"] * 100}
    return pd.DataFrame({**factors, "age": rng.uniform(20, 70, 300), "dose": rng.uniform(1, 9, 300)})


def learned(text, table):
    formula = parse_formula(text, table.columns)
    variables, terms = learn_variables(formula, covariates_alone(table))
    values = values_of(variables, table, covariates_alone(table))
    return variables, coding_of(terms, formula.intercept, variables, values).rows(values, len(table))


def projection(rows):
    return rows @ np.linalg.pinv(rows / np.abs(rows).max(), rcond=1e-10) / np.abs(rows).max()


def test_random_formulas_span_what_patsy_builds(rng, table):
    for _ in range(120):
        codes = [rng.choice(spellings) for spellings in FACTORS.values()]
        terms = [rng.choice([":", "*"]).join(rng.choice(codes, rng.integers(1, 3), replace=False)) for _ in range(2)]
        text = rng.choice(["", "0 + "]) + " + ".join(terms)
        _, ours = learned(text, table)
        theirs = np.asarray(patsy.dmatrix(text, table))
        np.testing.assert_allclose(projection(ours), projection(theirs), atol=1e-6, err_msg=text)


@pytest.mark.parametrize("code", [*FACTORS["g"], *FACTORS["k"], "C(h, Sum)", "C(h, Treatment(0))"])
def test_a_coding_gives_patsys_columns(table, code):
    np.testing.assert_allclose(learned(code, table)[1], patsy.dmatrix(code, table), atol=1e-12)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("C(g, levels=['x', 'x', 'y', 'z'])", "has 'x' twice"),
        ("C(h, Poly)", "depends on the order"),
        ("C(g, Sum, levels=['w', 'x', 'y', 'z'])", "no row has: w"),
        ("C(g, Treatment(3))", "no level of 'g' called '3'"),
        ("C(g, Helmert(1))", "takes no settings"),
        ("k + C(k):age", "both as k and as C"),
        ("I(2 * cr(age, df=4))", "a factor of its own"),
        ("I((k > 1) + (age > 40))", "adds comparisons"),
    ],
)
def test_what_could_mean_something_else_is_refused(table, text, message):
    with pytest.raises(funcreg.InputError, match=message):
        learned(text, table)


def test_curves_refuse_a_stated_coding(rng):
    data = curves(noise(rng, 30), g=list("xyz") * 10)
    assert "g: x - y" in quick_comparison(data, "C(g, Treatment('y'))").terms
    with pytest.raises(funcreg.InputError, match="fit.contrast"):
        quick_comparison(data, "C(g, Sum)")


def test_a_saved_spline_is_evaluated_as_it_was_fitted(table):
    saved = Variable(name="cr(age, df=4)", code="cr(age, df=4)", columns=["age"], levels=None)
    expected = patsy.dmatrix("0 + cr(age, df=4, constraints='center')", table)
    np.testing.assert_allclose(saved.values(table, covariates_alone(table)), expected)


def test_a_spline_without_an_intercept_predicts_the_level(rng, tmp_path):
    age = np.linspace(20, 70, 40)
    data = curves(45.5 + 0.3 * noise(rng, 40) + age[:, None] / 10, age=age, hand=["x", "y"] * 20)
    quick_comparison(data, "0 + cr(age, df=4)", out=tmp_path, no_plots=True)
    assert funcreg.load(tmp_path).predict({"age": [45.0]})["mean"].mean() == pytest.approx(50, abs=0.3)
    assert "hand: y - x" in quick_comparison(data, "C(hand, Treatment('x'))").terms


def test_coefficients_follow_the_stated_coding(rng):
    y = np.tile([1.0, 2, 6], 20) + 0.05 * rng.standard_normal(60)
    fit = quick_regression(curves(noise(rng, 60), y=y, g=list("abc") * 20), "y ~ A(x) + C(g, Sum)")
    means = fit.parameters().set_index("name")["mean"]
    np.testing.assert_allclose(means[["intercept", "g[S.a]", "g[S.b]"]], [3, -2, -1], atol=0.1)
