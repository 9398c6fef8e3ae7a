"""How often the intervals of `components` hold the truth: uv run python -m benchmarks.components [PART ...]

The parts are dense, real, gappy, sparse, subjects, noise and svd.
"""

import logging
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

import funcreg
from benchmarks.populations import populations
from funcreg.numerics.quadrature import trapezoid_weights

T = np.linspace(0, 1, 51)
MEAN = 5 * np.exp(-0.5 * ((T - 0.4) / 0.1) ** 2)
COSINES = np.sqrt(2) * np.cos(np.pi * np.outer(np.arange(1, 13), T))
SINES = np.sqrt(2) * np.sin(np.pi * np.outer(np.arange(1, 13), T))
BETWEEN_SD = 3 * 0.55 ** np.arange(12)
WITHIN_SD = 2 * 0.6 ** np.arange(12)
NOISE_SD = 0.5
N_STUDIES = 100
N_SLOW_STUDIES = 60
N_JUDGED = 2  # modes of each level

Rng = np.random.Generator


@dataclass(frozen=True)
class Study:
    n_subjects: int
    trials: tuple[int, int] = (1, 1)  # the fewest and the most of a subject
    has_heavy_tails: bool = False
    is_unevenly_steady: bool = False  # the subjects' sd within has a lognormal factor
    gap: float = 0.0  # the share of each curve that one gap takes
    n_points: int | None = None  # of a sparse curve

    @property
    def has_repeats(self) -> bool:
        return self.trials[1] > 1

    def drawn(self, rng: Rng) -> funcreg.Curves | pd.DataFrame:
        subject = np.arange(self.n_subjects).repeat(rng.integers(*self.trials, self.n_subjects, endpoint=True))
        n_curves = len(subject)
        values = MEAN + (self._scores(rng, self.n_subjects) * BETWEEN_SD @ COSINES)[subject]
        if self.has_repeats:
            log_sd = 0.3 * self.is_unevenly_steady
            steadiness = rng.lognormal(-(log_sd**2), log_sd, self.n_subjects)[subject, None]
            values += steadiness * self._scores(rng, n_curves) * WITHIN_SD @ SINES
        values += NOISE_SD * rng.standard_normal(values.shape)
        if self.n_points:
            curve = np.arange(n_curves).repeat(self.n_points)
            point = rng.random(values.shape).argsort(1)[:, : self.n_points].ravel()
            return pd.DataFrame({"subject": subject[curve], "curve": curve, "t": T[point], "y": values[curve, point]})
        start = rng.random((n_curves, 1))
        values[(T - start) % 1 < self.gap] = np.nan
        return funcreg.Curves(values, T, {"subject": subject})

    def _scores(self, rng: Rng, n_rows: int) -> np.ndarray:
        if self.has_heavy_tails:
            return rng.standard_t(5, (n_rows, len(COSINES))) * np.sqrt(3 / 5)
        return rng.standard_normal((n_rows, len(COSINES)))


def holds(lower: pd.Series, upper: pd.Series, truth: np.ndarray | float) -> float:
    return float(np.mean((lower <= truth) & (truth <= upper)))


def judged_modes(result: funcreg.Components, level: str, shares: np.ndarray, shapes: np.ndarray) -> dict[str, float]:
    """A mode that is not reported is left out, and counted."""
    found = {}
    for position in range(N_JUDGED):
        choice = f"level == '{level}' and component == {position + 1}"
        row = result.shares().query(choice)
        curve = result.curves().query(choice)
        name = f"{level} {position + 1}"
        found[f"{name} found"] = float(len(row))
        if len(row):
            truth = shapes[position] * np.sign(shapes[position] @ curve["mean"])
            found[f"{name} share"] = holds(row["lower"], row["upper"], shares[position])
            found[f"{name} curve"] = holds(curve["lower"], curve["upper"], truth)
    return found


def judged(study: Study, rng: Rng) -> dict[str, float]:
    result = funcreg.components(study.drawn(rng), normalise="none" if study.gap else None)
    total = (BETWEEN_SD**2).sum() + study.has_repeats * (WITHIN_SD**2).sum()
    found = judged_modes(result, "between", BETWEEN_SD**2 / total, COSINES)
    if study.has_repeats:
        found |= judged_modes(result, "within", WITHIN_SD**2 / total, SINES)
        between = BETWEEN_SD**2 @ COSINES**2
        within = WITHIN_SD**2 @ SINES**2 + NOISE_SD**2
        table = result.reliability()
        found["icc"] = holds(table["icc_lower"], table["icc_upper"], between / (between + within))
        change = 1.96 * np.sqrt(2 * within)
        found["change"] = holds(table["detectable_change_lower"], table["detectable_change_upper"], change)
    return found


