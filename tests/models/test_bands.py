"""The rule for bands, against a plain simulation and simulated truth."""

import numpy as np
import pytest
from scipy import stats

import funcreg
from funcreg.models.curve.bands.multipliers import band_multipliers
from funcreg.models.curve.bands.sample import Sample
from funcreg.models.curve.bands.steadying import Steadying
from funcreg.numerics.kernels import Kernel, kernel_root
from tests.helpers import T, curves, holds, noise, quick_comparison, quick_mean, width


def plainly_steadied(variance, dof):
    weights = np.exp(-0.5 * (np.subtract.outer(T, T) / 0.3) ** 2)
    w = 8 / (8 + dof)
    return np.maximum(variance, (1 - w) * variance + w * variance @ (weights / weights.sum(0)))


def test_steadying_is_its_formula(rng):
    variance = rng.chisquare(2, (3, len(T)))
    np.testing.assert_allclose(Steadying(T, False)(variance, 5), plainly_steadied(variance, 5), rtol=1e-3)


def test_the_band_of_a_mean_is_a_multiple_of_the_steadied_standard_error(rng):
    values = noise(rng, 7) * (1 + 3 * T)
    curve = quick_mean(curves(values), knots="none").curve()
    spread = np.sqrt(plainly_steadied(stats.sem(values) ** 2, 6))
    np.testing.assert_allclose(curve["upper"] - curve["mean"], stats.t.ppf(0.975, 6) * spread, rtol=1e-3)
    np.testing.assert_allclose(width(curve) / spread, np.mean(width(curve) / spread), rtol=1e-3)


# The one or two furthest of 25 curves set the band for a new one, which errs on the wide side.
@pytest.mark.parametrize(("is_new_unit", "most"), [(False, 1.1), (True, 1.2)])
def test_the_multiplier_is_that_of_a_plain_simulation(rng, is_new_unit, most):
    n = 25
    studies = noise(rng, 8000 * (n + 1)).reshape(8000, n + 1, -1)
    sd = np.sqrt(plainly_steadied(studies[:, 1:].var(1, ddof=1), n - 1))
    errors = studies[:, 0] if is_new_unit else studies[:, 1:].mean(1) * np.sqrt(n)
    expected = np.quantile((np.abs(errors) / sd).max(1), 0.95)

    def multiplier(values):
        sample = Sample(
            group=None,
            residuals=(values - values.mean(0))[:, None],
            weights=np.full(n, 1 / n),
            is_lone=np.zeros(n, bool),
            dof=n - 1,
            sandwich_dof=n - 1,
            kernel=Kernel(kernel_root(T, 0.15, False), 0.0),
            steadying=Steadying(T, False),
        )
        return band_multipliers([[sample.with_a_new_unit() if is_new_unit else sample]], 0.95, rng)

    assert 0.99 < np.mean([multiplier(values[1:]) for values in studies[:10]]) / expected < most


def test_the_band_of_a_skewed_mean_slides_by_johnsons_term(rng):
    values = np.exp(0.5 * noise(rng, 40))
    curve = quick_mean(curves(values), knots="none").curve()
    half_width = width(curve) / 2
    multiplier = half_width / np.sqrt(plainly_steadied(stats.sem(values) ** 2, 39))
    slide = (curve["band_upper"] - curve["mean"]) / half_width - 1
    np.testing.assert_allclose(slide, multiplier * stats.skew(values).mean() / np.sqrt(40) / 3, rtol=0.01)
    mirrored = quick_mean(curves(-values), knots="none").curve()
    np.testing.assert_allclose(mirrored["band_lower"], -curve["band_upper"], rtol=0.05)


def test_one_ordinary_patient_seldom_differs_from_controls(rng):
    spread = 1 + 3 * np.exp(-0.5 * ((T - 0.6) / 0.1) ** 2)
    group = ["control"] * 15 + ["patient"]
    fits = [quick_comparison(curves(spread * noise(rng, 16), g=group), "g") for _ in range(60)]
    assert np.mean([not fit.regions().empty for fit in fits]) <= 0.08


def test_a_few_variable_patients_do_not_borrow_the_spread_of_many_controls(rng):
    values = noise(rng, 15) * np.repeat([1, 3], [12, 3])[:, None]
    curve = quick_comparison(curves(values, g=["a"] * 12 + ["b"] * 3), "g", knots="none").curve("g=b")
    np.testing.assert_allclose(curve["sd"], quick_mean(curves(values[12:]), knots="none").curve()["sd"])


def test_a_patient_among_very_many_controls_gets_the_band_of_one_curve(rng):
    group = ["control"] * 700 + ["patient"]
    values = noise(rng, 701)
    curve = quick_comparison(curves(values, g=group), "g").curve("g: patient - control")
    assert width(curve).mean() / 2 == pytest.approx(np.quantile(np.abs(values).max(1), 0.95), rel=0.1)


def test_a_group_with_no_spread_borrows_none(rng):
    values = np.vstack([np.tile(np.sin(T), (8, 1)), noise(rng, 8)])
    fit = quick_comparison(curves(values, g=["a"] * 8 + ["b"] * 8, name=range(16)), "g", knots="none")
    assert width(fit.curve("g=a")).max() < 1e-9
    np.testing.assert_allclose(fit.curve("g: b - a")["sd"], fit.curve("g=b")["sd"])


def test_a_spread_that_grows_with_the_dose_makes_no_slope(rng):
    held = []
    for _ in range(60):
        dose = rng.lognormal(0, 0.6, 30)
        held.append(holds(quick_comparison(curves(dose[:, None] * noise(rng, 30), dose=dose), "dose").curve("dose"), 0))
    assert np.mean(held) >= 0.88


def test_a_tiny_group_hardly_widens_the_comparisons_of_large_ones(rng):
    values = noise(rng, 64)
    group = np.repeat(["a", "b", "c"], [30, 30, 4])
    of_three = quick_comparison(curves(values, g=group), "g").curve("g: b - a")
    of_two = quick_comparison(curves(values[:60], g=group[:60]), "g").curve("g: b - a")
    assert 1.05 < width(of_three).mean() / width(of_two).mean() < 1.35


def test_the_origin_of_a_cycle_does_not_matter(rng):
    t = np.arange(30) / 30
    values = noise(rng, 6) * (1 + 5 * t)
    first, turned = (
        quick_mean(funcreg.Curves(np.roll(values, shift, 1), t), period=1, knots="none").curve() for shift in (0, 11)
    )
    np.testing.assert_allclose(np.roll(first["sd"], 11), turned["sd"], rtol=1e-3)


def test_a_lost_trial_leaves_each_subject_its_weight(rng):
    """With three conditions, unequal trials give a contrast small further parts, which must stay small."""
    subject = np.repeat(list("abcdefgh"), 12)
    speed = np.tile(["slow", "normal", "fast"], 32)
    values = noise(rng, 96) + noise(rng, 24)[np.arange(96) // 12 * 3 + np.arange(96) % 3]
    is_kept = ~np.isin(np.arange(96), [0, 13, 26, 29])
    fit = quick_comparison(curves(values[is_kept], subject=subject[is_kept], speed=speed[is_kept]), "speed")
    (share,) = fit.posterior.contrasts.error(fit.effects[0].weights).shares
    assert len(share.within) > 1
    assert np.abs(share.sample.weights) == pytest.approx(8**-0.5, rel=0.15)
