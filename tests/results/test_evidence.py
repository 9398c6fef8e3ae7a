"""The test of the whole curve, effect sizes and --against, against refits, SciPy and simulated truth."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import funcreg
from funcreg.models.curve.adaptive.reduction import reductions_of
from funcreg.models.curve.whole_curve.blocks import blocks_of
from funcreg.models.curve.whole_curve.flipping import whole_curve_p
from funcreg.models.curve.whole_curve.statistics import RIDGES, hotellings_statistics, pointwise_statistics
from tests.helpers import T, curves, noise, quick_comparison

BUMP = np.exp(-0.5 * ((T - 0.5) / 0.1) ** 2)


def p_of(fit):
    return dict(fit.tests().to_numpy())


def test_a_flip_gives_the_statistics_of_a_refit(rng):
    group = np.repeat(["a", "b"], [5, 8])
    values = noise(rng, 13) * np.where(group == "a", 3, 1)[:, None]
    fit = quick_comparison(curves(values, group=group), "group")
    weights = fit.reported[-1].weights
    (reduction,) = reductions_of(fit.design.subjects, fit.design, values[:, None])
    blocks = blocks_of(reduction, values[:, None], weights[None] / np.linalg.norm(weights))
    signs = rng.choice([-1.0, 1.0], (1, 13))
    effect, errors = np.tensordot(signs, blocks.effect, 1), np.tensordot(signs, blocks.errors, 1)

    a, b = np.split(signs.T * (values - values.mean(0)), [5])
    squares = stats.ttest_ind(a, b, equal_var=False).statistic ** 2
    np.testing.assert_allclose(pointwise_statistics(effect, errors)[0], [squares.max(), squares.mean()], rtol=1e-6)
    d = b.mean(0) - a.mean(0)
    V = np.cov(a.T) / 5 + np.cov(b.T) / 8
    dense = [d @ np.linalg.solve(V + ridge * np.trace(V) * np.eye(len(T)), d) for ridge in RIDGES]
    np.testing.assert_allclose(hotellings_statistics(effect, errors)[0], dense, rtol=1e-6)


def test_flat_pairs_give_the_exact_sign_flip_test(rng):
    change = 0.7 + rng.standard_normal(10)
    values = noise(rng, 10).repeat(2, 0) + np.outer(np.c_[np.zeros(10), change].ravel(), np.ones(len(T)))
    fit = quick_comparison(curves(values, subject=np.arange(20) // 2, visit=["pre", "post"] * 10), "visit")
    flipped = np.abs(np.array(list(product([-1, 1], repeat=10))) @ change)
    assert p_of(fit)["visit"] == pytest.approx(np.mean(flipped >= abs(change.sum()) - 1e-9), abs=0.03)


@pytest.mark.parametrize("n_subjects", [12, 90])
def test_each_term_is_tested_by_itself(rng, n_subjects):
    subject, visit = np.divmod(np.arange(3 * n_subjects), 3)
    is_patient = subject % 2 == 1
    crossing = (is_patient - 0.5) * (visit - 1)
    values = noise(rng, n_subjects)[subject] + 0.3 * noise(rng, len(visit)) + np.outer(3 * crossing, BUMP)
    fit = quick_comparison(curves(values, subject=subject, g=is_patient, visit=visit), "g * C(visit)")
    p = p_of(fit)
    assert list(p) == ["g", "visit", "g:visit"] and p["g:visit"] < 0.01 < min(p["g"], p["visit"])


@pytest.mark.parametrize("spread", [1, 3])
def test_shams_have_uniform_p_values(rng, spread):
    group = np.repeat(["a", "b", "c"], [7, 10, 12])
    fit = quick_comparison(curves(noise(rng, 29), group=group), "group")
    weights = np.array([term.weights for term in fit.effects])
    p = []
    for seed in range(60):
        fit.trajectories.values[:, 0] = noise(rng, 29) * np.where(group == "a", spread, 1)[:, None]
        p.append(whole_curve_p(weights, fit.trajectories, fit.design, fit.posterior, seed))
    assert stats.kstest(p, "uniform").pvalue > 0.01


def test_a_difference_that_no_region_can_place_is_told(rng, tmp_path):
    is_second = np.arange(24) >= 12
    values = 3 * rng.standard_normal((24, 1)) + 0.1 * noise(rng, 24) + np.outer(is_second, T - 0.5)
    fit = quick_comparison(curves(values, group=is_second), "group", out=tmp_path)
    assert fit.regions().empty and p_of(fit)["group"] < 0.01
    assert "too slight at any one point" in repr(fit) and "wild bootstrap" in (tmp_path / "report.html").read_text()
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "tests.csv"), funcreg.load(tmp_path).tests())


@pytest.mark.parametrize("n_patients", [1, 2, 3])
def test_few_patients_are_tested_by_the_band(rng, n_patients):
    is_patient = np.arange(12 + n_patients) >= 12
    for effect in (0, 3, 30):
        fit = quick_comparison(curves(noise(rng, len(is_patient)) + effect * is_patient[:, None], g=is_patient), "g")
        assert (p_of(fit)["g"] <= 0.05) == (not fit.regions().empty)
    assert p_of(fit)["g"] < 0.02


def test_three_pairs_can_show_a_large_effect(rng):
    visit = np.arange(6) % 2 == 1
    fit = quick_comparison(curves(noise(rng, 6) + 30 * visit[:, None], subject=np.arange(6) // 2, v=visit), "v")
    assert p_of(fit)["v"] < 0.01


def test_sparse_curves_are_tested(rng):
    curve = np.arange(240) // 4
    table = pd.DataFrame({"id": curve, "time": rng.random(240), "real": curve % 2 == 1, "sham": curve < 30})
    table["y"] = np.sin(5 * table["time"]) + table["real"] + 0.5 * rng.standard_normal(60)[curve]
    table["y"] += 0.3 * rng.standard_normal(240)
    p = p_of(quick_comparison(table, "real + sham"))
    assert p["real"] < 0.01 < p["sham"]


def test_an_effect_size_is_in_sds_between_subjects(rng):
    subject, rest = np.divmod(np.arange(160), 8)
    values = noise(rng, 20)[subject] + 0.5 * noise(rng, 160) + np.outer(rest >= 4, 2 * BUMP)
    fit = quick_comparison(curves(values, subject=subject, after=rest >= 4), "after", knots="none")
    region = fit.regions().iloc[fit.regions()["peak"].argmax()]
    means = values[:, np.searchsorted(T, region["peak_t"])].reshape(20, 2, 4).mean(2)
    assert region["effect_size"] == pytest.approx(np.diff(means).mean() / np.sqrt(means.var(0, ddof=1).mean()))
    band = fit.curve(region["term"]).set_index("t").loc[region["peak_t"]]
    assert (region["peak_lower"], region["peak_upper"]) == (band["band_lower"], band["band_upper"])


def test_a_mean_leaves_a_value_at_the_risk_that_is_its_p(rng):
    data = curves(5 + noise(rng, 15) + 0.6 * BUMP)
    p = p_of(funcreg.fit_mean(data, against=5, method="laplace"))["mean"]
    bold, wary = (funcreg.fit_mean(data, against=5, level=1 - risk, method="laplace") for risk in (1.1 * p, 0.9 * p))
    assert len(bold.regions()) and wary.regions().empty
    assert bold.regions()["peak"].abs().max() < 2 and bold.curve()["mean"].min() > 4
    assert funcreg.fit_mean(data, method="laplace").tests().empty


def test_an_angle_in_another_turn_is_refused(rng):
    data = curves((-178 + 3 * noise(rng, 12) + 180) % 360 - 180)
    mean = funcreg.fit_mean(data, angle="degrees", method="laplace").curve()["mean"].mean()
    with pytest.raises(funcreg.InputError, match=f"Use --against {180 * np.sign(mean):g}"):
        funcreg.fit_mean(data, angle="degrees", against=-180 * np.sign(mean))
