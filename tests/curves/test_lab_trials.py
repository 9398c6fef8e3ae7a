"""Laboratory files through the preparing steps: markers at 100 Hz beside a force at 1000 Hz."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import funcreg
from funcreg.limits import LIMITS
from tests.helpers import long_table, quick_mean, quick_regression, warned
from tests.io.exports import rows, split, write

FIRST_CONTACT = 0.353  # between two frames
STANCE = 0.6
CUT = {"value": "heel_Z", "cut": "Fz > 20"}


def height(t):
    return 90 - 40 * np.cos(2 * np.pi * (t - FIRST_CONTACT))


def trial(path, offset=0.0, hidden=(), n_frames=350, first_frame=1, force_unit="N"):
    """A Vicon file with three whole stances. The heel is `hidden` between each pair of times."""
    rng = np.random.default_rng(list(path.stem.encode()))
    frame, sub_frame = np.divmod(np.arange(3500), 10)
    force = 700.0 * ((np.arange(3500) - round(1000 * FIRST_CONTACT)) % 1000 <= 1000 * STANCE)
    t = np.arange(n_frames) / 100
    heel = np.c_[1200 * t, 100 + np.sin(t), height(t) + offset] + rng.normal(0, 0.01, (n_frames, 3))
    for low, high in hidden:
        heel[(t > low) & (t < high)] = np.nan
    knee = np.c_[heel[:, 1], height(t), t] / 3 + rng.normal(0, 0.01, (n_frames, 3))
    table = split("Devices", "1000", "||Plate - Force", "Frame|Sub Frame|Fz", f"||{force_unit}")
    table += rows(frame + first_frame, sub_frame, force)
    for section, name, unit, values in [("Model Outputs", "knee", "deg", knee), ("Trajectories", "heel", "mm", heel)]:
        table += split("", section, "100", f"||{name}||", "Frame|Sub Frame|X|Y|Z", "|" + f"|{unit}" * 3)
        table += rows(np.arange(n_frames) + first_frame, np.zeros(n_frames), values)
    path.parent.mkdir(exist_ok=True)
    return write(path, table, ",")


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trials")
    return [trial(folder / f"t{number}.csv", offset=number - 2) for number in range(5)]


def said(result, words):
    return any(words in note for note in result.summary["notes"])


def test_events_keep_the_times_of_the_unfiltered_force(trials):
    fit = quick_mean(trials, lowpass=6, **CUT)
    curves = fit.trajectories
    assert_allclose(curves.extents["duration (s)"], np.full(15, STANCE))
    assert_allclose(curves.values.mean(0)[0], height(FIRST_CONTACT + STANCE * curves.t), atol=0.05)
    assert fit.durations()["sd"].item() == 0
    assert not said(fit, "lost value")
    axes = fit.plot()["cuts"].axes[0]
    assert axes.get_ylabel() == "Fz (N)"
    assert [20, 20] in [list(line.get_ydata()) for line in axes.lines]


def test_a_condition_may_name_channels_of_two_rates(trials):
    fit = quick_mean(trials, value="heel_Z", cut="Fz > 20 and heel_Z < 90")
    assert fit.trajectories.extents["duration (s)"].mean() == pytest.approx(0.25, abs=0.002)


@pytest.mark.parametrize(
    ("fault", "words"), [({"hidden": [(1.2, 2.1)]}, "1 with under 4 values"), ({"n_frames": 260}, "7 cut off")]
)
def test_a_stance_that_the_marker_lacks_is_left_out_and_counted(trials, tmp_path, fault, words):
    fit = quick_mean([*trials, trial(tmp_path / "last.csv", **fault)], **CUT)
    assert fit.summary["n_curves"] == 17
    assert said(fit, words)


def test_a_channel_of_a_chosen_marker_cuts_and_is_fitted(trials):
    fit = quick_mean(trials, value="heel", cut="heel_Z > 90")
    assert fit.trajectories.channels == ["heel_X", "heel_Y", "heel_Z"]
    assert "path" in fit.plot()


@pytest.mark.parametrize("value", [["heel_Z", "knee_Y"], "knee"])
def test_angles_make_no_path(trials, value):
    assert "path" not in quick_mean(trials, value=value, cut="Fz > 20").plot()


def test_markers_beside_a_force_lose_nothing_and_gain_no_rate(trials):
    both = {"value": ["heel_Z", "Fz"], "points": 20}
    assert not said(quick_mean(trials, **both), "lost value")
    with pytest.raises(funcreg.InputError, match="'heel_Z' was sampled at 100 Hz"):
        quick_mean(trials, lowpass=80, **both)
    with pytest.raises(funcreg.InputError, match="sampled at 100 Hz"):
        quick_mean(trials, lowpass=80, **CUT)


def test_a_patient_is_held_to_the_unit_of_the_cut_and_told_of_gaps(trials, tmp_path):
    quick_mean(trials, value=["heel_Z", "knee_Y"], cut="Fz > 20", out=tmp_path / "norm", no_plots=True)
    with pytest.raises(funcreg.InputError, match="'Fz' is N in the fit, but mN"):
        funcreg.compare(tmp_path / "norm", trial(tmp_path / "a.csv", force_unit="mN"))
    late_stance = [(second + 0.475, second + 1) for second in range(3)]
    comparison = funcreg.compare(tmp_path / "norm", trial(tmp_path / "b.csv", hidden=late_stance))
    assert warned(comparison, "heel_Z at 19% of the points")
    assert not warned(funcreg.compare(tmp_path / "norm", trials[2]), "gap")


def test_a_gap_at_the_end_of_equal_cycles_is_not_stretched_away(trials, tmp_path):
    late_stance = [(second + 0.75, second + 1) for second in range(3)]
    curves = funcreg.compare(quick_mean(trials, **CUT), trial(tmp_path / "a.csv", hidden=late_stance)).curves()
    assert curves["observed"].isna().mean() == pytest.approx(0.35, abs=0.02)
    assert (curves["observed"] - curves["mean"]).abs().max() < 0.1


@pytest.mark.parametrize(
    ("people", "column", "spread"),
    [(["Ann", "Bo", "Cy", "Di", "Ed", "Flo"], "name1", 5), (["S01", "S02", "S03"], "subject", 0)],
)
def test_people_stay_the_subjects_when_their_files_are_cut(tmp_path, rng, people, column, spread):
    for number, person in enumerate(people):
        for walk in "ab":
            trial(tmp_path / "norm" / f"{person}_{walk}.csv", offset=spread * number + rng.normal(0, 0.5))
    norm = quick_mean(tmp_path / "norm", **CUT)
    assert norm.design.subjects.name == column
    assert norm.summary["groupings"] == {column: len(people), "file": 2 * len(people)}
    patient = [trial(tmp_path / f"Pat_{walk}.csv") for walk in "ab"]
    assert funcreg.compare(norm, patient)["n_patients"] == 1


def test_trials_of_one_length_start_together_whatever_their_first_frame(trials, tmp_path):
    moved = [trial(tmp_path / f"t{number}.csv", number - 2, first_frame=1 + 150 * number) for number in range(5)]
    fit = quick_mean(moved, value="heel_Z", out=tmp_path / "fit", no_plots=True)
    unmoved = quick_mean(trials, value="heel_Z")
    assert_allclose(fit.trajectories.t, unmoved.trajectories.t, atol=1e-9)
    assert_allclose(fit.trajectories.values, unmoved.trajectories.values)
    for norm in (tmp_path / "fit", unmoved):
        assert_allclose(funcreg.compare(norm, moved[1]).new.trajectories.values[0], fit.trajectories.values[1])


def test_angles_are_not_divided(trials):
    masses = pd.DataFrame({"walk": [path.name for path in trials], "mass (kg)": 50.0})
    options = {"value": ["heel_Z", "knee_Y"], "covariates": masses}
    divided = quick_mean(trials, divide_by="mass", **options)
    assert_allclose(divided.trajectories.values, quick_mean(trials, **options).trajectories.values / [[50], [1]])
    assert divided.trajectories.channel_labels == ["heel_Z / mass (mm/kg)", "knee_Y (deg)"]
    assert said(divided, "being angles: knee_Y")


def test_the_speed_of_an_angle_with_no_unit_is_not_divided():
    t = np.linspace(0, 1, 21)
    slopes = np.array([10.0, 20, 30, 40])
    data = funcreg.Curves(slopes[:, None] * t, t, covariates=pd.DataFrame({"mass": [50, 60, 70, 80]}))
    fit = quick_mean(data, angle="degrees", derivative=1, divide_by="mass")
    assert_allclose(fit.trajectories.values[:, 0], np.outer(slopes, np.ones(len(t))))


def test_a_cut_says_what_its_channel_has_become():
    time = np.tile(np.arange(0, 4, 0.02), 4)
    table = pd.DataFrame({"curve": np.repeat(list("abcd"), 200), "time (s)": time})
    table["Fz (N)"] = np.repeat([8, 9, 10, 11], 200) * np.sin(6 * time)
    assert not said(quick_mean(table, cut="Fz > 1"), "stands for")
    assert said(quick_mean(table, derivative=1, cut="Fz > 1"), "Fz stands for derivative of Fz (N/s)")


def test_a_baseline_in_another_unit_is_warned_of(rng):
    data = funcreg.Curves(rng.standard_normal((5, 11)), np.arange(-200, 900, 100))
    assert "holds one point" in quick_mean(data, baseline=(-0.2, 0)).provenance.warnings[0]


def test_a_code_for_a_missing_mass_divides_nothing(rng):
    data = funcreg.Curves(rng.normal(700, 5, (6, 11)), covariates={"mass": [-999, 60, 65, 70, 75, 80]})
    with pytest.raises(funcreg.InputError, match="-999 lies far from all other values of 'mass'"):
        quick_mean(data, divide_by="mass")


@pytest.mark.parametrize("phases", [[0, 0, 0, 0], [0, 0, 0, 0.25], [0.25] * 4])
def test_an_angle_that_swings_through_its_wrap_is_cut_wherever_it_starts(rng, phases):
    time = np.arange(500) / 100
    knee = 170 + 20 * np.sin(2 * np.pi * np.add.outer(phases, time)) + rng.normal(0, 0.1, (4, 500))
    wrapped = (knee.ravel() + 180) % 360 - 180
    table = pd.DataFrame({"subject": np.repeat(list("abcd"), 500), "time": np.tile(time, 4), "knee": wrapped})
    fit = quick_mean(table, angle="degrees", cut="knee > 160")
    assert fit.summary["n_curves"] == 16
    assert fit.curve("mean")["mean"].max() == pytest.approx(190, abs=0.5)


def test_a_regression_cuts_new_files_by_their_force(trials, tmp_path):
    trials = [*trials, trial(tmp_path / "t5.csv", offset=3)]
    outcomes = pd.DataFrame({"file": [path.stem for path in trials], "y": [1, 2.1, 2.9, 4, 5.1, 6]})
    fit = quick_regression(trials, "y ~ A(heel_Z)", covariates=outcomes, points=11, **CUT)
    assert fit.predict(trials[1])["mean"].item() == pytest.approx(fit.fitted()["fitted"][1])


def test_a_recording_may_be_longer_than_a_curve(trials, rng, monkeypatch):
    monkeypatch.setitem(LIMITS, "points a curve", 300)
    t = np.arange(350) / 100
    values = height(t) + rng.normal(0, 0.1, (3, 350))
    table = long_table([(t, own[:, None]) for own in values], ["x"])
    for data in (table, funcreg.Curves(values, t)):
        assert quick_mean(data, cut="x > 90").summary["n_curves"] == 9
        with pytest.raises(funcreg.InputError, match="Too many points a curve"):
            quick_mean(data)
    assert quick_mean(trials, **CUT).summary["n_curves"] == 15
    with pytest.raises(funcreg.InputError, match="Too many points a curve"):
        quick_mean(trials, value="Fz", cut="Fz > 20")
