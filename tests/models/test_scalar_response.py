"""Scalar regressions, against dense formulas, brute force and simulated truth."""

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, optimize, special, stats
from scipy.signal import savgol_filter

import funcreg
from funcreg.api.simulation import true_signal
from funcreg.models.scalar.blocks import draw_steps
from funcreg.numerics.domains import Interval
from tests.helpers import DATA, T, curves, holds, noise, quick_regression, warned

BETA = 6 * np.sin(2 * np.pi * T)


def integral(values):
    return np.trapezoid(values * BETA, T)


def test_steps_are_drawn_from_the_dense_conditional(rng):
    rows, sd, y = rng.standard_normal((3, 5)), np.array([2, 2, 0.5, 0.5, 0.5]), rng.standard_normal(3)
    steps = draw_steps(rows, [2, 3], np.tile([2, 0.5], (40_000, 1)), np.tile(y, (40_000, 1)), np.full(40_000, 0.7), rng)
    covariance = np.linalg.inv(rows.T @ rows / 0.49 + np.diag(sd**-2))
    np.testing.assert_allclose(steps.mean(0), covariance @ rows.T @ y / 0.49, atol=0.02)
    np.testing.assert_allclose(np.cov(steps.T), covariance, atol=0.03)


@pytest.mark.parametrize("family", ["bernoulli", "poisson"])
@pytest.mark.parametrize(("n_subjects", "taus"), [(0, [1.5]), (6, [1.5]), (0, [1.5, 0])])
def test_other_likelihoods_match_importance_sampling(rng, family, n_subjects, taus):
    """With the scales pinned by their priors, the posterior of every coefficient can be found directly.

    Subjects take the mixed model. Two fields, whose curves are correlated, take the coupled branch of glm.stan.
    """
    values, subject = rng.standard_normal((300, len(T))), np.arange(300) % max(n_subjects, 1)
    eta = integral(values) + 0.4 * rng.standard_normal(6)[subject]
    y = rng.poisson(np.exp(eta)) if family == "poisson" else rng.binomial(1, special.expit(eta))
    fields = dict(zip("ab"[: len(taus)], [values, 0.7 * values + 0.7 * rng.standard_normal(values.shape)]))
    data = funcreg.Curves(np.stack([*fields.values()], axis=2), T, {"y": y, "subject": subject}, list(fields))
    names = ["tau"] if len(taus) == 1 else ["tau[a]", "tau[b]"]
    priors = [f"{name}=lognormal({tau},0.001)" for name, tau in zip(names, taus)]
    if n_subjects:
        absent = ["slope_sd[subject: a]", *(["burst_sd", "rate_sd"] if family == "poisson" else [])]
        priors += ["subject_sd=lognormal(-1,0.001)", *(f"{name}=lognormal(-9,0.001)" for name in absent)]
    fit = funcreg.fit_scalar_on_function(data, family=family, prior=priors, smoothness="uniform")

    walk = Interval(T)
    Z = walk.curves(np.eye(len(T))).T
    to_beta = linalg.block_diag(*(np.c_[40 * walk.lines, np.exp(tau) * Z] for tau in taus))
    A = np.hstack([fit.observation_matrix(name) for name in fields])
    X = np.c_[A @ to_beta, np.full(300, 5), np.exp(-1) * np.eye(6)[subject, :n_subjects]]
    cumulant, mean = (np.exp, np.exp) if family == "poisson" else (lambda x: np.logaddexp(0, x), special.expit)

    def log_density(b):
        return (y * (b @ X.T) - cumulant(b @ X.T)).sum(-1) - 0.5 * (b**2).sum(-1)

    mode = optimize.minimize(lambda b: -log_density(b), np.zeros(X.shape[1])).x
    weights = mean(X @ mode) * (1 if family == "poisson" else 1 - mean(X @ mode))
    proposal = stats.multivariate_normal(mode, np.linalg.inv(X.T * weights @ X + np.eye(len(mode))))
    draws = proposal.rvs(20_000, rng)
    importance = special.softmax(log_density(draws) - proposal.logpdf(draws))
    beta = draws[:, : to_beta.shape[1]] @ to_beta.T
    centre = importance @ beta
    sd = np.sqrt(importance @ (beta - centre) ** 2)
    assert fit.summary["converged"]
    assert (np.abs(fit.curves()["mean"] - centre) / sd).max() < 0.15
    np.testing.assert_allclose(fit.curves()["sd"], sd, rtol=0.1)


def test_fourier_measurements_recover_the_signal():
    curve = funcreg.fit_scalar_on_function(DATA / "measurements.csv").curve()
    assert holds(curve, true_signal(curve["t"]))


