"""The posterior mode of the variance components of  y ~ Normal(0, sum of scale_b^2 G_b + noise^2 I).

It is found without Stan, by Newton's method with the average information.
"""

from dataclasses import dataclass

import numpy as np

from funcreg.models.scalar.blocks import balanced

MOST_STEPS = 60
MOST_HALVINGS = 8
LONGEST_LOG_STEP = 1.5  # of any scale
SETTLED = 0.01  # the rise in the log density that a further step promises


@dataclass(frozen=True, kw_only=True)
class Point:
    """The model at one value of its parameters."""

    parameters: np.ndarray
    variances: np.ndarray  # of each block, and then the part of the noise's that is not known
    noise_variance: float
    precision: np.ndarray  # directions x directions: of y
    log_density: float


@dataclass(frozen=True, kw_only=True)
class VarianceModel:
    """The parameters have normal priors, and  log(scales, noise) = loading @ parameters."""

    y: np.ndarray  # directions
    grams: np.ndarray  # blocks x directions x directions
    n_unreached: int  # further directions, which hold noise alone
    unreached_squares: float
    known_variance: float  # of the noise
    noise_is_known: bool  # then its parameter moves nothing
    loading: np.ndarray  # (blocks + 1) x parameters
    prior_mean: np.ndarray  # parameters
    prior_sd: np.ndarray

    def mode(self, start: np.ndarray) -> Point:
        point = self.at(start)
        for _ in range(MOST_STEPS):
            slope, information = self._slope_and_information(point)
            step = np.linalg.solve(information, slope)
            if slope @ step / 2 < SETTLED:
                break
            step /= max(np.abs(self.loading @ step).max() / LONGEST_LOG_STEP, 1)
            tries = (self.at(point.parameters + step / 2**halvings) for halvings in range(MOST_HALVINGS))
            higher = next((own for own in tries if own.log_density > point.log_density), None)
            if higher is None:
                break
            point = higher
        return point

    def at(self, parameters: np.ndarray) -> Point:
        variances = np.exp(2 * self.loading @ parameters)
        if self.noise_is_known:
            variances[-1] = 0
        noise = self.known_variance + variances[-1]
        covariance = np.tensordot(variances[:-1], self.grams, 1) + noise * np.eye(len(self.y))
        (scaled,), (balance,) = balanced(covariance[None])
        precision = np.linalg.inv(scaled) * np.outer(balance, balance)
        log_determinant = np.linalg.slogdet(scaled)[1] - 2 * np.log(balance).sum() + self.n_unreached * np.log(noise)
        squares = self.y @ precision @ self.y + self.unreached_squares / noise
        prior_squares = (((parameters - self.prior_mean) / self.prior_sd) ** 2).sum()
        return Point(
            parameters=parameters,
            variances=variances,
            noise_variance=noise,
            precision=precision,
            log_density=-(log_determinant + squares + prior_squares) / 2,
        )

    def _slope_and_information(self, point: Point) -> tuple[np.ndarray, np.ndarray]:
        """With a = P y, a log scale has the slope  v (a'G a - tr P G).  The average information is  2 v v a'G P G a."""
        P = point.precision
        a = P @ self.y
        pushed = point.variances[:, None] * np.vstack([self.grams @ a, a])
        traces = np.r_[np.tensordot(self.grams, P, 2), np.trace(P)]
        slope = pushed @ a - point.variances * traces
        information = 2 * pushed @ P @ pushed.T

        free_share = point.variances[-1] / point.noise_variance
        unreached = self.unreached_squares / point.noise_variance
        slope[-1] += free_share * (unreached - self.n_unreached)
        information[-1, -1] += 2 * free_share**2 * unreached

        prior_precision = self.prior_sd**-2.0
        return (
            self.loading.T @ slope - prior_precision * (point.parameters - self.prior_mean),
            self.loading.T @ information @ self.loading + np.diag(prior_precision),
        )
