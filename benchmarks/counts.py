"""Error rates for curves of counts and of 0 and 1: uv run python -m benchmarks.counts [REPEATS] [STUDY ...]"""

import logging
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import ndtr

import funcreg
from benchmarks.scoring import ALPHA, band_holds
from benchmarks.workloads import smooth_curves

T = np.arange(60) / 60
BURST = np.exp(-0.5 * ((T - 0.3) / 0.04) ** 2)
RATE = 0.02 + 0.4 * BURST
DEVIATE = -2.0 + 2.2 * np.exp(-0.5 * ((T - 0.6) / 0.15) ** 2)  # of a probability from 0.02 to 0.58
REPEATS = 100
DIFFERENCE = "group: b - a"


@dataclass(frozen=True)
class Study:
    values: np.ndarray
    truths: dict[str, np.ndarray]  # by term: a mean, and any effect
    formula: str | None = None
    covariates: dict[str, np.ndarray] = field(default_factory=dict)
    options: dict[str, str] = field(default_factory=lambda: {"family": "poisson"})


def gains(rng: np.random.Generator, n: int, log_sd: float) -> np.ndarray:
    """With a mean of 1."""
    return np.exp(log_sd * rng.standard_normal((n, 1)) - log_sd**2 / 2)


def groups(n_a: int, n_b: int) -> np.ndarray:
    return np.repeat(["a", "b"], [n_a, n_b])


def sham(
    values: np.ndarray, mean: np.ndarray, group: np.ndarray, family: str = "poisson", **labels: np.ndarray
) -> Study:
    options = {"family": family} | ({"random": "item"} if "item" in labels else {})
    return Study(values, {"group=a": mean, DIFFERENCE: 0 * mean}, "group", {"group": group, **labels}, options)


def bouts(rng: np.random.Generator, n_a: int, n_b: int) -> Study:
    """Long runs of 0 and of 1."""
    values = smooth_curves(rng, n_a + n_b, len(T), 0.1) < DEVIATE
    return sham(values.astype(int), ndtr(DEVIATE), groups(n_a, n_b), "bernoulli")


