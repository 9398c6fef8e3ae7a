"""Error rates, power and width on real curves, beside spm1d: uv run python -m benchmarks.calibration"""

import logging
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import click
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import funcreg
from benchmarks import workloads
from benchmarks.populations import populations
from funcreg.engine.processes import run_all

Trial = Callable[[str, np.random.Generator], dict[str, float]]


def _spm1d_threshold(test: str, *samples: np.ndarray, **settings: Any) -> tuple[np.ndarray, float]:
    """spm1d's t curve and its critical value, over the points that vary."""
    import spm1d

    varies = np.all([sample.std(0) > 0 for sample in samples if sample.ndim == 2], axis=0)
    statistic = getattr(spm1d.stats, test)(*(s[:, varies] if s.ndim == 2 else s for s in samples), **settings)
    return statistic.z, float(statistic.inference(0.05, two_tailed=True).zstar)


def _holds(curve: pd.DataFrame, truth: np.ndarray | float) -> bool:
    return bool(((curve["band_lower"] <= truth) & (truth <= curve["band_upper"])).all())


def _half_width(curve: pd.DataFrame) -> float:
    return float((curve["band_upper"] - curve["mean"]).mean())


def _effect(values: np.ndarray, x: object, term: str) -> pd.DataFrame:
    return funcreg.fit_function_on_scalar(funcreg.Curves(values, None, {"x1": x}), "x1", method="laplace").curve(term)


def mean_of_ten(name: str, rng: np.random.Generator) -> dict[str, float]:
    population = populations()[name]
    sample, truth = rng.choice(population, 10), population.mean(0)
    curve = funcreg.fit_mean(funcreg.Curves(sample), method="laplace").curve()
    statistic, threshold = _spm1d_threshold("ttest", sample - truth)
    width = _half_width(curve) / (threshold * sample.std(0, ddof=1).mean() / np.sqrt(10))
    return {
        "band holds": _holds(curve, truth),
        "spm1d holds": np.abs(statistic).max() < threshold,
        "width / spm1d's": width,
    }


def two_groups_of_ten(name: str, rng: np.random.Generator) -> dict[str, float]:
    population = populations()[name]
    a, b = rng.choice(population, (2, 10))
    bump = 1.5 * population.std(0) * np.exp(-0.5 * (np.linspace(-0.5, 0.5, population.shape[1]) / 0.1) ** 2)
    sham, real = (_effect(np.vstack([a, b + shift]), ["a"] * 10 + ["b"] * 10, "x1: b - a") for shift in (0, bump))
    (sham_t, threshold), (real_t, real_threshold) = (
        _spm1d_threshold("ttest2", b + shift, a, equal_var=False) for shift in (0, bump)
    )
    return {
        "false difference": not _holds(sham, 0),
        "spm1d false": np.abs(sham_t).max() > threshold,
        "power": (real["band_lower"] > 0).any(),
        "spm1d power": real_t.max() > real_threshold,
        "width / spm1d's": _half_width(sham) / (threshold * np.sqrt((a.var(0, ddof=1) + b.var(0, ddof=1)) / 10).mean()),
    }


def ten_pairs(name: str, rng: np.random.Generator) -> dict[str, float]:
    population = populations()[name]
    own, before, after = rng.choice(population, (3, 10))
    a, b = own + 0.3 * before, own + 0.3 * after
    data = funcreg.Curves(np.vstack([a, b]), None, {"visit": ["a"] * 10 + ["b"] * 10, "subject": [*range(10)] * 2})
    curve = funcreg.fit_function_on_scalar(data, "visit", method="laplace").curve("visit: b - a")
    statistic, threshold = _spm1d_threshold("ttest", b - a)
    return {
        "false difference": not _holds(curve, 0),
        "spm1d false": np.abs(statistic).max() > threshold,
        "width / spm1d's": _half_width(curve) / (threshold * (b - a).std(0, ddof=1).mean() / np.sqrt(10)),
    }


