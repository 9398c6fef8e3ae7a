"""Differences between curves of events: their power, their two scales, and conditions that show no scatter."""

import numpy as np
import pytest
from scipy import stats

import funcreg
from tests.helpers import T, curves, holds, quick_comparison, quick_mean, warned, width

BUMP = np.exp(-0.5 * ((T - 0.5) / 0.08) ** 2)
DIFFERENCE = "group: b - a"


def groups(n):
    return np.repeat(["a", "b"], n)


def test_with_bouts_a_band_clears_zero_about_as_far_as_the_gaussian_one():
    rng = np.random.default_rng(0)
    kernel = np.exp(-0.5 * ((T[:, None] - T) / 0.15) ** 2)
    group = np.tile(groups(15), 6)
    subject = np.arange(6).repeat(30)
    shortfalls = []
    for _ in range(8):
        latent = rng.multivariate_normal(0 * T, kernel, 186)
        values = latent[6:] + 0.5 * latent[subject] + np.outer(group == "b", 0.7 * BUMP) > 0.8
        data = curves(values.astype(int), group=group, subject=subject)
        own, gaussian = (quick_comparison(data, "group", family=name) for name in (None, "gaussian"))
        shortfalls.append(gaussian.curve(DIFFERENCE)["band_lower"].max() - own.curve(DIFFERENCE)["band_lower"].max())
    assert np.mean(shortfalls) < 0.025


@pytest.mark.parametrize("seed", range(3))
def test_a_difference_of_rates_has_the_regions_of_their_ratio(seed):
    group = np.tile(groups(20), 4)
    subject = np.arange(4).repeat(40)
    rate = np.exp(-1 + np.linspace(-0.5, 0.5, 4)[subject, None] + 1.5 * np.outer(group == "b", BUMP))
    data = curves(np.random.default_rng(seed).poisson(rate), group=group, subject=subject)
    rates, ratios = (
        quick_comparison(data, "group", family="poisson", scale=scale).curve(DIFFERENCE)
        for scale in ("response", "link")
    )
    assert (rates["band_lower"][BUMP > 0.8] > 0).all()
    assert ((rates["band_lower"] > 0) != (ratios["band_lower"] > 0)).sum() <= 2
    assert rates["band_upper"].max() < 4 * rates["mean"].max()


@pytest.mark.parametrize("scale", ["response", "link"])
@pytest.mark.parametrize("n", [3, 5])
def test_curves_that_never_change_are_one_observation_each(n, scale):
    values = np.repeat([0 * T, 0 * T + 1], n, axis=0)
    fit = quick_comparison(curves(values, group=groups(n)), "group", scale=scale)
    exact = stats.fisher_exact([[n, 0], [0, n]]).pvalue
    assert exact <= fit.tests()["p"].item() < 2 * exact
    assert fit.regions().empty == (exact > 0.05)
    assert fit.regions()["effect_size"].isna().all()


def test_a_condition_with_no_events_is_named_and_borrows_no_response():
    values = np.random.default_rng(1).poisson(np.outer(groups(20) == "b", 0.05 + BUMP))
    fit = quick_comparison(curves(values, group=groups(20)), "group", family="poisson", scale="link")
    assert warned(fit, "no events for group=a") and warned(fit, "the prior's")
    assert np.ptp(fit.curve("group=a")["mean"]) < 0.1


def test_no_region_spreads_to_where_neither_condition_has_events():
    rate = np.where(BUMP > 0.1, BUMP, 0)
    values = np.random.default_rng(2).poisson(np.outer(groups(20) == "b", rate))
    fit = quick_comparison(curves(values, group=groups(20)), "group", family="poisson")
    assert holds(fit.curve(DIFFERENCE), rate)


@pytest.mark.parametrize(("family", "against"), [(None, 1.5), (None, -0.1), ("poisson", -1)])
def test_an_impossible_reference_is_refused(family, against):
    data = curves(np.random.default_rng(3).integers(2, size=(10, len(T))))
    with pytest.raises(funcreg.InputError, match=f"--against {against} cannot be"):
        quick_mean(data, family=family, against=against)
    assert len(quick_mean(data, family=family, against=against, scale="link").tests()) == 1


def test_curves_of_zeros_are_refused_as_having_no_events_unless_a_family_is_named():
    data = curves(np.zeros((10, len(T))))
    with pytest.raises(funcreg.InputError, match="no events"):
        quick_mean(data)
    fit = quick_mean(data, family="poisson")
    assert warned(fit, "no events") and holds(fit.curve(), 0) and width(fit.curve()).max() < 0.5
