"""The kernel model's basis, and the check of whether the model suits dense curves."""

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError
from funcreg.formula.design import Design
from funcreg.journal import Journal
from funcreg.limits import LIMITS
from funcreg.models.curve.gaps import fill_gaps
from funcreg.models.curve.kernel.posterior import KernelPosterior
from funcreg.models.curve.smoothing import RawCurve, choose_basis, orthonormal, stated_basis
from funcreg.numerics.linear import evenly, row_products
from funcreg.numerics.splines import LADDER, SplineBasis

LARGEST_BASIS = 60
FALSE_ALARM_RATE = 0.005


def kernel_basis(trajectories: Trajectories, design: Design, knots: int | str | None) -> SplineBasis:
    t, cyclic = trajectories.on_unit_axis(trajectories.t), bool(trajectories.period)
    if knots == "none":
        raise InputError("The kernel model needs a spline basis. Give --knots a number, or leave it out.")
    if knots is not None:
        return stated_basis(int(knots), t, cyclic)
    most = max(4, min(len(t) - 1, LARGEST_BASIS, LIMITS["coefficients in the kernel model"] // design.rows.shape[1]))
    if trajectories.own_t is not None:
        return SplineBasis.of_size(min(_sparse_size(trajectories, design, most), most), t, cyclic)
    basis = choose_basis(_raw_curves(*_least_squares(trajectories, design)), t, cyclic)
    return basis if basis and basis.size <= most else SplineBasis.of_size(most, t, cyclic)


def check_lack_of_fit(posterior: KernelPosterior, trajectories: Trajectories, design: Design, journal: Journal) -> None:
    """Warn if the mean strays from the plain one, or the spread changes along the axis, by more than chance."""
    from scipy.special import chdtri, stdtrit

    coefficients, residuals, dof = _least_squares(trajectories, design)
    variance = (residuals**2).sum(0) / dof
    tail = FALSE_ALARM_RATE / variance.size
    fitted = posterior.mean(np.eye(len(coefficients))[:, None])
    error = np.sqrt(np.maximum(variance, 0.01 * variance.mean(1, keepdims=True)) / len(residuals))
    miss = (np.abs(fitted - coefficients) / error).max()
    ratio = variance / variance.mean(1, keepdims=True)
    faults = []
    if miss > -stdtrit(dof, tail / len(coefficients)):
        faults.append(f"its mean lies up to {miss:.3g} standard errors from the plain average")
    projector = orthonormal(posterior.basis, posterior.t)
    if (outside := (np.abs(coefficients - coefficients @ projector @ projector.T) / error).max()) > 1 and not all(
        curve.fits(projector, FALSE_ALARM_RATE) for curve in _raw_curves(coefficients, residuals, dof)
    ):
        faults.append(f"its spline has too few knots, and misses the data by {outside:.3g} standard errors")
    if ratio.max() > chdtri(dof, tail) / dof or ratio.min() < chdtri(dof, 1 - tail) / dof:
        faults.append(
            f"the curves' spread changes {np.sqrt(ratio.max() / max(ratio.min(), 1e-6)):.3g}-fold along the axis"
        )
    if faults:
        journal.warn(
            f"The kernel model shows lack of fit: {' and '.join(faults)}. Its band is not to be trusted here; "
            "use --residual adaptive."
        )
    else:
        journal.note("The check of the kernel model found no lack of fit.")


def _least_squares(trajectories: Trajectories, design: Design) -> tuple[np.ndarray, np.ndarray, int]:
    values, rows = fill_gaps(trajectories, design, Journal(quiet=True))[0], design.rows
    coefficients = np.tensordot(np.linalg.pinv(rows), values, 1)
    return coefficients, values - np.tensordot(rows, coefficients, 1), max(len(rows) - rows.shape[1], 1)


def _raw_curves(coefficients: np.ndarray, residuals: np.ndarray, dof: int) -> list[RawCurve]:
    some = residuals[evenly(len(residuals), 300)]
    contributions = some / np.sqrt(len(some) * dof)
    return [RawCurve(mean, np.sqrt((contributions**2).sum(0)), contributions, dof) for mean in coefficients]


def _sparse_size(trajectories: Trajectories, design: Design, most: int) -> int:
    """Twice the size with the least AIC on the pooled points. The roughness penalty deals with any excess."""
    t, cyclic, best = trajectories.on_unit_axis(trajectories.t), bool(trajectories.period), LADDER[0]
    for values in trajectories.values.swapaxes(0, 1):
        curve, point = (index[evenly(len(index), 20_000)] for index in np.nonzero(~np.isnan(values)))
        times, y = trajectories.on_unit_axis(trajectories.times[curve, point]), values[curve, point]
        scores = {}
        for size in (size for size in LADDER if size <= most and size * design.rows.shape[1] <= len(y) / 2):
            X = row_products(design.rows[curve], SplineBasis.of_size(size, t, cyclic).at(times))
            squares = ((y - X @ np.linalg.lstsq(X.T @ X, X.T @ y)[0]) ** 2).sum()
            scores[size] = len(y) * (np.log(squares + 1e-300) + 2 * X.shape[1] / (len(y) - X.shape[1] - 1))
        best = max(best, min(scores, key=lambda size: scores[size], default=0))
    return 2 * best
