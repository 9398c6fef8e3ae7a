"""Choosing the size of the spline basis from the data."""

from dataclasses import dataclass

import numpy as np

from funcreg.errors import InputError
from funcreg.numerics.splines import LADDER, SplineBasis

NEGLIGIBLE_MISFIT = 0.25  # standard errors
TEST_SIZE = 0.2
WINDOW = 9


@dataclass(frozen=True)
class RawCurve:
    """An estimated curve before smoothing."""

    mean: np.ndarray  # channels x points
    error: np.ndarray  # channels x points: its standard error
    contributions: np.ndarray  # units x channels x points: their squares sum to about its variance
    dof: float

    def fits(self, basis: np.ndarray, test_size: float = TEST_SIZE) -> bool:
        """Whether the misfit to an orthonormal basis is negligible, or no more than the residuals' own explains."""
        from scipy.special import fdtri, stdtrit

        centred = self.mean - self.mean.mean(1, keepdims=True)
        misfit = centred - centred @ basis @ basis.T
        is_large = np.abs(misfit) > NEGLIGIBLE_MISFIT * self.error
        if not is_large.any():
            return True
        own = ((self.contributions - self.contributions @ basis @ basis.T) ** 2).sum(0)
        padded = np.pad(own, ((0, 0), (WINDOW // 2, WINDOW // 2)), mode="reflect")
        variance = np.lib.stride_tricks.sliding_window_view(padded, WINDOW, axis=1).mean(2)
        ratio = (misfit**2 / variance.clip(1e-300))[is_large.any(1)]
        n_free = len(ratio) * (basis.shape[0] - basis.shape[1])
        passes_on_average = ratio.mean() <= fdtri(n_free, self.dof * n_free, 1 - test_size)
        return bool(passes_on_average and ratio.max() <= stdtrit(WINDOW * self.dof, test_size / 2 / ratio.size) ** 2)


def orthonormal(basis: SplineBasis, t: np.ndarray) -> np.ndarray:
    return np.linalg.qr(basis.at(t))[0]


def choose_basis(curves: list[RawCurve], t: np.ndarray, cyclic: bool) -> SplineBasis | None:
    """Half as many functions again as the first size that fits every curve; None, for no smoothing, if none does."""
    for size in (size for size in LADDER if 1.5 * size < len(t) - 1):
        candidate = orthonormal(SplineBasis.of_size(size, t, cyclic), t)
        if all(curve.fits(candidate) for curve in curves):
            return SplineBasis.of_size(round(1.5 * size), t, cyclic)
    return None


def stated_basis(knots: int, t: np.ndarray, cyclic: bool) -> SplineBasis:
    least, most = (3, len(t) - 2) if cyclic else (0, len(t) - 4)
    if not least <= knots <= min(most, 1000):
        raise InputError(f"--knots is {knots}, but these {len(t)} time points take from {least} to {min(most, 1000)}.")
    return SplineBasis.with_knots(knots, t, cyclic)
