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
    rng, values = np.random.default_rng(0), np.empty((n_curves, n_points))
    for rows in chunks(n_curves, n_points):
        noise = 0.05 * rng.standard_normal(values[rows].shape)
        values[rows] = np.abs(np.linspace(-0.4, 0.6, n_points)) + smooth_curves(rng, len(noise), n_points) + noise
    return values


def wide(values: np.ndarray, prefix: str = "", **covariates: object) -> pd.DataFrame:
    return pd.concat(
        [pd.DataFrame(covariates, index=range(len(values))), pd.DataFrame(values).add_prefix(prefix)], axis=1
    )


def spectra(rng: np.random.Generator, n_rows: int = 60, n_points: int = 401) -> np.ndarray:
    """Mixtures of 25 absorption peaks whose amounts vary by very different degrees, on a drifting baseline."""
    t = np.linspace(0, 1, n_points)
    peaks = np.exp(-0.5 * ((t - rng.uniform(size=(25, 1))) / rng.uniform(0.01, 0.04, (25, 1))) ** 2)
    amounts = 1 + 0.1 * 0.8 ** np.arange(25) * rng.standard_normal((n_rows, 25))
    return (
        amounts @ peaks
        + 0.02 * smooth_curves(rng, n_rows, n_points, 0.6)
        + 3e-4 * rng.standard_normal((n_rows, n_points))
    )


def signal(values: np.ndarray) -> np.ndarray:
    """A smooth integral of each curve, standardised."""
    integral = values @ np.sin(np.linspace(0, 9, values.shape[1]))
    return (integral - integral.mean()) / integral.std()


def tables() -> dict[str, pd.DataFrame]:
    rng = np.random.default_rng(1)
    mixtures, first, second = spectra(rng), smooth_curves(rng, 100, 93), smooth_curves(rng, 100, 55)
    profiles, stimuli, age = (
        smooth_curves(rng, 140, 93, 0.05),
        rng.standard_normal((10_000, 128)),
        rng.normal(40, 10, 100),
    )
    score = signal(first) + signal(second) + 0.05 * age + rng.standard_normal(100)
    person, month = np.nonzero(rng.random((366, 60)) < 5.2 / 60)
    count = 800 - 200 * np.tanh((month - 22) / 8) + 280 * smooth_curves(rng, 366, 60, 0.5)[person, month]
    return {
        "ten curves": wide(noisy_curves(10, 101)),
        "ten channels": pd.concat(
            [wide(smooth_curves(rng, 41, 100), f"muscle{name}_") for name in "abcdefghij"], axis=1
        ),
        "sparse": pd.DataFrame({"id": person, "time": month, "count": count + rng.normal(0, 220, len(count))}),
        "spectra": wide(mixtures, y=signal(mixtures) + 0.13 * rng.standard_normal(60)),
        "two fields": pd.concat([wide(first, "a_", y=score, age=age), wide(second, "b_")], axis=1),
        "binary": wide(profiles, y=(rng.logistic(size=140) < 1.5 * signal(profiles)).astype(int)),
        "binary trials": wide(stimuli.round(3), y=(rng.logistic(size=10_000) < signal(stimuli)).astype(int)),
    }
