"""A job for each feature, on seeded data of any size."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from benchmarks.populations import ground_force
from benchmarks.workloads import noisy_curves, signal, smooth_curves, spectra, wide

Rng = np.random.Generator
Data: TypeAlias = pd.DataFrame | dict[str, np.ndarray]  # a table, or named arrays


@dataclass(frozen=True)
class Job:
    name: str
    function: str  # of funcreg
    make: Callable[[Rng, int], Data]
    size: int  # of the small input
    unit: str
    options: dict[str, object] = field(default_factory=dict)
    fitted_by: str | None = None  # the function whose saved fit it starts from

    def written(self, size: int, folder: Path) -> Path:
        data = self.make(np.random.default_rng(1), size)
        if isinstance(data, pd.DataFrame):
            data.round(5).to_csv(folder / "data.csv", index=False)
            return folder / "data.csv"
        np.savez(folder / "data.npz", allow_pickle=False, **data)
        return folder / "data.npz"


def trials(rng: Rng, n: int) -> pd.DataFrame:
    """The 600 real ground forces. Each further 600 are ten more subjects, with a little noise."""
    walks = ground_force()
    copy, row = np.divmod(np.arange(n), len(walks.values))
    noise = 0.01 * smooth_curves(rng, n, walks.values.shape[1]) * (copy > 0)[:, None]
    subject = [f"{own}-{number}" for own, number in zip(walks.subject[row], copy)]
    return wide(walks.values[row] + noise, subject=subject, speed=walks.speed[row])


def plain_curves(rng: Rng, n: int, n_points: int = 101) -> pd.DataFrame:
    return wide(noisy_curves(n, n_points))


def ten_channels(rng: Rng, n: int) -> pd.DataFrame:
    return pd.concat([wide(smooth_curves(rng, n, 100), f"muscle{name}_") for name in "abcdefghij"], axis=1)


def crossed(rng: Rng, n: int) -> pd.DataFrame:
    speaker, word = np.divmod(np.arange(n), 40)
    values = smooth_curves(rng, n // 40, 101)[speaker] + smooth_curves(rng, 40, 101)[word] + smooth_curves(rng, n, 101)
    return wide(values, speaker=speaker, word=word, stress=np.where(word % 2, "weak", "strong"))


def visits(rng: Rng, n: int) -> pd.DataFrame:
    """A falling count, at about five random months for each person."""
    person, month = np.nonzero(rng.random((n, 60)) < 5.2 / 60)
    mean = 800 - 200 * np.tanh((month - 22) / 8)
    own_course = 280 * smooth_curves(rng, n, 60, length_scale=0.5)[person, month]
    return pd.DataFrame({"id": person, "time": month, "count": mean + own_course + rng.normal(0, 220, len(month))})


def spikes(rng: Rng, n: int) -> pd.DataFrame:
    is_cued = np.arange(n) % 2
    burst = np.exp(-(np.linspace(-5, 5, 100) ** 2))
    return wide(rng.poisson(0.3 + 2 * np.outer(is_cued, burst)), cue=np.where(is_cued, "tone", "none"))


def recordings(rng: Rng, n: int) -> pd.DataFrame:
    """Of ten steps each, at 100 Hz."""
    curve, sample = np.divmod(np.arange(n * 1100), 1100)
    force = 700 * np.sin(2 * np.pi * (sample / 100 - 0.7) * rng.uniform(0.95, 1.05, n)[curve]).clip(0)
    return pd.DataFrame({"id": curve, "time": sample / 100, "Fz": force + rng.normal(0, 3, len(force))})


def contents(rng: Rng, n: int, n_points: int = 401) -> pd.DataFrame:
    mixtures = spectra(rng, n, n_points)
    return wide(mixtures, y=signal(mixtures) + 0.13 * rng.standard_normal(n))


def two_fields(rng: Rng, n: int) -> pd.DataFrame:
    first = smooth_curves(rng, n, 93)
    second = smooth_curves(rng, n, 55)
    age = rng.normal(40, 10, n)
    score = signal(first) + signal(second) + 0.05 * age + rng.standard_normal(n)
    return pd.concat([wide(first, "a_", y=score, age=age), wide(second, "b_")], axis=1)


def outcome(rng: Rng, n: int, kind: str) -> pd.DataFrame:
    profiles = smooth_curves(rng, n, 93, length_scale=0.05)
    eta = signal(profiles)
    grade = np.digitize(eta + rng.logistic(size=n), [-1, 0, 1])
    event = rng.exponential(np.exp(-eta))
    leaving = rng.exponential(2, n)
    columns: dict[str, dict[str, object]] = {
        "counts": {"y": rng.poisson(np.exp(1 + eta / 2) * rng.gamma(2, 0.5, n))},
        "grades": {"y": grade + 1},
        "classes": {"y": np.array(["aa", "ee", "oo", "uu"])[grade]},
        "times": {"months": np.minimum(event, leaving) + 0.001, "died": (event < leaving).astype(int)},
        "groups": {"y": eta * (np.arange(n) % 2) + rng.standard_normal(n), "group": np.resize(["a", "b"], n)},
    }
    return wide(profiles, "", **columns[kind])


def choices(rng: Rng, n: int) -> pd.DataFrame:
    stimuli = rng.standard_normal((n, 128))
    return wide(stimuli.round(3), y=_binary(rng, signal(stimuli)))


def observers(rng: Rng, n: int) -> pd.DataFrame:
    observer = np.arange(n) * 10 // n
    stimuli = rng.standard_normal((n, 40))
    own_filters = 0.1 * smooth_curves(rng, 10, 40)[observer]
    choice = _binary(rng, signal(stimuli) + (stimuli * own_filters).sum(1))
    return wide(stimuli.round(3), y=choice, observer=[f"o{own}" for own in observer])


def cell(rng: Rng, n: int) -> pd.DataFrame:
    sound = rng.standard_normal(n)
    drive = np.convolve(sound, 0.3 * np.sin(np.arange(20) / 2) * np.exp(-np.arange(20) / 6))[:n]
    return pd.DataFrame({"sound": sound, "spikes": rng.poisson(np.exp(drive - 1))})


def images(rng: Rng, n: int) -> dict[str, np.ndarray]:
    stimuli = rng.standard_normal((n, 32, 32))
    bump = np.exp(-(np.linspace(-3, 3, 32) ** 2))
    return {"stimuli": stimuli, "answer": _binary(rng, 0.4 * stimuli @ bump @ bump)}


def hips_and_knees(rng: Rng, n: int) -> pd.DataFrame:
    hip = smooth_curves(rng, n, 101)
    knee = np.cumsum(hip, axis=1) / 30 + 0.3 * smooth_curves(rng, n, 101)
    return pd.concat([wide(hip, "hip_"), wide(knee, "knee_")], axis=1)


def fourier(rng: Rng, n: int) -> pd.DataFrame:
    frequency = np.linspace(0, 15, n)
    y = np.exp(-((frequency / 4) ** 2)) * np.cos(np.pi * frequency) + 0.05 * rng.standard_normal(n)
    return pd.DataFrame({"frequency": frequency, "phase": 0.0, "y": y})


def _binary(rng: Rng, log_odds: np.ndarray) -> np.ndarray:
    return (rng.logistic(size=len(log_odds)) < log_odds).astype(int)


MEAN = "fit_mean"
COMPARE = "fit_function_on_scalar"
REGRESS = "fit_scalar_on_function"
BY_SPEED: dict[str, object] = {"formula": "speed"}

JOBS = [
    Job("comparison, no plots", COMPARE, trials, 600, "trials", BY_SPEED | {"no_plots": True}),
    Job("comparison", COMPARE, trials, 600, "trials", BY_SPEED),
    Job("comparison, aligned", COMPARE, trials, 600, "trials", BY_SPEED | {"align": "warp"}),
    Job("comparison of peaks", COMPARE, trials, 600, "trials", BY_SPEED | {"per_curve": "peak"}),
    Job("speakers crossed with 40 words", COMPARE, crossed, 800, "curves", {"formula": "stress"}),
    Job("spike counts", COMPARE, spikes, 60, "trials", {"formula": "cue", "family": "poisson"}),
    Job("mean", MEAN, plain_curves, 10, "curves"),
    Job("mean of 20 long curves", MEAN, lambda rng, n: plain_curves(rng, 20, n), 2000, "points"),
    Job("mean of 10 channels", MEAN, ten_channels, 40, "curves"),
    Job("mean of sparse curves", MEAN, visits, 366, "curves"),
    Job("kernel model, 500 points", MEAN, partial(plain_curves, n_points=500), 10, "curves", {"residual": "kernel"}),
    Job("filter, cut and mean", MEAN, recordings, 10, "recordings", {"lowpass": 20, "cut": "Fz > 50"}),
    Job("align", "align", trials, 600, "trials"),
    Job("components", "components", trials, 600, "trials"),
    Job("components of sparse curves", "components", visits, 366, "curves"),
    Job("compare with a norm", "compare", plain_curves, 20, "curves", fitted_by=MEAN),
    Job("power", "power", plain_curves, 15, "curves", {"effect": 1}),
    Job("calibrate", "calibrate", trials, 600, "trials", BY_SPEED),
    Job("spectra", REGRESS, contents, 60, "rows"),
    Job("100 long spectra", REGRESS, lambda rng, n: contents(rng, 100, n), 2000, "points"),
    Job("spectra of 5 points", REGRESS, partial(contents, n_points=5), 2000, "rows"),
    Job("two curves and a covariate", REGRESS, two_fields, 100, "rows", {"formula": "y ~ A(a) + A(b) + age"}),
    Job("a curve for each group", REGRESS, partial(outcome, kind="groups"), 200, "rows", {"formula": "y ~ A(x)*group"}),
    Job("binary", REGRESS, choices, 1000, "trials"),
    Job("binary, 10 observers", REGRESS, observers, 2000, "trials"),
    Job("overdispersed counts", REGRESS, partial(outcome, kind="counts"), 200, "rows", {"family": "negative-binomial"}),
    Job("grades", REGRESS, partial(outcome, kind="grades"), 200, "rows", {"family": "ordinal"}),
    Job("classes", REGRESS, partial(outcome, kind="classes"), 200, "rows"),
    Job("survival", REGRESS, partial(outcome, kind="times"), 200, "rows", {"formula": "Surv(months, died) ~ A(x)"}),
    Job("lags", REGRESS, cell, 5000, "steps", {"formula": "spikes ~ lags(sound, 0, 19)", "family": "poisson"}),
    Job("images of 32 x 32", REGRESS, images, 500, "trials", {"formula": "answer ~ A(x)"}),
    Job("Fourier measurements", REGRESS, fourier, 100, "rows"),
    Job("curve on curve", "fit_function_on_function", hips_and_knees, 50, "pairs", {"formula": "knee ~ A(hip)"}),
    Job("predict", "predict", contents, 60, "rows", fitted_by=REGRESS),
    Job("cross-validate", "cross_validate", contents, 60, "rows"),
]