def slopes(name: str, rng: np.random.Generator) -> dict[str, float]:
    population = populations()[name]
    deviations, x, dose = (
        rng.choice(population - population.mean(0), 30),
        rng.standard_normal(30),
        rng.lognormal(0, 0.6, 30),
    )
    steady, spreading = _effect(deviations, x, "x1"), _effect(deviations * dose[:, None], dose, "x1")
    (steady_t, threshold), (spreading_t, other) = (
        _spm1d_threshold("regress", deviations, x),
        _spm1d_threshold("regress", deviations * dose[:, None], dose),
    )
    error = np.sqrt(np.linalg.lstsq(np.c_[np.ones(30), x], deviations)[1] / 28 / (30 * x.var()))
    return {
        "false slope": not _holds(steady, 0),
        "spm1d false": np.abs(steady_t).max() > threshold,
        "width / spm1d's": _half_width(steady) / (threshold * error.mean()),
        "false slope, spread grows": not _holds(spreading, 0),
        "spm1d false, spread grows": np.abs(spreading_t).max() > other,
    }


def sparse(name: str, rng: np.random.Generator) -> dict[str, float]:
    population, results = populations()[name], {}
    for n_curves in (40, 150):
        sample = rng.choice(population, n_curves)
        sample[rng.random(sample.shape).argsort(1) >= 6] = np.nan
        curve = funcreg.fit_mean(funcreg.Curves(sample), method="laplace").curve()
        results[f"band holds, {n_curves} curves"] = float(_holds(curve, population.mean(0)[curve["t"].astype(int)]))
        results[f"half-width / sd, {n_curves} curves"] = _half_width(curve) / population.std(0).mean()
    return results


def smoothness(name: str, rng: np.random.Generator) -> dict[str, float]:
    family, shape = name.split(", ")
    t, n_rows = np.linspace(0, 1, 60), 60 if family == "gaussian" else 400
    distance = np.abs(t - rng.uniform(0.2, 0.8))
    beta = (distance < 0.03).astype(float) if shape == "sharp" else np.sin(2 * np.pi * (t + rng.uniform()))
    values = workloads.smooth_curves(rng, n_rows, 60, 0.03)
    size = {"gaussian": 20, "bernoulli": 2, "poisson": 0.7}[family] / np.trapezoid(values * beta, t).std()
    eta, results = size * np.trapezoid(values * beta, t), {}
    y = rng.poisson(np.exp(eta)) if family == "poisson" else eta + rng.standard_normal(n_rows)
    y = (rng.logistic(size=n_rows) < eta).astype(int) if family == "bernoulli" else y
    for choice in ("uniform", "local"):
        fit = funcreg.fit_scalar_on_function(funcreg.Curves(values, t, {"y": y}), family=family, smoothness=choice)
        curve = fit.curve()
        claimed = (curve["band_lower"] > 0) | (curve["band_upper"] < 0)
        results[f"{choice}: error"] = float(np.linalg.norm(curve["mean"] / size - beta) / np.linalg.norm(beta))
        results[f"{choice}: false region"] = claimed[distance > 0.13].any() if shape == "sharp" else np.nan
        results[f"{choice}: converged"] = fit.summary["converged"]
    return results


def _one(trial: Trial, task: tuple[int, str]) -> dict[str, float]:
    logging.disable()
    with threadpool_limits(1):
        return trial(task[1], np.random.default_rng(task[0]))


STUDIES: dict[str, tuple[Trial, int]] = {
    "mean": (mean_of_ten, 300),
    "groups": (two_groups_of_ten, 200),
    "pairs": (ten_pairs, 200),
    "slopes": (slopes, 200),
    "sparse": (sparse, 100),
    "smoothness": (smoothness, 20),
}


@click.command()
@click.argument("studies", nargs=-1, type=click.Choice(list(STUDIES)))
@click.option("--repeats", type=int, help="Samples from each population, in place of each study's own number.")
def main(studies: tuple[str, ...], repeats: int | None) -> None:
    funcreg.setup()
    for study in studies or STUDIES:
        trial, usual_repeats = STUDIES[study]
        cases = [
            f"{family}, {shape}" for family in ("gaussian", "bernoulli", "poisson") for shape in ("sharp", "smooth")
        ]
        names = (cases if study == "smoothness" else list(populations())) * (repeats or usual_repeats)
        with ProcessPoolExecutor() as executor:
            results = pd.DataFrame(
                run_all(partial(_one, trial), list(enumerate(names)), executor, "sample"), names, dtype=float
            )
        table = results.groupby(level=0, sort=False).mean()
        if study != "smoothness":
            table.loc["all"] = table.mean()
        print(f"\n| {study} | {' | '.join(table.columns)} |\n{'|---' * (table.shape[1] + 1)}|")
        for name, row in table.iterrows():
            print(f"| {name} | {' | '.join('' if np.isnan(value) else f'{value:.2f}' for value in row)} |", flush=True)


if __name__ == "__main__":
    main()
