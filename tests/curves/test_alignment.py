"""Alignment, against delays that are known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation

import funcreg
from benchmarks.workloads import smooth_curves
from funcreg.numerics.warps import N_SINES, SLOWEST_PACE, Axis, Interpolant, Warps
from tests.helpers import long_table, warned

T = np.linspace(0, 100, 51)
ARCH = np.sin(np.pi * T / 100)


def bump(t, centre, width):
    return np.exp(-0.5 * ((t - centre) / width) ** 2)


def shape(t):
    return bump(t, 35, 9) + 0.7 * bump(t, 68, 9) + t / 200


def warped(delays, of=shape):
    """Curves whose point t comes at t + delay * ARCH."""
    return np.array([of(np.interp(T, T + delay * ARCH, T)) for delay in delays])


def aligned(values, t=T, **options):
    return funcreg.align(funcreg.Curves(values, t), **options)


def test_cubic_reading_is_scipys(rng):
    t = np.sort(rng.uniform(0, 1, 20))
    values = rng.standard_normal(20)
    times = rng.uniform(t[0], t[-1], (1, 20))
    read, is_seen = Interpolant(Axis(t=t), values[None, None]).at(times, cubic=True)
    assert is_seen.all()
    assert read[0] == pytest.approx(CubicHermiteSpline(t, values, np.gradient(values, t))(times))


@given(st.lists(st.floats(-200, 200), min_size=N_SINES + 1, max_size=N_SINES + 1), st.sampled_from([None, 102]))
def test_no_warp_turns_back(weights, period):
    warps = Warps.smooth(Axis(t=T, period=period))
    times = warps.times(warps.kept_increasing(np.array([weights[: len(warps.functions)]])))
    assert (np.diff(times) / np.diff(T)).min() > SLOWEST_PACE - 1e-9


def test_warps_are_found_whatever_the_level_and_size(rng):
    delays = np.linspace(-8, 8, 12)
    sizes = rng.uniform(0.5, 2, (12, 1))
    levels = rng.normal(0, 3, (12, 1))
    result = aligned(levels + sizes * warped(delays))
    assert result.timing[:, 15:36] == pytest.approx(np.outer(delays, ARCH)[:, 15:36], abs=0.35)
    assert not result.timing[:, [0, -1]].any()
    assert (result.values - levels) / sizes == pytest.approx(np.tile(shape(T), (12, 1)), abs=0.03)


def test_size_alone_is_no_timing():
    result = aligned(np.outer([1, 2, 3, 5], shape(T)))
    assert not result.timing.any()
    assert any("differ mostly in level, size or shape" in note for note in result.notes)


def test_a_shifted_curve_is_continued_along_the_mean_shape():
    delays = np.linspace(-6, 6, 9)
    result = aligned(shape(T - delays[:, None]), align="shift")
    assert result.timing == pytest.approx(np.outer(delays, np.ones(51)), abs=0.05)
    assert result.values == pytest.approx(np.tile(shape(T), (9, 1)), abs=0.01)


def test_straight_lines_are_not_shifted_far(rng):
    lines = rng.normal(0, 1, (20, 1)) + rng.normal(1, 0.1, (20, 1)) * T + 0.05 * rng.standard_normal((20, 51))
    assert np.abs(aligned(lines, align="shift").timing).max() < 1


@pytest.mark.parametrize("t", [T, T[:-1]], ids=["both ends", "one end"])
def test_cycles_shift_all_the_way_round(rng, t):
    phases = rng.uniform(0, 100, 25)
    result = aligned(np.exp(3 * np.cos(2 * np.pi * (t - phases[:, None]) / 100)), t, align="shift", period=100)
    errors = np.exp(2j * np.pi * (result.timing[:, 0] - phases) / 100)
    assert abs(errors.mean()) > 0.9999
    assert result.variance_left < 0.001
    assert warned(result, "late cannot be told from early")


@settings(max_examples=8)
@given(st.floats(-6, 6), st.floats(-3, 3), st.integers(0, 1000))
def test_units_and_order_do_not_count(log_unit, log_axis_unit, seed):
    rng = np.random.default_rng(seed)
    delays = rng.normal(0, 3, 10)
    values = np.stack([warped(delays), warped(delays, lambda t: np.cos(t / 20))], axis=2)
    values += 0.01 * rng.standard_normal(values.shape)
    order = rng.permutation(10)
    other = aligned(values[order] * [1, 10**log_unit], T * 10**log_axis_unit)
    assert other.timing / 10**log_axis_unit == pytest.approx(aligned(values).timing[order], abs=1e-6)


def test_a_loud_channel_of_noise_does_not_lead(rng):
    delays = np.linspace(-6, 6, 20)
    values = np.stack([warped(delays), 1000 * smooth_curves(rng, 20, 51, 0.1)], axis=2)
    assert aligned(values).timing[:, 25] == pytest.approx(delays, abs=0.3)


def test_gaps_move_with_their_curves(rng):
    delays = np.linspace(-6, 6, 13)
    values = warped(delays)
    values[-1, 23:29] = np.nan
    values[:6][rng.random((6, 51)) < 0.1] = np.nan
    result = aligned(values)
    assert result.timing[:, 25] == pytest.approx(delays, abs=0.6)
    assert np.flatnonzero(np.isnan(result.values[-1])).tolist() == [20, 21, 22, 23, 24, 25]


@pytest.mark.parametrize("length_scale", [0.001, 0.05, 0.3])
@pytest.mark.parametrize("options", [{}, {"align": "shift", "period": 102}])
def test_noise_stays_as_it_is(rng, length_scale, options):
    noise = smooth_curves(rng, 40, 51, length_scale)
    result = aligned(noise, **options)
    assert np.array_equal(result.values, noise)
    assert warned(result, "not aligned")


def test_noise_beside_a_peak_grows_no_ripples(rng):
    values = 8 * bump(T, 50, 8) + smooth_curves(rng, 400, 51, 0.03)
    assert aligned(values).values.mean(0) == pytest.approx(8 * bump(T, 50, 8), abs=0.3)


def test_odd_curves_among_others_stay_as_they_are(rng):
    values = warped(np.linspace(-6, 6, 12))
    values[0] = 3
    values[1] = rng.standard_normal(51)
    values[2, 6:] = np.nan
    result = aligned(values)
    assert np.array_equal(result.values[:3], values[:3], equal_nan=True)
    assert result.timing.any(1).tolist() == [False] * 3 + [True] * 9
    assert warned(result, "3 curves too flat")


def test_rotations_of_either_sign(rng):
    delays = np.linspace(-6, 6, 10)
    turns = [Rotation.from_rotvec(np.c_[angle, angle**2, 0 * angle]) for angle in warped(delays)]
    quaternions = np.array([turn.as_quat(scalar_first=True) * rng.choice([-1, 1]) for turn in turns])
    result = funcreg.align(funcreg.Curves(quaternions, T, channels=list("wxyz")), rotation="quaternion")
    assert result.timing[:, 25] == pytest.approx(delays, abs=0.3)


def test_sparse_curves_are_refused(rng):
    visits = [(np.sort(rng.uniform(0, 100, 4)), rng.standard_normal((4, 1))) for _ in range(40)]
    with pytest.raises(funcreg.InputError, match="too sparse to align"):
        funcreg.align(long_table(visits, ["y"]))


def test_a_channel_called_timing_is_not_replaced():
    with pytest.raises(funcreg.InputError, match="one already"):
        funcreg.align(funcreg.Curves(warped([-1, 0, 1]), T, channels=["timing"]))
