"""Filtering, differentiating, dividing and cutting, against formulas and simulated truth."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import funcreg
from funcreg.curves.preparation import prepare
from funcreg.journal import Journal
from funcreg.options.curves import PreparationOptions
from tests.helpers import long_table, quick_comparison, quick_mean, quick_regression, read_with, warned
from tests.walks import GRAVITY, study, walk

SECONDS = np.arange(800) / 200


def prepared(data, **options):
    return prepare(read_with(data), PreparationOptions.of(options), Journal(quiet=True))[0]


def recording(t, values, time="time (s)", name="x"):
    return pd.DataFrame({"curve": "a", time: t, name: values})


def wave(t, frequency):
    return np.sin(2 * np.pi * frequency * t + 1)


def gain(frequency, cutoff, rate):
    """Of two passes, in amplitude."""
    ratio = np.tan(np.pi * frequency / rate) / np.tan(np.pi * cutoff / rate)
    return 1 / (1 + (np.sqrt(2) - 1) * ratio**4)


@pytest.fixture(scope="module")
def walks():
    trials, recordings = study()
    return pd.concat(own.assign(file=name) for name, own in recordings.items()).merge(trials)


@pytest.mark.parametrize(("frequency", "cutoff"), [(2, 6), (6, 6), (20, 6), (80, 80)])
@pytest.mark.parametrize(
    ("time", "scale", "rate"), [("time (s)", 1, None), ("time_ms", 1000, None), ("frame", 200, 200)]
)
def test_the_filter_has_no_lag_and_half_the_power_at_its_cutoff(frequency, cutoff, time, scale, rate):
    table = recording(SECONDS * scale, wave(SECONDS, frequency), time)
    filtered = prepared(table, lowpass=cutoff, frame_rate=rate).values[0, 0]
    expected = gain(frequency, cutoff, 200) * wave(SECONDS, frequency)
    np.testing.assert_allclose(filtered[100:-100], expected[100:-100], atol=1e-4)


def test_uneven_samples_are_filtered_at_their_own_times(rng):
    t = np.cumsum(rng.uniform(0.002, 0.008, 800))
    filtered = prepared(recording(t, wave(t, 1) + wave(t, 30)), lowpass=6).values[0, 0]
    np.testing.assert_allclose(filtered[60:-60], wave(t, 1)[60:-60], atol=0.06)


def test_gaps_stay_and_nothing_crosses_a_long_one():
    values = np.where(SECONDS < 2, 0, 100) + wave(SECONDS, 0.5)
    gapped = values.copy()
    gapped[[100, 101, *range(380, 420)]] = np.nan
    data = funcreg.Curves(np.array([gapped, wave(SECONDS, 0.5)]), SECONDS)
    np.testing.assert_allclose(prepared(data, lowpass=10).values[0, 0], gapped, atol=0.005)
    slope = np.where(np.isnan(gapped), np.nan, np.pi * np.cos(np.pi * SECONDS + 1))
    np.testing.assert_allclose(prepared(data, derivative=1).values[0, 0], slope, atol=0.005)


def test_angles_are_unwrapped_before_they_are_filtered_or_differentiated():
    table = recording(SECONDS, (400 * SECONDS + 180) % 360 - 180, name="crank (deg)")
    speed = prepared(table, lowpass=6, derivative=1, angle="degrees")
    np.testing.assert_allclose(speed.values, 400, rtol=1e-3)
    assert (speed.channels, speed.channel_labels) == (["crank"], ["derivative of crank (deg/s)"])
    with pytest.raises(funcreg.InputError, match="--angle degrees"):
        prepared(table, lowpass=6)


def test_quaternions_are_filtered_whatever_their_signs(rng):
    turn = Rotation.from_rotvec(np.outer(SECONDS, [0, 0, 2]))
    noisy = [(turn * Rotation.from_rotvec(rng.normal(0, 0.02, (800, 3)))).as_quat() for _ in range(4)]
    table = long_table([(SECONDS, own * rng.choice([-1, 1], (800, 1))) for own in noisy], list("xyzw"))
    raw, filtered = (prepared(table, rotation="quaternion", lowpass=cutoff).values.std() for cutoff in (None, 4))
    assert filtered < raw / 3


def test_rounded_stamps_add_no_noise_to_a_derivative():
    t = np.arange(241) / 120
    second = prepared(recording(t.round(3), wave(t, 1)), derivative=2).values[0, 0]
    np.testing.assert_allclose(second[2:-2], -((2 * np.pi) ** 2) * wave(t, 1)[2:-2], atol=0.05)


@pytest.mark.parametrize(
    ("time", "options", "words"),
    [
        ("time (s)", {"lowpass": 100}, "nothing above 100 Hz"),
        ("frame", {"lowpass": 0.1}, "--frame-rate"),
        ("wavelength (nm)", {"lowpass": 0.1}, "is no time"),
        ("time (s)", {"frame_rate": 100}, "axis of frames"),
        ("time (s)", {"cut": "x > 2"}, "never holds. x runs from -1 to 1"),
        ("time (s)", {"cut": "time > 2"}, "cut off by an end"),
        ("time (s)", {"whole_cycles": True}, "needs a condition"),
        ("time (s)", {"divide_by": "mass"}, "no column 'mass'"),
    ],
)
def test_what_cannot_be_done_is_named(time, options, words):
    with pytest.raises(funcreg.InputError, match=words):
        prepared(recording(SECONDS, wave(SECONDS, 1), time), **options)


def test_each_curve_is_divided_by_its_own_number(rng):
    mass = np.array([50, 60, np.nan, 80, 90])
    table = long_table([(SECONDS[:20], rng.random((20, 1))) for _ in mass], ["Fz (N)"], **{"mass (kg)": mass})
    fit = quick_mean(table, divide_by="mass")
    np.testing.assert_allclose(fit.fitted()["observed"], (table["Fz (N)"] / table["mass (kg)"]).dropna())
    assert fit.trajectories.channel_labels == ["Fz / mass (N/kg)"]
    assert warned(fit, "Left out 1 curve with no 'mass (kg)'")
    with pytest.raises(funcreg.InputError, match="cannot divide"):
        quick_mean(table.fillna(0), divide_by="mass")


@pytest.mark.parametrize("noise", [0.1, 8, 14])
@pytest.mark.parametrize("seed", range(3))
def test_each_whole_contact_is_one_cycle_however_the_threshold_chatters(noise, seed):
    table, contacts = walk(np.random.default_rng(seed), rate=1000, seconds=10, noise=noise)
    whole = contacts[(contacts[:, 0] > 0) & (contacts[:, 1] < 10)]
    cycles = prepared(table.assign(curve="a"), cut="Fz > 20")
    np.testing.assert_allclose(cycles.extents["duration (s)"], np.diff(whole)[:, 0], atol=0.015)
    strides = prepared(table.assign(curve="a"), cut="Fz > 20", whole_cycles=True)
    starts = contacts[(contacts[:, 0] > 0) & (contacts[:, 0] < 10), 0]
    np.testing.assert_allclose(strides.extents["duration (s)"], np.diff(starts), atol=0.015)


def test_a_crank_is_cut_at_each_turn():
    turns = prepared(recording(SECONDS, 400 * SECONDS % 360), angle="degrees", cut="x < 180", whole_cycles=True)
    np.testing.assert_allclose(turns.values[:, 0], np.tile(np.linspace(0, 360, len(turns.t)), (3, 1)), atol=2.5)


def test_long_rests_do_not_make_steps_look_like_chatter():
    force = np.r_[np.zeros(3000), np.ones(3000), np.tile(np.r_[np.zeros(40), np.ones(60)], 8), np.zeros(3000)]
    fit = quick_mean(
        pd.DataFrame({"time": np.arange(len(force)), "Fz": force + np.sin(range(len(force))) / 9}), cut="Fz > 0.5"
    )
    assert fit.summary["n_curves"] == 9
    assert warned(fit, "1 cycle far longer or shorter")


def test_a_contact_that_a_gap_breaks_is_left_out_and_counted(rng):
    table, contacts = walk(rng, seconds=12)
    whole = quick_mean(table, cut="Fz > 20")
    start = contacts[3, 0]
    table.loc[table["time (s)"].between(start - 0.1, start + 0.2), "Fz (N)"] = np.nan
    fit = quick_mean(table, cut="Fz > 20")
    assert fit.summary["n_curves"] == fit.summary["n_units"] == whole.summary["n_curves"] - 1
    assert any("1 broken by a gap" in note for note in fit.summary["notes"])


def test_cycles_of_a_recording_are_not_independent(walks):
    unnamed = walks[["file", "time (s)", "Fz (N)"]].rename(columns={"file": "trial"})
    assert quick_mean(unnamed, cut="Fz > 20").summary["groupings"] == {"trial": 16}
    arrays = funcreg.Curves(walks["Fz (N)"].to_numpy().reshape(16, -1))
    assert quick_mean(arrays, cut="x > 20").summary["groupings"] == {"recording": 16}
    assert quick_mean(arrays, cut="x > 20", subject="none").summary["groupings"] == {}


def test_from_walks_to_the_true_difference(walks, tmp_path):
    options = {"value": "Fz", "lowpass": 20, "divide_by": "mass", "cut": "Fz > 0.3"}
    fit = quick_comparison(walks, "footwear", **options)
    difference = fit.curve("footwear: barefoot - shoes")
    assert (fit.summary["n_units"], len(difference)) == (8, 101)
    assert difference["mean"][25] == pytest.approx(0.12 * GRAVITY, abs=0.25)
    fit.save(tmp_path, no_plots=True)
    funcreg.load(tmp_path).save(tmp_path / "again")
    assert {"cuts.png", "filter.png"} <= {file.name for file in (tmp_path / "again" / "figures").iterdir()}
    page = (tmp_path / "again" / "report.html").read_text()
    assert "corrected for the two passes" in page
    assert "cut off by an end of the recording" in page


def test_a_new_recording_is_cut_by_a_channel_that_is_not_fitted(walks, tmp_path):
    options = {"value": "knee", "lowpass": 8, "derivative": 1, "cut": "Fz > 0.3 * mass", "value_label": "knee speed"}
    norm = quick_mean(walks, out=tmp_path, no_plots=True, **options)
    assert norm.trajectories.channel_labels == ["knee speed"]
    one = walks[walks["file"] == "s1-shoes"].drop(columns=["file", "subject", "footwear"])
    comparison = funcreg.compare(tmp_path, one)
    assert (comparison.table["n_trials"] == len(comparison.table)).all()
    fitted = norm.trajectories.values[norm.labels["file"] == "s1-shoes"]
    np.testing.assert_allclose(comparison.new.trajectories.values, fitted)
    for old, new in [("Fz (N)", "Fz (kN)"), ("time (s)", "time (ms)")]:
        with pytest.raises(funcreg.InputError, match="one unit"):
            funcreg.compare(tmp_path, one.rename(columns={old: new}))


def test_a_regression_averages_the_cycles_of_each_recording(walks, tmp_path):
    table = walks.drop(columns=["subject", "footwear"]).rename(columns={"file": "trial"})
    table["y"] = table["mass (kg)"] + pd.factorize(table["trial"])[0] % 3
    fit = quick_regression(table, "y ~ A(Fz)", cut="Fz > 20", points=21, out=tmp_path, no_plots=True)
    assert fit.observation_matrix().shape == (16, 21)
    one = table[table["trial"] == "s2-shoes"][["time (s)", "Fz (N)"]]
    assert funcreg.predict(tmp_path, one)["mean"].item() == pytest.approx(fit.fitted()["fitted"][2])


def test_a_coefficient_curve_says_that_it_is_of_a_derivative(rng):
    values = rng.standard_normal((40, 12))
    fit = quick_regression(funcreg.Curves(values, covariates={"y": values[:, 8] - values[:, 2]}), derivative=1)
    np.testing.assert_allclose(fit.observation_matrix().iloc[:, 1:-1], np.gradient(values, axis=1)[:, 1:-1])
    assert "derivative of x" in fit.plot()["beta"].axes[0].get_ylabel().replace("\n", " ")


def test_predictors_of_different_lengths_are_normalised(rng):
    size = rng.normal(1, 0.3, 30)
    shares = [np.linspace(0, 1, n) for n in rng.integers(40, 70, 30)]
    pairs = [(np.arange(len(own)), height * np.sin(np.pi * own)[:, None]) for height, own in zip(size, shares)]
    fit = quick_regression(long_table(pairs, ["x"], y=size + rng.normal(0, 0.01, 30)), normalise="time")
    new = long_table([(np.arange(200), 1.2 * np.sin(np.linspace(0, np.pi, 200))[:, None])], ["x"])
    assert fit.predict(new)["mean"].item() == pytest.approx(1.2, abs=0.02)


@pytest.mark.parametrize(
    ("lengths", "width", "n_points"),
    [([40] * 9 + [5000], 0.2, 80), ([3000] * 10, 0.2, 101), ([3000] * 10, 0.006, 1001)],
)
def test_normalising_takes_the_points_that_the_shape_needs(rng, lengths, width, n_points):
    shapes = [np.exp(-(((np.linspace(0, 1, n) - 0.303) / width) ** 2)) + rng.normal(0, 0.002, n) for n in lengths]
    table = long_table([(np.arange(len(own)), own[:, None]) for own in shapes], ["x"])
    assert len(prepared(table, normalise="time").t) <= n_points
    assert prepared(table, normalise="time").values.mean(0).max() == pytest.approx(1, abs=0.02)
    assert len(prepared(table, normalise="time", points=33).t) == 33
