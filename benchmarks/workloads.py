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


def tables() -> dict[str, pd.DataFrame]:
    """All are drawn from one stream, so a change of order changes the tables."""
    rng = np.random.default_rng(1)
    mixtures = spectra(rng)
    first = smooth_curves(rng, n_curves=100, n_points=93)
    second = smooth_curves(rng, n_curves=100, n_points=55)
    profiles = smooth_curves(rng, n_curves=140, n_points=93, length_scale=0.05)
    stimuli = rng.standard_normal((10_000, 128))
    age = rng.normal(40, 10, len(first))
    score = signal(first) + signal(second) + 0.05 * age + rng.standard_normal(len(first))
    visits = _sparse_visits(rng)
    muscles = [wide(smooth_curves(rng, n_curves=41, n_points=100), f"muscle{name}_") for name in "abcdefghij"]
    visits["count"] += rng.normal(0, 220, len(visits))
    content = signal(mixtures) + 0.13 * rng.standard_normal(len(mixtures))
    diagnosis = _binary(rng, log_odds=1.5 * signal(profiles))
    choice = _binary(rng, log_odds=signal(stimuli))
    return {
        "ten curves": wide(noisy_curves(n_curves=10, n_points=101)),
        "ten channels": pd.concat(muscles, axis=1),
        "sparse": visits,
        "spectra": wide(mixtures, y=content),
        "two fields": pd.concat([wide(first, "a_", y=score, age=age), wide(second, "b_")], axis=1),
        "binary": wide(profiles, y=diagnosis),
        "binary trials": wide(stimuli.round(3), y=choice),
        "crossed": _crossed(rng),
        "observers": _observers(rng),
    }


def _crossed(rng: np.random.Generator) -> pd.DataFrame:
    speaker, word = np.divmod(np.arange(40 * 40), 40)
    values = smooth_curves(rng, 40, 101)[speaker] + smooth_curves(rng, 40, 101)[word] + smooth_curves(rng, 1600, 101)
    return wide(values.round(4), speaker=speaker, word=word, stress=np.where(word % 2, "weak", "strong"))


def _observers(rng: np.random.Generator) -> pd.DataFrame:
    observer = np.arange(2000) // 200
    stimuli = rng.standard_normal((2000, 40))
    own_filters = 0.1 * smooth_curves(rng, 10, 40)[observer]
    choice = _binary(rng, log_odds=signal(stimuli) + (stimuli * own_filters).sum(1))
    return wide(stimuli.round(3), y=choice, observer=[f"o{own}" for own in observer])


def _sparse_visits(rng: np.random.Generator) -> pd.DataFrame:
    """A falling count, without noise, at a few random months for each person."""
    n_people = 366
    n_months = 60
    visits_a_person = 5.2
    has_visit = rng.random((n_people, n_months)) < visits_a_person / n_months
    person, month = np.nonzero(has_visit)
    mean = 800 - 200 * np.tanh((month - 22) / 8)
    own_course = 280 * smooth_curves(rng, n_people, n_months, length_scale=0.5)
    return pd.DataFrame({"id": person, "time": month, "count": mean + own_course[person, month]})


def _binary(rng: np.random.Generator, log_odds: np.ndarray) -> np.ndarray:
    return (rng.logistic(size=len(log_odds)) < log_odds).astype(int)
