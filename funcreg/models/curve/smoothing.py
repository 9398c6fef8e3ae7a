"""Choosing the size of the spline basis from the data."""

from dataclasses import dataclass

import numpy as np

from funcreg.errors import InputError
from funcreg.numerics.linear import TINY
from funcreg.numerics.splines import LADDER, NO_HOLES, ORDER, SplineBasis

NEGLIGIBLE_MISFIT = 0.25  # standard errors
TEST_SIZE = 0.2
WINDOW = 9  # points, over which the variance of the misfit is averaged
HEADROOM = 1.5  # times the first size that fits
MOST_KNOTS = 1000


@dataclass(frozen=True, kw_only=True)
class RawCurve:
    """An estimated curve before smoothing."""

    mean: np.ndarray  # channels x points
    error: np.ndarray  # channels x points: its standard error
    contributions: np.ndarray  # units x channels x points: their squares sum to about its variance
    dof: float

    def fits(self, basis: np.ndarray, test_size: float = TEST_SIZE) -> bool:
        """Whether the misfit to an orthonormal basis is negligible, or no more than the residuals' own explains."""
        from scipy.special import fdtri, stdtrit

        misfit = outside(basis, self.mean - self.mean.mean(1, keepdims=True))
        is_large = np.abs(misfit) > NEGLIGIBLE_MISFIT * self.error
        if not is_large.any():
            return True
        variance = _moving_average((outside(basis, self.contributions) ** 2).sum(0))
        ratio = (misfit**2 / variance.clip(TINY))[is_large.any(1)]
        # An F test of the mean squared misfit, and a Bonferroni t test of the largest.
        n_free = len(ratio) * (basis.shape[0] - basis.shape[1])
        passes_on_average = ratio.mean() <= fdtri(n_free, self.dof * n_free, 1 - test_size)
        passes_everywhere = ratio.max() <= stdtrit(WINDOW * self.dof, test_size / 2 / ratio.size) ** 2
        return bool(passes_on_average and passes_everywhere)


def orthonormal(basis: SplineBasis, t: np.ndarray) -> np.ndarray:
    return np.linalg.qr(basis.at(t))[0]


def outside(basis: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """What an orthonormal basis, points x functions, misses of these curves."""
    return curves - curves @ basis @ basis.T


def choose_basis(
    curves: list[RawCurve], t: np.ndarray, cyclic: bool, holes: np.ndarray = NO_HOLES
) -> SplineBasis | None:
    """Half as many functions again as the first size that fits every curve; None, for no smoothing, if none does."""
    for size in LADDER:
        if max(HEADROOM * size, ORDER * (len(holes) + 1)) >= len(t) - 1:
            break
        candidate = orthonormal(SplineBasis.of_size(size, t, cyclic, holes), t)
        if all(curve.fits(candidate) for curve in curves):
            return SplineBasis.of_size(round(HEADROOM * size), t, cyclic, holes)
    return None


def stated_basis(knots: int, t: np.ndarray, cyclic: bool, holes: np.ndarray = NO_HOLES) -> SplineBasis:
    least = 3 if cyclic else 0
    most = min(len(t) - (2 if cyclic else ORDER * (len(holes) + 1)), MOST_KNOTS)
    if not least <= knots <= most:
        raise InputError(f"--knots is {knots}, but these {len(t)} time points take from {least} to {most}.")
    return SplineBasis.with_knots(knots, t, cyclic, holes)


def _moving_average(curves: np.ndarray) -> np.ndarray:
    padded = np.pad(curves, ((0, 0), (WINDOW // 2, WINDOW // 2)), mode="reflect")
    return np.lib.stride_tricks.sliding_window_view(padded, WINDOW, axis=1).mean(2)
