"""The data's choice of the prior on beta."""

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, optimize, stats

import funcreg
from benchmarks.peers import PEERS
from benchmarks.workloads import smooth_curves, spectra, wide
from funcreg.models.scalar import smoothness
from funcreg.models.scalar.gaussian.audition import Audition
from funcreg.models.scalar.gaussian.likeliest_scales import VarianceModel
from funcreg.models.scalar.gaussian.stan_data import LOG_RATIOS
from funcreg.numerics.domains.rougher import of_order
from tests.helpers import holds

N_POINTS = 60
T = np.arange(N_POINTS)


def fit(table, formula="y ~ A(x)", **options):
    return funcreg.fit_scalar_on_function(table, formula, **{"method": "laplace", **options})


def study(rng, beta, n_rows=50, noise_sd=0.05):
    """Curves that vary on every scale, and their response."""
    values = smooth_curves(rng, n_rows, N_POINTS) + 0.3 * rng.standard_normal((n_rows, N_POINTS))
    return values, np.trapezoid(values * beta, T) + noise_sd * rng.standard_normal(n_rows)


@pytest.fixture
def beta(rng):
    return rng.standard_normal(N_POINTS)


@pytest.fixture
def choice(monkeypatch):
    """The name that a table gets, and its regression, with no fit."""

    class Chosen(Exception):
        pass

    def stop(regression, options, journal):
        raise Chosen(*smoothness.with_smoothness(regression, options, journal))

    def of(table, formula="y ~ A(x)", **options):
        with monkeypatch.context() as patch, pytest.raises(Chosen) as caught:
            patch.setattr("funcreg.results.scalar_fitting.with_smoothness", stop)
            fit(table, formula, **options)
        return caught.value.args

    return of


def test_a_rough_beta_gets_ridge_which_predicts_better_and_holds_it(rng, beta, tmp_path):
    values, y = study(rng, beta, n_rows=250)
    table = wide(values, y=y)
    new = table[50:]
    chosen = fit(table[:50])
    smooth = fit(table[:50], smoothness="uniform")
    assert chosen.summary["smoothness"] == "ridge" and holds(chosen.curve("x"), beta)
    assert "ridge prior" in chosen.posterior.account.description and "Smoothness of beta: ridge" in str(chosen)

    predicted = chosen.predict(new)
    error = (predicted["mean"] - y[50:]).std()
    assert error < 0.85 * (smooth.predict(new)["mean"] - y[50:]).std()
    assert 0.7 < (predicted["upper"] - predicted["lower"]).mean() / (2 * 1.96 * error) < 1.4

    chosen.save(tmp_path / "fit")
    reopened = funcreg.load(tmp_path / "fit")
    assert reopened.summary["smoothness"] == "ridge"
    np.testing.assert_allclose(reopened.predict(new)["mean"], predicted["mean"], atol=1e-3)


def test_smooth_absent_and_sharp_effects_keep_the_local_walk(rng, choice):
    names = []
    for _ in range(6):
        for beta in (np.sin(T / 8), 0 * T):
            values, y = study(rng, beta, noise_sd=1)
            names.append(choice(wide(values, y=y))[0])
        values = spectra(rng, 60, 100)
        signal = values[:, 40:44].sum(1)
        names.append(choice(wide(values, y=rng.normal(signal, 0.05 * signal.std())))[0])
    assert names.count("local") >= len(names) - 1


def test_a_wandering_beta_mostly_gets_the_first_order_walk(rng, choice):
    names = []
    for _ in range(5):
        values = rng.standard_normal((100, 200)).cumsum(1)
        names.append(choice(wide(values, y=values @ rng.standard_normal(200).cumsum() + rng.normal(0, 0.5, 100)))[0])
    assert names.count("first-order") >= 3


