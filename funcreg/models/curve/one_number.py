"""One number from each curve, analysed as a curve of one point.

The adaptive model's least squares and errors serve as they are. One point has no neighbours to borrow a variance from,
so a balanced design gives the classical intervals: the paired t, and Welch's.
"""

import numpy as np

from funcreg.formula.design import Design
from funcreg.models.curve.adaptive.contrasts import Contrasts, Error
from funcreg.models.curve.adaptive.least_squares import UnitResiduals, least_squares
from funcreg.models.curve.adaptive.shares import shares_of
from funcreg.models.curve.adaptive.unit_errors import UnitErrors, unit_errors
from funcreg.numerics.linear import TINY_SD

NO_KERNEL = np.array([[0.0, 1.0, 0.0, 0.0]])  # alpha, rho, sigma and delta
ROUNDING = 1e-13  # of the largest value
LEAST_DOF = 0.5  # with fewer, the units are fitted all but exactly and show no scatter


def term_intervals(values: np.ndarray, design: Design, weights: np.ndarray, level: float) -> np.ndarray | None:
    """Terms x (mean, lower, upper), from `weights` that are terms x columns. None if too few units show the scatter."""
    fit = least_squares(values[:, None, None], design, may_overwrite=False)
    errors = [_errors_of(own) for own in fit.independent]
    if any(share.nu < LEAST_DOF for term in weights for own in errors for share in shares_of(own, term)):
        return None
    contrasts = Contrasts(coefficients=fit.coefficients, errors=errors, noise=fit.noise, rounding=np.zeros(1))
    means = weights @ fit.coefficients[:, 0, 0]
    # Where every curve has the same value the interval has no width, and rounding error would pass for an effect.
    means[np.abs(means) < ROUNDING * np.abs(values).max() * np.abs(weights).sum(1)] = 0
    half_widths = np.array([_half_width(contrasts.error(term), level) for term in weights])
    return np.c_[means, means - half_widths, means + half_widths]


def _errors_of(own: UnitResiduals) -> UnitErrors:
    n_effects = own.residuals.shape[1]
    return unit_errors(own, t=np.zeros(1), cyclic=False, channel_root=np.zeros((n_effects, 1, 1)), scales=NO_KERNEL)


def _half_width(error: Error, level: float) -> float:
    """The wider of the classical interval and the sandwich's, which holds where the spread changes within a group."""
    from scipy.special import stdtrit

    if error.spread.item() <= TINY_SD:
        return 0.0
    quantiles = stdtrit([error.dof, error.sandwich_dof], (1 + level) / 2)
    return float((quantiles * error.standard_errors.ravel()).max())
