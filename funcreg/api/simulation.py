"""Example tables whose truth is known."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from funcreg.errors import not_found
from funcreg.numerics.kernels import kernel_root
from funcreg.numerics.quadrature import fourier_rows
from funcreg.options.fitting import SEED


def simulate(kind: str, seed: int = 1) -> pd.DataFrame:
    """An example table: "trajectories", "measurements", "reaches" or "spectra". data/README.md describes each."""
    if kind not in KINDS:
        raise not_found("example called", kind, KINDS)
    seed = SEED.read("seed", seed)
    return KINDS[kind](np.random.default_rng(seed)).round(5)


def true_signal(t: np.ndarray) -> np.ndarray:
    return np.sin(2 * np.pi * t) + 0.5 * np.cos(7 * np.pi * t) + 1.2 * np.exp(-(((t - 0.7) / 0.05) ** 2))


def _wander(rng: np.random.Generator, n_curves: int, t: np.ndarray, length_scale: float) -> np.ndarray:
    root = kernel_root(t, length_scale, cyclic=False)
    return rng.standard_normal((n_curves, len(root))) @ root


def _wide(labels: dict[str, object], values: np.ndarray, headers: list[str]) -> pd.DataFrame:
    return pd.concat([pd.DataFrame(labels), pd.DataFrame(values, columns=headers)], axis=1)


def _trajectories(rng: np.random.Generator) -> pd.DataFrame:
    t = np.linspace(0, 1, 25)
    values = (
        0.2 * t * (1 - t) * (1 - 1.6 * t) + 0.01 * _wander(rng, 20, t, 0.3) + 0.0005 * rng.standard_normal((20, 25))
    )
    return _wide({"trial": [f"reach {number + 1}" for number in range(20)]}, values, [f"{time:.4f}" for time in t])


def _measurements(rng: np.random.Generator) -> pd.DataFrame:
    frequency, phase = np.tile(np.linspace(0, 15, 100).round(5), 2), np.repeat([0, -np.pi / 2], 100)
    grid = np.linspace(0, 1, 2001)
    y = fourier_rows(grid, frequency, phase) @ true_signal(grid) + 0.05 * rng.standard_normal(200)
    return pd.DataFrame({"frequency": frequency, "phase": phase, "y": y})


def _reaches(rng: np.random.Generator) -> pd.DataFrame:
    fine, trials = np.linspace(0, 1, 101), []
    for subject in range(1, 11):
        habit = 0.6 * _wander(rng, 3, fine, 0.3)
        for condition, lift, duration in (("free", 0, 0.7), ("obstacle", rng.normal(4, 0.8), 0.85)):
            for trial in range(1, rng.integers(3, 6)):
                share = np.linspace(0, 1, round(40 * duration * rng.lognormal(0, 0.1)))
                progress = 10 * share**3 - 15 * share**4 + 6 * share**5
                wander = [np.interp(share, fine, curve) for curve in habit + 0.4 * _wander(rng, 3, fine, 0.2)]
                path = np.array([30 * progress, 3 * np.sin(np.pi * progress), (2 + lift) * np.sin(np.pi * progress)])
                position = dict(zip("xyz", (path + wander + 0.03 * rng.standard_normal(path.shape)).round(2)))
                labels = {"subject": f"s{subject:02}", "condition": condition, "trial": trial}
                trials.append(pd.DataFrame({**labels, "time (s)": np.arange(len(share)) / 40, **position}))
    return pd.concat(trials, ignore_index=True)


def _spectra(rng: np.random.Generator) -> pd.DataFrame:
    wavelength = np.arange(1100, 1700, 6.0)
    share = (wavelength - 1100) / 600
    peaks = np.exp(-0.5 * ((wavelength - np.array([[1200], [1450], [1570]])) / 25) ** 2)
    amounts = rng.normal([0.5, 0.8, 0.4], 0.1, (60, 3))
    values = amounts @ peaks + 0.2 + 0.05 * _wander(rng, 60, share, 0.5) + 0.02 * _wander(rng, 60, share, 0.04)
    values += 0.001 * rng.standard_normal(values.shape)
    moisture = 2 + np.trapezoid(values * 0.2 * peaks[1], wavelength) + 0.05 * rng.standard_normal(60)
    labels = {"sample": [f"grain {number + 1}" for number in range(60)], "moisture": moisture.round(2)}
    return _wide(labels, values, [f"{own:.0f} nm" for own in wavelength])


KINDS: dict[str, Callable[[np.random.Generator], pd.DataFrame]] = {
    "trajectories": _trajectories,
    "measurements": _measurements,
    "reaches": _reaches,
    "spectra": _spectra,
}
