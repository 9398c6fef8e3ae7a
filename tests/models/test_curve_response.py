"""Means and comparisons, against classical analyses, SciPy and simulated truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import funcreg
from benchmarks.populations import populations
from funcreg.models.curve.adaptive.draws import error_draws
from tests.helpers import T, curves, holds, noise, quick_comparison, quick_mean, warned, width


@pytest.fixture
def mixed(rng):
    """Two groups of 8 subjects, two visits, 3 trials. The second visit adds T in group b alone."""
    subject, visit = np.arange(16).repeat(6), np.tile(np.repeat([0, 1], 3), 16)
    values = noise(rng, 16)[subject] + 0.2 * noise(rng, 32)[2 * subject + visit] + 0.2 * noise(rng, 96)
    labels = {"subject": subject, "visit": np.array(["pre", "post"])[visit], "group": np.repeat(["a", "b"], 48)}
    return pd.DataFrame(values + np.outer(visit * (subject >= 8), T), columns=T).assign(**labels)


def test_draws_follow_the_inverse_wishart_posterior(rng):
    values = rng.standard_normal((8, 5)).cumsum(1)
    fit = quick_mean(funcreg.Curves(values), knots="none")
    alpha, rho, sigma, delta = 1.5, 0.4, 0.8, 6
    contrasts = fit.posterior.contrasts
    errors = replace(contrasts.errors[0], scales=np.tile([alpha, rho, sigma, delta], (20_000, 1)))
    shares = replace(contrasts, errors=[errors]).error(fit.reported[0].weights).shares
    t, residuals = np.linspace(0, 1, 5), values - values.mean(0)
    S = values.var(0, ddof=1).mean() * (
        alpha**2 * np.exp(-0.5 * np.subtract.outer(t, t) ** 2 / rho**2) + sigma**2 * np.eye(5)
    )
    covariances = stats.invwishart.rvs(delta + 7 + 4, delta * S + residuals.T @ residuals, 20_000, rng)
    expected = (np.linalg.cholesky(covariances / 8) @ rng.standard_normal((20_000, 5, 1)))[..., 0]
    errors = error_draws(shares, [errors], seed=1, n_draws=20_000)[:, 0]
    for direction in (np.eye(5)[0], np.ones(5), np.array([0, 1, -2, 1, 0])):
        assert stats.ks_2samp(errors @ direction, expected @ direction).statistic < 0.02


def test_the_multiplier_of_one_effective_point_is_students(rng):
    sizes = stats.norm.ppf((np.arange(40) + 0.5) / 40)
    curve = quick_mean(curves(np.outer(sizes, np.ones(len(T))) + 1e-3 * noise(rng, 40))).curve()
    assert width(curve) / 2 == pytest.approx(stats.t.ppf(0.975, 39) * stats.sem(sizes), rel=0.08)


def test_draws_intervals_and_bands_agree(mean_fit):
    curve, draws = mean_fit.curve(), mean_fit.draws()[:, 0]
    np.testing.assert_allclose(draws.std(0), curve["sd"], rtol=0.1)
    inside = (curve["lower"].to_numpy() < draws) & (draws < curve["upper"].to_numpy())
    assert inside.mean() == pytest.approx(0.95, abs=0.02)
    assert (np.abs(draws - curve["mean"].to_numpy()) < width(curve) / 2).all(1).mean() > 0.93
    np.testing.assert_allclose(mean_fit.coefficients()[:, 0] @ mean_fit.basis.T, draws, atol=0.1 * curve["sd"].min())


def test_bands_keep_their_word_on_real_curves(rng):
    population = populations()["ground force"]
    held = [
        holds(quick_mean(funcreg.Curves(rng.choice(population, 10))).curve(), population.mean(0)) for _ in range(60)
    ]
    shams = [funcreg.Curves(rng.choice(population, 16), None, {"g": ["a", "b"] * 8}) for _ in range(60)]
    assert np.mean(held) >= 0.88
    assert np.mean([quick_comparison(sham, "g").regions().empty for sham in shams]) >= 0.9


def test_sparse_bands_hold_thinned_real_curves(rng):
    population, held = populations()["temperature"], []
    for _ in range(20):
        sample = rng.choice(population, 50)
        sample[rng.random(sample.shape).argsort(1) >= 5] = np.nan
        curve = quick_mean(funcreg.Curves(sample)).curve()
        held.append(holds(curve, population.mean(0)[curve["t"].astype(int)]))
    assert np.mean(held) >= 0.85


def test_a_sparse_channel_that_a_condition_lacks_is_named(rng):
    values = np.where(rng.random((40, len(T), 1)) < 0.15, np.stack([noise(rng, 40), noise(rng, 40)], axis=2), np.nan)
    values[:20, :, 1] = np.nan
    fit = quick_comparison(funcreg.Curves(values, T, {"g": np.repeat(["a", "b"], 20)}, ["hip", "knee"]), "g")
    assert warned(fit, "'knee' is missing from every curve of some condition") and not warned(fit, "'hip'")


def test_units_change_only_the_units(rng):
    values = np.sin(5 * T) + noise(rng, 10)
    plain, scaled = quick_mean(curves(values)), quick_mean(funcreg.Curves(1e-6 * values + 5, 1e4 * T))
    np.testing.assert_allclose(1e6 * width(scaled.curve()), width(plain.curve()), rtol=0.01)
    np.testing.assert_allclose(
        scaled.parameters()["mean"] / plain.parameters()["mean"], [1e-6, 1e4, 1e-6, 1], rtol=0.01
    )


def test_noise_is_smoothed_and_a_spike_is_not(rng):
    t = np.linspace(0, 1, 101)
    values = np.sin(6 * t) + rng.standard_normal((10, 101))
    smooth = funcreg.fit_mean(funcreg.Curves(values))
    assert smooth.summary["converged"]
    assert (smooth.curve()["mean"] - np.sin(6 * t)).std() < 0.7 * (values.mean(0) - np.sin(6 * t)).std()
    values[:, 50] += 8
    assert quick_mean(funcreg.Curves(values)).curve()["mean"][50] > 7
    assert warned(quick_mean(funcreg.Curves(values), knots=5), "misses the data")


def test_the_kernel_model_is_checked_for_lack_of_fit(rng):
    values = noise(rng, 30) + 0.1 * rng.standard_normal((30, len(T)))
    assert not warned(quick_mean(curves(values), residual="kernel"), "lack of fit")
    assert warned(quick_mean(curves(values * (0.1 + 3 * T)), residual="kernel"), "lack of fit")


def test_constant_and_redundant_channels(rng):
    x, y = noise(rng, 10), 1e6 * noise(rng, 10)
    data = funcreg.Curves(np.stack([x, y, x + y, 0 * x + 0.1], axis=2), T, {"g": ["a", "b"] * 5}, list("xysc"))
    fit = quick_comparison(data, "g")
    assert np.isfinite(fit.curves().select_dtypes("number")).all(axis=None)
    assert "c" not in set(fit.regions()["channel"])


def test_a_balanced_mixed_design_is_the_analysis_of_change_scores(mixed):
    fit = quick_comparison(mixed, "visit * group", knots="none")
    means = mixed.drop(columns="group").groupby(["visit", "subject"]).mean()
    a, b = np.split((means.loc["post"] - means.loc["pre"]).to_numpy(), 2)
    curve = fit.curve("visit: post - pre | group: b - a")
    np.testing.assert_allclose(curve["mean"], b.mean(0) - a.mean(0), atol=1e-7)
    assert 1 <= np.median(curve["sd"] / np.hypot(stats.sem(a), stats.sem(b))) < 1.3
    by_hand = fit.contrast({"visit: post - pre | group=b": 1, "visit: pre - post | group=a": 1})
    np.testing.assert_allclose(by_hand[["mean", "sd"]], curve[["mean", "sd"]], atol=1e-9)
    joint = fit.draws("visit=post, group=b") - fit.draws("visit=pre, group=b")
    assert joint.std(0).mean() == pytest.approx(fit.draws("visit: post - pre | group=b").std(0).mean(), rel=0.3)


def test_ragged_trials_and_missing_conditions(mixed):
    ragged = mixed.sample(frac=0.6, random_state=1).query("not (subject in (0, 9) and visit == 'post')")
    fit = quick_comparison(ragged, "visit * group", equivalent_within=0.9)
    assert fit.summary["n_units"] == 16
    assert holds(fit.curve("visit: post - pre | group=b"), T)
    regions = fit.regions().set_index("term")
    assert "above" in set(regions.loc[["visit: post - pre | group=b"], "kind"])
    assert set(regions.loc[["visit: post - pre | group=a"], "kind"]) == {"equivalent"}


def test_a_difference_between_subjects_is_no_slope_within_them(rng):
    usual = 3 * rng.standard_normal(15).repeat(5)
    data = curves(
        usual[:, None] + noise(rng, 75), dose=usual + rng.standard_normal(75), subject=np.arange(15).repeat(5)
    )
    assert holds(quick_comparison(data, "dose").curve("dose"), 0)


def test_warnings_name_their_rows(mixed):
    mixed.loc[7, T] *= 15
    mixed.loc[[20, 21], "visit"] = None
    mixed.loc[mixed["subject"] == 15, "subject"] = 0
    fit = quick_comparison(mixed, "visit + group")
    assert warned(fit, "wild curve, far from the typical one, may hide real effects: row 8")
    assert warned(fit, "Left out 2 rows of 96")
    assert warned(fit, "1 subject label (0) with more than one 'group'")
    assert fit.summary["n_units"] == 16


def test_too_few_subjects(rng):
    with pytest.raises(funcreg.InputError, match="too few independent units: 2 subjects"):
        quick_mean(curves(noise(rng, 20), subject=["a", "b"] * 10))


def test_predictions_hold_the_mean_and_new_curves(rng):
    age = rng.uniform(20, 60, 80)
    fit = quick_comparison(curves(np.outer(age, T) + noise(rng, 80), age=age), "age")
    both = fit.predict(pd.DataFrame({"Age": [30, 90]}))
    young = both[both["Age"] == 30]
    assert both.groupby("Age")["unfamiliar"].all().tolist() == [False, True]
    assert young["mean"].between(young["mean_band_lower"], young["mean_band_upper"]).all()
    assert (np.abs(young["mean"] - 30 * T) < young["mean_band_upper"] - young["mean"]).all()
    assert 0.9 < np.mean([holds(young, 30 * T + new) for new in noise(rng, 300)]) < 1


def test_features_recover_a_peak(rng):
    fit = quick_mean(curves(5 * np.exp(-(((T - T[12]) / 0.1) ** 2)) + 0.3 * noise(rng, 20)))
    assert np.median(fit.feature("mean", "peak_time")) == T[12]
    assert fit.feature("mean", "area").mean() == pytest.approx(0.5 * np.sqrt(np.pi), abs=0.1)
    np.testing.assert_allclose(fit.feature("mean", lambda t, y: y.max()), fit.feature("mean", "peak"))


def test_groups_are_adjusted_for_a_covariate_that_varies_within_subjects(rng):
    subject = np.arange(24).repeat(4)
    speed = np.where(subject < 12, 1.4, 1.0) + rng.normal(0, 0.15, 24)[subject] + rng.normal(0, 0.1, 96)
    values = 10 * speed[:, None] + 0.3 * noise(rng, 24)[subject] + 0.2 * noise(rng, 96)
    fit = quick_comparison(curves(values, subject=subject, speed=speed, g=np.repeat(["a", "b"], 48)), "g + speed")
    # Unadjusted, the groups would differ by -4.
    assert holds(fit.curve("g: b - a"), 0) and not holds(fit.curve("g: b - a"), -4)
    np.testing.assert_allclose(fit.curve("speed")["mean"], 10, atol=1)
    np.testing.assert_allclose(fit.predict({"g": ["b"], "speed": [1.0]})["mean"], 10, atol=0.5)


def test_age_at_each_visit_is_confounded_with_the_visit(mixed):
    ragged = mixed.assign(age=30 + mixed["subject"] + (mixed["visit"] == "post")).sample(frac=0.8, random_state=1)
    with pytest.raises(funcreg.InputError, match="'age' is confounded with 'visit'"):
        quick_comparison(ragged, "visit + age")


def test_a_tiny_group_does_not_hide_a_difference_between_large_ones(rng):
    values, group = noise(rng, 32), np.repeat(["a", "b", "c"], [15, 15, 2])
    with_it, without = (quick_comparison(curves(values[:n], g=group[:n]), "g") for n in (32, 30))
    assert width(with_it.curve("g: b - a")).mean() < 1.3 * width(without.curve("g: b - a")).mean()
    assert warned(with_it, "g = c")


def test_a_response_that_the_data_lack_is_refused(rng):
    data = funcreg.Curves(noise(rng, 8)[..., None], T, {"group": ["a", "b"] * 4}, ["knee"])
    with pytest.raises(funcreg.InputError, match="no channel 'hip'"):
        quick_comparison(data, "hip ~ group")
    assert quick_comparison(data, "y ~ group").terms == quick_comparison(data, "knee ~ group").terms
