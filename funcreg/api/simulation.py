"""Example tables whose truth is known."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from funcreg.errors import not_found
from funcreg.numerics.kernels import kernel_root
from funcreg.numerics.quadrature import fourier_rows
from funcreg.options.fitting import SEED

DECIMALS = 5  # finer than any example's noise
SAMPLES_A_SECOND = 40  # of the reaches
WANDER_GRID = np.linspace(0, 1, 101)  # a reach's wander is drawn here, and read off at its own samples


def simulate(kind: str, seed: int = 1) -> pd.DataFrame:
    """An example table: "trajectories", "measurements", "reaches", "spectra" or "gait". See data/README.md."""
    if kind not in KINDS:
        raise not_found("example called", kind, KINDS)
    seed = SEED.read("seed", seed)
    table = KINDS[kind](np.random.default_rng(seed))
    return table.round(DECIMALS)


def true_signal(t: np.ndarray) -> np.ndarray:
    """The curve behind the measurements: two waves and a narrow bump."""
    waves = np.sin(2 * np.pi * t) + 0.5 * np.cos(7 * np.pi * t)
    bump = 1.2 * np.exp(-(((t - 0.7) / 0.05) ** 2))
    return waves + bump


def _wander(rng: np.random.Generator, n_curves: int, t: np.ndarray, length_scale: float) -> np.ndarray:
    """Smooth random curves with variance 1: curves x points."""
    root = kernel_root(t, length_scale, cyclic=False)
    return rng.standard_normal((n_curves, len(root))) @ root


def _wide(labels: dict[str, object], values: np.ndarray, headers: list[str]) -> pd.DataFrame:
    return pd.concat([pd.DataFrame(labels), pd.DataFrame(values, columns=headers)], axis=1)


def _trajectories(rng: np.random.Generator) -> pd.DataFrame:
    n_curves = 20
    t = np.linspace(0, 1, 25)
    mean = 0.2 * t * (1 - t) * (1 - 1.6 * t)
    wander = 0.01 * _wander(rng, n_curves, t, length_scale=0.3)
    noise = 0.0005 * rng.standard_normal(wander.shape)
    trials = [f"reach {number + 1}" for number in range(n_curves)]
    return _wide({"trial": trials}, mean + wander + noise, headers=[f"{time:.4f}" for time in t])


def _measurements(rng: np.random.Generator) -> pd.DataFrame:
    # Rounded now, so that the measurements belong to the frequencies in the table.
    frequencies = np.linspace(0, 15, 100).round(DECIMALS)
    phases = [0, -np.pi / 2]  # a cosine and a sine
    frequency = np.tile(frequencies, len(phases))
    phase = np.repeat(phases, len(frequencies))
    grid = np.linspace(0, 1, 2001)
    exact = fourier_rows(grid, frequency, phase) @ true_signal(grid)
    noise = 0.05 * rng.standard_normal(len(exact))
    return pd.DataFrame({"frequency": frequency, "phase": phase, "y": exact + noise})


def _reaches(rng: np.random.Generator) -> pd.DataFrame:
    n_subjects = 10
    usual_seconds = {"free": 0.7, "obstacle": 0.85}
    trials = []
    for subject in range(1, n_subjects + 1):
        habit = 0.6 * _wander(rng, n_curves=3, t=WANDER_GRID, length_scale=0.3)
        lift = {"free": 0, "obstacle": rng.normal(4, 0.8)}
        for condition in ("free", "obstacle"):
            n_trials = rng.integers(2, 4, endpoint=True)
            for trial in range(1, n_trials + 1):
                labels = {"subject": f"s{subject:02}", "condition": condition, "trial": trial}
                samples = _one_reach(rng, habit, lift[condition], usual_seconds[condition])
                trials.append(pd.DataFrame({**labels, **samples}))
    return pd.concat(trials, ignore_index=True)


def _one_reach(rng: np.random.Generator, habit: np.ndarray, lift: float, usual_seconds: float) -> dict[str, np.ndarray]:
    """The times and positions of one trial. `habit` is the subject's own wander in x, y and z."""
    n_samples = round(SAMPLES_A_SECOND * usual_seconds * rng.lognormal(0, 0.1))
    share = np.linspace(0, 1, n_samples)
    progress = 10 * share**3 - 15 * share**4 + 6 * share**5  # the movement of least jerk
    arc = np.sin(np.pi * progress)
    path = np.array([30 * progress, 3 * arc, (2 + lift) * arc])
    wander_on_grid = habit + 0.4 * _wander(rng, n_curves=3, t=WANDER_GRID, length_scale=0.2)
    wander = np.array([np.interp(share, WANDER_GRID, curve) for curve in wander_on_grid])
    noise = 0.03 * rng.standard_normal(path.shape)
    x, y, z = (path + wander + noise).round(2)
    return {"time (s)": np.arange(n_samples) / SAMPLES_A_SECOND, "x": x, "y": y, "z": z}


