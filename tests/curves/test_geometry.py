"""Normalising, rotations, angles and cycles, by their invariances."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import funcreg
from tests.helpers import T, curves, holds, long_table, noise, quick_comparison, quick_mean, width

TRUE_TURN = Rotation.from_rotvec(np.outer(2.5 * np.pi * T, [0.6, 0, 0.8]))
QUATERNION = ["x", "y", "z", "w"]


@pytest.fixture
def turns(rng):
    return [TRUE_TURN * Rotation.from_rotvec(0.06 * noise(rng, 3).T) for _ in range(12)]


def rotations_in(table):
    return Rotation.from_quat(table[QUATERNION].to_numpy(copy=True))


def test_frame_and_signs_change_the_mean_rotation_only_as_they_should(rng, turns):
    frame = Rotation.from_rotvec([1, -2, 0.5])
    plain, moved = (
        quick_mean(long_table([(T, q) for q in quaternions], QUATERNION), rotation="quaternion").rotations()
        for quaternions in (
            [turn.as_quat() for turn in turns],
            [(frame * turn).as_quat() * rng.choice([-1, 1], (len(T), 1)) for turn in turns],
        )
    )
    assert (frame * rotations_in(plain) * rotations_in(moved).inv()).magnitude().max() < 1e-6
    np.testing.assert_allclose(moved["band_angle"], plain["band_angle"], rtol=0.05)
    assert (np.degrees((rotations_in(plain) * TRUE_TURN.inv()).magnitude()) < plain["band_angle"]).all()


def test_a_difference_of_rotations_is_the_turn_between_them(turns):
    twist = Rotation.from_rotvec([0, 20, 0], degrees=True)
    pairs = [(T, (turn * twist if i % 2 else turn).as_quat()) for i, turn in enumerate(turns)]
    fit = quick_comparison(long_table(pairs, QUATERNION, grip=["a", "b"] * 6), "grip", rotation="quaternion")
    assert holds(fit.curve("grip: b - a"), np.repeat([0, 20, 0], len(T)))
    assert set(fit.regions()["channel"]) == {"y"}


def test_wrong_quaternions_are_refused_by_name(rng, turns):
    table = long_table([(T, turn.as_quat()) for turn in turns], QUATERNION)
    with pytest.raises(funcreg.InputError, match="--rotation quaternion"):
        quick_mean(table)
    table.loc[65, QUATERNION] *= 2
    with pytest.raises(funcreg.InputError, match="curve c2: a quaternion has length 2"):
        quick_mean(table, rotation="quaternion")
    scattered = [(T, Rotation.from_quat(rng.standard_normal((len(T), 4))).as_quat()) for _ in range(12)]
    with pytest.raises(funcreg.InputError, match="too spread"):
        quick_mean(long_table(scattered, QUATERNION), rotation="quaternion")


def test_whole_turns_change_nothing(rng):
    values = 150 + 300 * T + 5 * noise(rng, 10)
    wrapped = (values + 180) % 360 - 180
    with pytest.raises(funcreg.InputError, match="--angle degrees"):
        quick_mean(curves(wrapped))
    expected = quick_mean(curves(values)).curve()["mean"]
    for variant in (wrapped, values + 360 * rng.integers(-2, 3, values.shape)):
        np.testing.assert_allclose(quick_mean(curves(variant), angle="degrees").curve()["mean"], expected)


def test_shifting_the_origin_of_a_cycle_shifts_the_answer(rng):
    hours = np.arange(24)
    values = np.sin(2 * np.pi * hours / 24) + 0.3 * rng.standard_normal((20, 24))
    plain, shifted = (quick_mean(funcreg.Curves(np.roll(values, by, 1), hours), period=24).curve() for by in (0, 7))
    np.testing.assert_allclose(np.roll(plain["mean"], 7), shifted["mean"], atol=1e-9)
    np.testing.assert_allclose(np.roll(width(plain), 7), width(shifted), rtol=0.1)


def test_unequal_durations_ask_and_are_then_reported(rng):
    lengths = rng.integers(40, 80, 12)
    pairs = [(np.arange(n) / 100, np.sin(np.linspace(0, np.pi, n))[:, None] + rng.normal(0, 0.01)) for n in lengths]
    with pytest.raises(funcreg.InputError, match="--normalise time"):
        quick_mean(long_table(pairs, ["x"]))
    fit = quick_mean(long_table(pairs, ["x"]), normalise="time")
    assert holds(fit.curve(), np.sin(np.pi * fit.curve()["t"]))
    assert fit.durations()["mean"][0] == pytest.approx((lengths.mean() - 1) / 100)


def test_distance_ignores_pace(rng):
    u = np.linspace(0, 1, 120)
    angles = [np.pi * u ** rng.uniform(1, 2) for _ in range(8)]
    pairs = [(u, np.c_[np.cos(angle), np.sin(angle)] + rng.normal(0, 0.005, 2)) for angle in angles]
    curve = quick_mean(long_table(pairs, ["x", "y"]), normalise="distance").curve().query("channel == 'y'")
    np.testing.assert_allclose(curve["mean"], np.sin(np.pi * curve["t"]), atol=0.01)


def test_jittered_time_stamps_just_work(rng):
    stamps = [np.linspace(0, 1, 60) + rng.uniform(-0.005, 0.005, 60) for _ in range(10)]
    fit = quick_mean(long_table([(t, np.sin(4 * t)[:, None] + rng.normal(0, 0.05)) for t in stamps], ["x"]))
    assert fit.summary["model"] == "adaptive"
    assert holds(fit.curve(), np.sin(4 * fit.curve()["t"]))


def test_a_gap_widens_the_band_where_it_is(rng):
    values = noise(rng, 12)
    gapped = values.copy()
    gapped[:5, 10:18] = np.nan
    fit = quick_mean(curves(gapped), knots="none")
    ratio = width(fit.curve()) / width(quick_mean(curves(values), knots="none").curve())
    assert fit.summary["n_curves"] == 12
    assert ratio[10:18].min() > 1.2 > ratio[22:].max()


def test_a_dropout_at_the_end_is_no_shorter_trial(rng):
    pairs = []
    for trial, n in enumerate(rng.integers(60, 120, 16)):
        share = np.linspace(0, 1, n)
        values = 10 * np.sin(2 * np.pi * share) + rng.normal() + 0.1 * rng.standard_normal(n)
        pairs.append((np.arange(n) / 100, np.where((share > 0.85) & (trial < 6), np.nan, values)[:, None]))
    table = long_table(pairs, ["x"])
    curve = quick_mean(table, normalise="time").curve()
    assert holds(curve, 10 * np.sin(2 * np.pi * curve["t"]))
    with pytest.raises(funcreg.InputError, match="long gap"):
        quick_mean(table, normalise="distance")


def test_the_level_of_the_few_curves_in_a_gap_is_no_step_in_the_mean(rng):
    values = T + 5 * rng.standard_normal((10, 1)) + 0.01 * noise(rng, 10)
    values[2:, 10:20] = np.nan
    assert np.ptp(quick_mean(curves(values)).curve()["mean"] - T) < 0.1


def test_only_angles_are_unwrapped(rng):
    angle, force = (170 + 40 * T + 3 * noise(rng, 10) + 180) % 360 - 180, 800 * (T > 0.3) + 10 * noise(rng, 10)
    data = funcreg.Curves(np.stack([angle, force], axis=2), T, channels=["angle", "force"])
    with pytest.raises(funcreg.InputError, match="--angle-channel"):
        quick_mean(data, angle="degrees")
    assert holds(quick_mean(data, angle="degrees", angle_channel="angle").curve(), np.r_[170 + 40 * T, 800 * (T > 0.3)])


def test_opposite_directions_stay_on_one_branch_each(rng):
    for _ in range(5):
        values = (np.tile([0, 180], 10)[:, None] + 10 * noise(rng, 20) + 180) % 360 - 180
        curve = quick_comparison(curves(values, g=["a", "b"] * 10), "g", angle="degrees").curve("g: b - a")
        np.testing.assert_allclose(curve["mean"].abs(), 180, atol=20)


def test_sparse_angles_follow_a_whole_turn(rng):
    stamps = np.sort(rng.uniform(size=(60, 4)))
    table = long_table([(t, (360 * t + rng.normal(0, 5, 4) + 180)[:, None] % 360 - 180) for t in stamps], ["x"])
    with pytest.raises(funcreg.InputError, match="--angle degrees"):
        quick_mean(table)
    curve = quick_mean(table, angle="degrees").curve()
    np.testing.assert_allclose(curve["mean"], 360 * curve["t"], atol=6)


def test_days_that_start_at_different_hours_are_folded(rng):
    stamps = np.arange(24) + rng.integers(0, 24, (12, 1))
    pairs = [(t, (np.sin(2 * np.pi * t / 24) + 0.1 * rng.standard_normal(24))[:, None]) for t in stamps]
    curve = quick_mean(long_table(pairs, ["x"]), period=24).curve()
    assert holds(curve, np.sin(2 * np.pi * np.arange(24) / 24))
