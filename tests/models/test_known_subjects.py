"""Predictions for a subject whose own curves were fitted."""

import numpy as np
import pandas as pd

import funcreg
from tests.helpers import T, curves, long_table, noise, quick_comparison, quick_mean

N_SUBJECTS = 16
NAMES = np.array([f"s{number}" for number in range(N_SUBJECTS)])


def grid(predicted, column):
    return predicted[column].to_numpy().reshape(-1, len(T))


def share_held(predicted, truth, band="mean_band"):
    return ((grid(predicted, f"{band}_lower") <= truth) & (truth <= grid(predicted, f"{band}_upper"))).all(1).mean()


def error(predicted, truth):
    return np.sqrt(np.mean((grid(predicted, "mean") - truth) ** 2))


def test_own_trials_give_the_subjects_own_curve(tmp_path):
    rng = np.random.default_rng(0)
    truth = noise(rng, N_SUBJECTS)
    quick_mean(curves(truth.repeat(6, 0) + 0.5 * noise(rng, 96), subject=NAMES.repeat(6))).save(tmp_path, no_plots=True)
    fit = funcreg.load(tmp_path)
    own = fit.predict({"subject": NAMES})
    assert own["known_subject"].all()
    assert error(own, truth) < 0.25
    assert share_held(own, truth) > 0.8
    assert share_held(own, truth + 0.5 * noise(rng, N_SUBJECTS), "band") > 0.8
    anyone = fit.predict()
    for other in (fit.predict({"subject": ["s0"]}, subject="none"), fit.predict({"subject": ["stranger"]})):
        pd.testing.assert_frame_equal(other[anyone.columns], anyone)


def test_subjects_who_do_not_differ_are_shrunk_to_the_population():
    values = noise(np.random.default_rng(1), 64)
    own = quick_mean(curves(values, subject=NAMES.repeat(4))).predict({"subject": NAMES})
    assert error(own, 0) < 0.5 * values.reshape(N_SUBJECTS, 4, -1).mean(1).std()


def test_a_subjects_own_slope_is_used_away_from_their_mean():
    rng = np.random.default_rng(2)
    level, slope = noise(rng, N_SUBJECTS), noise(rng, N_SUBJECTS)
    speed = rng.normal(size=N_SUBJECTS).repeat(8) + rng.normal(size=128)
    values = level.repeat(8, 0) + (1 + slope.repeat(8, 0)) * speed[:, None] + 0.2 * noise(rng, 128)
    fit = quick_comparison(curves(values, subject=NAMES.repeat(8), speed=speed), "speed")
    assert error(fit.predict({"subject": NAMES, "speed": 1.0}), level + 1 + slope) < 0.25


def test_one_trial_a_condition_lends_the_subjects_offset_to_a_missing_one():
    rng = np.random.default_rng(3)
    truth = noise(rng, N_SUBJECTS)
    values = truth.repeat(2, 0) + 0.3 * noise(rng, 32)
    visit = np.tile(["pre", "post"], N_SUBJECTS)
    fit = quick_comparison(curves(values[:-1], subject=NAMES.repeat(2)[:-1], visit=visit[:-1]), "visit")
    own = fit.predict({"subject": NAMES[-2:], "visit": "post"})
    assert error(own, truth[-2:]) < 0.4
    assert share_held(own, truth[-2:]) == 1


def test_a_sparse_curve_is_completed_from_its_own_points():
    rng = np.random.default_rng(4)
    truth = noise(rng, 60, length_scale=0.3)
    points = [np.sort(rng.choice(len(T), 5, replace=False)) for _ in truth]
    pairs = [(T[own], curve[own] + 0.1 * rng.normal(size=5)) for own, curve in zip(points, truth)]
    fit = quick_mean(long_table(pairs, ["value"]).rename(columns={"curve": "id"}))
    own = fit.predict({"id": [f"c{number}" for number in range(20)]})
    assert error(own, truth[:20]) < 0.4
    assert share_held(own, truth[:20]) > 0.8


def test_one_dense_curve_a_subject_tells_nothing_of_a_further_trial():
    fit = quick_mean(curves(noise(np.random.default_rng(5), N_SUBJECTS), subject=NAMES))
    np.testing.assert_array_equal(fit.predict({"subject": ["s0"]})["mean"], fit.predict()["mean"])
