"""Long delays, curves that match badly, and timing that cannot be known."""

import numpy as np
import pytest

import funcreg
from benchmarks.workloads import smooth_curves
from tests.curves.test_alignment import aligned, bump
from tests.helpers import quick_comparison, warned

MS = np.arange(-100, 601, 8.0)
CYCLE = np.arange(0, 100, 2.0)
IS_B = np.arange(30) >= 15
GROUPS = {"group": np.where(IS_B, "b", "a")}


def responses(delay=0, first_peak=1, noise=0.3):
    """Evoked potentials, with group b changed."""
    rng = np.random.default_rng(5)
    t = MS - rng.normal(delay * IS_B, 4)[:, None]
    values = -4 * (first_peak**IS_B)[:, None] * bump(t, 100, 18) + 3 * bump(t, 190, 25) + 8 * bump(t, 350, 50)
    return values + rng.normal(0, noise, values.shape)


def compared(values, **options):
    return quick_comparison(funcreg.Curves(values, MS, GROUPS), "group", **options)


def words(fit):
    return " ".join(repr(fit).split())


def delay_of_b(result):
    return result.timing[IS_B].mean() - result.timing[~IS_B].mean()


@pytest.mark.parametrize("align", ["shift", "warp"])
@pytest.mark.parametrize("delay", [30, 40, 50])
def test_two_clusters_of_cycles(rng, align, delay):
    angle = 2 * np.pi * (CYCLE - rng.normal(delay * IS_B, 2)[:, None]) / 100
    knee = 18 * np.exp(6 * (np.cos(angle - 1) - 1)) + 60 * np.exp(4 * (np.cos(angle - 4.5) - 1))
    result = aligned(knee + rng.normal(0, 0.5, knee.shape), CYCLE, align=align, period=100)
    assert delay_of_b(result) % 100 == pytest.approx(delay, abs=2)
    assert bool(warned(result, "late cannot be told from early")) == (delay == 50)


@pytest.mark.parametrize("delay", [-150, 250, 300])
def test_long_shifts_are_found(delay):
    result = aligned(responses(delay), MS, align="shift")
    assert delay_of_b(result) == pytest.approx(delay, abs=6)
    assert not result.warnings


def test_a_warp_that_should_be_a_shift():
    assert warned(aligned(responses(250), MS), "Use --align shift")


def test_a_curve_beyond_the_search_is_not_moved():
    earlier = aligned(bump(MS, np.linspace(20, 40, 8)[:, None], 60), MS, align="shift")
    new = funcreg.align(funcreg.Curves(bump(MS, np.array([[330], [395]]), 60), MS), like=earlier)
    assert new.timing[:, 0] == pytest.approx([300, 0], abs=3)
    assert warned(new, "1 curve matched only at the furthest")


@pytest.mark.parametrize("n_reversed", [2, 15])
def test_reversed_polarity_is_no_delay(n_reversed):
    values = responses()
    values[:n_reversed] *= -1
    result = aligned(values, MS, align="shift")
    assert np.abs(result.timing).max() < 15
    assert warned(result, f"{n_reversed} curves more like the mean shape when turned upside down")


def test_a_far_worse_match_is_not_moved():
    values = responses()
    values[0] += 8 * bump(MS, 550, 20)
    assert aligned(values, MS, align="shift").timing.any(1).tolist() == [False] + [True] * 29


def test_slow_noise_is_not_shifted_into_a_shape():
    for seed in range(8):
        noise = smooth_curves(np.random.default_rng(seed), 20, len(MS), 1)
        assert aligned(noise, MS, align="shift").step is None


def test_no_timing_is_claimed_in_a_flat(tmp_path):
    fit = compared(responses(first_peak=2), align="warp", out=tmp_path, no_plots=True)
    for own in (fit, funcreg.load(tmp_path)):
        timing = own.regions().query("channel == 'timing'")
        assert timing["start"].min() > 30
        assert timing["end"].max() < 500
    assert "can show as both" in words(fit)


@pytest.mark.parametrize("delay", [20, 60, 120, 250])
def test_a_delay_is_pointed_out_beside_noise(rng, delay):
    values = np.stack([responses(delay), rng.normal(0, 0.01, (30, len(MS)))], axis=2)
    assert "--align" in words(compared(values))


def test_other_large_changes_are_no_delay():
    values = responses()
    values[IS_B] *= -1
    assert "--align" not in words(compared(values))
    assert "--align" not in words(compared(responses(first_peak=4)))


def test_unknown_timing_dilutes_no_delay(rng, tmp_path):
    values = responses(30)
    values[-7:] = rng.normal(0, 0.3, (7, len(MS)))
    fit = compared(values, align="shift", out=tmp_path, no_plots=True)
    (region,) = funcreg.load(tmp_path).regions().query("channel == 'timing'").itertuples()
    assert region.peak == pytest.approx(30, abs=4)
    assert np.isfinite(fit.per_curve("peak_time")["mean"]).all()
    new = funcreg.compare(fit, funcreg.Curves(values[-1:], MS, {"group": ["b"]}))
    assert new.curves().query("channel == 'timing'")["observed"].isna().all()
    assert new.plot()


def test_a_condition_with_no_timing_is_warned_of():
    values = responses()
    values[IS_B] *= -1
    assert warned(compared(values, align="shift"), "do not rely on the effects on timing")
