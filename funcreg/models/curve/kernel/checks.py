"""The check of whether the kernel model suits dense curves."""

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.formula.design import Design
from funcreg.journal import Journal
from funcreg.models.curve.kernel.basis import PointwiseFit
from funcreg.models.curve.kernel.posterior import KernelPosterior
from funcreg.models.curve.smoothing import orthonormal, outside

FALSE_ALARM_RATE = 0.005
LEAST_VARIANCE = 0.01  # of the mean along the axis, so that a point where all curves meet raises no alarm
LEAST_SHOWN_RATIO = 1e-6


def check_lack_of_fit(posterior: KernelPosterior, trajectories: Trajectories, design: Design, journal: Journal) -> None:
    """Warn if the mean strays from the plain one, or the spread changes along the axis, by more than chance."""
    from scipy.special import chdtri, stdtrit

    plain = PointwiseFit.of(trajectories, design)
    n_columns = len(plain.coefficients)
    variance = (plain.residuals**2).sum(0) / plain.dof
    mean_variance = variance.mean(1, keepdims=True)
    error = np.sqrt(np.maximum(variance, LEAST_VARIANCE * mean_variance) / len(plain.residuals))
    tail = FALSE_ALARM_RATE / variance.size
    faults = []

    miss = (np.abs(posterior.mean(np.eye(n_columns)) - plain.coefficients) / error).max()
    if miss > -stdtrit(plain.dof, tail / n_columns):
        faults.append(f"its mean lies up to {miss:.3g} standard errors from the plain average")

    projector = orthonormal(posterior.basis, posterior.t)
    beyond_basis = (np.abs(outside(projector, plain.coefficients)) / error).max()
    if beyond_basis > 1 and not all(curve.fits(projector, FALSE_ALARM_RATE) for curve in plain.raw_curves()):
        faults.append(f"its spline has too few knots, and misses the data by {beyond_basis:.3g} standard errors")

    ratio = variance / mean_variance
    highest, lowest = chdtri(plain.dof, [tail, 1 - tail]) / plain.dof
    if ratio.max() > highest or ratio.min() < lowest:
        fold = np.sqrt(ratio.max() / max(ratio.min(), LEAST_SHOWN_RATIO))
        faults.append(f"the curves' spread changes {fold:.3g}-fold along the axis")

    if faults:
        journal.warn(
            f"The kernel model shows lack of fit: {' and '.join(faults)}. Its band is not to be trusted here; "
            "use --residual adaptive."
        )
    else:
        journal.note("The check of the kernel model found no lack of fit.")
