"""Widening a posterior for errors that are correlated in time.

With X the rows weighted by their precision, C the posterior's covariance and R the errors' correlation, the posterior
mean varies by C X'(R - I)X C more than independent errors would make it. That is added wherever it is positive. R is
diagonal in the frequencies of the recording, where it is the residuals' periodogram: so it may have any form or reach.
"""

from dataclasses import replace

import numpy as np

from funcreg.families.family import Spread
from funcreg.models.scalar.model import Regression
from funcreg.models.scalar.posterior import ScalarPosterior
from funcreg.numerics.linear import RANK_TOLERANCE, TINY, chunks, root_mean_square, split_columns

N_POOLED = 15  # neighbouring frequencies: enough to bridge those that the fit uses up, and few enough to show a drift
LEAST_FREEDOM = 0.05  # of those frequencies together
ETA_STEP = 1e-3  # of a row's error, for the slope of its log density
SENTENCE = (
    "Errors may be correlated in time, so the draws of the coefficients were widened by a sandwich estimate from the "
    "residuals' smoothed periodogram, in every direction where that exceeded what independent errors would give."
)


def allowing_for_time(posterior: ScalarPosterior, regression: Regression) -> ScalarPosterior:
    """The rows are in the order of time."""
    coefficients = posterior.coefficients
    blocks = [coefficients.fixed, *coefficients.betas.values()]
    draws = np.hstack(blocks)
    mean = draws.mean(0)
    sd = draws.std(0).clip(TINY)
    # draws = mean + white @ root, where the columns of `white` are uncorrelated and of unit variance.
    left, strength, right = np.linalg.svd((draws - mean) / sd, full_matrices=False)
    is_real = strength > RANK_TOLERANCE * strength[0]
    white = left[:, is_real] * np.sqrt(len(draws))
    root = strength[is_real, None] * right[is_real] * sd / np.sqrt(len(draws))

    # Each row's eta: its mean, and its covariance with `white`. Without groupings, that is X root'.
    averaging = np.c_[np.ones(len(draws)), white] / len(draws)
    parts = chunks(len(regression.y), len(draws))
    moments = np.vstack([coefficients.eta(regression.rows, part) @ averaging for part in parts])
    residuals, weights = _residuals(moments[:, 0], posterior, regression)
    excess, directions = np.linalg.eigh(excess_information(weights[:, None] * moments[:, 1:], residuals))
    stretch = directions * np.sqrt(1 + excess.clip(0)) @ directions.T
    widened = mean + white @ stretch @ root
    fixed, *betas = split_columns(widened, [block.shape[1] for block in blocks])

    account = posterior.account
    # The coefficients come first among the parameters.
    parameters = account.parameters | dict(zip(account.parameters, fixed.T))
    return replace(
        posterior,
        account=replace(account, parameters=parameters, description=f"{account.description} {SENTENCE}"),
        coefficients=replace(coefficients, fixed=fixed, betas=dict(zip(coefficients.betas, betas))),
    )


def excess_information(X: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """X'(R - I)X, for columns whose coefficients have a unit posterior covariance, and residuals of unit variance."""
    from scipy.ndimage import uniform_filter1d

    waves = np.fft.fft(X, axis=0, norm="ortho")
    power = np.abs(np.fft.fft(residuals, norm="ortho")) ** 2
    freedom = 1 - (np.abs(waves) ** 2).sum(1)  # what the fit leaves of each frequency's error
    pooled_power, pooled_freedom = uniform_filter1d(np.array([power, freedom]), N_POOLED, mode="wrap")
    spectrum = pooled_power / pooled_freedom.clip(LEAST_FREEDOM)
    return ((waves.conj().T * (spectrum - 1)) @ waves).real


def _residuals(eta: np.ndarray, posterior: ScalarPosterior, regression: Regression) -> tuple[np.ndarray, np.ndarray]:
    """Each row's slope of its log density in eta, as a residual of unit variance times the root of its precision."""
    family = regression.family
    sigma = posterior.sigma.mean()
    precision_root = family.precision_root(family.mean(eta), sigma).clip(TINY)
    steps = np.outer(ETA_STEP / precision_root.clip(1 / (sigma or 1)), [-1, 1])
    spread = Spread(
        eta=eta[:, None] + steps,
        sd=np.full(steps.shape, sigma),
        scores=np.zeros(2),
        excess={name: np.full(2, draws.mean()) for name, draws in posterior.excess.items()},
    )
    slopes = np.diff(family.new_log_density(regression.y[:, None], spread))[:, 0] / np.diff(steps)[:, 0]
    residuals = slopes / precision_root
    # Counts that vary more than their family's have less precision than it says, and smaller slopes.
    size = max(root_mean_square(residuals), TINY)
    return residuals / size, precision_root * size
