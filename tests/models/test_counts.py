"""Curves of counts and of 0 and 1."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import funcreg
from funcreg.engine.compiling import program
from funcreg.models.curve.counts.blends import Blend
from funcreg.models.curve.counts.links import LINKS
from funcreg.models.curve.counts.ranges import Range
from funcreg.models.curve.counts.tallies import Tallies
from funcreg.models.curve.counts.walk import LEVEL_SD, Likelihood, Walk
from tests.helpers import T, curves, holds, quick_comparison, quick_mean, warned, width

RATE = 0.05 + 1.5 * np.exp(-0.5 * ((T - 0.3) / 0.06) ** 2)
GROUP = np.repeat(["a", "b"], 20)
DIFFERENCE = "group: b - a"


def small_likelihood(family, cyclic=False):
    rng = np.random.default_rng(0)
    tallies = Tallies(
        events=rng.binomial(9, 0.3, (3, 6)).astype(float),
        exposure=np.full((3, 6), 9.0),
        weight=np.ones(3),
        rows=np.c_[np.ones(3), [-1, 0, 2]],
        row=np.arange(3),
    )
    return Likelihood(tallies=tallies, link=LINKS[family], walk=Walk.along(np.arange(6) / 6, cyclic))


@pytest.mark.parametrize("family", LINKS)
def test_the_mode_is_scipys(family):
    likelihood = small_likelihood(family)
    tallies = likelihood.tallies

    def loss(flat):
        beta = flat.reshape(6, 2)
        eta = tallies.rows @ beta.T
        own = stats.poisson(9 * np.exp(eta)) if family == "poisson" else stats.binom(9, stats.logistic.cdf(eta))
        prior = stats.norm.logpdf(np.diff(beta, axis=0), 0, 2 / np.sqrt(6)).sum()
        prior += stats.norm.logpdf(beta.mean(0), likelihood.centre[0], LEVEL_SD).sum()
        return -own.logpmf(tallies.events).sum() - prior

    mode = likelihood.mode(likelihood.walk.prior_precision(4 * np.eye(2)), likelihood.centre)
    assert mode.ravel() == pytest.approx(optimize.minimize(loss, np.zeros(12)).x, abs=1e-3)


@pytest.mark.parametrize("cyclic", [False, True])
def test_stan_has_the_dense_marginal_likelihood(cyclic):
    from scipy.linalg import block_diag

    likelihood = small_likelihood("poisson", cyclic)
    about = likelihood.centre + 0.1
    score, information = likelihood.score_and_information(about)
    noise = np.linalg.inv(block_diag(*information))
    working = about.ravel() + noise @ score.ravel()
    evidence = likelihood.evidence(about)
    data = {"n_walks": 1, "n_directions": 10, "walk": [1] * 10, "prior": [1, 0, 1], **vars(evidence)}
    differences = []
    for tau in (0.3, 1, 5):
        prior = np.linalg.inv(likelihood.walk.prior_precision(tau**2 * np.eye(2)))
        dense = stats.multivariate_normal.logpdf(working, likelihood.centre.ravel(), prior + noise)
        stans = program("counts").log_prob({"log_tau": [np.log(tau)]}, data, sig_figs=12)["lp__"].item()
        differences.append(stans - dense - stats.norm.logpdf(np.log(tau)))
    assert np.ptp(differences) < 1e-6


@pytest.mark.parametrize("events", [(3, 12), (1, 30), (20, 25)])
def test_limits_of_a_difference_are_about_the_likelihood_ratios(events):
    events = np.array(events, float)
    blend = Blend(rows=np.eye(2), shares=np.array([-1.0, 1.0]))
    covariance = np.diag(1 / events)[None]
    own = Range(blend=blend, link=LINKS["poisson"], eta=np.log(events)[None], root=np.empty(0), covariance=covariance)
    a, b = np.meshgrid(*[np.linspace(0.01, 60, 1500)] * 2)
    lost = sum(stats.poisson.logpmf(k, k) - stats.poisson.logpmf(k, rate) for k, rate in zip(events, (a, b)))
    allowed = (b - a)[2 * lost < 2.5**2]
    assert np.ravel(own.limits(np.array([2.5]), np.ones(1))) == pytest.approx(
        [allowed.min(), allowed.max()], abs=0.05 * np.ptp(allowed)
    )


@pytest.fixture(scope="module")
def silent():
    values = np.random.default_rng(1).poisson(np.outer(GROUP == "b", RATE))
    return funcreg.fit_function_on_scalar(curves(values, group=GROUP), "group", family="poisson", per_curve="area")


def test_a_group_with_no_events_has_a_band_from_zero_and_differs(silent):
    assert silent.summary["converged"]
    assert holds(silent.curve("group=a"), 0) and width(silent.curve("group=a")).max() < 0.25
    assert holds(silent.curve(DIFFERENCE), RATE)
    assert silent.tests()["p"].item() == 0.001
    region = silent.regions().sort_values("peak").iloc[-1]
    assert region["start"] < 0.3 < region["end"] and region["effect_size"] > 1
    assert silent.per_curve().set_index("term").loc[DIFFERENCE, "mean"] == pytest.approx(RATE.mean(), rel=0.25)


def test_contrasts_draws_and_predictions_are_of_rates(silent):
    contrast = silent.contrast({"group=b": 1, "group=a": -1})
    for column in ("mean", "lower", "upper"):
        assert contrast[column].to_numpy() == pytest.approx(silent.curve(DIFFERENCE)[column].to_numpy())
    assert silent.draws(DIFFERENCE) == pytest.approx(silent.draws("group=b") - silent.draws("group=a"), abs=0.1)
    curve = silent.curve("group=b")
    assert np.quantile(silent.draws("group=b")[:, 0], 0.975, axis=0) == pytest.approx(curve["upper"], rel=0.15)
    predicted = silent.predict({"group": ["b"]})
    assert predicted["mean"].to_numpy() == pytest.approx(curve["mean"].to_numpy())
    new = np.random.default_rng(2).poisson(RATE, (500, len(T)))
    assert (new <= predicted["band_upper"].to_numpy()).all(1).mean() > 0.93


def test_it_is_saved_reported_and_opened(silent, tmp_path):
    silent.save(tmp_path / "fit")
    opened = funcreg.load(tmp_path / "fit")
    for ask in (lambda fit: fit.contrast({"group=b": 2}), lambda fit: fit.predict({"group": ["a"]})):
        pd.testing.assert_frame_equal(ask(opened), ask(silent))
    pd.testing.assert_frame_equal(opened.regions(), silent.regions())
    assert "Poisson working likelihood" in (tmp_path / "fit" / "report.html").read_text()
    with pytest.raises(funcreg.InputError, match="rates or probabilities"):
        funcreg.compare(opened, curves(np.ones((2, len(T)))))


def test_slopes_and_interactions_on_both_scales():
    rng = np.random.default_rng(3)
    x = np.tile(np.linspace(-1, 1, 100), 2)
    group = GROUP.repeat(5)
    rate = np.exp(np.where(group == "b", 0.7 + 0.5 * x, 0))[:, None] * (1 + RATE)
    data = curves(rng.poisson(rate), group=group, x=x)
    fit = quick_comparison(data, "group * x", family="poisson")
    assert holds(fit.curve("x | group=b"), 0.5 * np.exp(0.7) * (1 + RATE))
    assert holds(fit.curve("x"), 0.25 * np.exp(0.7) * (1 + RATE))
    assert (fit.tests()["p"] < 0.01).all()
    linked = quick_comparison(data, "group * x", family="poisson", scale="link")
    assert holds(linked.curve("x | group=b"), 0.5) and holds(linked.curve(DIFFERENCE), 0.7)
    assert linked.regions().query("term == @DIFFERENCE")["effect_size"].between(0.3, 2).all()


def test_a_sudden_onset_is_held():
    rate = np.where(T < 0.5, 0.02, 0.6)
    fit = quick_mean(curves(np.random.default_rng(4).poisson(rate, (80, len(T)))), family="poisson", against=0.2)
    assert holds(fit.curve(), rate)
    regions = fit.regions()
    assert regions.query("kind == 'below'")["end"].max() < 0.5 <= regions.query("kind == 'above'")["start"].min()


def test_an_onset_within_pooled_points_is_held():
    t = np.arange(1002)
    rate = np.where(t < 500, 0.05, 1.0)
    fit = quick_mean(funcreg.Curves(np.random.default_rng(8).poisson(rate, (60, len(t))), t), family="poisson")
    assert holds(fit.curve(), rate)
    assert any("pooled 3 at a time" in note for note in fit.summary["notes"])


def test_detail_within_pooled_points_is_held():
    rng = np.random.default_rng(9)
    t = np.arange(600)
    rate = 4 + 0.8 * (-1) ** t
    assert holds(quick_mean(funcreg.Curves(rng.poisson(rate, (60, len(t))), t), family="poisson").curve(), rate)


def test_subjects_and_not_their_trials_set_the_width():
    rng = np.random.default_rng(5)
    subject = np.arange(8).repeat(40)
    data = curves(rng.poisson(np.geomspace(0.4, 2.5, 8)[subject, None] * (1 + RATE)), subject=subject)
    fit = quick_mean(data, family="poisson")
    assert (width(fit.curve()) > 3 * width(quick_mean(data, family="poisson", subject="none").curve())).all()
    with pytest.raises(funcreg.InputError, match="--subject none"):
        fit.predict({"subject": [3]})


@pytest.mark.parametrize("share_seen", [0.8, 0.15])
def test_curves_of_0_and_1_need_no_option_with_gaps_or_sparse(share_seen):
    rng = np.random.default_rng(6)
    probability = RATE / (1 + RATE)
    values = np.where(rng.random((150, len(T))) < share_seen, rng.random((150, len(T))) < probability, np.nan)
    fit = quick_mean(curves(values))
    assert fit.summary["family"] == "bernoulli"
    assert holds(fit.curve(), probability) and width(fit.curve()).mean() < 0.5
    assert quick_mean(curves(values), family="gaussian").summary["model"] != "bernoulli"


def test_a_default_never_refuses_and_an_option_names_the_cause():
    counts = np.random.default_rng(7).poisson(RATE, (12, len(T)))
    assert warned(quick_mean(curves(counts)), "--family poisson")
    assert not warned(quick_mean(curves(counts + 50)), "--family poisson")
    assert warned(quick_mean(curves(counts.clip(max=1)), knots=4), "--knots belongs")
    for values, options, cause in [
        (counts, {"family": "bernoulli"}, "takes 0 and 1"),
        (counts + 0.5, {"family": "poisson"}, "whole numbers"),
        (counts, {"family": "poisson", "knots": 4}, "--knots"),
        (counts, {"scale": "link"}, "needs --family"),
    ]:
        with pytest.raises(funcreg.InputError, match=cause):
            quick_mean(curves(values), **options)


def test_cycles_are_events_only_if_their_recordings_hold_events(rng):
    time = np.tile(np.arange(0, 4, 0.02), 5)
    table = pd.DataFrame({"curve": np.repeat(list("abcde"), 200), "time": time, "force": 9 * np.sin(6 * time)})
    table["activation"] = rng.uniform(0, 1, len(table))
    table["lick"] = rng.integers(0, 2, len(table))
    assert "family" not in quick_mean(table, value="activation", cut="force > 1").summary
    assert quick_mean(table, value="lick", cut="force > 1").summary["family"] == "bernoulli"
    with pytest.raises(funcreg.InputError, match="it takes counts"):
        quick_mean(table, value="activation", cut="force > 1", family="poisson")


def test_divided_events_are_measurements(rng):
    events = rng.random((40, len(T))) < np.where(GROUP == "a", 0.3, 0.6)[:, None]
    data = curves(events.astype(float), group=GROUP, mass=np.full(40, 70))
    fit = quick_comparison(data, "group", divide_by="mass")
    assert "family" not in fit.summary and fit.tests()["p"][0] < 0.01
    with pytest.raises(funcreg.InputError, match="divided or differentiated"):
        quick_comparison(data, "group", divide_by="mass", family="poisson")
