"""The squared-exponential kernel, on an open or a cyclic axis of length 1."""

import numpy as np

MOST_RANK = 300
UNEXPLAINED_VARIANCE = 1e-4  # that a root of the kernel may leave at any point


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
