"""Error rates, power and width on real curves, beside spm1d: uv run python -m benchmarks.calibration"""

import logging
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

import click
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import funcreg
from benchmarks.populations import populations
from benchmarks.scoring import ALPHA, band_holds, print_header, print_row, rounded
from benchmarks.smoothness import SMOOTHNESS_CASES, smoothness
from funcreg.engine.processes import run_all

SIZES = (4, 6, 10, 20)  # curves, or pairs, in a group: usual in studies of movement
N_CONTROLS = 15
FEWEST_DISTINCT = 3  # curves: a draw with replacement may hold fewer, which funcreg refuses
SLOPE_SAMPLE = 30  # curves
SPARSE_SAMPLES = (40, 150)  # curves
POINTS_A_SPARSE_CURVE = 6

Figures = dict[str, float]  # of one sample; a yes or no averages to a rate
Trial = Callable[[str, np.random.Generator], Figures]


@dataclass(frozen=True)
class Spm1dTest:
    t: np.ndarray  # points
    threshold: float  # the critical value, for both tails

    @property
    def rejects(self) -> bool:
        return bool(np.abs(self.t).max() > self.threshold)


def _spm1d(test: str, *samples: np.ndarray, **settings: bool) -> Spm1dTest:
    """spm1d's test over the points that vary. A sample is curves x points, or a covariate."""
    import spm1d

    varies = np.all([sample.std(axis=0) > 0 for sample in samples if sample.ndim == 2], axis=0)
    trimmed = [sample[:, varies] if sample.ndim == 2 else sample for sample in samples]
    statistic = getattr(spm1d.stats, test)(*trimmed, **settings)
    inference = statistic.inference(ALPHA, two_tailed=True)
    return Spm1dTest(t=statistic.z, threshold=float(inference.zstar))


def _half_width(curve: pd.DataFrame) -> float:
    return float((curve["band_upper"] - curve["band_lower"]).mean() / 2)


def _one_sample_half_width(test: Spm1dTest, sample: np.ndarray) -> float:
    return test.threshold * sample.std(axis=0, ddof=1).mean() / np.sqrt(len(sample))


def _mean(values: np.ndarray) -> pd.DataFrame:
    return funcreg.fit_mean(funcreg.Curves(values), method="laplace").curve()


def _effect(values: np.ndarray, x: object, term: str) -> pd.DataFrame:
    data = funcreg.Curves(values, covariates={"x1": x})
    return funcreg.fit_function_on_scalar(data, "x1", method="laplace").curve(term)


def _difference(a: np.ndarray, b: np.ndarray) -> pd.DataFrame:
    group = ["a"] * len(a) + ["b"] * len(b)
    return _effect(np.vstack([a, b]), group, "x1: b - a")


