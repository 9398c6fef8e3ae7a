"""Scalar regressions on grouped rows and on counts that vary too much, against simulated truth."""

from dataclasses import replace

import numpy as np
import pytest

import funcreg
from benchmarks.grouped_scalars import COMMON_FILTER, COUNTS, STUDIES, Study
from tests.helpers import T, curves, holds, noise, quick_regression, warned, width

BETA = 6 * np.sin(2 * np.pi * T)


def integral(values):
    return np.trapezoid(values * BETA, T)


@pytest.mark.parametrize("family", ["gaussian", "bernoulli", "poisson"])
def test_the_error_of_beta_is_that_of_a_mean_of_the_observers_filters(rng, family):
    study = Study(family=family, sizes=(300,) * 12, filter_sd=0.2)
    fit = quick_regression(study.sample(rng, COMMON_FILTER), "y ~ A(x)", family=family)
    assert fit.summary["groupings"] == {"who": 12} and fit.summary["n_units"] == 12
    assert holds(fit.curve(), COMMON_FILTER)
    assert fit.curve()["sd"].mean() == pytest.approx(0.2 / np.sqrt(12), rel=0.3)


@pytest.mark.parametrize(
    ("name", "groupings"),
    [
        ("10 observers crossed with 60 stimuli", {"who": 10, "picture": 60}),
        ("24 observers within 6 clinics", {"who": 24, "site": 6}),
    ],
)
def test_several_groupings_are_found_fitted_and_saved(rng, tmp_path, name, groupings):
    table = STUDIES[name].sample(rng, COMMON_FILTER)
    fit = quick_regression(table, "y ~ A(x)", out=tmp_path / "fit", no_plots=True)
    assert fit.summary["groupings"] == groupings
    assert holds(fit.curve(), COMMON_FILTER)
    known = fit.predict(table)
    new = fit.predict(table.assign(who="someone else"))
    assert (known["mean"] - table["y"]).std() < 1.05 < (new["mean"] - table["y"]).std()
    assert ((new["upper"] - new["lower"]) > (known["upper"] - known["lower"])).mean() > 0.95
    np.testing.assert_allclose(funcreg.load(tmp_path / "fit").predict(table)["upper"], known["upper"])


def test_covariates_have_the_errors_of_the_clinics_own_estimates(rng):
    """One varies within the clinics, with a slope for each, and one is constant within them."""
    clinic = np.arange(16).repeat(40)
    values = noise(rng, 640, 0.05)
    dose = rng.standard_normal(640)
    is_treated = np.arange(16) % 2
    slopes = rng.normal(1, 0.5, 16)
    levels = rng.standard_normal(16)
    y = integral(values) + levels[clinic] + slopes[clinic] * dose + 0.1 * rng.standard_normal(640)
    data = curves(values, y=y, dose=dose, treated=is_treated[clinic], place=[f"c{c}" for c in clinic])
    parameters = quick_regression(data, "y ~ A(x) + dose + treated").parameters().set_index("name")
    assert parameters.loc["dose", "mean"] == pytest.approx(slopes.mean(), abs=0.02)
    assert parameters.loc["dose", "sd"] == pytest.approx(slopes.std(ddof=1) / 4, rel=0.2)
    pooled_sd = np.sqrt(np.mean([levels[is_treated == arm].var(ddof=1) for arm in (0, 1)]))
    assert parameters.loc["treated", "sd"] == pytest.approx(pooled_sd / 2, rel=0.2)


def test_a_grouping_without_effect_costs_little(rng):
    table = Study(level_sd=0, filter_sd=0).sample(rng, COMMON_FILTER)
    grouped, plain = (quick_regression(table, "y ~ A(x)", subject=subject).curve() for subject in ("who", "none"))
    assert width(grouped).mean() < 1.2 * width(plain).mean()


def test_pairs_of_binary_rows_do_not_shrink_the_effects(rng):
    subject = np.arange(1000).repeat(2)
    values = noise(rng, 1000, 0.05)[subject]
    dose = rng.standard_normal(2000)
    y = integral(values) + dose + rng.normal(0, 2, 1000)[subject] + rng.logistic(size=2000) > 0
    fit = quick_regression(curves(values, y=y, dose=dose, subject=subject), "y ~ A(x) + dose")
    parameters = fit.parameters().set_index("name")["mean"]
    assert parameters["dose"] == pytest.approx(1, abs=0.2)
    assert parameters["subject_sd"] == pytest.approx(2, abs=0.35)