def test_exact_measurements_are_reproduced_and_unknown_noise_is_flagged(rng):
    table = pd.DataFrame({"frequency": np.tile(np.arange(6), 2), "phase": np.repeat([0, -np.pi / 2], 6)})
    table["y"] = rng.standard_normal(12) * (table.index != 6)
    assert quick_regression(table, noise_sd=0).fitted()["residual"].abs().max() < 1e-4
    assert warned(quick_regression(table), "--noise-sd")


def test_adding_a_line_to_beta_changes_nothing_else(rng):
    values = noise(rng, 60, 0.05)
    y = integral(values) + 0.1 * rng.standard_normal(60)
    plain, tilted = (
        quick_regression(curves(values, y=y + np.trapezoid(values * line, T))).curve() for line in (0, 50 * T)
    )
    np.testing.assert_allclose(tilted["mean"] - 50 * T, plain["mean"], atol=0.01)


def test_low_rank_curves_determine_few_directions(rng):
    values = rng.standard_normal((50, 3)) @ noise(rng, 3)
    fit = quick_regression(curves(values, y=integral(values) + 0.001 * rng.standard_normal(50)))
    assert fit.summary["directions"] == {"x": 3}
    assert warned(fit, "only 3 directions")


def test_two_fields_a_covariate_and_subjects(rng):
    a, b, age, subject = noise(rng, 120, 0.05), noise(rng, 120, 0.05), rng.normal(40, 9, 120), np.arange(120) % 20
    y = (
        integral(a)
        + np.trapezoid(b, 10 * T)
        + 0.1 * age
        + rng.standard_normal(20)[subject]
        + 0.2 * rng.standard_normal(120)
    )
    table = pd.concat(
        [pd.DataFrame(a, columns=T).add_prefix("a_"), pd.DataFrame(b, columns=10 * T).add_prefix("b_")], axis=1
    )
    fit = funcreg.fit_scalar_on_function(table.assign(y=y, age=age, subject=subject), "y ~ A(a) + A(b) + age")
    parameters = fit.parameters().set_index("name")
    assert holds(fit.curve("a"), BETA) and holds(fit.curve("b"), 1)
    for name, truth in {"age": 0.1, "sigma": 0.2, "subject_sd": 1}.items():
        assert abs(parameters.loc[name, "mean"] - truth) < 3 * parameters.loc[name, "sd"]
    known, new = (fit.predict(table.head(1).assign(age=40, subject=who)).iloc[0] for who in (0, 99))
    assert new["upper"] - new["lower"] > 3 * (known["upper"] - known["lower"])


def test_the_leave_one_out_score_matches_refitting(rng):
    values = noise(rng, 30, 0.05)
    data = curves(values, y=integral(values) + 0.5 * rng.standard_normal(30))
    refits = funcreg.cross_validate(data, folds=30, method="laplace", smoothness="uniform").table
    expected = stats.norm.logpdf(refits["observed"], refits["mean"], (refits["upper"] - refits["lower"]) / 4).sum()
    assert quick_regression(data).summary["loo"]["elpd"] == pytest.approx(expected, abs=1.5)


def test_a_cyclic_beta_closes(rng):
    hours, values = np.arange(24), rng.standard_normal((100, 24))
    beta = np.cos(2 * np.pi * hours / 24)
    curve = quick_regression(
        funcreg.Curves(values, hours, {"y": values @ beta + rng.standard_normal(100)}), period=24
    ).curve()
    assert holds(curve, beta)
    assert curve["sd"][0] < 1.3 * curve["sd"].median()


def test_words_events_offsets_and_separation(rng):
    values, seconds = noise(rng, 200, 0.05), rng.uniform(1, 30, 200)
    words = np.where(rng.logistic(size=200) < integral(values), "left", "right")
    left = quick_regression(curves(values, side=words), event="left")
    assert (left.summary["family"], left.summary["event"]) == ("bernoulli", "left")
    assert holds(left.curve(), BETA)
    counts = rng.poisson(seconds * np.exp(0.3 * integral(values) - 2))
    rates = quick_regression(
        curves(values, n=counts, seconds=seconds), "n ~ A(x) + offset(log(seconds))", family="poisson"
    )
    assert rates.parameters()["mean"][0] == pytest.approx(-2, abs=0.15)
    separated = funcreg.fit_scalar_on_function(curves(values[:40], y=values[:40].mean(1) > 0))
    assert warned(separated, "separat") and np.isfinite(separated.draws()).all()
    assert warned(quick_regression(curves(values, y=(words == "left") * 1), family="gaussian"), "is binary")


