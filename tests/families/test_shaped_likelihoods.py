"""The likelihoods of stan/shaped.stan, against SciPy and against plain formulas."""

import numpy as np
import pytest
from scipy import integrate, linalg, special, stats

import funcreg
from benchmarks.outcomes import FAMILIES, Study, formula_for, outcomes
from funcreg.engine import sampling
from funcreg.engine.compiling import program
from funcreg.families import family_named
from funcreg.families.event_times import concordance
from funcreg.families.grades import natural_order
from funcreg.models.scalar.shaped import model
from tests.helpers import curves, noise

ROWS = Study(n_subjects=90, n_each=1, level_sd=0)


def hazard_from(slopes, knots, origin):
    """The cumulative hazard and its derivative, with s integrated numerically."""

    def slope(log_t):
        return slopes[np.searchsorted(np.log(knots), log_t)]

    def cumulative(t):
        return np.exp(integrate.quad(slope, np.log(origin), np.log(t), points=np.log(knots), limit=200)[0])

    return cumulative, lambda t: cumulative(t) * slope(np.log(t)) / t


def plain_log_likelihood(name, y, eta, values, shape):
    """`eta` is rows x etas."""
    rows = np.arange(len(y))
    if name == "negative-binomial":
        size = np.exp(-2 * values[0])
        return stats.nbinom.logpmf(y, size, size / (size + np.exp(eta[:, 0])))
    if name == "categorical":
        return special.log_softmax(eta, axis=1)[rows, y.astype(int)]
    if name == "ordinal":
        cuts = np.r_[0, np.exp(values).cumsum()]
        at_most = stats.logistic.cdf(np.r_[-np.inf, cuts - cuts.mean(), np.inf] - eta)
        return np.log(np.diff(at_most)[rows, y.astype(int)])
    cumulative, hazard = hazard_from(np.exp(values), shape["knots"][0], shape["origin"][0, 0])
    densities = []
    for t, risk in zip(y, np.exp(eta[:, 0])):
        surviving = np.exp(-risk * cumulative(abs(t)))
        if t < 0:
            densities.append(surviving)
        elif (y == t).sum() == 1:
            densities.append(risk * hazard(t) * surviving)
        else:
            before = np.abs(y)[np.abs(y) < t].max(initial=0)
            densities.append(((np.exp(-risk * cumulative(before)) if before else 1) - surviving) / (t - before))
    return np.log(densities)


def partly_tied(times):
    return np.where(times < np.median(times), np.ceil(times), times)


def outcomes_of(name, rng):
    family = family_named(name)
    if name == "survival":
        return family, partly_tied(4 * rng.weibull(1.5, 70)) * rng.choice([1, 1, -1], 70)
    if name == "negative-binomial":
        return family, rng.negative_binomial(2, 0.3, 70).astype(float)
    return family.with_classes(list("abcd")), rng.integers(0, 4, 70).astype(float)


@pytest.mark.parametrize("name", FAMILIES)
def test_the_density_and_its_slopes_are_the_plain_ones(rng, name):
    family, y = outcomes_of(name, rng)
    values = family.shape_prior(y).centre + rng.normal(0, 0.3, len(family.shape_prior(y).centre))
    eta = rng.standard_normal((family.contrasts.shape[1], len(y), 1))

    def density(eta, values):
        return family.log_likelihood(y, eta, family.shape(y, values[None]))[:, 0]

    expected = plain_log_likelihood(name, y, eta[..., 0].T, values, family.shape(y, values[None]))
    np.testing.assert_allclose(density(eta, values), expected, atol=1e-6)

    found = family.derivatives(y, eta, values)
    for number, step in enumerate(1e-5 * np.eye(len(eta))[:, :, None, None]):
        slope = (density(eta + step, values) - density(eta - step, values)) / 2e-5
        np.testing.assert_allclose(found.slope[:, number], slope, atol=1e-5)
        curvature = (found.slope - family.derivatives(y, eta + step, values).slope) / 1e-5
        np.testing.assert_allclose(found.information[:, number], curvature, rtol=1e-3, atol=1e-5)
    for number, step in enumerate(1e-5 * np.eye(len(values))):
        slope = (density(eta, values + step) - density(eta, values - step)).sum() / 2e-5
        assert found.shape_slope[number] == pytest.approx(slope, rel=0.01, abs=0.01)
        if name != "negative-binomial":
            across = (found.slope - family.derivatives(y, eta, values + step).slope) / 1e-5
            np.testing.assert_allclose(found.across[:, :, number], across, rtol=1e-3, atol=1e-5)


class Seen(Exception):
    """Stops a fit once Stan's data are known."""