@pytest.mark.parametrize(("excess", "variance"), [({"rate_shape": 1}, np.e + np.e**2), ({"burst": 4}, 4 * np.e)])
def test_counts_that_vary_too_much_get_their_true_errors(rng, excess, variance):
    study = replace(COUNTS, sizes=(800,), **excess)
    fit = quick_regression(study.sample(rng, 0 * COMMON_FILTER), family="poisson")
    assert fit.regions().empty
    assert fit.parameters()["sd"][0] == pytest.approx(np.sqrt(variance / 800) / np.e, rel=0.15)
    new = study.sample(rng, 0 * COMMON_FILTER)
    predicted = fit.predict(new)
    assert new["y"].between(predicted["lower"], predicted["upper"]).mean() > 0.94


def test_replicates_without_a_label_are_averaged_and_repeated_stimuli_are_not(rng):
    own = noise(rng, 40, 0.05)
    values = own.repeat(3, 0)
    y = (integral(own) + 0.5 * rng.standard_normal(40)).round(1).repeat(3)
    scans = curves(values + 0.1 * rng.standard_normal(values.shape), y=y)
    fit = quick_regression(scans)
    assert fit.summary["n_units"] == 40 and warned(fit, "replicate scans of 40")
    assert quick_regression(scans, subject="none").summary["n_units"] == 120
    answers = integral(values) + rng.logistic(size=120) > 0
    assert quick_regression(curves(values, y=answers)).summary["groupings"] == {"recurring curve": 40}


def test_a_copy_of_the_response_is_no_grouping(rng):
    values = noise(rng, 100, 0.05)
    y = integral(values) + rng.logistic(size=100) > 0
    fit = quick_regression(curves(values, y=y, diagnosis=np.where(y, "ill", "well")), "y ~ A(x)")
    assert not warned(fit, "diagnosis")


def test_classes_cut_from_the_response_are_no_grouping(rng):
    x = noise(rng, 120)
    y = integral(x) + 0.5 * rng.standard_normal(120)
    band = np.digitize(y, np.quantile(y, [0.15, 0.3, 0.5, 0.7, 0.85]))
    assert quick_regression(curves(x, y=y, band=[f"b{own}" for own in band]), "y ~ A(x)").summary["groupings"] == {}


def test_a_second_score_and_a_diagnosis_code_are_no_groupings(rng):
    x = noise(rng, 120)
    y = integral(x) + 0.5 * rng.standard_normal(120)
    second = (2 * y + rng.standard_normal(120)).round()
    assert quick_regression(curves(x, y=y, second=second), "y ~ A(x)").summary["groupings"] == {}
    is_case = y + rng.logistic(size=120) > 0
    code = np.where(is_case, rng.choice(["G20", "G21", "G22"], 120), rng.choice(["Z00", "Z01", "Z02"], 120))
    assert quick_regression(curves(x, y=is_case, code=code), "y ~ A(x)").summary["n_units"] == 120


def test_unlabelled_scans_with_readings_of_their_own_give_no_false_region(rng):
    n_false = 0
    for _ in range(5):
        x = noise(rng, 30, 0.03).repeat(3, 0) + 0.02 * rng.standard_normal((90, len(T)))
        fit = quick_regression(curves(x, y=rng.standard_normal(30).repeat(3) + 0.1 * rng.standard_normal(90)))
        assert fit.summary["groupings"] == {"recurring curve": 30}
        n_false += not fit.regions().empty
    assert n_false <= 1


def test_scans_are_averaged_with_their_numbers_and_a_mistyped_response_is_named(rng):
    vial = np.arange(90) // 3
    x = noise(rng, 30)[vial] + 0.1 * noise(rng, 90)
    y = rng.standard_normal(30)[vial] + 0.1 * (np.arange(90) == 7)
    scans = curves(x, y=y, vial=vial, heat=rng.random(90), lamp=["a", "b", "c"] * 30)
    fit = quick_regression(scans, "y ~ A(x) + heat")
    np.testing.assert_allclose(fit.fitted()["observed"], y.reshape(30, 3).mean(1))
    assert warned(fit, "unlike that of its vial in 1 row")
    with pytest.raises(funcreg.InputError, match="differ in 'lamp'"):
        quick_regression(scans, "y ~ A(x) + lamp")
