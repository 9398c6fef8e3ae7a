"""One number from each curve, analysed as a curve of one point.

The adaptive model's least squares and errors serve as they are. One point has no neighbours to borrow a variance from,
so the kernel gets no weight, and a balanced design gives the classical intervals: the paired t, and Welch's.
"""

import numpy as np

from funcreg.formula.design import Design
from funcreg.models.curve.adaptive.contrasts import MOST_DOF, Contrasts
from funcreg.models.curve.adaptive.least_squares import UnitResiduals, least_squares
from funcreg.models.curve.adaptive.shares import shares_of
from funcreg.models.curve.adaptive.unit_errors import UnitErrors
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
    contrasts = Contrasts(
        coefficients=fit.coefficients, constant=fit.constant, errors=errors, noise=fit.noise, rounding=np.zeros(1)
    )
    means = weights @ fit.coefficients[:, 0, 0]
    # Where every curve has the same value the interval has no width, and rounding error would pass for an effect.
    means[np.abs(means) < ROUNDING * np.abs(values).max() * np.abs(weights).sum(1)] = 0
    half_widths = np.array([_half_width(contrasts, term, level) for term in weights])
    return np.c_[means, means - half_widths, means + half_widths]


def _errors_of(own: UnitResiduals) -> UnitErrors:
    reduction = own.reduction
    n_effects = reduction.influence.shape[1]
    return UnitErrors(
        t=np.zeros(1),
        cyclic=False,
        basis=None,
        group=reduction.stratum.group,
        influence=reduction.influence,
        aliased=own.aliased,
        present=reduction.present,
        to_effects=reduction.to_effects,
        residuals=own.residuals,
        channel_root=np.zeros((n_effects, 1, 1)),
        scales=NO_KERNEL,
        observed=None,
    )


def _half_width(contrasts: Contrasts, weights: np.ndarray, level: float) -> float:
    """The wider of the model's interval and the sandwich's, which holds where the spread changes within a group."""
    shares = contrasts.error(weights).shares
    model, sandwich = np.array([share.variances[:, 0, 0] for share in shares]).T
    return max(
        _satterthwaite(model, np.array([share.nu for share in shares]), level),
        _satterthwaite(sandwich, np.array([share.sandwich_dof for share in shares]), level),
    )


def _satterthwaite(variances: np.ndarray, dofs: np.ndarray, level: float) -> float:
    """Student's half-width for a sum of variances, on  dof = (sum v)^2 / sum(v^2 / dof_v)."""
    from scipy.special import stdtrit

    error = np.sqrt(variances.sum())
    if error < TINY_SD:
        return 0.0
    portions = variances / variances.sum()
    dof = min(1 / (portions**2 / dofs).sum(), MOST_DOF)
    return float(stdtrit(dof, (1 + level) / 2) * error)