def _draw(population: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    while True:
        drawn = rng.integers(len(population), size=n)
        if len(set(drawn)) >= FEWEST_DISTINCT:
            return population[drawn]


def _bump(population: np.ndarray, n: int) -> np.ndarray:
    """It shrinks with n, so that neither method always finds it."""
    from_middle = np.linspace(-0.5, 0.5, population.shape[1])
    return 4 / np.sqrt(n) * population.std(axis=0) * np.exp(-0.5 * (from_middle / 0.1) ** 2)


def mean_of(n: int, name: str, rng: np.random.Generator) -> Figures:
    population = populations()[name]
    truth = population.mean(axis=0)
    sample = _draw(population, n, rng)
    curve = _mean(sample)
    test = _spm1d("ttest", sample - truth)
    return {
        "band holds": band_holds(curve, truth),
        "spm1d holds": np.abs(test.t).max() < test.threshold,
        "width / spm1d's": _half_width(curve) / _one_sample_half_width(test, sample),
    }


def two_groups(n: int, name: str, rng: np.random.Generator) -> Figures:
    """Two samples of one population, as they are and with a bump added to the second."""
    population = populations()[name]
    a, b = (_draw(population, n, rng) for _ in range(2))
    bump = _bump(population, n)
    sham = _difference(a, b)
    real = _difference(a, b + bump)
    sham_test = _spm1d("ttest2", b, a, equal_var=False)
    real_test = _spm1d("ttest2", b + bump, a, equal_var=False)
    standard_error = np.sqrt((a.var(axis=0, ddof=1) + b.var(axis=0, ddof=1)) / n)
    return {
        "false difference": not band_holds(sham, 0),
        "spm1d false": sham_test.rejects,
        "power": (real["band_lower"] > 0).any(),
        "spm1d power": real_test.t.max() > real_test.threshold,
        "width / spm1d's": _half_width(sham) / (sham_test.threshold * standard_error.mean()),
    }


def pairs(n: int, name: str, rng: np.random.Generator) -> Figures:
    """Each subject has a curve of their own, and a smaller one that changes between the visits."""
    population = populations()[name]
    own, before, after = rng.choice(population, (3, n))
    a = own + 0.3 * before
    b = own + 0.3 * after
    visit = ["a"] * n + ["b"] * n
    subject = list(range(n)) * 2
    data = funcreg.Curves(np.vstack([a, b]), covariates={"visit": visit, "subject": subject})
    curve = funcreg.fit_function_on_scalar(data, "visit", method="laplace").curve("visit: b - a")
    test = _spm1d("ttest", b - a)
    return {
        "false difference": not band_holds(curve, 0),
        "spm1d false": test.rejects,
        "width / spm1d's": _half_width(curve) / _one_sample_half_width(test, b - a),
    }


def patient(name: str, rng: np.random.Generator) -> Figures:
    drawn = rng.choice(populations()[name], N_CONTROLS + 1, replace=False)
    return {"false difference": not band_holds(_difference(drawn[1:], drawn[:1]), 0)}


def slopes(name: str, rng: np.random.Generator) -> Figures:
    """Two covariates without an effect on the mean: x has none at all, and the spread grows with the dose."""
    population = populations()[name]
    steady = rng.choice(population - population.mean(axis=0), SLOPE_SAMPLE)
    x = rng.standard_normal(SLOPE_SAMPLE)
    dose = rng.lognormal(0, 0.6, SLOPE_SAMPLE)
    spreading = steady * dose[:, None]
    steady_slope = _effect(steady, x, "x1")
    spreading_slope = _effect(spreading, dose, "x1")
    steady_test = _spm1d("regress", steady, x)
    spreading_test = _spm1d("regress", spreading, dose)
    spm1d_half_width = steady_test.threshold * _slope_standard_error(steady, x).mean()
    return {
        "false slope": not band_holds(steady_slope, 0),
        "spm1d false": steady_test.rejects,
        "width / spm1d's": _half_width(steady_slope) / spm1d_half_width,
        "false slope, spread grows": not band_holds(spreading_slope, 0),
        "spm1d false, spread grows": spreading_test.rejects,
    }


def _slope_standard_error(values: np.ndarray, x: np.ndarray) -> np.ndarray:
    """That of least squares, at each point."""
    n = len(x)
    rows = np.column_stack([np.ones(n), x])
    residual_squares = np.linalg.lstsq(rows, values)[1]
    return np.sqrt(residual_squares / (n - 2) / (n * x.var()))


def sparse(name: str, rng: np.random.Generator) -> Figures:
    population = populations()[name]
    figures: Figures = {}
    for n_curves in SPARSE_SAMPLES:
        sample = rng.choice(population, n_curves)
        random_rank = rng.random(sample.shape).argsort(axis=1)
        sample[random_rank >= POINTS_A_SPARSE_CURVE] = np.nan
        curve = _mean(sample)
        truth = population.mean(axis=0)[curve["t"].astype(int)]
        figures[f"band holds, {n_curves} curves"] = band_holds(curve, truth)
        figures[f"half-width / sd, {n_curves} curves"] = _half_width(curve) / population.std(axis=0).mean()
    return figures


def whole_curve(n: int, name: str, rng: np.random.Generator) -> Figures:
    """The test, for groups of n."""
    population = populations()[name]
    a, b = rng.choice(population - population.mean(axis=0), (2, n))
    bump = _bump(population, n)

    def rejects(second: np.ndarray, **labels: np.ndarray) -> bool:
        data = funcreg.Curves(np.vstack([a, second]), covariates={"group": ["a"] * n + ["b"] * n, **labels})
        return funcreg.fit_function_on_scalar(data, "group", method="laplace").tests()["p"][0] <= ALPHA

    return {
        "false": rejects(b),
        "false, paired": rejects(b, subject=np.tile(np.arange(n), 2)),
        "false, twice the spread": rejects(2 * b),
        "spm1d false": _spm1d("ttest2", b, a, equal_var=True).rejects,
        "power": rejects(b + bump),
        "spm1d power": _spm1d("ttest2", b + bump, a, equal_var=True).rejects,
    }


@dataclass(frozen=True)
class Study:
    trial: Trial
    repeats: int  # samples of each case
    cases: tuple[str, ...] = ()  # simulated ones; without any, the cases are the real populations


@dataclass(frozen=True)
class Task:
    case: str
    seed: int


STUDIES = {
    **{f"mean-{n}": Study(partial(mean_of, n), repeats=200 if n == 10 else 100) for n in SIZES},
    **{f"groups-{n}": Study(partial(two_groups, n), repeats=50) for n in SIZES},
    **{f"pairs-{n}": Study(partial(pairs, n), repeats=50) for n in SIZES},
    "patient": Study(patient, repeats=50),
    "slopes": Study(slopes, repeats=100),
    "sparse": Study(sparse, repeats=100),
    **{f"test-{n}": Study(partial(whole_curve, n), repeats=25) for n in SIZES},
    "smoothness": Study(smoothness, repeats=20, cases=SMOOTHNESS_CASES),
}


def _one(trial: Trial, task: Task) -> Figures:
    logging.disable()
    with threadpool_limits(1):
        return trial(task.case, np.random.default_rng(task.seed))


def _mean_figures(study: Study, repeats: int) -> pd.DataFrame:
    """A row for each case, and one for all the real populations together."""
    cases = list(study.cases or populations()) * repeats
    tasks = [Task(case=case, seed=seed) for seed, case in enumerate(cases)]
    with ProcessPoolExecutor() as executor:
        figures = run_all(partial(_one, study.trial), tasks, executor, "sample")
    table = pd.DataFrame(figures, index=cases, dtype=float).groupby(level=0, sort=False).mean()
    if not study.cases:
        table.loc["all"] = table.mean()
    return table


def _print_table(title: str, table: pd.DataFrame) -> None:
    print()
    print_header(title, *table.columns)
    for case, row in table.iterrows():
        print_row(str(case), *rounded(row, 3))


@click.command()
@click.argument("studies", nargs=-1, type=click.Choice(list(STUDIES)))
@click.option("--repeats", type=int, help="Samples from each population, in place of each study's own number.")
def main(studies: tuple[str, ...], repeats: int | None) -> None:
    funcreg.setup()
    for name in studies or STUDIES:
        study = STUDIES[name]
        _print_table(name, _mean_figures(study, repeats or study.repeats))


if __name__ == "__main__":
    main()
