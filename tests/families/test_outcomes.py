"""Classes, censored times and overdispersed counts, from the table to the saved fit."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import funcreg
from benchmarks.outcomes import BETA, FAMILIES, Study, T, formula_for, outcomes
from funcreg.errors import InputError
from funcreg.models.scalar.shaped import model
from tests.helpers import curves, holds, noise, quick_regression, warned, width

N_ROWS = 250


def table_of(rng, name, n_rows=N_ROWS):
    values = noise(rng, n_rows, 0.08)
    dose = rng.standard_normal(n_rows)
    eta = np.trapezoid(values * BETA, T) + 0.5 * dose
    labels = pd.DataFrame({**outcomes(rng, name, np.outer(eta, [1, 0, -1])), "dose": dose})
    return labels.join(pd.DataFrame(values, columns=[f"x_{t}" for t in T]))


def fitted(table, name, **options):
    return quick_regression(table, formula_for(name) + " + dose", family=name, **options)


@pytest.fixture(scope="module", params=FAMILIES)
def case(request):
    table = table_of(np.random.default_rng(2), request.param)
    return request.param, table, fitted(table, request.param)


def test_both_methods_find_the_truth_and_agree(case):
    name, table, quick = case
    exact = fitted(table, name, method="nuts")
    assert exact.summary["converged"]
    ours, theirs = (fit.curve(fit.terms[0]) for fit in (quick, exact))
    assert holds(theirs, BETA)
    assert not exact.regions().empty
    assert ((ours["mean"] - theirs["mean"]).abs() < 0.25 * theirs["sd"]).all()
    np.testing.assert_allclose(ours["sd"], theirs["sd"], rtol=0.2)
    dose = exact.parameters().set_index("name").filter(like="dose", axis=0).iloc[0]
    assert abs(dose["mean"] - 0.5) < 3 * dose["sd"] < 0.5


def test_a_saved_fit_is_the_same_and_has_its_report(case, tmp_path):
    name, table, fit = case
    fit.save(tmp_path / "fit")
    opened = funcreg.load(tmp_path / "fit")
    new = table.drop(columns="y").head(5)
    pd.testing.assert_frame_equal(opened.predict(new), fit.predict(new))
    pd.testing.assert_frame_equal(opened.predict(new.tail(1)), fit.predict(new).tail(1).reset_index(drop=True))
    np.testing.assert_array_equal(opened.draws(fit.terms[-1]), fit.draws(fit.terms[-1]))
    assert repr(opened) == repr(fit)
    words = {"ordinal": "proportional odds", "categorical": "softmax", "survival": "right-censored"}
    assert words.get(name, "negative binomial") in (tmp_path / "fit" / "report.html").read_text()
    figure = {"survival": "survival", "negative-binomial": "fitted"}.get(name, "confusion")
    assert (tmp_path / "fit" / "figures" / f"{figure}.png").exists()


def test_arviz_gets_the_likelihood_that_predictions_average(case):
    name, table, fit = case
    density = np.exp(fit.to_arviz().log_likelihood["y"].to_numpy()).mean((0, 1))
    if name == "survival":
        censored = table[~table["died"]].head(3)
        curves = fit.survival(censored, censored["y"])["mean"].to_numpy().reshape(3, 3)
        np.testing.assert_allclose(density[censored.index], np.diag(curves), atol=0.01)
    elif name == "negative-binomial":
        size = fit.parameters().set_index("name").loc["rate_sd", "mean"] ** -2
        expected = stats.nbinom.pmf(table["y"], size, size / (size + fit.fitted()["fitted"]))
        np.testing.assert_allclose(density, expected, atol=0.02)
    else:
        predicted = fit.predict(table)
        np.testing.assert_allclose(predicted.filter(like="p(").sum(axis=1), 1)
        np.testing.assert_allclose(density, [predicted.loc[row, f"p({y})"] for row, y in table["y"].items()])


def test_survival_curves_and_medians_are_the_true_weibull_ones(rng):
    table = table_of(rng, "survival", 800)
    fit = fitted(table, "survival")
    new = table.head(20)
    eta = np.trapezoid(new.filter(like="x_") * BETA, T) + 0.5 * new["dose"].to_numpy()
    truth = stats.weibull_min(1.5, scale=10 * np.exp(-eta / 1.5))
    predicted = fit.predict(new)
    assert np.abs(np.log(predicted["median"] / truth.median())).mean() < 0.12
    assert np.abs(fit.survival(new, [8])["mean"] - truth.sf(8)).mean() < 0.05
    assert fit.survival(new.head(1), [0, predicted["median"][0]])["mean"].tolist() == pytest.approx([1, 0.5], abs=1e-3)


def test_times_in_whole_years_do_not_shrink_the_effect(rng):
    table = table_of(rng, "survival", 600)
    table["dose"] *= 0.5
    # Censoring at the end of a year, as the rounded times say.
    event = 8 * (rng.exponential(size=600) / np.exp(3 * table["dose"])) ** (1 / 1.5)
    table = table.assign(y=np.ceil(event / 6).clip(None, 4), died=event < 24)
    dose = fitted(table, "survival").parameters().set_index("name").loc["dose"]
    assert abs(dose["mean"] - 3) < 2.5 * dose["sd"] < 0.45


def test_separated_classes_stay_finite_and_are_named(rng):
    values = noise(rng, 90)
    fit = quick_regression(curves(values, y=np.array([*"abc"])[np.digitize(values.mean(1), [-0.25, 0.25])]))
    assert warned(fit, "separate the classes")
    assert np.isfinite(fit.curves()["sd"]).all()
    assert fit.posterior.account.verdict.method == "nuts"


def test_the_approximation_settles_on_separated_classes(rng):
    kind = np.arange(60) % 3
    values = 3 * noise(rng, 3)[kind] + 0.3 * noise(rng, 60)
    fit = quick_regression(curves(values, y=np.array([*"abc"])[kind], subject=np.arange(60) // 6))
    assert fit.summary["groupings"] == {"subject": 10}
    assert not warned(fit, "did not settle")


def test_a_pair_of_classes_has_the_log_odds_of_one_against_the_other(rng):
    table = table_of(rng, "categorical")
    fit = quick_regression(table, "y ~ A(x) + dose")
    assert fit.summary["family"] == "categorical"
    assert holds(fit.curve("x | y: a - c"), 2 * BETA)
    np.testing.assert_allclose(sum(fit.draws(f"x | y={label}") for label in "abc"), 0, atol=1e-9)
    assert fit.observation_matrix().shape == (N_ROWS, len(T))


@pytest.mark.parametrize("name", ["categorical", "survival"])
def test_cross_validation_keeps_subjects_whole_and_scores_its_own_table(rng, name):
    data = Study(n_subjects=30, n_each=5).sample(rng, name)
    result = funcreg.cross_validate(data, formula_for(name), folds=2, method="laplace")
    table = result.table
    assert result["groupings"] == {"subject": 30}
    assert (table.groupby("subject")["fold"].nunique() == 1).all()
    assert "held-out" in result.plot()
    if name == "survival":
        assert result["concordance"] > 0.58
        return
    own = [table.loc[row, f"p({y})"] for row, y in table["y"].items()]
    assert result["log_loss"] == pytest.approx(-np.log(own).mean())
    assert result["log_loss"] < result["baseline_log_loss"]
    assert result["accuracy"] == np.trace(result.confusion().iloc[:, 1:]) / len(table)


def test_observers_with_curves_of_their_own_widen_the_band(rng):
    data = Study(n_subjects=6, n_each=70, filter_sd=5, size=0).sample(rng, "ordinal")
    grouped, pooled = (quick_regression(data, family="ordinal", subject=own) for own in (None, "none"))
    assert holds(grouped.curve(), 0)
    assert width(grouped.curve()).mean() > 1.5 * width(pooled.curve()).mean()


def test_crossed_groupings_solve_the_dense_equations(rng, monkeypatch):
    found = []
    settle = model.settle
    monkeypatch.setattr(model, "settle", lambda *arguments: found.append(settle(*arguments)) or found[-1])
    table = table_of(rng, "categorical", 60).assign(who=np.arange(60) % 5, item=np.arange(60) % 3)
    quick_regression(table, "y ~ A(x) + (1 | who) + (1 | item)")
    (settled,) = found
    design, sites = settled.equations.design, settled.sites
    own = (np.eye(design.level.max() + 1)[design.level, :, None] * design.own[:, None]).reshape(60, -1)
    X = np.kron(np.c_[design.shared, own], np.eye(2)).reshape(60, 2, -1)
    shared_sd, own_sd = settled.layout.prior_sds(settled.sds)
    sd = np.r_[shared_sd, np.tile(own_sd, design.level.max() + 1)]
    precision = X.reshape(120, -1).T @ (sites.information @ X).reshape(120, -1) + np.diag(sd**-2.0)
    mean = np.linalg.solve(precision, np.einsum("ika,ik->a", X, sites.pull))
    ours = np.r_[settled.solution.shared_mean, (settled.solution.own_mean * own_sd).ravel()]
    np.testing.assert_allclose(ours, mean, atol=1e-6)


def test_words_are_ordered_by_meaning_or_as_stated_and_never_by_the_alphabet(rng):
    table = table_of(rng, "ordinal", 80)

    def classes(words, formula="y ~ A(x)"):
        return quick_regression(table.assign(y=words), formula, family="ordinal").summary["classes"]

    grades = ["none", "mild", "moderate", "severe"]
    assert classes(pd.Categorical(np.array(grades)[table["y"]])) == grades
    metals = ["tin", "bronze", "silver", "gold"]
    assert classes(np.array(metals)[table["y"]], f"C(y, levels={metals}) ~ A(x)") == metals
    assert classes(pd.Categorical.from_codes(table["y"], metals, ordered=True)) == metals
    with pytest.raises(InputError, match="order of the classes of 'y'"):
        classes(np.array(metals)[table["y"]])


def test_counts_get_the_negative_binomial_or_a_hint_and_scores_get_neither(rng):
    values = noise(rng, 300)
    wide, narrow, scores = (
        quick_regression(curves(values, y=y))
        for y in (rng.negative_binomial(1, 0.15, 300), rng.poisson(0.7, 300), rng.binomial(60, 0.7, 300))
    )
    assert [fit.summary["family"] for fit in (wide, narrow, scores)] == ["negative-binomial", "gaussian", "gaussian"]
    assert warned(narrow, "--family poisson")
    assert not warned(scores, "--family poisson")


TIMES = np.arange(1.0, 41)
DIED = np.arange(40) % 2
SURV = {"formula": "Surv(y, died) ~ A(x)"}


@pytest.mark.parametrize(
    ("columns", "options", "words"),
    [
        ({"y": ["a"] * 40}, {"family": "categorical"}, "constant"),
        ({"y": [*"ab" * 19, "a", "c"]}, {}, "class 'c' of 'y' has only one row"),
        ({"y": [0, 1] * 19 + [1, 2]}, {"family": "ordinal"}, "class '2' of 'y' has only one row"),
        ({"y": TIMES}, {"family": "ordinal"}, "40 different values"),
        ({"y": [*"abcd" * 10], "n": TIMES}, {"formula": "y ~ A(x) + offset(n)"}, "offset"),
        ({"y": TIMES + 0.5}, {"family": "negative-binomial"}, "no count"),
        ({"y": TIMES, "died": 0 * DIED}, SURV, "All times are censored"),
        ({"y": TIMES - 3, "died": DIED}, SURV, "-2, and a time cannot be negative"),
        ({"y": TIMES, "died": DIED + 1}, SURV, "'died' must be 1 for an event and 0"),
        ({"y": TIMES, "censored": DIED}, {"formula": "Surv(y, censored) ~ A(x)"}, "marks the censored times"),
        ({"y": ["<10", "10-20", ">20", "<10"] * 10}, {"family": "ordinal"}, r"levels=\['LOWEST'"),
        ({"y": DIED, "died": TIMES}, SURV, "the time comes first"),
        ({"y": TIMES, "died": DIED}, {"formula": "Surv(y) ~ A(x)"}, r"must be Surv\(time, event\)"),
        ({"y": TIMES, "died": DIED}, SURV | {"family": "poisson"}, "poisson cannot take"),
        ({"y": TIMES, "died": DIED}, {"formula": "Surv(y, died) ~ 0 + A(x)"}, "needs its intercept"),
        ({"y": TIMES}, {"family": "survival"}, "needs times and their events"),
    ],
)
def test_bad_outcomes_are_refused_by_their_cause(rng, columns, options, words):
    with pytest.raises(InputError, match=words):
        quick_regression(curves(noise(rng, 40), **columns), **options)


def test_every_way_to_write_the_event_gives_one_fit(rng):
    values = noise(rng, 40)
    plain = quick_regression(curves(values, y=TIMES, died=DIED), **SURV).curve()
    for died, options in [
        (np.where(DIED, "Dead", "alive"), SURV),
        (DIED + 1, SURV | {"event": "2"}),
        (DIED + 1, {"formula": "Surv(time=y, event=died == 2) ~ A(x)"}),
    ]:
        pd.testing.assert_frame_equal(quick_regression(curves(values, y=TIMES, died=died), **options).curve(), plain)


def test_counts_with_an_exposure_are_fitted_as_rates(rng):
    values = noise(rng, 200, 0.08)
    seconds = rng.uniform(10, 20, 200)
    counts = rng.poisson(seconds * np.exp(np.trapezoid(values * BETA / 8, T)))
    data = curves(values, y=counts, seconds=seconds)
    fit = quick_regression(data, "y ~ A(x) + offset(log(seconds))")
    assert fit.summary["family"] == "poisson"
    assert holds(fit.curve(), BETA / 8)
    assert quick_regression(data, "y ~ A(x) + offset(seconds)").summary["family"] == "gaussian"


def test_counts_in_a_recording_get_the_same_default(rng):
    recording = pd.DataFrame({"sound": rng.standard_normal(300), "y": rng.negative_binomial(1, 0.15, 300)})
    assert quick_regression(recording, "y ~ lags(sound, 0, 5)").summary["family"] == "negative-binomial"


def test_noise_does_not_beat_the_baseline_of_overdispersed_counts(rng):
    counts = rng.negative_binomial(1, 0.1, 200)
    data = curves(noise(rng, 200), y=counts)
    result = funcreg.cross_validate(data, folds=2, method="laplace", smoothness="uniform").summary
    assert result["baseline_log_loss"] == pytest.approx(-stats.nbinom.logpmf(counts, 1, 0.1).mean(), rel=0.02)
    assert result["baseline_log_loss"] == pytest.approx(result["log_loss"], rel=0.03)


def test_counts_with_an_unnamed_log_exposure_get_a_hint(rng):
    data = curves(noise(rng, 40), y=rng.poisson(80, 40), le=rng.normal(0, 0.3, 40))
    assert "log exposure" in quick_regression(data, "y ~ A(x) + offset(le)").provenance.warnings[0]
