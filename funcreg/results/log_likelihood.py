"""Each row's or curve's log likelihood under each draw, worked out from what a saved fit holds."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from funcreg.curves.dataset import covariates_alone
from funcreg.curves.trajectories import Trajectories
from funcreg.engine.verdict import N_DRAWS
from funcreg.families.family import Spread
from funcreg.formula.design import Design
from funcreg.models.curve.kernel.posterior import KernelPosterior
from funcreg.models.curve.kernel.series import JITTER
from funcreg.models.posterior import Posterior
from funcreg.numerics.kernels import places, squared_distances
from funcreg.numerics.linear import chunks

if TYPE_CHECKING:
    from funcreg.models.scalar.posterior import ScalarPosterior
    from funcreg.models.scalar.predictors import Predictors

# Beyond these, the log likelihood must be asked for.
MOST_ROWS = 25_000  # 400 MB of draws
MOST_NUMBERS_A_DRAW = 300_000  # values and covariances: about one matrix of the kernel model's largest size


@dataclass(frozen=True, kw_only=True)
class LogLikelihood:
    name: str  # of what was observed
    unit: str  # row or curve
    is_cheap: bool
    values: Callable[[], np.ndarray]  # draws x units


@dataclass(frozen=True, kw_only=True)
class _Pattern:
    """The curves whose channel was seen at the same times, and so has the same covariance."""

    channel: int
    t: np.ndarray  # points, on the unit axis
    curves: list[int]
    values: np.ndarray  # curves x points


def of_rows(
    name: str, y: np.ndarray, posterior: "ScalarPosterior", predictors: "Predictors", observations: list[np.ndarray]
) -> LogLikelihood:
    """Given the effects of each row's own levels, and with any gaps in its curve as they were filled."""

    def values() -> np.ndarray:
        rows = predictors.rows_with(observations, covariates_alone(predictors.training))
        n_draws = len(posterior.sigma)
        densities = np.empty((len(y), n_draws))
        for part in chunks(len(y), n_draws):
            eta = posterior.coefficients.eta(rows, part)
            sd = np.broadcast_to(posterior.sigma, eta.shape)
            spread = Spread(eta=eta, sd=sd, scores=np.zeros(n_draws), excess=posterior.excess)
            densities[part] = posterior.family.new_log_density(y[part, None], spread)
        return densities.T

    return LogLikelihood(name=name, unit="row", is_cheap=len(y) <= MOST_ROWS, values=values)


def of_curves(posterior: Posterior, trajectories: Trajectories, design: Design) -> LogLikelihood | None:
    """Of whole curves. Only the kernel model draws their mean from a likelihood, which takes them as independent."""
    if not isinstance(posterior, KernelPosterior) or design.groupings:
        return None
    design_rows = design.rows
    patterns = _patterns(trajectories)

    def values() -> np.ndarray:
        densities = np.zeros((N_DRAWS, len(design_rows)))
        for pattern in patterns:
            for draws in chunks(N_DRAWS, len(pattern.t) ** 2 + pattern.values.size):
                densities[draws, pattern.curves] += _normal_log_density(pattern, posterior, design_rows, draws)
        return densities

    n_numbers = sum(len(pattern.t) ** 2 + pattern.values.size for pattern in patterns)
    is_cheap = len(design_rows) <= MOST_ROWS and n_numbers <= MOST_NUMBERS_A_DRAW
    return LogLikelihood(name="curves", unit="curve", is_cheap=is_cheap, values=values)


def _patterns(trajectories: Trajectories) -> list[_Pattern]:
    times = trajectories.on_unit_axis(trajectories.times)
    patterns = []
    for channel, values in enumerate(trajectories.values.transpose(1, 0, 2)):
        is_seen = ~np.isnan(values)
        curves_by_times = defaultdict(list)
        for curve in np.flatnonzero(is_seen.any(axis=1)):
            curves_by_times[tuple(times[curve, is_seen[curve]])].append(int(curve))
        for t, curves in curves_by_times.items():
            seen = values[curves][is_seen[curves]].reshape(len(curves), -1)
            patterns.append(_Pattern(channel=channel, t=np.array(t), curves=curves, values=seen))
    return patterns


def _normal_log_density(
    pattern: _Pattern, posterior: KernelPosterior, design_rows: np.ndarray, draws: slice
) -> np.ndarray:
    """Draws x curves, of  y ~ Normal(x' a B, alpha^2 K(rho) + sigma^2 I)."""
    n_points = len(pattern.t)
    alpha, rho, sigma = posterior.scales[draws, pattern.channel].T[:, :, None, None]
    distances = squared_distances(places(pattern.t, posterior.basis.cyclic))
    covariance = alpha**2 * np.exp(-0.5 * distances / rho**2) + (sigma**2 + JITTER * alpha**2) * np.eye(n_points)
    root = np.linalg.cholesky(covariance)
    coefficients = posterior.coefficients[draws, :, pattern.channel]
    means = design_rows[pattern.curves] @ coefficients @ posterior.basis.at(pattern.t).T
    whitened = np.linalg.solve(root, (pattern.values - means).mT)
    log_determinant = 2 * np.log(np.diagonal(root, axis1=1, axis2=2)).sum(1, keepdims=True)
    return -0.5 * ((whitened**2).sum(1) + log_determinant + n_points * np.log(2 * np.pi))