def test_the_choice_ignores_units_covariates_and_lines(rng, beta, choice):
    values, y = study(rng, beta)
    age = rng.standard_normal(len(y))
    _, plain = choice(wide(values, y=y, age=age), "y ~ A(x) + age")
    moved = 1e5 * (y + 40 * age + np.trapezoid(values * (3 + T / 9), T))
    name, other = choice(wide(1e-6 * values, y=moved, age=age), "y ~ A(x) + age")
    assert name == "ridge" and other.why_this_order == plain.why_this_order


@pytest.mark.parametrize(
    "options", [{"smoothness": "local"}, {"prior": ["tau=lognormal(0, 1)"]}, {"prior_only": True}], ids=str
)
def test_what_the_user_says_of_smoothness_stands(rng, beta, choice, options):
    values, y = study(rng, beta)
    name, regression = choice(wide(values, y=y), **options)
    assert (name, regression.order, regression.is_local) == ("local", 2, True)


@pytest.mark.parametrize(
    "options",
    [{"period": N_POINTS}, {"between": [(0, 25), (32, 59)]}, {"noise_sd": 0.05}, {"prior": ["sigma=exponential(20)"]}],
    ids=str,
)
def test_a_rough_beta_is_recovered_under_other_options(rng, beta, options):
    beta[25:33] = beta[[0, -1]] = 0
    values, y = study(rng, beta, n_rows=70)
    result = fit(wide(values, y=y), **options)
    curve = result.curve("x")
    assert result.summary["smoothness"] in smoothness.ROUGHER
    assert np.corrcoef(curve["mean"], beta[curve["t"].astype(int)])[0, 1] > 0.95


def test_a_rough_beta_is_recovered_beside_an_idle_function_and_large_subject_effects(rng, beta):
    values, y = study(rng, beta, n_rows=84)
    subject = np.arange(84) % 12
    idle = wide(smooth_curves(rng, 84, 20), "idle_")
    table = pd.concat([wide(values, "x_", y=y + 5 * rng.standard_normal(12)[subject], subject=subject), idle], axis=1)
    result = fit(table, "y ~ A(x) + A(idle)")
    assert result.summary["smoothness"] in smoothness.ROUGHER and "subject_sd" in result.posterior.account.parameters
    assert np.corrcoef(result.curve("x")["mean"], beta)[0, 1] > 0.9


def test_recognising_subjects_from_their_curves_wins_nothing(rng, choice):
    subject = np.arange(120) % 20
    for _ in range(4):
        values = rng.standard_normal((20, N_POINTS))[subject] + 0.1 * smooth_curves(rng, 120, N_POINTS)
        y = rng.standard_normal(20)[subject] + 0.1 * rng.standard_normal(120)
        assert choice(wide(values, y=y, subject=subject))[0] == "local"


def faint_band(seed):
    """Spectra whose response is the curvature in one narrow band, where they vary little. The noise's sd is 0.15."""
    rng = np.random.default_rng(seed)
    values = spectra(rng, 60, 401)
    curvature = np.gradient(np.gradient(values, axis=1), axis=1)
    signal = curvature[:, 4 * int(100 * rng.uniform(0.1, 0.9))]
    return values, 3 * signal / signal.std() + 0.15 * rng.standard_normal(60)


@pytest.mark.parametrize("options", [{}, {"smoothness": "local"}, {"subject": "subject"}], ids=str)
@pytest.mark.parametrize("seed", [101, 181])
def test_a_signal_that_one_step_size_takes_for_noise_is_found(seed, options):
    values, y = faint_band(seed)
    table = wide(values, y=y, subject=np.arange(60) % 10)
    result = fit(table, derivative=2, points=101, **{"subject": "none", **options})
    assert result.summary["smoothness"] == "local"
    assert 0.1 < result.posterior.sigma.mean() < 0.22