def _spectra(rng: np.random.Generator) -> pd.DataFrame:
    n_samples = 60
    wavelength = np.arange(1100, 1700, 6.0)
    share = (wavelength - 1100) / 600
    centres = np.array([1200, 1450, 1570])
    peaks = np.exp(-0.5 * ((wavelength - centres[:, None]) / 25) ** 2)
    amounts = rng.normal([0.5, 0.8, 0.4], 0.1, (n_samples, len(peaks)))
    baseline = 0.2
    drift = 0.05 * _wander(rng, n_samples, share, length_scale=0.5)
    ripple = 0.02 * _wander(rng, n_samples, share, length_scale=0.04)
    noise = 0.001 * rng.standard_normal(drift.shape)
    values = amounts @ peaks + baseline + drift + ripple + noise

    water_band = peaks[1]
    exact_moisture = 2 + np.trapezoid(values * 0.2 * water_band, wavelength)
    moisture = exact_moisture + 0.05 * rng.standard_normal(n_samples)
    labels = {"sample": [f"grain {number + 1}" for number in range(n_samples)], "moisture": moisture.round(2)}
    return _wide(labels, values, headers=[f"{nanometres:.0f} nm" for nanometres in wavelength])


def _gait(rng: np.random.Generator) -> pd.DataFrame:
    n_subjects = 60
    percent = np.arange(0, 101, 4)
    t = percent / 100
    group = np.repeat(["control", "patient"], n_subjects // 2)

    def bell(centre: float, sd: float) -> np.ndarray:
        return np.exp(-0.5 * ((percent - centre) / sd) ** 2)

    own_hip = 3 * _wander(rng, n_subjects, t, length_scale=0.25) + 2 * _wander(rng, n_subjects, t, length_scale=0.06)
    hip = 12 + 21 * np.cos(2 * np.pi * (t - 0.02)) + own_hip
    # A hip that extends further at push-off bends the knee more in swing.
    surface = -0.08 * np.outer(bell(52, 10), bell(72, 10))
    of_hip = np.trapezoid(own_hip[:, :, None] * surface, percent, axis=1)
    stiffness = np.outer(group == "patient", -6 * bell(16, 7))
    own_knee = 1.2 * _wander(rng, n_subjects, t, length_scale=0.12)
    knee = 4 + 14 * bell(16, 8) + 56 * bell(72, 11) + of_hip + stiffness + own_knee
    angles = np.round(rng.normal(np.c_[hip, knee], 0.2), 1)
    labels = {"subject": [f"s{number + 1:02}" for number in range(n_subjects)], "group": group}
    return _wide(labels, angles, headers=[f"{joint}_{point}" for joint in ("hip", "knee") for point in percent])


KINDS: dict[str, Callable[[np.random.Generator], pd.DataFrame]] = {
    "trajectories": _trajectories,
    "measurements": _measurements,
    "reaches": _reaches,
    "spectra": _spectra,
    "gait": _gait,
}
