"""Whether curves have more in common than noise has.

This is asked before anything is moved, since noise that is aligned to its own mean comes to look like it.
"""

import numpy as np

from funcreg.numerics.linear import TINY, scatter_root
from funcreg.numerics.shapes import centred
from funcreg.numerics.warps import Axis

CHANCE = 0.002  # that noise passes one of the tests, in any channel
MOST_HARMONICS = 40
# mean(size)^2 / mean(size^2) of a harmonic of Gaussian noise: its limit, and its standard deviation times sqrt(n).
NOISE_STEADINESS = np.pi / 4
NOISE_STEADINESS_SD = 0.24


def share_a_shape(values: np.ndarray, shapes: np.ndarray, axis: Axis) -> np.ndarray:
    """One answer for each channel, from the curves as they were recorded and from their standardised shapes."""
    chance = CHANCE / values.shape[1]
    is_shared = np.array([_have_a_mean(own, chance) for own in np.nan_to_num(shapes).swapaxes(0, 1)])
    if axis.period is not None:
        deviations = centred(np.nan_to_num(values), ~np.isnan(values))
        is_shared |= np.array([_have_a_shape_at_any_phase(own, axis, chance) for own in deviations.swapaxes(0, 1)])
    return is_shared & (np.nan_to_num(shapes) != 0).any((0, 2))


def _have_a_mean(curves: np.ndarray, chance: float) -> bool:
    """With S their covariance, n |mean|^2 / tr S is about F(d, (n - 1) d) for noise, where d = (tr S)^2 / tr S^2."""
    from scipy.special import fdtri

    n = len(curves)
    mean = curves.mean(0)
    root = scatter_root(curves - mean)
    S = root @ root.T / (n - 1)
    d = max(np.trace(S) ** 2 / max((S**2).sum(), TINY), 1)
    return bool(n * mean @ mean > np.trace(S) * fdtri(d, (n - 1) * d, 1 - chance))


def _have_a_shape_at_any_phase(curves: np.ndarray, axis: Axis, chance: float) -> bool:
    """Cycles that start anywhere have a flat mean. But their main wave has a steady size, or an overtone in step."""
    from scipy.special import ndtri

    n = len(curves)
    orders = np.arange(1, min(len(axis.t) // 2, MOST_HARMONICS) + 1)
    harmonics = curves @ np.exp(-2j * np.pi * np.outer(axis.t - axis.t[0], orders) / axis.span)
    main = (np.abs(harmonics[:, : len(orders) // 2]) ** 2).sum(0).argmax()
    wave = harmonics[:, main]
    overtone = harmonics[:, 2 * main + 1]

    steadiness = np.abs(wave).mean() ** 2 / max((np.abs(wave) ** 2).mean(), TINY)
    is_steady = steadiness > NOISE_STEADINESS + ndtri(1 - chance) * NOISE_STEADINESS_SD / np.sqrt(n)
    # Rayleigh's test of the overtone's phase against the wave's.
    phases = np.exp(1j * (np.angle(overtone) - 2 * np.angle(wave)))
    is_in_step = np.abs(phases.sum()) ** 2 / n > -np.log(chance)
    return bool(is_steady or is_in_step)
