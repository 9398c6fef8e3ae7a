"""The white noise in dense curves, and a smoothing spline that removes nothing but noise."""

from dataclasses import dataclass

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.numerics.linear import chunks, column_space
from funcreg.numerics.splines import LADDER, SplineBasis

FEWEST_POINTS = 8  # with fewer, noise cannot be told from shape
ORDER = 6  # of the differences: they pass a thousandth of a wave that is six points long
WINDOW = 9  # points, over which the noise's variance is averaged
MOST_ROWS = 500  # enough to choose a spline by
LARGEST_SPLINE = 0.75  # of the number of points: a larger one hardly smooths
CHANCE = 3  # standard errors, by which what a spline leaves out may exceed the noise
NEARLY_WHITE = 1.5  # times the noise: what a spline may leave out, if the excess is also negligible
NEGLIGIBLE = 0.01  # of the smooth variance


@dataclass(frozen=True)
class Noise:
    """That of one channel. It is white, unless a subclass says otherwise."""

    variance: np.ndarray  # points

    def root(self, vectors: np.ndarray) -> np.ndarray:
        """Times its own transpose, this is the covariance of the noise's products with these vectors x points."""
        return vectors * np.sqrt(self.variance)


@dataclass(frozen=True)
class Smoother:
    basis: np.ndarray | None  # points x functions, orthonormal; None leaves the curves as they are

    def __call__(self, curves: np.ndarray) -> np.ndarray:
        return curves if self.basis is None else curves @ self.basis @ self.basis.T

    def noise_kept(self, noise: Noise) -> np.ndarray:
        """Points: the variance that it has after smoothing."""
        if self.basis is None:
            return noise.variance
        root = noise.root(self.basis.T)
        return (self.basis @ (root @ root.T) * self.basis).sum(1)


def noise_variance(residuals: np.ndarray, dof: float, t: np.ndarray) -> np.ndarray:
    """Points. A high divided difference cancels a smooth curve and, scaled to length 1, keeps the noise's variance."""
    from scipy.ndimage import uniform_filter1d

    if len(t) < FEWEST_POINTS:
        return np.zeros(len(t))
    times = np.lib.stride_tricks.sliding_window_view(t, ORDER + 1)
    distances = (times[:, :, None] - times[:, None]) / np.ptp(times, axis=1)[:, None, None]
    weights = 1 / (distances + np.eye(ORDER + 1)).prod(2)
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    squares = np.zeros(len(times))
    for rows in chunks(*residuals.shape):
        windows = np.lib.stride_tricks.sliding_window_view(residuals[rows], ORDER + 1, axis=1)
        squares += (np.einsum("cpw,pw->cp", windows, weights) ** 2).sum(0)
    return np.pad(uniform_filter1d(squares / dof, WINDOW).clip(0), ORDER // 2, mode="edge")


def smoother_for(samples: list[np.ndarray], curves: Trajectories) -> Smoother:
    """One size above the first spline that leaves only noise out of each sample of curves."""
    t = curves.on_unit_axis(curves.t)
    samples = [sample[:MOST_ROWS] for sample in samples]
    noises = [noise_variance(sample, 1, curves.t) for sample in samples]
    is_enough = False
    for size in (size for size in LADDER if size <= LARGEST_SPLINE * len(t)):
        basis = column_space(SplineBasis.of_size(size, t, curves.is_cyclic).at(t))
        if is_enough:
            return Smoother(basis)
        is_enough = all(_leaves_noise(basis, sample, noise) for sample, noise in zip(samples, noises))
    return Smoother(None)


def _leaves_noise(basis: np.ndarray, sample: np.ndarray, noise: np.ndarray) -> bool:
    """`noise` is summed over the sample's curves."""
    total = (sample**2).sum()
    left_out = total - ((sample @ basis) ** 2).sum()
    expected = noise @ (1 - (basis**2).sum(1))
    n_free = len(sample) * (basis.shape[0] - basis.shape[1])
    excess = left_out - expected
    is_chance = excess <= CHANCE * np.sqrt(2 / n_free) * expected
    return bool(is_chance or (left_out <= NEARLY_WHITE * expected and excess <= NEGLIGIBLE * (total - noise.sum())))
