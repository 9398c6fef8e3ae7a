"""Coefficient curves on the link's scale that are random walks about a level: their mode, and the evidence on tau.

Coefficients are bins x columns, and are flattened in that order.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.models.curve.counts.links import Link
from funcreg.models.curve.counts.tallies import Tallies
from funcreg.numerics.linear import row_products

LEVEL_SD = 4.0  # of a condition's link about that of all curves: a factor of 50, so it matters only with no events
SHORTEST_STEP = 1e-6  # the two ends of a closed cycle are one place
MOST_STEPS = 100
MOST_HALVINGS = 30
SETTLED = 1e-4  # twice the gain in log density that a further step promises
TRIED_TAUS = np.geomspace(0.1, 300, 60)


@dataclass(frozen=True)
class Walk:
    """A first-order random walk."""

    n_bins: int
    variances: np.ndarray  # of each step to the next bin; on a cycle, the last leads back to the first

    @staticmethod
    def along(t: np.ndarray, cyclic: bool) -> "Walk":
        """Its variance grows by 1 over the unit axis."""
        lengths = (np.roll(t, -1) - t) % 1 if cyclic else np.diff(t)
        return Walk(len(t), lengths.clip(SHORTEST_STEP))

    def steps(self, values: np.ndarray) -> np.ndarray:
        """Of anything whose first axis is the bins."""
        return (np.roll(values, -1, axis=0) - values)[: len(self.variances)]

    @cached_property
    def precision(self) -> np.ndarray:
        steps = self.steps(np.eye(self.n_bins))
        return steps.T @ (steps / self.variances[:, None])

    @cached_property
    def root(self) -> np.ndarray:
        """Bins x (bins - 1): of the covariance of the walk about its own average."""
        precisions, directions = np.linalg.eigh(self.precision)
        return directions[:, 1:] / np.sqrt(precisions[1:])

    def prior_precision(self, covariance: np.ndarray) -> np.ndarray:
        """Of all coefficients, where the columns' walks have this covariance."""
        of_level = np.full(self.precision.shape, (self.n_bins * LEVEL_SD) ** -2)
        return np.kron(self.precision, np.linalg.inv(covariance)) + np.kron(of_level, np.eye(len(covariance)))


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """On tau, in directions that are independent: see stan/counts.stan."""

    score: np.ndarray
    information: np.ndarray

    def log_likelihood(self, tau: np.ndarray) -> np.ndarray:
        variance = tau[:, None] ** 2
        gain = 1 + variance * self.information
        return (variance * self.score**2 / gain - np.log(gain)).sum(1) / 2

    @property
    def likeliest_tau(self) -> float:
        return float(TRIED_TAUS[self.log_likelihood(TRIED_TAUS).argmax()])


@dataclass(frozen=True, kw_only=True)
class Likelihood:
    """The quasi-likelihood: that of independent values, over their dispersion."""

    tallies: Tallies
    link: Link
    walk: Walk
    dispersion: float = 1.0

    @cached_property
    def constant(self) -> np.ndarray:
        """Columns: the coefficients that add 1 to every row."""
        rows = self.tallies.rows
        return np.linalg.lstsq(rows, np.ones(len(rows)))[0]

    @cached_property
    def centre(self) -> np.ndarray:
        """The prior's mean: the link of all values together, with half an event added."""
        overall = (self.tallies.events_by_row.sum() + 0.5) / (self.tallies.exposure_by_row.sum() + 1)
        return np.tile(self.link.of(overall) * self.constant, (self.walk.n_bins, 1))

    def means(self, coefficients: np.ndarray) -> np.ndarray:
        """Curves x bins: the rate or probability."""
        return self.link.mean(self.tallies.rows @ coefficients.T)[self.tallies.row]

    def log_density(self, coefficients: np.ndarray) -> float:
        tallies = self.tallies
        eta = tallies.rows @ coefficients.T
        return (tallies.events_by_row * eta - tallies.exposure_by_row * self.link.cumulant(eta)).sum() / self.dispersion

    def score_and_information(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Bins x columns, and bins x columns x columns."""
        tallies = self.tallies
        rows = tallies.rows
        mean = self.link.mean(rows @ coefficients.T)
        score = (tallies.events_by_row - tallies.exposure_by_row * mean).T @ rows
        information = (tallies.exposure_by_row * self.link.variance(mean)).T @ row_products(rows, rows)
        return score / self.dispersion, information.reshape(*score.shape, -1) / self.dispersion

    def mode(self, prior_precision: np.ndarray, start: np.ndarray) -> np.ndarray:
        """By Newton's method, with each step halved until it gains."""
        from scipy.linalg import cho_factor, cho_solve

        def log_posterior(coefficients: np.ndarray) -> float:
            deviation = (coefficients - self.centre).ravel()
            return self.log_density(coefficients) - deviation @ prior_precision @ deviation / 2

        coefficients = start
        for _ in range(MOST_STEPS):
            score, information = self.score_and_information(coefficients)
            gradient = score.ravel() - prior_precision @ (coefficients - self.centre).ravel()
            factor = cho_factor(_with_blocks(prior_precision, information), overwrite_a=True, check_finite=False)
            step = cho_solve(factor, gradient, check_finite=False).reshape(start.shape)
            if step.ravel() @ gradient < SETTLED:
                return coefficients + step
            reached = log_posterior(coefficients)
            for _ in range(MOST_HALVINGS):
                if log_posterior(coefficients + step) > reached:
                    break
                step /= 2
            coefficients = coefficients + step
        return coefficients

    def posterior_covariance(self, prior_precision: np.ndarray, mode: np.ndarray) -> np.ndarray:
        return np.linalg.inv(_with_blocks(prior_precision, self.score_and_information(mode)[1]))

    def evidence(self, coefficients: np.ndarray) -> Evidence:
        """On a tau that all columns share, with the likelihood taken as normal about these coefficients."""
        score, information = self.score_and_information(coefficients)
        at_centre = score + np.einsum("kij,kj->ki", information, coefficients - self.centre)
        # In these coordinates the prior is standard normal: first the levels, then the walks with a tau of 1.
        basis = np.c_[np.full(len(score), LEVEL_SD), self.walk.root]
        linear = (basis.T @ at_centre).ravel()
        quadratic = np.tensordot(basis, basis[:, None, :, None] * information[:, :, None], (0, 0))
        quadratic = quadratic.reshape(len(linear), -1)

        # The levels are integrated out by a Schur complement.
        levels = slice(score.shape[1])
        walks = slice(score.shape[1], None)
        through_levels = np.linalg.solve(quadratic[levels, levels] + np.eye(levels.stop), quadratic[levels, walks]).T
        amounts, directions = np.linalg.eigh(quadratic[walks, walks] - through_levels @ quadratic[levels, walks])
        of_walks = linear[walks] - through_levels @ linear[levels]
        return Evidence(score=directions.T @ of_walks, information=amounts.clip(0))


def _with_blocks(matrix: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """A copy of the matrix, with these blocks added along its diagonal."""
    n_bins, n_columns, _ = blocks.shape
    total = matrix.reshape(n_bins, n_columns, n_bins, n_columns).copy()
    total[np.arange(n_bins), :, np.arange(n_bins)] += blocks
    return total.reshape(matrix.shape)
