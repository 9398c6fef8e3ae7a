"""Choosing the kernel model's spline basis."""

from dataclasses import dataclass

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError
from funcreg.formula.design import Design
from funcreg.limits import LIMITS
from funcreg.models.curve.gaps import filled_curves
from funcreg.models.curve.smoothing import RawCurve, choose_basis, stated_basis
from funcreg.numerics.linear import TINY, evenly, row_products
from funcreg.numerics.splines import LADDER, SplineBasis

SMALLEST_BASIS = 4
LARGEST_BASIS = 60
MOST_JUDGED_CURVES = 300
MOST_POOLED_POINTS = 20_000
SPARSE_HEADROOM = 2  # times the size with the least AIC; the roughness penalty deals with any excess


@dataclass(frozen=True, kw_only=True)
class PointwiseFit:
    """Ordinary least squares at each point of dense curves."""

    coefficients: np.ndarray  # design columns x channels x points
    residuals: np.ndarray  # curves x channels x points
    dof: int

    @staticmethod
    def of(trajectories: Trajectories, design: Design) -> "PointwiseFit":
        values = filled_curves(trajectories, design)
        rows = design.rows
        coefficients = np.tensordot(np.linalg.pinv(rows), values, 1)
        residuals = values - np.tensordot(rows, coefficients, 1)
        return PointwiseFit(coefficients=coefficients, residuals=residuals, dof=max(len(rows) - rows.shape[1], 1))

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
    basis = choose_basis(PointwiseFit.of(trajectories, design).raw_curves(), t, cyclic, holes)
    return basis if basis and basis.size <= most else SplineBasis.of_size(most, t, cyclic, holes)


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