def test_gaps_are_filled_and_widen_their_predictions(rng):
    values = noise(rng, 100, 0.06)
    gapped = values.copy()
    for row in range(0, 100, 4):
        gapped[row, row // 4 : row // 4 + 4] = np.nan
    fit = quick_regression(curves(gapped, y=integral(values) + 0.05 * rng.standard_normal(100)))
    new = noise(rng, 300, 0.06)
    whole, lacking = fit.predict(curves(new)), fit.predict(curves(np.where((T > 0.1) & (T < 0.4), np.nan, new)))
    assert fit.summary["n_curves"] == 100
    assert ((lacking["upper"] - lacking["lower"]) > 2 * (whole["upper"] - whole["lower"])).all()
    assert ((lacking["lower"] < integral(new)) & (integral(new) < lacking["upper"])).mean() > 0.88


def test_preprocessing_is_scipys_and_is_replayed(rng):
    values = 5 + noise(rng, 40, 0.05)
    fit = quick_regression(curves(values, y=integral(values)), "y ~ A(savgol(snv(x), window=7, deriv=1))")
    expected = savgol_filter(stats.zscore(values, 1, ddof=1), 7, 2, deriv=1, delta=T[1])
    np.testing.assert_allclose(fit.observation_matrix().to_numpy()[:, 1:-1] / T[1], expected[:, 1:-1], atol=1e-9)
    np.testing.assert_allclose(fit.predict(curves(3 * values + 2))["mean"], fit.fitted()["fitted"], atol=1e-6)


def test_predict_matches_by_header_and_flags_strangers(spectra_fit):
    table = pd.read_csv(DATA / "spectra.csv")
    plain = spectra_fit.predict(table)
    backwards = spectra_fit.predict(table.iloc[::-1, ::-1].rename(columns=lambda name: name.removesuffix(" nm")))
    np.testing.assert_allclose(backwards[["mean", "upper"]][::-1], plain[["mean", "upper"]])
    assert not plain["unfamiliar"].any()
    table.iloc[3, 40:45] += 0.3
    assert spectra_fit.predict(table)["unfamiliar"].tolist() == [row == 3 for row in range(60)]
    with pytest.raises(funcreg.InputError, match="It lacks 1100"):
        spectra_fit.predict(table.drop(columns="1100 nm"))


def test_wrong_rows_are_named(rng):
    values = noise(rng, 40, 0.05)
    y = integral(values) + 0.1 * rng.standard_normal(40) + 9 * (np.arange(40) == 17)
    fit = quick_regression(
        curves(values, y=y, name=[f"g{row}" for row in range(40)], lab=["a", "b"] * 20), "y ~ A(x) + lab"
    )
    assert warned(fit, "g17")
    with pytest.raises(funcreg.InputError, match="level of 'lab' called 'c'"):
        fit.predict(curves(values[:1], lab=["c"]))
    with pytest.raises(funcreg.InputError, match="'y' is constant"):
        quick_regression(curves(values, y=np.ones(40)))


def test_a_score_for_each_subject_is_fitted_to_their_mean_curves(rng):
    own, subject = noise(rng, 40, 0.05), np.arange(40).repeat(5)
    y = (integral(own) + 0.2 * rng.standard_normal(40))[subject]
    fit = quick_regression(curves(own[subject] + 0.1 * noise(rng, 200), y=y, subject=subject))
    assert fit.summary["n_units"] == 40 and warned(fit, "averaged")
    assert holds(fit.curve(), BETA)


def test_a_signal_of_many_cycles_is_followed(rng):
    t = np.linspace(0, 1, 600)
    table = pd.DataFrame({"t": t, "y": np.sin(40 * np.pi * t) + 0.02 * rng.standard_normal(600)})
    assert quick_regression(table, smoothness="local").fitted()["residual"].std() < 0.03


def test_the_grid_follows_crowded_points(rng):
    t = np.geomspace(0.01, 1000, 40)
    fit = funcreg.fit_scalar_on_function(pd.DataFrame({"t": t, "y": np.log10(t) + 0.02 * rng.standard_normal(40)}))
    assert fit.fitted()["residual"].std() < 0.3 and warned(fit, "logarithm")


def test_a_flat_curve_is_named_after_any_preprocessing(rng):
    values = noise(rng, 20)
    values[3] = 1
    with pytest.raises(funcreg.InputError, match="curve 4: the curve is flat"):
        quick_regression(curves(values, y=rng.standard_normal(20)), "y ~ A(savgol(snv(x), 7))")
