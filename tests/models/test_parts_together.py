"""Families, kinds of predictor and priors in combination: each works, or is refused with the cause."""

import numpy as np
import pandas as pd
import pytest

import funcreg
from funcreg import Images, InputError
from funcreg.journal import Journal
from funcreg.models.scalar.study import read_scalar_study
from funcreg.options.scalars import FitScalarOnFunction
from tests.helpers import T, curves, noise, quick_regression

LAGS = "lags(sound, 0, 5)"
FILTER = 0.4 * np.exp(-np.arange(6) / 3)
ROW, COLUMN = np.mgrid[:6, :8]
TEMPLATE = 0.25 * np.exp(-((ROW - 2) ** 2 + (COLUMN - 5) ** 2) / 6)
RESPONSES = {"ordinal": "grade", "categorical": "kind", "survival": "Surv(days, died)", "negative-binomial": "count"}


def responses(rng, drive):
    """One of each family, which all rise with `drive`."""
    n = len(drive)
    grade = np.digitize(drive + rng.logistic(size=n), [-1, 1])
    return {
        "y": drive + 0.3 * rng.standard_normal(n),
        "grade": grade + 1,
        "kind": np.array(["low", "mid", "top"])[grade],
        "days": rng.exponential(np.exp(-drive)),
        "died": (rng.random(n) < 0.8).astype(int),
        "count": rng.poisson(rng.gamma(4, np.exp(1 + drive) / 4)),
    }


def recording(rng):
    sound = rng.standard_normal(400)
    return pd.DataFrame({"sound": sound, **responses(rng, np.convolve(sound, FILTER)[:400])})


def pictures(rng):
    values = rng.standard_normal((400, *TEMPLATE.shape))
    return Images(values, responses(rng, (values * TEMPLATE).sum((1, 2))))


def fit_of(data, right_side, family, **options):
    options |= {} if family == "survival" else {"family": family}
    formula = f"{RESPONSES.get(family, 'y')} ~ {right_side}"
    return funcreg.fit_scalar_on_function(data, formula, method="laplace", **options)


def study_of(data, formula=None, **options):
    return read_scalar_study(data, FitScalarOnFunction.of(options | {"formula": formula}), Journal(quiet=True))


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("y ~ A(x) * group", "none for each level of 'group'"),
        ("y ~ A(x):group", "none for each level of 'group'"),
        ("y ~ lags(x, 0, 5)", "a row for each time step"),
        ("y ~ A(x) + lags(age, 0, 5)", "a row for each time step"),
    ],
)
def test_curves_from_curves_refuse_group_curves_and_lags(rng, formula, cause):
    table = pd.DataFrame(rng.standard_normal((20, 12)), columns=[f"{name}_{t}" for name in "xy" for t in range(6)])
    table = table.assign(group=["a", "b"] * 10, age=rng.random(20))
    with pytest.raises(InputError, match=cause):
        funcreg.fit_function_on_function(table, formula)


@pytest.mark.parametrize("family", ["ordinal", "categorical", "survival"])
def test_lags_and_images_refuse_classes_and_times(rng, family):
    with pytest.raises(InputError, match=f"With lags, the response must be .* is {family}"):
        fit_of(recording(rng), LAGS, family)
    with pytest.raises(InputError, match=f"With images, the response must be .* is {family}"):
        fit_of(pictures(rng), "A(x)", family)


def test_the_negative_binomial_finds_a_filter(rng):
    fit = fit_of(recording(rng), LAGS, "negative-binomial")
    np.testing.assert_allclose(fit.curve("sound")["mean"], FILTER, atol=0.12)


def test_the_negative_binomial_finds_an_image(rng):
    fit = fit_of(pictures(rng), "A(x)", "negative-binomial")
    np.testing.assert_allclose(fit.surface("x")["mean"], TEMPLATE.ravel(), atol=0.1)


def test_no_roughness_is_chosen_for_lags_or_images(rng):
    for data, right_side, smoothness in [(recording(rng), LAGS, "local"), (pictures(rng), "A(x)", "uniform")]:
        fit = fit_of(data, right_side, "gaussian")
        assert fit.summary["smoothness"] == smoothness
        assert "were tried too" not in fit.posterior.account.description


@pytest.mark.parametrize("family", RESPONSES)
def test_group_curves_with_each_family(rng, family, tmp_path):
    values = noise(rng, 300, 0.03)
    group = np.resize(["a", "b"], 300)
    drive = np.where(group == "b", 5, -5) * values.mean(1)
    data = curves(values, group=group, **responses(rng, drive))
    fit = fit_of(data, "A(x) * group", family)
    differences = [term for term in fit.terms if "b - a" in term]
    assert fit.curve(differences[-1])["mean"].mean() > 2
    assert "coefficient is higher for group=b than for a" in str(fit)
    fit.save(tmp_path / "fit")
    reopened = funcreg.load(tmp_path / "fit")
    pd.testing.assert_frame_equal(reopened.curves(), fit.curves())
    pd.testing.assert_frame_equal(reopened.predict(data), fit.predict(data))


def test_a_rough_prior_is_chosen_for_group_curves(rng):
    values = rng.standard_normal((200, len(T)))
    betas = 30 * rng.standard_normal((2, len(T)))
    group = np.arange(200) % 2
    y = np.trapezoid(values * betas[group], T) + 0.3 * rng.standard_normal(200)
    fit = fit_of(curves(values, y=y, group=np.array(["a", "b"])[group]), "A(x) * group", "gaussian")
    assert fit.summary["smoothness"] in ("first-order", "ridge")
    assert np.corrcoef(fit.curve("x | group: b - a")["mean"], betas[1] - betas[0])[0, 1] > 0.95


@pytest.mark.parametrize(
    ("family", "n_classes"), [("categorical", 3), ("categorical", 8), ("ordinal", 3), ("bernoulli", 2)]
)
def test_tight_classes_are_no_replicates(rng, family, n_classes):
    y = np.arange(10 * n_classes) % n_classes
    values = noise(rng, n_classes)[y] + 0.01 * noise(rng, len(y))
    study = study_of(curves(values, y=y), family=family)
    assert (len(study.dataset), study.groupings) == (len(y), [])


def test_scans_of_many_samples_in_two_classes_are_averaged(rng):
    sample = np.arange(90) // 3
    values = noise(rng, 30, 0.05)[sample] + 0.01 * noise(rng, 90)
    fit = quick_regression(curves(values, y=sample % 2), family="bernoulli")
    assert (fit.summary["n_curves"], fit.summary["groupings"]) == (30, {})
    assert not any("separate" in warning for warning in fit.summary["warnings"])
    assert fit.regions().empty


def test_a_square_array_is_channels_unless_images_are_asked_for(rng, tmp_path):
    np.savez(tmp_path / "a.npz", values=rng.standard_normal((60, 8, 8)), y=rng.standard_normal(60))
    assert study_of(tmp_path / "a.npz").formula.functions == [f"x{number}" for number in range(1, 9)]
    assert study_of(tmp_path / "a.npz", measure="images").predictor_options.measure == "images"
