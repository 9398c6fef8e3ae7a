import numpy as np
import pandas as pd
import patsy
import pytest

import funcreg
from funcreg.curves.dataset import Dataset
from funcreg.formula import reported
from funcreg.formula.design import design_of
from funcreg.formula.functions import parse_function
from funcreg.formula.parsing import parse_formula
from funcreg.formula.reported import terms_of
from funcreg.formula.terms import find_term
from funcreg.journal import Journal
from funcreg.report.compared import compared_in
from tests.helpers import curves, noise, quick_comparison, quick_regression


@pytest.fixture
def table(rng):
    levels = {"g": rng.choice(list("abc"), 60), "h": rng.choice(["pre", "post"], 60), "k": rng.integers(3, size=60)}
    return pd.DataFrame({**levels, "age": rng.uniform(20, 70, 60), "Body mass (kg)": rng.uniform(50, 90, 60)})


def design(formula, table):
    dataset = Dataset("test", {}, table, np.arange(len(table)))
    return design_of(parse_formula(formula, table.columns), dataset, [], Journal())


@pytest.mark.parametrize(
    "formula",
    [
        "g * h",
        "g + g:age",
        "0 + g",
        "C(k) + np.log(age)",
        "bs(age, df=4) + h",
        "center(age):h + I(age ** 2)",
        "I(age > 40)",
        "(g + h + age) ** 2",
    ],
)
def test_the_design_spans_what_patsy_builds(table, formula):
    ours, theirs = design(formula, table).rows, np.asarray(patsy.dmatrix(formula, table))
    np.testing.assert_allclose(ours @ np.linalg.pinv(ours), theirs @ np.linalg.pinv(theirs), atol=1e-8)


@pytest.mark.parametrize("written", ["Body mass (kg)", "`Body mass (kg)`", "Q('Body mass (kg)')", "body_mass"])
def test_awkward_names(table, written):
    assert [variable.name for variable in design(f"{written} + G", table).variables] == ["Body mass (kg)", "g"]


def test_terms_are_the_cell_means_and_their_differences(table, rng):
    y, built = rng.standard_normal(60), design("g * h", table)
    cells = pd.Series(y).groupby([table["g"], table["h"]]).mean()
    change = cells.xs("post", level=1) - cells.xs("pre", level=1)
    expected = {
        "g=b": cells["b"].mean(),
        "h=pre, g=c": cells["c", "pre"],
        "h: post - pre": change.mean(),
        "h: pre - post | g=a": -change["a"],
        "h: post - pre | g: c - a": change["c"] - change["a"],
    }
    for name, value in expected.items():
        term, sign = find_term(name, terms_of(built))
        assert sign * term.weights.ravel() @ np.linalg.lstsq(built.rows, y)[0] == pytest.approx(value)


@pytest.mark.parametrize(
    ("first", "last", "labels"),
    [
        (20, 70, ["25", "45", "65"]),
        (2019.5, 2020.5, ["2019.6", "2020", "2020.4"]),
        (45000, 45010, ["45001", "45005", "45009"]),
    ],
)
def test_a_spline_is_reported_at_three_values_however_close(first, last, labels):
    terms = terms_of(design("bs(day, df=4)", pd.DataFrame({"day": np.linspace(first, last, 41)})))
    assert [term.name for term in terms if term.kind == "mean"] == [f"bs(day, df=4)={label}" for label in labels]
    assert sum(term.kind == "difference" for term in terms) == 3


def test_a_fit_whose_spline_was_labelled_to_four_digits_is_still_drawn(rng, monkeypatch):
    data = curves(noise(rng, 40), day=np.linspace(45000, 45012, 40))
    with monkeypatch.context() as released:
        released.setattr(reported.levels_of, "__defaults__", (range(4, 5),))
        fit = quick_comparison(data, "bs(day, df=4)")
    means = compared_in(fit, None).means
    assert len(means) == 2
    for mean, term in zip(means, ["bs(day, df=4)=4.5e+04", "bs(day, df=4)=4.501e+04"]):
        np.testing.assert_allclose(mean.estimate.mean.ravel(), fit.curve(term)["mean"])


@pytest.mark.parametrize(
    "code",
    [
        "open('{}', 'w')",
        "I(open('{}', 'w'))",
        "np.save('{}', age)",
        "I(age.tofile('{}'))",
        "bs(age, df=open('{}', 'w'))",
        "C(age, open('{}', 'w'))",
        "I([open('{}', 'w') for a in age])",
        "Q(open('{}', 'w'))",
    ],
)
def test_a_formula_never_runs_code(rng, tmp_path, code):
    data, code = curves(noise(rng, 20), age=np.arange(20.0), y=rng.standard_normal(20)), code.format(tmp_path / "ran")
    for attempt in (
        lambda: quick_comparison(data, code),
        lambda: quick_regression(data, f"y ~ A({code})"),
        lambda: quick_regression(data, f"y ~ A(x) + offset({code})"),
        lambda: quick_regression(data, f"{code} ~ A(x)"),
    ):
        with pytest.raises(funcreg.InputError):
            attempt()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("formula", "change", "message"),
    [
        ("aeg", {}, "Did you mean 'age'"),
        ("g + twin", {"twin": lambda table: table["g"] + "2"}, "'twin' is confounded with 'g'"),
        ("g * h", {"h": lambda table: table["h"].mask(table["g"] == "b", "pre")}, "g=b and h=post is empty"),
        ("log(k)", {}, "'log\\(k\\)' is not a finite number"),
        ("age", {"age": lambda table: table["age"].astype(str).mask(table.index == 3, "4O")}, "'4O' is not a number"),
        ("h", {"h": lambda table: table["h"].mask(table.index == 3, "Pre")}, "differ only in case"),
        ("g +", {}, "cannot be read"),
    ],
)
def test_wrong_designs_name_their_cause(table, formula, change, message):
    with pytest.raises(funcreg.InputError, match=message):
        design(formula, table.assign(**change))


@pytest.mark.parametrize("settings", ["5, window=7", "window=5, window_length=7", "5, 2, 1, 1"])
def test_no_setting_of_a_step_is_passed_over(settings):
    with pytest.raises(funcreg.InputError, match="each once"):
        parse_function(f"savgol(x, {settings})")


def test_a_subtracted_offset_is_not_dropped():
    with pytest.raises(funcreg.InputError, match=r"Write \+ offset"):
        parse_formula("y ~ A(x) - offset(o)", ["y", "o"])
