"""Crossed and nested studies, against the classical analyses and simulated truth."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import funcreg
from benchmarks import groupings
from funcreg.assess.calibration import shuffled_rows
from tests.helpers import T, curves, holds, noise, quick_comparison, width


def sandwich_sd(fit, term):
    (found,) = (own for own in fit.reported if own.name == term)
    shares = fit.posterior.contrasts.error(found.weights).shares
    return np.sqrt(sum(share.variances[1] * share.widening**2 for share in shares))[0]


def test_balanced_clinics_are_welchs_test_on_their_means(rng):
    subject = np.arange(96) // 2
    clinic = subject // 4
    values = noise(rng, 12)[clinic] + noise(rng, 48)[subject] + noise(rng, 96)
    data = curves(values, subject=subject, clinic=clinic, arm=np.where(clinic < 6, "a", "b"))
    fit = quick_comparison(data, "arm", knots="none")
    a, b = values.reshape(2, 6, 8, -1).mean(2)
    assert (fit.summary["groupings"], fit.summary["n_units"]) == ({"subject": 48, "clinic": 12}, 48)
    np.testing.assert_allclose(fit.curve("arm: b - a")["mean"], b.mean(0) - a.mean(0), atol=1e-9)
    np.testing.assert_allclose(sandwich_sd(fit, "arm: b - a"), np.hypot(stats.sem(a), stats.sem(b)))
    # A new subject comes from a new clinic, and has the variance of both.
    new = fit.predict({"arm": ["a"]})
    assert np.mean(new["upper"] - new["mean"]) / 2 == pytest.approx(np.sqrt(2.5), rel=0.25)


def test_a_balanced_crossed_mean_has_the_variance_of_the_analysis_of_variance(rng):
    """(MS subjects + MS items - MS error) / n."""
    table = 2 * noise(rng, 15)[:, None] + 2 * noise(rng, 12)[None] + noise(rng, 180).reshape(15, 12, -1)
    subject, item = np.divmod(np.arange(180), 12)
    fit = funcreg.fit_mean(curves(table.reshape(180, -1), subject=subject, item=item), method="laplace", knots="none")
    residuals = table - table.mean(0) - table.mean(1)[:, None] + table.mean((0, 1))
    squares = 12 * table.mean(1).var(0, ddof=1) + 15 * table.mean(0).var(0, ddof=1) - (residuals**2).sum((0, 1)) / 154
    np.testing.assert_allclose(fit.curve()["mean"], table.mean((0, 1)), atol=1e-9)
    np.testing.assert_allclose(sandwich_sd(fit, "mean"), np.sqrt(squares / 180), rtol=0.02)
    np.testing.assert_allclose(fit.draws()[:, 0].std(0), fit.curve()["sd"], rtol=0.1)


@pytest.mark.parametrize(
    "name", [name for name in groupings.STUDIES if "empty" in name or "counter" in name or "60" in name]
)
def test_the_stated_error_is_the_true_one(name):
    outcomes = pd.DataFrame([groupings.outcome(groupings.STUDIES[name], seed) for seed in range(25)]).mean()
    assert outcomes["all_found"] == 1 and outcomes["is_false"] <= 0.16
    assert 0.9 < np.sqrt(outcomes["variance"] / outcomes["squared_error"]) < 1.3


def test_sparse_curves_add_the_variance_of_their_items(rng):
    curve = np.arange(640) // 4
    subject, item = np.divmod(curve, 10)
    table = pd.DataFrame(
        {"subject": subject, "item": item, "time": rng.random(640), "kind": np.where(item % 2, "b", "a")}
    )
    item_levels = 2 * rng.standard_normal(10)
    table["y"] = rng.standard_normal(16)[subject] + item_levels[item] + 0.3 * rng.standard_normal(640)
    fit = quick_comparison(table, "kind", curve="item")
    expected = np.hypot(stats.sem(item_levels[::2]), stats.sem(item_levels[1::2]))
    assert fit.summary["groupings"] == {"subject": 16, "item": 10} and fit.summary["model"] == "kernel"
    assert fit.curve("kind: b - a")["sd"].median() == pytest.approx(expected, rel=0.3)


def test_a_covariate_leaves_a_balanced_effect_within_subjects_as_it_is(rng):
    subject, side = np.arange(48) // 4, np.tile(["left", "right"], 24)
    is_patient = subject < 6
    age = (np.where(np.arange(12) < 6, 70, 30) + rng.normal(0, 3, 12))[subject]
    values = noise(rng, 12)[subject] + (side == "left")[:, None] * (noise(rng, 12)[subject] + 5 * is_patient[:, None])
    data = curves(values + 0.3 * noise(rng, 48), subject=subject, side=side, age=age, is_patient=is_patient)
    term = "side: left - right | is_patient=True"
    plain, adjusted = (
        quick_comparison(data, f, knots="none").curve(term) for f in ("is_patient * side", "is_patient * side + age")
    )
    np.testing.assert_allclose(adjusted["mean"], plain["mean"], atol=1e-8)
    assert width(adjusted).mean() == pytest.approx(width(plain).mean(), rel=0.15)


def test_an_effect_without_its_interaction_is_the_plain_paired_difference(rng):
    subject, visit = np.arange(40) // 2, np.tile(["pre", "post"], 20)
    values = noise(rng, 20)[subject] + noise(rng, 40) + ((visit == "post") & (subject < 5))[:, None]
    fit = quick_comparison(curves(values, subject=subject, visit=visit, g=subject < 5), "g + visit", knots="none")
    np.testing.assert_allclose(fit.curve("visit: post - pre")["mean"], (values[1::2] - values[::2]).mean(0), atol=1e-8)
    np.testing.assert_allclose(
        fit.curve("g: True - False")["mean"], values[:10].mean(0) - values[10:].mean(0), atol=1e-8
    )


@pytest.mark.parametrize("formula", ["case + visit", "case + C(visit)"])
def test_controls_seen_once_are_compared_at_the_same_visit(rng, formula):
    n_visits = np.r_[np.ones(20, int), rng.integers(2, 5, 30)]
    subject = np.arange(50).repeat(n_visits)
    visit = np.concatenate([np.arange(1, n + 1) for n in n_visits])
    values = 0.5 * noise(rng, 50)[subject] + 0.3 * noise(rng, len(visit)) + (2 * (subject >= 20) + visit)[:, None]
    curve = quick_comparison(curves(values, subject=subject, visit=visit, case=subject >= 20), formula).curve(
        "case: True - False"
    )
    assert holds(curve, 2) and width(curve).mean() < 1.2


def test_a_shuffle_moves_whole_items_and_whole_clinics(rng):
    subject, item = np.divmod(np.arange(160), 8)
    labels = {"kind": np.where(item % 2, "a", "b"), "arm": np.where(subject < 10, "a", "b")}
    table = pd.DataFrame({"subject": subject, "item": item, "clinic": subject // 2, **labels})
    design = quick_comparison(curves(noise(rng, 160), **table), "kind + arm").design
    for variable, carrier in zip(design.variables, ["item", "clinic"]):
        shuffled = table[variable.name].to_numpy()[shuffled_rows(design, variable, rng)]
        assert (pd.Series(shuffled).groupby(table[carrier]).nunique() == 1).all()
        assert (shuffled != table[variable.name]).any()


@settings(max_examples=25)
@given(
    seed=st.integers(0, 10_000),
    formula=st.sampled_from(["a * b", "a + b + x", "b * x + a", "a * x", "0 + a + z", "c * b", "z + c + x"]),
    random=st.sampled_from([("item",), ("clinic",), ("item", "clinic", "session"), ("item", "rater")]),
)
def test_any_ragged_design_recovers_a_mean_that_it_can_make(seed, formula, random):
    """With almost no noise, every fitted value is the truth and every band is narrow."""
    rng = np.random.default_rng(seed)
    subject, item = np.divmod(np.flatnonzero(rng.random(16 * 12) < 0.7), 12)
    table = pd.DataFrame(
        {
            "subject": subject,
            "item": item,
            "clinic": subject // 2,
            "session": 2 * subject + item % 2,
            "rater": rng.integers(6, size=len(item)),
            "a": np.where(subject < 8, "p", "q"),
            "b": rng.choice(list("uvw"), len(item)),
            "c": np.where(item < 6, "k", "l"),
            "x": rng.standard_normal(len(item)),
            "z": rng.standard_normal(12)[item],
        }
    )
    truth = np.outer(1 + (table["a"] == "p" if "a" in formula else table["c"] == "k"), T)
    fit = quick_comparison(curves(truth + 1e-5 * noise(rng, len(item)), **table), formula, random=random)
    np.testing.assert_allclose(fit.fitted()["fitted"], truth.ravel(), atol=2e-4)
    assert width(fit.curves()).min() > 0 and width(fit.curves()).max() < 0.005


def test_a_new_patient_is_one_curve_where_each_has_one(rng):
    site = np.arange(120) // 12
    values = 0.7 * noise(rng, 10)[site] + noise(rng, 120)
    fit = quick_comparison(curves(values, site=site, patient=np.arange(120), arm=["a", "b"] * 60), "arm")
    assert (fit.summary["groupings"], fit.summary["n_units"], fit.summary["warnings"]) == ({"site": 10}, 10, [])
    new = fit.predict({"arm": ["a"]})
    assert np.mean(new["upper"] - new["mean"]) / 2 == pytest.approx(values.std(0).mean(), rel=0.15)


def test_no_number_depends_on_what_the_columns_are_called(rng):
    who, word = np.divmod(np.arange(96), 8)
    values = 2 * noise(rng, 12)[who] + noise(rng, 8)[word] + noise(rng, 96)
    usual = quick_comparison(curves(values, subject=who, item=word, arm=who < 6), "arm")
    renamed = quick_comparison(curves(values, tier=who, wort=word, gruppe=who < 6), "gruppe")
    pd.testing.assert_frame_equal(renamed.curves().drop(columns="term"), usual.curves().drop(columns="term"))