def stan_input(monkeypatch, data, name, **options):
    seen = {}
    settle = model.settle

    def keep_likelihood(likelihood, *arguments):
        seen["likelihood"] = likelihood
        return settle(likelihood, *arguments)

    def stop(_, data, start, *arguments, **keywords):
        seen.update(data=data, start=start)
        raise Seen

    monkeypatch.setattr(model, "settle", keep_likelihood)
    monkeypatch.setattr(model, "sample", stop)
    with pytest.raises(Seen):
        funcreg.fit_scalar_on_function(data, formula_for(name), family=name, **options)
    monkeypatch.setattr(model, "sample", sampling.sample)
    return seen["data"], seen["start"], seen["likelihood"]


def field_covariance(data, point):
    variances = np.exp(2 * data["loading"] @ np.r_[point["log_tau"], point["window"]])
    n = data["n_directions"]
    flat = data["gram"] @ variances
    return flat.reshape(n, n) + 1e-9 * np.eye(n) if data["coupled"] else np.diag(flat)


def assert_same_density(rng, data, start, expected):
    points = [{key: own + rng.normal(0, 0.3, len(own)) for key, own in start.items()} for _ in range(3)]
    ours = [program("shaped").log_prob(point, data, sig_figs=15)["lp__"][0] for point in points]
    priors = [stats.norm.logpdf(own["log_tau"], 0, 2).sum() + stats.norm.logpdf(own["window"]).sum() for own in points]
    np.testing.assert_allclose(np.diff(ours), np.diff(np.add(priors, list(map(expected, points)))), atol=1e-4)


@pytest.mark.parametrize("name", FAMILIES)
def test_stan_samples_the_plain_posterior(rng, monkeypatch, name):
    values = noise(rng, 90)
    columns = outcomes(rng, name, np.outer(values[:, 8], [1, 0, -1]))
    if name == "survival":
        columns["y"] = partly_tied(columns["y"] / 2)
    data, start, likelihood = stan_input(monkeypatch, curves(values, **columns), name)

    def expected(point):
        covariance = field_covariance(data, point)
        root = np.linalg.cholesky(covariance)
        gain = np.linalg.cholesky(root.T @ root + np.eye(len(root)))
        jacobian = root @ np.linalg.inv(gain).T
        field = jacobian @ (jacobian.T @ data["score"] + point["field_raw"])
        coefficients = data["centre"] + data["mixing"] @ np.r_[point["fixed_raw"], field]
        z, weights = np.split(coefficients, [data["n_shape"]])
        eta = data["eta_offset"][:, None] + data["design"] @ weights.reshape(-1, data["n_free"]) @ data["contrasts"]
        return (
            plain_log_likelihood(name, likelihood.y, eta, likelihood.prior.values(z), likelihood.shape(z[None])).sum()
            + stats.norm.logpdf(coefficients[: data["n_fixed"]]).sum()
            + stats.norm.logpdf(linalg.solve_triangular(root, field, lower=True)).sum()
            + np.linalg.slogdet(jacobian)[1]
            - np.linalg.slogdet(root)[1]
        )

    assert_same_density(rng, data, start, expected)


@pytest.mark.parametrize("smoothness", ["uniform", "local"])
def test_the_scales_alone_have_the_normal_marginal(rng, monkeypatch, smoothness):
    data, start, _ = stan_input(
        monkeypatch, ROWS.sample(rng, "ordinal"), "ordinal", method="laplace", smoothness=smoothness
    )

    def expected(point):
        covariance = field_covariance(data, point) + np.eye(data["n_directions"])
        return stats.multivariate_normal.logpdf(data["score"], cov=covariance)

    assert_same_density(rng, data, start, expected)


def test_concordance_counts_the_pairs_whose_order_is_known(rng):
    times = rng.integers(1, 9, 40)
    died = rng.random(40) < 0.6
    risk = rng.integers(0, 5, 40)
    pairs = [
        1 if risk[i] > risk[j] else 0.5 if risk[i] == risk[j] else 0
        for i in np.flatnonzero(died)
        for j in range(40)
        if times[j] > times[i] or (times[j] == times[i] and not died[j])
    ]
    assert concordance(np.where(died, times, -times), risk) == pytest.approx(np.mean(pairs))


@pytest.mark.parametrize(
    "order",
    [
        "None, Mild, Moderate, Severe",
        "low, medium, high, very_high",
        "poor, fair, good, excellent",
        "grade 1, grade 2, grade 10",
        "stage III, stage IV, stage V, stage IX",
        "I, II, IV",
    ],
)
def test_grades_are_ordered_by_their_meaning(order):
    assert natural_order(sorted(order.split(", "))) == order.split(", ")


@pytest.mark.parametrize("words", ["red, green, blue", "mild, severe, unknown", "a1, b2, c3"])
def test_other_words_have_no_order(words):
    assert natural_order(words.split(", ")) is None
