"""Seeded data of the sizes that the benchmarks speak of."""

import numpy as np
import pandas as pd

from funcreg.numerics.kernels import kernel_root
from funcreg.numerics.linear import chunks


def smooth_curves(rng: np.random.Generator, n_curves: int, n_points: int, length_scale: float = 0.08) -> np.ndarray:
    root = kernel_root(np.linspace(0, 1, n_points), length_scale, cyclic=False)
    return rng.standard_normal((n_curves, len(root))) @ root


def noisy_curves(n_curves: int, n_points: int) -> np.ndarray:
    """Made in pieces, so that making them takes little more memory than they do."""
    rng = np.random.default_rng(0)
    kinked_mean = np.abs(np.linspace(-0.4, 0.6, n_points))
    values = np.empty((n_curves, n_points))
    for rows in chunks(n_curves, n_points):
        noise = 0.05 * rng.standard_normal(values[rows].shape)
        values[rows] = kinked_mean + smooth_curves(rng, len(noise), n_points) + noise
    return values


def wide(values: np.ndarray, prefix: str = "", **covariates: object) -> pd.DataFrame:
    labels = pd.DataFrame(covariates, index=range(len(values)))
    curves = pd.DataFrame(values).add_prefix(prefix)
    return pd.concat([labels, curves], axis=1)


def spectra(rng: np.random.Generator, n_rows: int = 60, n_points: int = 401) -> np.ndarray:
    """Mixtures of 25 absorption peaks whose amounts vary by very different degrees, on a drifting baseline."""
    n_peaks = 25
    t = np.linspace(0, 1, n_points)
    centres = rng.uniform(size=(n_peaks, 1))
    widths = rng.uniform(0.01, 0.04, (n_peaks, 1))
    peaks = np.exp(-0.5 * ((t - centres) / widths) ** 2)
    amount_sds = 0.1 * 0.8 ** np.arange(n_peaks)
    amounts = 1 + amount_sds * rng.standard_normal((n_rows, n_peaks))
    baseline = 0.02 * smooth_curves(rng, n_rows, n_points, length_scale=0.6)
    noise = 3e-4 * rng.standard_normal((n_rows, n_points))
    return amounts @ peaks + baseline + noise


def signal(values: np.ndarray) -> np.ndarray:
    """A smooth integral of each curve, standardised."""
    integral = values @ np.sin(np.linspace(0, 9, values.shape[1]))
    return (integral - integral.mean()) / integral.std()