def test_ridge_predicts_like_tuned_ridge_where_the_likelihood_would_shrink_too_far(rng):
    """Strong directions hold no signal, and faint ones hold it all."""
    strengths = np.r_[np.full(8, 30.0), 0.9 ** np.arange(N_POINTS - 8)]
    for _ in range(2):
        shapes = linalg.qr(rng.standard_normal((N_POINTS, N_POINTS)))[0]
        scores = rng.standard_normal((445, N_POINTS))
        values = scores * strengths @ shapes
        y = scores[:, 8:28].sum(1) + 0.1 * rng.standard_normal(445)
        table = wide(values, y=y)
        ours = fit(table[:45], smoothness="ridge").predict(table[45:])["mean"]
        tuned = PEERS["ridge"](values[:45], y[:45], values[45:])
        assert linalg.norm(ours - y[45:]) < 1.1 * linalg.norm(tuned - y[45:])


@pytest.mark.parametrize("n_rows", [30, 90])
def test_the_scores_of_the_ratios_are_those_of_refits(rng, beta, choice, n_rows):
    values, y = study(rng, beta, n_rows, noise_sd=1)
    _, regression = choice(wide(values, y=y), smoothness="ridge")
    (A,) = regression.rows.observations
    (domain,) = regression.predictors.domains
    walk = (A - A.mean(0)) @ domain.curves(np.eye(N_POINTS)).T
    free = np.c_[np.ones(n_rows), A @ domain.lines]
    columns = np.c_[free, walk / np.sqrt((walk**2).sum(1).mean())]

    def score(log_ratio):
        penalty = np.diag(np.r_[np.zeros(3), np.full(N_POINTS, np.exp(-2 * log_ratio))])
        errors = [
            y[row] - columns[row] @ np.linalg.solve(columns[rest].T @ columns[rest] + penalty, y[rest] @ columns[rest])
            for row, rest in enumerate(~np.eye(n_rows, dtype=bool))
        ]
        return -(n_rows - 3) / 2 * np.log(np.mean(np.square(errors)))

    some = [8, 20, 32]
    expected = [score(log_ratio) for log_ratio in LOG_RATIOS[some]]
    np.testing.assert_allclose(np.diff(regression.ratio_scores[some]), np.diff(expected), atol=1e-4)
    assert choice(wide(values, y=y), smoothness="ridge", prior=["sigma=exponential(1)"])[1].ratio_scores is None


@pytest.mark.parametrize("n_rows", [30, 90])
def test_the_audition_is_the_dense_mode_and_its_refits(rng, beta, choice, monkeypatch, n_rows):
    values, y = study(rng, beta, n_rows, noise_sd=1)
    _, regression = choice(wide(values, y=y), smoothness="uniform")
    modes = []
    find = VarianceModel.mode
    monkeypatch.setattr(VarianceModel, "mode", lambda *arguments: modes.append(find(*arguments)) or modes[-1])
    domain = of_order(regression.predictors.domains[0], 1)
    (performance,) = Audition(regression).of([domain], is_local=False)

    (A,) = regression.rows.observations
    free = np.c_[np.ones(n_rows), A @ domain.lines]
    contrasts = linalg.null_space(free.T).T
    y = y / np.sqrt(((contrasts @ y) ** 2).sum() / n_rows)
    walk = (A - A.mean(0)) @ domain.curves(np.eye(N_POINTS)).T
    gram = walk @ walk.T / (walk**2).sum(1).mean()

    def covariance(logs):
        return np.exp(2 * logs[0]) * gram + np.exp(2 * logs[1]) * np.eye(n_rows)

    def loss(logs):
        density = stats.multivariate_normal.logpdf(contrasts @ y, cov=contrasts @ covariance(logs) @ contrasts.T)
        return -density - stats.norm.logpdf(logs, [0, -2], 4).sum()

    found = modes[0].parameters
    assert loss(found) < optimize.minimize(loss, [0, -1], method="Nelder-Mead").fun + 0.1

    whole = covariance(found) + 1e7 * linalg.orth(free) @ linalg.orth(free).T
    errors = []
    for row, others in enumerate(~np.eye(n_rows, dtype=bool)):
        errors.append(y[row] - whole[row, others] @ np.linalg.solve(whole[np.ix_(others, others)], y[others]))
    assert performance.held_out_error == pytest.approx(np.sqrt(np.mean(np.square(errors))), rel=1e-3)
