"""How often an ordinary patient is outside a norm: uv run python -m benchmarks.norms"""

import logging
from collections.abc import Callable, Iterator

import numpy as np

import funcreg
from benchmarks.workloads import smooth_curves

T = np.linspace(0, 1, 30)
N_NORMS = 12
N_PATIENTS = 100
N_SUBJECTS = 20
N_TRIALS = 10
N_SITES = 5
SUBJECT_SD = 0.5  # where trials, items and sites each have 1

Study = Iterator[tuple[str, funcreg.CurveFit, funcreg.Curves]]


def noise(rng: np.random.Generator, n_curves: int) -> np.ndarray:
    return smooth_curves(rng, n_curves, len(T), 0.15)


def subjects(
    rng: np.random.Generator, n_subjects: int, n_trials: int, added: np.ndarray | float = 0.0, **labels: object
) -> funcreg.Curves:
    subject = np.arange(n_subjects).repeat(n_trials)
    values = SUBJECT_SD * noise(rng, n_subjects)[subject] + noise(rng, len(subject)) + added
    return funcreg.Curves(values, T, {"subject": subject, **labels})


def with_trials(rng: np.random.Generator) -> Study:
    norm = funcreg.fit_mean(subjects(rng, N_SUBJECTS, N_TRIALS), method="laplace")
    for n_trials in (1, 3, 10, 30):
        yield f"trials, the patient brings {n_trials}", norm, subjects(rng, N_PATIENTS, n_trials)


def with_items(rng: np.random.Generator) -> Study:
    item = np.tile(np.arange(N_TRIALS), N_SUBJECTS)
    controls = subjects(rng, N_SUBJECTS, N_TRIALS, noise(rng, N_TRIALS)[item], item=item)
    norm = funcreg.fit_mean(controls, random="item", method="laplace")
    for n_trials in (1, 10):
        n_curves = N_PATIENTS * n_trials
        patients = subjects(rng, N_PATIENTS, n_trials, noise(rng, n_curves), item=np.arange(n_curves))
        yield f"items, the patient brings {n_trials} new", norm, patients


def with_sites(rng: np.random.Generator) -> Study:
    effects = noise(rng, N_SITES)
    site = np.arange(2 * N_SUBJECTS) % N_SITES
    norm = funcreg.fit_mean(subjects(rng, len(site), 1, effects[site], site=site), random="site", method="laplace")
    site = np.arange(N_PATIENTS) % N_SITES
    yield "sites, the patient is from one of them", norm, subjects(rng, N_PATIENTS, 1, effects[site], site=site)
    yield "sites, the patient is from another", norm, subjects(rng, N_PATIENTS, 1, noise(rng, N_PATIENTS))


def report(study: Callable[[np.random.Generator], Study]) -> None:
    rng = np.random.default_rng(1)
    shares: dict[str, list[float]] = {}
    for _ in range(N_NORMS):
        for name, norm, patients in study(rng):
            shares.setdefault(name, []).append(funcreg.compare(norm, patients).table["outside"].mean())
    for name, own in shares.items():
        print(f"{name}: {np.mean(own):.3f} outside", flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for study in (with_trials, with_items, with_sites):
        report(study)
