"""The kernel model's basis, and the check of whether the model suits dense curves."""

from dataclasses import dataclass

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError
from funcreg.formula.design import Design
from funcreg.journal import Journal
from funcreg.limits import LIMITS
from funcreg.models.curve.gaps import fill_gaps
from funcreg.models.curve.kernel.posterior import KernelPosterior
from funcreg.models.curve.smoothing import RawCurve, choose_basis, orthonormal, outside, stated_basis
from funcreg.numerics.linear import TINY, evenly, row_products
from funcreg.numerics.splines import LADDER, SplineBasis

SMALLEST_BASIS = 4
LARGEST_BASIS = 60
FALSE_ALARM_RATE = 0.005
MOST_JUDGED_CURVES = 300
MOST_POOLED_POINTS = 20_000
SPARSE_HEADROOM = 2  # times the size with the least AIC; the roughness penalty deals with any excess
LEAST_VARIANCE = 0.01  # of the mean along the axis, so that a point where all curves meet raises no alarm
LEAST_SHOWN_RATIO = 1e-6


@dataclass(frozen=True)
class _LeastSquares:
    coefficients: np.ndarray  # design columns x channels x points
    residuals: np.ndarray  # curves x channels x points
    dof: int

    @staticmethod
    def of(trajectories: Trajectories, design: Design) -> "_LeastSquares":
        values, _ = fill_gaps(trajectories, design, Journal(quiet=True))
        rows = design.rows
        coefficients = np.tensordot(np.linalg.pinv(rows), values, 1)
        residuals = values - np.tensordot(rows, coefficients, 1)
        return _LeastSquares(coefficients, residuals, dof=max(len(rows) - rows.shape[1], 1))

    def raw_curves(self) -> list[RawCurve]:
        some = self.residuals[evenly(len(self.residuals), MOST_JUDGED_CURVES)]
        contributions = some / np.sqrt(len(some) * self.dof)
        error = np.sqrt((contributions**2).sum(0))
        return [
            RawCurve(mean=mean, error=error, contributions=contributions, dof=self.dof) for mean in self.coefficients
        ]


def kernel_basis(trajectories: Trajectories, design: Design, knots: int | str | None) -> SplineBasis:
    t = trajectories.on_unit_axis(trajectories.t)
    cyclic = trajectories.is_cyclic
    holes = trajectories.unit_holes
    if knots == "none":
        raise InputError("The kernel model needs a spline basis. Give --knots a number, or leave it out.")
    if knots is not None:
        return stated_basis(int(knots), t, cyclic, holes)
    affordable = LIMITS["coefficients in the kernel model"] // design.rows.shape[1]
    most = max(SMALLEST_BASIS, min(len(t) - 1, LARGEST_BASIS, affordable))
    if trajectories.is_sparse:
        sizes = [_size_by_aic(trajectories, channel, design, most) for channel in range(len(trajectories.channels))]
        return SplineBasis.of_size(min(SPARSE_HEADROOM * max(sizes), most), t, cyclic, holes)
    basis = choose_basis(_LeastSquares.of(trajectories, design).raw_curves(), t, cyclic, holes)
    return basis if basis and basis.size <= most else SplineBasis.of_size(most, t, cyclic, holes)


def check_lack_of_fit(posterior: KernelPosterior, trajectories: Trajectories, design: Design, journal: Journal) -> None:
    """Warn if the mean strays from the plain one, or the spread changes along the axis, by more than chance."""
    from scipy.special import chdtri, stdtrit

    plain = _LeastSquares.of(trajectories, design)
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


def _size_by_aic(trajectories: Trajectories, channel: int, design: Design, most: int) -> int:
    """The basis with the least corrected AIC on the pooled points, among those with two points a coefficient."""
    t = trajectories.on_unit_axis(trajectories.t)
    values = trajectories.values[:, channel]
    seen = np.argwhere(~np.isnan(values))
    curve, point = seen[evenly(len(seen), MOST_POOLED_POINTS)].T
    times = trajectories.on_unit_axis(trajectories.times[curve, point])
    y = values[curve, point]
    rows = design.rows[curve]

    def aic(size: int) -> float:
        X = row_products(rows, SplineBasis.of_size(size, t, trajectories.is_cyclic, trajectories.unit_holes).at(times))
        squares = ((y - X @ np.linalg.lstsq(X.T @ X, X.T @ y)[0]) ** 2).sum()
        return np.log(squares + TINY) + 2 * X.shape[1] / (len(y) - X.shape[1] - 1)

    sizes = [size for size in LADDER if size <= most and size * rows.shape[1] <= len(y) / 2]
    return min(sizes, key=aic, default=LADDER[0])
