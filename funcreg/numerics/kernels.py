"""The squared-exponential kernel, on an open or a cyclic axis of length 1."""

from dataclasses import dataclass

import numpy as np

MOST_RANK = 300
UNEXPLAINED_VARIANCE = 1e-4  # that a root of the kernel may leave at any point


@dataclass(frozen=True)
class Kernel:
    """A covariance of curves, as  root' root + white^2 I."""

    root: np.ndarray  # rank x points
    white: float

    @property
    def n_normals(self) -> int:
        return len(self.root) + (self.root.shape[1] if self.white else 0)

    @property
    def variance(self) -> np.ndarray:
        return (self.root**2).sum(0) + self.white**2

    def standard_curves(self, normals: np.ndarray) -> np.ndarray:
        """With a variance of 1 at every point, from `n_normals` standard normal numbers each."""
        flat = normals.reshape(-1, self.n_normals)
        rank = len(self.root)
        curves = flat[:, :rank] @ self.root.astype(normals.dtype)
        if self.white:
            curves += self.white * flat[:, rank:]
        curves /= np.sqrt(self.variance).astype(normals.dtype)
        return curves.reshape(*normals.shape[:-1], -1)


def places(t: np.ndarray, cyclic: bool) -> np.ndarray:
    """Times as points in the plane. On a circle of circumference 1, the kernel is the periodic one."""
    if cyclic:
        return np.stack([np.cos(2 * np.pi * t), np.sin(2 * np.pi * t)], axis=-1) / (2 * np.pi)
    return np.stack([t, np.zeros_like(t)], axis=-1)


def squared_distances(points: np.ndarray) -> np.ndarray:
    return ((points[..., :, None, :] - points[..., None, :, :]) ** 2).sum(-1)


def kernel_root(t: np.ndarray, length_scale: float, cyclic: bool) -> np.ndarray:
    """L, rank x points, with L'L the kernel of unit variance, by pivoted Cholesky. No points x points array is made."""
    points = places(t, cyclic)
    root = np.zeros((min(len(t), MOST_RANK), len(t)))
    unexplained = np.ones(len(t))
    for rank in range(len(root)):
        pivot = unexplained.argmax()
        if unexplained[pivot] < UNEXPLAINED_VARIANCE:
            return root[:rank]
        column = np.exp(-0.5 * ((points - points[pivot]) ** 2).sum(1) / length_scale**2)
        root[rank] = (column - root[:rank, pivot] @ root[:rank]) / np.sqrt(unexplained[pivot])
        unexplained -= root[rank] ** 2
    return root
