"""New curves against a norm, where the truth is known."""

import numpy as np
import pandas as pd
import pytest

import funcreg
from funcreg.cli.main import main
from tests.helpers import DATA, ROOT, T, curves, long_table, noise, quick_comparison, quick_mean, warned

SAVED = ROOT / "tests" / "saved" / "format-1"
BUMP = np.exp(-0.5 * ((T - 0.7) / 0.06) ** 2)
RARELY = 0.09  # of ordinary patients, over a few norms


@pytest.fixture(scope="module")
def norm():
    return quick_mean(curves(noise(np.random.default_rng(0), 40)))


def trials(rng, n_subjects, n_trials, between=0.4):
    subject = np.arange(n_subjects).repeat(n_trials)
    return between * noise(rng, n_subjects)[subject] + noise(rng, len(subject)), [f"s{own}" for own in subject]


def share_outside(fit, values, **covariates):
    return funcreg.compare(fit, curves(values, **covariates)).table["outside"].mean()


def test_a_departure_is_placed_and_sized(norm):
    result = funcreg.compare(norm, curves(np.array([0 * T, -8 * BUMP]), patient=["ann", "bo"]))
    assert result.table["outside"].tolist() == [False, True]
    (region,) = result.regions().itertuples()
    assert (region.patient, region.kind) == ("bo", "below")
    assert 0.55 < region.start < region.peak_t < region.end < 0.85
    assert region.peak == pytest.approx(-8, abs=0.6)
    assert region.peak < region.beyond < 0
    assert "below the norm between" in repr(result)


def test_a_single_curve_has_the_band_of_predict(norm):
    limits = funcreg.compare(norm, curves(np.zeros((1, len(T))))).curves()
    np.testing.assert_allclose(limits["band_upper"], norm.predict()["band_upper"])


@pytest.mark.parametrize("n_trials", [1, 3, 30])
def test_any_number_of_trials_is_rarely_outside(n_trials):
    rng = np.random.default_rng(1)
    shares = []
    for _ in range(3):
        values, subject = trials(rng, 20, 10)
        fit = quick_mean(curves(values, subject=subject))
        values, subject = trials(rng, 100, n_trials)
        shares.append(share_outside(fit, values, subject=subject))
    assert np.mean(shares) < RARELY
    assert share_outside(fit, values + 8 / np.sqrt(min(n_trials, 4)) * BUMP, subject=subject) > 0.9


def test_items_count_in_a_patients_curve():
    rng = np.random.default_rng(2)
    values, subject = trials(rng, 15, 20)
    item = np.tile(np.arange(20), 15)
    fit = quick_mean(curves(values + 2 * noise(rng, 20)[item], subject=subject, item=item), random="item")
    values, subject = trials(rng, 100, 5)
    one_item_each = 2 * noise(rng, 100).repeat(5, axis=0)
    assert share_outside(fit, values + one_item_each, subject=subject) < RARELY


def test_a_patient_from_a_new_site_is_rarely_outside():
    rng = np.random.default_rng(3)
    site = np.arange(6).repeat(10)
    effects = noise(rng, 6)
    labels = {"patient": [f"p{own}" for own in range(60)], "site": [f"c{own}" for own in site]}
    fit = quick_mean(curves(effects[site] + 0.5 * noise(rng, 60), **labels), random="site")
    assert share_outside(fit, noise(rng, 200) + 0.5 * noise(rng, 200)) < RARELY
    assert share_outside(fit, effects[site] + 0.5 * noise(rng, 60), site=labels["site"]) < RARELY


def test_a_grouping_that_hardly_varies_within_subjects_is_refused_by_name():
    rng = np.random.default_rng(4)
    values, subject = trials(rng, 24, 4)
    rater = np.arange(6).repeat(16)
    rater[::16] = np.roll(rater[::16], 1)
    fit = quick_mean(curves(values, subject=subject, rater=[f"r{own}" for own in rater]), random="rater")
    with pytest.raises(funcreg.InputError, match="levels of 'rater'"):
        funcreg.compare(fit, curves(values[:1]))


def test_covariates_move_the_norm_and_unfamiliar_ones_are_flagged():
    rng = np.random.default_rng(5)
    age = rng.uniform(20, 60, 40)
    fit = quick_comparison(curves(noise(rng, 40) + 0.5 * age[:, None], age=age), "age")
    result = funcreg.compare(fit, curves(np.outer([12.5, 12.5, 35], T**0), age=[25, 55, 70]))
    assert result.table["outside"].tolist() == [False, True, False]
    assert result.table["unfamiliar"].tolist() == [False, False, True]
    assert warned(result, "extrapolated")
    one = pd.DataFrame({"t": T, "value": 12.5 + BUMP, "age": 25})
    assert funcreg.compare(fit, one).table["outside"].tolist() == [False]
    with pytest.raises(funcreg.InputError, match="age"):
        funcreg.compare(fit, curves(noise(rng, 2)))


def test_a_slope_within_subjects_need_not_hold_between_them():
    def study(n_subjects):
        values, subject = trials(rng, n_subjects, 4)
        change = rng.normal(size=len(values))
        speed = rng.normal(size=n_subjects).repeat(4) + change - change.reshape(-1, 4).mean(1).repeat(4)
        own_mean = speed.reshape(-1, 4).mean(1).repeat(4)
        return values + 2 * (speed - own_mean)[:, None], {"subject": subject, "speed": speed}

    rng = np.random.default_rng(6)
    values, labels = study(30)
    fit = quick_comparison(curves(values, **labels), "speed")
    values, labels = study(25)
    assert share_outside(fit, values, **labels) < 2 * RARELY