def report(name: str, one_study: Callable[[Rng], dict[str, float]], n_studies: int) -> None:
    rng = np.random.default_rng(1)
    means = pd.DataFrame([one_study(rng) for _ in range(n_studies)]).mean()
    shown = {own: mean for own, mean in means.items() if not (str(own).endswith("found") and mean == 1)}
    print(f"{name}: " + ", ".join(f"{own} {mean:.2f}" for own, mean in shown.items()), flush=True)


def simulated(studies: dict[str, Study], n_studies: int) -> None:
    for name, study in studies.items():
        report(name, partial(judged, study), n_studies)


def plain_svd(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shares, and the modes with a mean square of 1."""
    root = np.sqrt(trapezoid_weights(np.linspace(0, 1, values.shape[1])))
    _, sizes, vectors = np.linalg.svd((values - values.mean(0)) * root, full_matrices=False)
    return sizes**2 / (sizes**2).sum(), vectors / root


def dense() -> None:
    studies = {f"{n} curves": Study(n) for n in (10, 30, 150)}
    simulated(studies | {"30 curves with heavy tails": Study(30, has_heavy_tails=True)}, N_STUDIES)


def real() -> None:
    """Samples of 30 real curves, drawn with replacement. The truth is the result for the whole population."""
    for name in ("ground force", "muscle 5", "temperature"):
        values = populations()[name]
        whole = funcreg.components(funcreg.Curves(values))
        shares = whole.shares()["share"].to_numpy()
        shapes = whole.curves()["mean"].to_numpy().reshape(len(shares), -1)
        report(name, partial(judged_sample, values, shares, shapes), N_SLOW_STUDIES)


def judged_sample(values: np.ndarray, shares: np.ndarray, shapes: np.ndarray, rng: Rng) -> dict[str, float]:
    result = funcreg.components(funcreg.Curves(rng.choice(values, 30)), copies="keep")
    return judged_modes(result, "between", shares, shapes)


def gappy() -> None:
    studies = {
        "60 curves, each lacking 30%": Study(60, gap=0.3),
        "30 subjects with 2 to 5 trials, each lacking 30%": Study(30, (2, 5), gap=0.3),
    }
    simulated(studies, N_SLOW_STUDIES)


def sparse() -> None:
    studies = {
        "200 curves of 6 points": Study(200, n_points=6),
        "50 subjects with 2 to 5 trials of 8 points": Study(50, (2, 5), n_points=8),
    }
    simulated(studies, N_SLOW_STUDIES)


def subjects() -> None:
    studies = {
        "10 subjects with 5 trials": Study(10, (5, 5)),
        "30 subjects with 1 to 10 trials": Study(30, (1, 10)),
        "15 subjects with 20 trials, unevenly steady": Study(15, (20, 20), is_unevenly_steady=True),
    }
    simulated(studies, N_STUDIES)


def noise() -> None:
    """How often a mode is reported where there is none."""

    def one_study(rng: Rng) -> dict[str, float]:
        trials = rng.standard_normal((80, len(SINES))) * WITHIN_SD @ SINES
        visits = {"curve": np.arange(100).repeat(6), "t": rng.random(600), "y": rng.standard_normal(600)}
        without_modes = {
            "white noise": funcreg.Curves(rng.standard_normal((30, len(T))), T),
            "sparse white noise": pd.DataFrame(visits),
            "subjects who are all alike": funcreg.Curves(trials, T, {"subject": np.arange(80) // 4}),
        }
        results = {name: funcreg.components(data) for name, data in without_modes.items()}
        return {name: float(own.summary["n_components"]["between"] > 0) for name, own in results.items()}

    report("a false mode", one_study, N_SLOW_STUDIES)


def svd() -> None:
    for name, values in populations().items():
        shares, shapes = plain_svd(values)
        result = funcreg.components(funcreg.Curves(values), modes=N_JUDGED)
        ours = result.curves()["mean"].to_numpy().reshape(N_JUDGED, -1)
        cosines = [abs(own @ other) / np.linalg.norm(own) / np.linalg.norm(other) for own, other in zip(ours, shapes)]
        difference = np.abs(result.shares()["share"] - shares[:N_JUDGED]).max()
        print(f"{name}: least cosine {min(cosines):.4f}, shares differ by up to {difference:.3f}", flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = {part.__name__: part for part in (dense, real, gappy, sparse, subjects, noise, svd)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
