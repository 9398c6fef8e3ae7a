"""Planned power, against the classical formula and against studies that are really fitted."""

import json

import numpy as np
import pytest
from scipy import stats

import funcreg
from tests.helpers import T, curves, noise, quick_comparison, warned

WINDOW = (0.4, 0.6)
IS_IN_WINDOW = (WINDOW[0] <= T) & (WINDOW[1] >= T)


def two_groups(rng, n, effect=0.0):
    values = noise(rng, 2 * n) + effect * np.outer(np.arange(2 * n) >= n, IS_IN_WINDOW)
    return curves(values, group=np.repeat(["a", "b"], n))


def flat_curves(rng, sizes):
    return np.outer(sizes, np.ones(len(T))) + 1e-3 * noise(rng, len(sizes))


def test_curves_that_are_one_number_need_what_a_t_test_needs(rng):
    """Cohen's table gives 64 a group for half an sd."""
    sizes = stats.zscore(stats.norm.ppf((np.arange(200) + 0.5) / 200))
    plan = funcreg.power(curves(flat_curves(rng, sizes)), effect=0.5)
    assert plan["n_needed"] == pytest.approx(64, rel=0.1)
    fewest, most = plan["n_needed_range"]
    assert fewest < plan["n_needed"] < most and plan["n_groups"] == 2


def test_a_paired_pilot_plans_pairs(rng):
    """34 pairs for half an sd of the differences, however much the subjects differ."""
    change = stats.zscore(stats.norm.ppf((np.arange(100) + 0.5) / 100))
    own = 10 * rng.standard_normal(100)
    values = flat_curves(rng, np.r_[own, own + change])
    data = curves(values, subject=np.tile(np.arange(100), 2), visit=np.repeat(["pre", "post"], 100))
    plan = funcreg.power(data, "visit", effect=-0.5)
    assert plan["n_needed"] == pytest.approx(34, rel=0.12) and plan["n_groups"] == 1


def test_the_planned_size_gives_the_planned_power(rng):
    plan = funcreg.power(two_groups(rng, 300), "group", effect=1.2, effect_between=WINDOW)
    fits = [quick_comparison(two_groups(rng, plan["n_needed"], 1.2), "group") for _ in range(70)]
    assert np.mean([not fit.regions().empty for fit in fits]) == pytest.approx(0.8, abs=0.12)


def test_more_subjects_cannot_make_up_for_few_items(rng):
    subject, item = np.divmod(np.arange(160), 8)
    values = 0.3 * noise(rng, 20)[subject] + noise(rng, 8)[item] + 0.3 * noise(rng, 160)
    data = curves(values, subject=subject, item=item, kind=np.where(item < 4, "a", "b"))
    plan = funcreg.power(data, "kind", effect=0.5)
    assert plan["n_needed"] is None and "are not enough" in repr(plan)


def test_a_plan_is_written_with_its_figure(rng, tmp_path):
    plan = funcreg.power(two_groups(rng, 8, 2), "group", out=tmp_path)
    assert warned(plan, "pilot's own") and f"take {plan['n_needed']} subjects in each of 2 groups" in repr(plan)
    assert json.loads((tmp_path / "summary.json").read_text())["n_needed"] == plan["n_needed"]
    assert (tmp_path / "power.csv").exists() and (tmp_path / "figures" / "power.png").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Say with --effect"),
        ({"effect": 0}, "other than 0"),
        ({"effect": 1, "effect_between": (5, 6)}, "holds no point"),
        ({"effect": 1, "effect_between": (0.6, 0.4)}, "the lower one first"),
        ({"effect": 1, "term": "group"}, "needs a --formula"),
        ({"effect": 1, "formula": "ill"}, "too few"),
    ],
)
def test_what_cannot_be_planned_is_refused(rng, options, message):
    with pytest.raises(funcreg.InputError, match=message):
        funcreg.power(curves(noise(rng, 10), ill=["no"] * 9 + ["yes"]), **options)
