"""The squared-exponential kernel, on an open or a cyclic axis of length 1."""

import numpy as np

MOST_RANK = 300


def places(t: np.ndarray, cyclic: bool) -> np.ndarray:
    """Times as points in the plane. On a circle of circumference 1, the kernel is the periodic one."""
    if cyclic:
        return np.stack([np.cos(2 * np.pi * t), np.sin(2 * np.pi * t)], axis=-1) / (2 * np.pi)
    return np.stack([t, np.zeros_like(t)], axis=-1)


def squared_distances(points: np.ndarray) -> np.ndarray:
    return ((points[..., :, None, :] - points[..., None, :, :]) ** 2).sum(-1)


def kernel_root(t: np.ndarray, length_scale: float, cyclic: bool, tolerance: float = 1e-4) -> np.ndarray:
    """L, rank x points, with L'L the kernel of unit variance, by pivoted Cholesky. No points x points array is made."""
    points = places(t, cyclic)
    root, unexplained = np.zeros((min(len(t), MOST_RANK), len(t))), np.ones(len(t))
    for rank in range(len(root)):
        pivot = unexplained.argmax()
        if unexplained[pivot] < tolerance:
            return root[:rank]
        column = np.exp(-0.5 * ((points - points[pivot]) ** 2).sum(1) / length_scale**2)
        root[rank] = (column - root[:rank, pivot] @ root[:rank]) / np.sqrt(unexplained[pivot])
        unexplained -= root[rank] ** 2
    return root


def rho_floor(steps: np.ndarray, is_stated: bool) -> float:
    """The least length scale under the default prior, from the steps between the points that Stan sees.

    A shorter one cannot be told from white noise, which gives noisy curves two modes.
    """
    return 0.0 if is_stated or not len(steps) else 0.7 * float(np.quantile(steps, 0.1))


def kernel_scales(draws: dict[str, np.ndarray], floor: float) -> np.ndarray:
    """Draws x (alpha, rho, sigma, the rest), from the parameters of the two Stan programs that use this kernel."""
    log_total, log_excess, log_ratio, *rest = draws.values()
    log_alpha = log_total - 0.5 * np.logaddexp(0, 2 * log_ratio)
    scales = np.exp(np.hstack([log_alpha, log_excess, log_alpha + log_ratio, *rest]))
    scales[:, 1] += floor
    return scales