def more_bouts(rng: np.random.Generator, n_subjects: int, n_trials: int, rise: float) -> Study:
    """Bouts that become likelier for a while in one condition. With one subject, the curves are the units."""
    cell = np.arange(2 * n_subjects).repeat(n_trials)
    latent = smooth_curves(rng, len(cell), len(T), 0.15)
    covariates = {"group": groups(1, 1)[cell % 2]}
    if n_subjects > 1:
        latent = np.sqrt(0.8) * latent + np.sqrt(0.2) * smooth_curves(rng, n_subjects, len(T), 0.15)[cell // 2]
        covariates["subject"] = cell // 2
    usual = np.full(len(T), -0.7)
    raised = usual + rise * np.exp(-0.5 * ((T - 0.5) / 0.08) ** 2)
    values = latent < np.array([usual, raised])[cell % 2]
    truths = {"group=a": ndtr(usual), DIFFERENCE: ndtr(raised) - ndtr(usual)}
    return Study(values.astype(int), truths, "group", covariates, {})


def as_gaussian(study: Study) -> Study:
    return replace(study, options={"family": "gaussian"})


def night_owls(rng: np.random.Generator) -> Study:
    """One in twenty is active for most of the night, when the others hardly ever are."""
    is_owl = rng.random((30, 1)) < 0.05
    values = rng.random((30, len(T))) < np.where(T < 0.4, np.where(is_owl, 0.8, 0.002), 0.4)
    return Study(values.astype(int), {"mean": np.where(T < 0.4, 0.05 * 0.8 + 0.95 * 0.002, 0.4)}, options={})


def subjects(rng: np.random.Generator, n_each: int) -> Study:
    """With 5 to 40 trials each."""
    subject = np.arange(2 * n_each).repeat(rng.integers(5, 41, 2 * n_each))
    rate = RATE * gains(rng, 2 * n_each, 0.5)[subject]
    return sham(rng.poisson(rate), RATE, groups(n_each, n_each)[subject], subject=subject)


def paired(rng: np.random.Generator) -> Study:
    """Each of 6 subjects has an effect of their own."""
    cell = np.arange(12).repeat(15)
    rate = RATE * gains(rng, 6, 0.5)[cell // 2] * gains(rng, 12, 0.25)[cell]
    return sham(rng.poisson(rate), RATE, groups(1, 1)[cell % 2], subject=cell // 2)


def crossed(rng: np.random.Generator) -> Study:
    subject, item = np.indices((12, 12)).reshape(2, -1)
    rate = 2 * RATE * gains(rng, 12, 0.4)[subject] * gains(rng, 12, 0.4)[item]
    return sham(rng.poisson(rate), 2 * RATE, groups(6, 6)[item], subject=subject, item=item)


def slope(rng: np.random.Generator, size: float) -> Study:
    x = rng.standard_normal(40)
    x -= x.mean()
    rate = RATE * np.exp(size * np.outer(x, BURST)) * gains(rng, 40, 0.4)
    return Study(rng.poisson(rate), {"mean": RATE, "x": size * BURST * RATE}, "x", {"x": x})


def differing(rng: np.random.Generator, a: np.ndarray, b: np.ndarray) -> Study:
    values = rng.poisson(np.repeat([a, b], 20, axis=0))
    return Study(values, {"group=a": a, DIFFERENCE: b - a}, "group", {"group": groups(20, 20)})


def one_of_six(rng: np.random.Generator) -> Study:
    """A burst in one condition alone."""
    level = np.arange(6).repeat(20)
    values = rng.poisson(0.1 + np.outer(level == 1, BURST))
    truths = {"group=b": 0.1 + BURST, DIFFERENCE: BURST}
    return Study(values, truths, "group", {"group": np.array(list("abcdef"))[level]})


def mean_of(rng: np.random.Generator, rate: np.ndarray, gain: np.ndarray) -> Study:
    return Study(rng.poisson(rate * gain), {"mean": rate})


STUDIES: dict[str, Callable[[np.random.Generator], Study]] = {
    "burst": lambda rng: mean_of(rng, RATE, np.ones((20, 1))),
    "burst-5-trials": lambda rng: mean_of(rng, RATE, np.ones((5, 1))),
    "step": lambda rng: mean_of(rng, np.where(T < 0.5, 0.02, 0.5), np.ones((30, 1))),
    "small-step": lambda rng: mean_of(rng, np.where(T < 0.5, 0.1, 0.3), np.ones((60, 1))),
    "one-bin": lambda rng: mean_of(rng, np.where(T == 0.5, 0.6, 0.1), np.ones((50, 1))),
    "gains": lambda rng: mean_of(rng, 10 * RATE, gains(rng, 12, 0.7)),
    "overdispersed": lambda rng: sham(rng.poisson(10 * RATE * rng.gamma(0.5, 2, (30, 60))), 10 * RATE, groups(15, 15)),
    "unequal": lambda rng: sham(rng.poisson(RATE * gains(rng, 46, 0.5)), RATE, groups(6, 40)),
    "bouts": lambda rng: bouts(rng, 25, 25),
    "bouts-unequal": lambda rng: bouts(rng, 8, 40),
    "bouts-paired": lambda rng: more_bouts(rng, 6, 15, 0),
    "more-bouts": lambda rng: more_bouts(rng, 1, 20, 1.3),
    "more-bouts-gaussian": lambda rng: as_gaussian(more_bouts(rng, 1, 20, 1.3)),
    "more-bouts-paired": lambda rng: more_bouts(rng, 6, 15, 0.65),
    "more-bouts-paired-gaussian": lambda rng: as_gaussian(more_bouts(rng, 6, 15, 0.65)),
    "night-owls": night_owls,
    "subjects-4": lambda rng: subjects(rng, 4),
    "subjects-10": lambda rng: subjects(rng, 10),
    "paired": paired,
    "crossed": crossed,
    "no-slope": lambda rng: slope(rng, 0),
    "slope": lambda rng: slope(rng, 0.8),
    "burst-in-one": lambda rng: differing(rng, 0.02 + 0 * T, RATE),
    "silent-group": lambda rng: differing(rng, 0 * T, RATE),
    "raised-by-half": lambda rng: differing(rng, RATE, 1.5 * RATE),
    "one-of-six": one_of_six,
}


def outcomes(study: Study) -> dict[str, bool]:
    curves = funcreg.Curves(study.values, T, study.covariates)
    if study.formula is None:
        fit = funcreg.fit_mean(curves, method="laplace", **study.options)
    else:
        fit = funcreg.fit_function_on_scalar(curves, study.formula, method="laplace", **study.options)
    found = {}
    for term, truth in study.truths.items():
        found[f"holds {term}"] = band_holds(fit.curve(term), truth)
    if study.formula is not None:
        found["has a region"] = not fit.regions().empty
        found[f"p <= {ALPHA}"] = bool(fit.tests()["p"].min() <= ALPHA)
    return found


def report(name: str, repeats: int) -> None:
    rng = np.random.default_rng(1)
    runs = [outcomes(STUDIES[name](rng)) for _ in range(repeats)]
    shares = ", ".join(f"{key} {np.mean([run[key] for run in runs]):.2f}" for key in runs[0])
    print(f"{name}: {shares}", flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for name in sys.argv[2:] or STUDIES:
        report(name, int(sys.argv[1]) if len(sys.argv) > 1 else REPEATS)