def test_gaps_are_not_judged_and_other_clocks_are_resampled(norm):
    hidden = np.where(BUMP > 0.05, np.nan, 8 * BUMP)
    assert share_outside(norm, hidden[None]) == 0
    t = np.linspace(0, 1, 77)
    finer = pd.DataFrame({"t": t, "value": np.interp(t, T, 8 * BUMP)})
    assert funcreg.compare(norm, finer).regions()["peak_t"].tolist() == [pytest.approx(0.7, abs=0.03)]


def test_one_raw_recording_goes_through_the_norms_steps():
    table = pd.read_csv(DATA / "reaches.csv")
    fit = quick_comparison(table[table["subject"] != "s10"], "condition", normalise="time")
    one = table.query("subject == 's10' and condition == 'obstacle' and trial == 1")
    one = one[["time (s)", "z", "y", "x", "condition"]]
    assert funcreg.compare(fit, one).table["outside"].tolist() == [False]
    assert set(funcreg.compare(fit, one.assign(y=one["y"] + 9)).regions()["channel"]) == {"y"}
    with pytest.raises(funcreg.InputError, match="'y'"):
        funcreg.compare(fit, one.drop(columns="y"))


def test_angles_are_unwrapped_as_the_norms_were():
    rng = np.random.default_rng(7)
    fit = quick_mean(curves((300 + 120 * T + 5 * noise(rng, 20)) % 360), angle="degrees")
    new = np.array([300 + 120 * T, -60 + 120 * T, 300 + 120 * T + 60 * BUMP]) % 360
    assert funcreg.compare(fit, curves(new)).table["outside"].tolist() == [False, False, True]


def test_rotations_ignore_the_quaternions_sign():
    def turns(degrees):
        half = np.radians(degrees) / 2
        return [(T, np.c_[np.cos(own), np.sin(own), 0 * T, 0 * T]) for own in half]

    rng = np.random.default_rng(8)
    fit = quick_mean(long_table(turns(40 * T + 3 * noise(rng, 20)), list("wxyz")), rotation="quaternion")
    new = [(t, -values) for t, values in turns(np.array([40 * T, 40 * T + 30 * BUMP]))]
    assert funcreg.compare(fit, long_table(new, list("wxyz"))).table["outside"].tolist() == [False, True]


def test_sparse_curves_are_judged_at_their_own_times():
    def visits(values):
        points = [np.sort(rng.choice(len(T), 5, replace=False)) for _ in values]
        return long_table([(T[own], curve[own]) for own, curve in zip(points, values)], ["value"])

    rng = np.random.default_rng(9)
    fit = quick_mean(visits(noise(rng, 80)))
    assert funcreg.compare(fit, visits(noise(rng, 100))).table["outside"].mean() < RARELY
    result = funcreg.compare(fit, visits(noise(rng, 3) + 9))
    assert result.table["outside"].all()
    assert set(result.regions()["kind"]) == {"above"}
    assert list(result.plot()) == ["comparison"]


@pytest.mark.parametrize("name", ["mean", "comparison", "kernel"])
def test_a_format_1_fit_is_a_norm(name):
    fit = funcreg.load(SAVED / name)
    own = fit.trajectories
    labels = fit.design.training.iloc[[0, 0]]
    mean = fit.fitted_values(np.array([0]))[0].T
    new = funcreg.Curves(np.array([mean, mean + 50]), own.t, labels, own.channels)
    assert funcreg.compare(SAVED / name, new).table["outside"].tolist() == [False, True]


@pytest.mark.parametrize(("scale", "words"), [(100, "most of the curve lies beyond"), (0.01, "the curve covers")])
def test_another_axis_is_refused(norm, scale, words):
    with pytest.raises(funcreg.InputError, match=words):
        funcreg.compare(norm, funcreg.Curves(BUMP[None], scale * T))


def test_a_regression_is_no_norm():
    with pytest.raises(funcreg.InputError, match="scalar response"):
        funcreg.compare(SAVED / "gaussian", curves(BUMP[None]))


def test_the_command_writes_a_report_in_which_labels_stay_text(norm, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    norm.save("norm", no_plots=True)
    pd.DataFrame([8 * BUMP], columns=T).assign(patient="<b>$x_$</b>").to_csv("new.csv", index=False)
    main(["compare", "norm", "new.csv"])
    assert "Outside the norm: 1 of 1 patient" in capsys.readouterr().out
    page = (tmp_path / "new-comparison" / "report.html").read_text()
    assert "<b>" not in page
    assert "prediction band" in page
    assert pd.read_csv(tmp_path / "new-comparison" / "comparison.csv")["outside"].tolist() == [True]
    with pytest.raises(funcreg.InputError, match="holds a fit"):
        funcreg.compare("norm", "new.csv", out="norm")


def hourly(rng, hours, n_subjects, sd):
    levels = sd * rng.standard_normal(n_subjects).repeat(len(hours))
    time = np.tile(hours, n_subjects)
    y = 3 * np.cos(time * np.pi / 12) + levels + sd * rng.standard_normal(len(time))
    return pd.DataFrame({"subject": np.arange(n_subjects).repeat(len(hours)), "time": time, "y": y})


def test_a_patient_is_folded_into_the_cycle_and_judged_only_where_recorded(rng):
    hours = np.arange(24.0)
    fit = quick_mean(hourly(rng, hours, 15, sd=0.1), period=24)
    late = hourly(rng, hours + 56, 1, sd=0)
    late.loc[late["time"] == 73, "y"] += 10
    assert funcreg.compare(fit, late).regions()[["start", "end"]].to_numpy().tolist() == [[1, 1]]
    assert not funcreg.compare(fit, hourly(rng, hours[:18], 1, sd=0)).table["outside"].any()
    assert funcreg.compare(fit, late.assign(y=9.0)).table["outside"].all()
