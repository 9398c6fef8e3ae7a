"""The mixed model's algebra, against dense formulas."""

import numpy as np
import pytest
from scipy import integrate, stats

from funcreg.engine.priors import Prior
from funcreg.models.scalar.mixed.equations import Design, Solution
from funcreg.models.scalar.mixed.scales import NO_INFORMATION, Information, Scale


def test_the_solution_is_the_dense_posterior(rng):
    level = rng.permutation(np.repeat(np.arange(4), [3, 5, 10, 12]))
    design = Design(shared=rng.standard_normal((30, 3)), own=rng.standard_normal((30, 2)), level=level)
    y = rng.standard_normal(30)
    weights = rng.uniform(0.5, 2, 30)
    shared_sd = np.array([3, 1, 0.5])
    own_sd = np.array([0.7, 0.2])
    solution = Solution(design.products(y, weights), np.diag(shared_sd**-2.0), own_sd)

    X = np.c_[design.shared, (np.eye(4)[level][:, :, None] * design.own[:, None]).reshape(30, 8)]
    sd = np.r_[shared_sd, np.tile(own_sd, 4)]
    covariance = np.linalg.inv(X.T * weights @ X + np.diag(sd**-2.0))
    mean = covariance @ (X.T * weights) @ y
    np.testing.assert_allclose(solution.fitted(design), [X @ mean, np.diag(X @ covariance @ X.T)])

    shared, own = solution.draws(40_000, rng)
    draws = np.c_[shared, own.reshape(-1, 8)]
    np.testing.assert_allclose(draws.mean(0), mean, atol=0.01)
    np.testing.assert_allclose(np.cov(draws.T), covariance, atol=0.006)

    determined = np.eye(11) - covariance / np.outer(sd, sd)
    for columns, found in [
        ([1, 2], solution.shared_information(np.array([1, 2]), shared_sd)),
        ([3, 5, 7, 9], solution.own_information(np.array([0]))),
    ]:
        L = determined[np.ix_(columns, columns)]
        expected = [((mean / sd)[columns] ** 2).sum(), np.trace(L), (L**2).sum()]
        assert [found.squares, found.determined, found.concentration] == pytest.approx(expected)


def test_a_scale_has_its_exact_posterior_in_a_balanced_study(rng):
    means = rng.normal(0, 1.2, 6)  # each measured with unit variance
    now = 0.5
    share = now**2 / (1 + now**2)
    squares = ((share * means / now) ** 2).sum()
    information = Information(squares=squares, determined=6 * share, concentration=6 * share**2)
    scale = Scale(name="sd", prior=Prior("gamma", 1, 0.5), unit=2)

    def density(sd):
        return np.exp(-sd) * stats.norm.pdf(means, 0, np.hypot(1, sd)).prod()

    probabilities = np.array([0.05, 0.5, 0.95])
    below = [integrate.quad(density, 0, sd)[0] for sd in scale.quantiles(now, information, probabilities)]
    np.testing.assert_allclose(np.array(below) / integrate.quad(density, 0, 40)[0], probabilities, atol=0.003)


@pytest.mark.parametrize(
    ("prior", "distribution"),
    [
        (Prior("lognormal", 1, 0.5), stats.lognorm(0.5, scale=np.e)),
        (Prior("gamma", 2, 3), stats.gamma(2, scale=1 / 3)),
        (Prior("inv_gamma", 3, 2), stats.invgamma(3, scale=2)),
        (Prior("normal", 0, 2), stats.halfnorm(scale=2)),
        (Prior("cauchy", 0, 2), stats.halfcauchy(scale=2)),
    ],
)
def test_without_information_a_scale_has_its_prior(prior, distribution):
    probabilities = np.array([0.1, 0.5, 0.9])
    quantiles = Scale(name="sd", prior=prior, unit=3).quantiles(0.4, NO_INFORMATION, probabilities)
    np.testing.assert_allclose(3 * quantiles, distribution.ppf(probabilities), rtol=0.02)
