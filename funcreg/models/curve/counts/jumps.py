"""The posterior mode, with larger steps allowed at sudden changes, which a walk with one tau would smooth over.

A fitted step d has the covariance V = prior's - posterior's if the walk is right. Where d' V^-1 d is beyond what is
usual, the step's variance is multiplied by 1 plus the excess, and the walk is fitted again.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.models.curve.counts.walk import Likelihood, Walk
from funcreg.numerics.linear import inverse_root

MOST_FITS = 4
UNUSUAL = 0.05  # the share of a true walk's steps that are freed
NEGLIGIBLE = 1.0  # an excess that is worth no further fit


@dataclass(frozen=True, kw_only=True)
class Mode:
    coefficients: np.ndarray  # bins x columns
    prior_precision: np.ndarray
    posterior_covariance: np.ndarray

    @cached_property
    def shrinkage(self) -> np.ndarray:
        """What smoothing takes from the true coefficients is this times their deviation from the prior's mean."""
        return self.posterior_covariance @ self.prior_precision

    def restored(self, centre: np.ndarray) -> np.ndarray:
        """The coefficients, with what smoothing would take from them added back, so that a peak keeps its height."""
        return self.coefficients + (self.shrinkage @ (self.coefficients - centre).ravel()).reshape(centre.shape)


def mode_with_jumps(likelihood: Likelihood, covariance: np.ndarray, start: np.ndarray) -> Mode:
    """`covariance` is that of the columns' walks."""
    from scipy.special import chdtri

    walk = likelihood.walk
    mode = _mode(likelihood, walk, covariance, start)
    for _ in range(MOST_FITS - 1):
        excess = (_surprise(mode, walk, covariance) - chdtri(len(covariance), UNUSUAL)).clip(0)
        if excess.max() < NEGLIGIBLE:
            break
        walk = Walk(walk.n_bins, walk.variances * (1 + excess))
        mode = _mode(likelihood, walk, covariance, mode.coefficients)
    return mode


def _mode(likelihood: Likelihood, walk: Walk, covariance: np.ndarray, start: np.ndarray) -> Mode:
    precision = walk.prior_precision(covariance)
    coefficients = likelihood.mode(precision, start)
    return Mode(
        coefficients=coefficients,
        prior_precision=precision,
        posterior_covariance=likelihood.posterior_covariance(precision, coefficients),
    )


def _surprise(mode: Mode, walk: Walk, covariance: np.ndarray) -> np.ndarray:
    """Steps: d' V^-1 d."""
    shape = mode.coefficients.shape
    with_steps = walk.steps(mode.posterior_covariance.reshape(*shape, *shape))
    left_unknown = np.einsum("kikj->kij", walk.steps(with_steps.transpose(2, 3, 0, 1)))
    whitener = inverse_root(walk.variances[:, None, None] * covariance - left_unknown)
    return (np.einsum("kij,kj->ki", whitener, walk.steps(mode.coefficients)) ** 2).sum(1)
