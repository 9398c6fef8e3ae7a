"""Features of single curves, against SciPy's t tests, classical analyses and simulated truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import funcreg
from funcreg import InputError
from funcreg.cli.main import main
from funcreg.journal import Journal
from funcreg.models.curve.one_number import term_intervals
from tests.helpers import DATA, ROOT, T, curves, noise, quick_comparison, quick_mean, warned

FORMAT_1 = ROOT / "tests/saved/format-1"
HOURS = np.arange(48) / 2
INTERVAL = ["mean", "lower", "upper"]


def bumps(rng, heights):
    centres = rng.normal(0.5, 0.07, (len(heights), 1))
    return heights[:, None] * np.exp(-(((T - centres) / 0.15) ** 2)) + 0.05 * noise(rng, len(heights))


def daily(rng, crests):
    return 5 + np.cos(2 * np.pi * (HOURS - crests[:, None]) / 24) + rng.normal(0, 0.001, (len(crests), len(HOURS)))


def row(fit, feature, term="mean", **options):
    return fit.per_curve(feature, **options).set_index("term").loc[term, INTERVAL].to_numpy(float)


def one_sample(values, level=0.95):
    return [np.mean(values), *stats.ttest_1samp(values, 0).confidence_interval(level)]


def welch(high, low):
    return [high.mean() - low.mean(), *stats.ttest_ind(high, low, equal_var=False).confidence_interval()]


def test_a_mean_gives_students_interval_for_every_feature(rng):
    values = bumps(rng, rng.normal(10, 1, 9))
    fit = quick_mean(curves(values), level=0.9)
    by_hand = {
        "peak": values.max(1),
        "peak_time": T[values.argmax(1)],
        "trough": values.min(1),
        "trough_time": T[values.argmin(1)],
        "range": values.max(1) - values.min(1),
        "area": (values[:, 1:] + values[:, :-1]).sum(1) / 2 * T[1],
        (lambda t, y: y.std()): values.std(1),
    }
    for feature, own in by_hand.items():
        np.testing.assert_allclose(row(fit, feature), one_sample(own, 0.9))
    np.testing.assert_allclose(row(fit, "peak", between=(T[2], T[9])), one_sample(values[:, 2:10].max(1), 0.9))


@pytest.mark.parametrize("residual", ["adaptive", "kernel"])
def test_two_groups_give_welchs_interval(rng, residual):
    values = bumps(rng, np.r_[rng.normal(10, 3, 5), rng.normal(10, 0.5, 14)])
    fit = quick_comparison(curves(values, group=["a"] * 5 + ["b"] * 14), "group", residual=residual)
    peaks = values.max(1)
    np.testing.assert_allclose(row(fit, "peak", "group: b - a"), welch(peaks[5:], peaks[:5]))
    np.testing.assert_allclose(row(fit, "peak", "group=a"), one_sample(peaks[:5]))


@pytest.mark.parametrize("n_trials", [1, 4])
def test_a_paired_design_gives_the_paired_interval(rng, n_trials):
    subject, task, _ = np.indices((7, 2, n_trials)).reshape(3, -1)
    values = bumps(rng, rng.normal(10, 1, (7, 2))[subject, task] + rng.normal(0, 2, 7)[subject])
    fit = quick_comparison(curves(values, subject=subject, task=np.array(["a", "b"])[task]), "task")
    a, b = values.max(1).reshape(7, 2, n_trials).mean(2).T
    expected = [(b - a).mean(), *stats.ttest_rel(b, a).confidence_interval()]
    np.testing.assert_allclose(row(fit, "peak", "task: b - a"), expected, rtol=1e-6)


def test_clinics_give_welchs_interval_of_their_means(rng):
    clinic, patient, _ = np.indices((10, 3, 2)).reshape(3, -1)
    values = bumps(rng, rng.normal(10, 1, 10)[clinic] + rng.normal(0, 1, 60))
    data = curves(values, subject=3 * clinic + patient, clinic=clinic, arm=np.where(clinic < 4, "a", "b"))
    means = values.max(1).reshape(10, -1).mean(1)
    found = row(quick_comparison(data, "arm", random="clinic"), "peak", "arm: b - a")
    np.testing.assert_allclose(found, welch(means[4:], means[:4]), rtol=1e-6)


def test_a_slope_is_that_of_least_squares(rng):
    age = rng.uniform(20, 60, 40)
    values = bumps(rng, rng.normal(5 + 0.1 * age, 1))
    line = stats.linregress(age, values.max(1))
    slope, _, upper = row(quick_comparison(curves(values, age=age), "age"), "peak", "age")
    assert slope == pytest.approx(line.slope)
    assert 0.999 < (upper - slope) / (stats.t.ppf(0.975, 38) * line.stderr) < 1.3


def test_crossed_groupings_with_slopes_hold_the_truth(rng):
    subject, item, task = np.indices((12, 8, 2)).reshape(3, -1)

    def heights():
        own = rng.normal(0, 0.5, (12, 2))[subject, task] + rng.normal(0, 1, (8, 2))[item, task]
        return 10 + task + own + rng.normal(0, 0.5, len(task))

    data = curves(bumps(rng, heights()), subject=subject, item=item, task=np.array(["a", "b"])[task])
    fit = quick_comparison(data, "task + (1 | item)")
    weights = fit.reported[fit.terms.index("task: b - a")].weights[None]
    _, lower, upper = np.vstack([term_intervals(heights(), fit.design, weights, 0.95) for _ in range(150)]).T
    assert 0.9 <= np.mean((lower < 1) & (upper > 1)) < 1
    true_error = np.sqrt(2 * (0.25 / 12 + 1 / 8 + 0.25 / 96))
    assert np.mean(upper - lower) / 2 == pytest.approx(stats.t.ppf(0.975, 9) * true_error, rel=0.15)


def test_short_gaps_are_filled_and_a_long_one_leaves_its_curve_out(rng):
    subject, task = np.indices((8, 2)).reshape(2, -1)
    whole = bumps(rng, rng.normal(10, 1, 16))
    values = whole.copy()
    values[:2, 10:20] = np.nan
    values[5, 1] = np.nan
    fit = quick_comparison(curves(values, subject=subject, task=np.array(["a", "b"])[task]), "task")
    differences = np.diff(whole.max(1).reshape(8, 2))[:, 0]
    np.testing.assert_allclose(row(fit, "peak", "task: b - a"), one_sample(differences[1:]), rtol=1e-6)
    assert "2 curves with long gaps" in fit.told.warnings[0]
    assert set(fit.per_curve("peak")["n_left_out"]) == {2}
    assert set(fit.per_curve("peak", between=(0.7, 1))["n_left_out"]) == {0}


def test_groups_keep_welchs_interval_when_curves_are_left_out(rng):
    values = bumps(rng, rng.normal(10, 1, 16))
    peaks = values.max(1)
    values[:3, 10:20] = np.nan
    fit = quick_comparison(curves(values, group=["a"] * 8 + ["b"] * 8), "group")
    np.testing.assert_allclose(row(fit, "peak", "group: b - a"), welch(peaks[8:], peaks[3:8]))
    values[3:7, 20:25] = np.nan
    with pytest.raises(InputError, match="7 curves with long gaps"):
        quick_comparison(curves(values, group=["a"] * 8 + ["b"] * 8), "group", per_curve="peak")


def test_an_area_is_not_taken_across_a_hole(rng):
    is_seen = (T < 0.6) | (T > 0.85)
    values = bumps(rng, rng.normal(10, 1, 8))[:, is_seen]
    fit = quick_mean(funcreg.Curves(values, T[is_seen]))
    np.testing.assert_allclose(row(fit, "peak"), one_sample(values.max(1)))
    assert row(fit, "area", between=(0, 0.5))[0] > 0
    for feature, between in [("area", None), ("peak", (0, 0.7))]:
        with pytest.raises(InputError, match="No curve was seen between"):
            fit.per_curve(feature, between)


def test_times_on_a_cycle_are_circular(rng):
    night = np.array([-2, -1.5, -1, -0.5, 0, 0.5, 1])
    day = np.array([9, 10, 11, 11.5, 12, 12.5, 13])
    data = funcreg.Curves(daily(rng, np.r_[night, day]), HOURS, {"group": ["a"] * 7 + ["b"] * 7})
    fit = quick_comparison(data, "group", period=24)
    np.testing.assert_allclose(row(fit, "peak_time", "group=a"), one_sample(night + 24))
    np.testing.assert_allclose(row(fit, "peak_time", "group: b - a"), welch(day, night))
    np.testing.assert_allclose(row(fit, "peak_time", "group=a", between=(20, 4)), one_sample(night + 24))
    assert row(fit, "area", "group=a")[0] == pytest.approx(5 * 24, abs=0.01)


def test_times_all_round_a_cycle_are_refused(rng):
    fit = quick_mean(funcreg.Curves(daily(rng, np.arange(0, 24, 2)), HOURS), period=24)
    with pytest.raises(InputError, match="all round the cycle"):
        fit.per_curve("peak_time")


def test_an_angle_that_wraps_keeps_its_range(rng):
    angles = 160 + bumps(rng, rng.normal(40, 3, 8))
    fit = quick_mean(curves((angles + 180) % 360 - 180), angle="degrees")
    np.testing.assert_allclose(row(fit, "range"), one_sample(np.ptp(angles, axis=1)))
    np.testing.assert_allclose(row(fit, "peak"), one_sample(angles.max(1)))


def test_a_feature_that_never_varies_has_no_width(rng):
    fit = quick_mean(curves(np.outer(rng.normal(10, 1, 6), T)), per_curve="peak_time")
    np.testing.assert_allclose(row(fit, "peak_time"), 1)
    assert warned(fit, "is at an end")
    paired = funcreg.load(FORMAT_1 / "comparison")
    _, lower, upper = row(paired, lambda t, y: 0.3, "visit: post - pre")
    assert lower <= 0 <= upper


@pytest.mark.parametrize("name", ["mean", "comparison", "kernel"])
def test_a_fit_in_format_1_has_features(name):
    fit = funcreg.load(FORMAT_1 / name)
    table = fit.per_curve("peak")
    assert list(table["term"]) == fit.terms
    assert (table["lower"] < table["mean"]).all()
    if name != "comparison":
        np.testing.assert_allclose(row(fit, "peak"), one_sample(np.nanmax(fit.trajectories.values, (1, 2))), rtol=0.02)


def test_a_paired_fit_in_format_1_agrees_with_a_new_one():
    old = funcreg.load(FORMAT_1 / "comparison")
    data = funcreg.Curves(old.trajectories.values[:, 0], old.trajectories.t, old.labels[["subject", "visit", "age"]])
    new = quick_comparison(data, old.summary["formula"])
    np.testing.assert_allclose(row(old, "peak", "visit: post - pre"), row(new, "peak", "visit: post - pre"), atol=0.02)


@pytest.mark.parametrize(("name", "words"), [("sparse", "curves are sparse"), ("rotation", "A rotation has no peak")])
def test_curves_that_cannot_show_a_feature_are_refused(name, words):
    with pytest.raises(InputError, match=words):
        funcreg.load(FORMAT_1 / name).per_curve("peak")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "Say which feature"),
        ({"feature": "peek"}, "Did you mean 'peak'"),
        ({"feature": ["peak"]}, "There is no feature"),
        ({"feature": "peak", "between": 3}, "two numbers"),
        ({"feature": "peak", "between": (5, 1)}, "a later end"),
        ({"feature": "peak", "channel": "knee"}, "no channel 'knee'"),
        ({"feature": lambda t, y: y}, "one finite number"),
    ],
)
def test_wrong_calls_are_refused(mean_fit, arguments, words):
    with pytest.raises(InputError, match=words):
        mean_fit.per_curve(**arguments)


def test_the_peak_of_the_mean_is_told_from_the_mean_of_the_peaks(mean_fit):
    fit = replace(mean_fit, told=Journal())
    with pytest.raises(InputError, match=r'fit.per_curve\("peak"\) is the mean of each'):
        fit.feature("peak")
    for feature in ("peak", "peak", "area"):
        fit.feature("mean", feature)
    (warning,) = fit.told.warnings
    assert 'use fit.per_curve("peak")' in warning


def test_the_command_prints_writes_reports_and_saves(tmp_path, capsys):
    table = pd.read_csv(DATA / "reaches.csv").replace({"free": "<b>$free$"})
    table.to_csv(tmp_path / "reaches.csv", index=False)
    options = "--formula condition --normalise time --method laplace --per-curve peak --per-curve area"
    main(["fit-function-on-scalar", str(tmp_path / "reaches.csv"), *options.split(), "--out", str(tmp_path / "fit")])
    assert "Features of single curves" in capsys.readouterr().out
    page = (tmp_path / "fit/report.html").read_text()
    assert "<h2>Features of single curves" in page
    assert "Features (peak, area) were taken from each single curve" in page
    assert "<b>$free" not in page
    assert (tmp_path / "fit/figures/per-curve-area.png").exists()
    written = pd.read_csv(tmp_path / "fit/per_curve.csv")
    opened = funcreg.load(tmp_path / "fit")
    pd.testing.assert_frame_equal(opened.per_curve(), written)
    one = written.query("feature == 'area' and channel == 'z'")
    np.testing.assert_allclose(opened.per_curve("area", channel="z")[INTERVAL], one[INTERVAL])


def test_calibrate_takes_no_features():
    with pytest.raises(InputError, match="no option 'per_curve'"):
        funcreg.calibrate(DATA / "reaches.csv", "condition", per_curve="peak")


def test_a_flat_curve_has_no_time_of_its_peak(rng):
    values = noise(rng, 10)
    values[0] = 1
    fit = quick_mean(curves(values))
    row = fit.per_curve("peak_time").iloc[0]
    assert row["n_left_out"] == 1 and row["mean"] == pytest.approx(T[values[1:].argmax(1)].mean(), abs=0.02)
