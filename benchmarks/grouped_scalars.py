"""Error rates of scalar regressions on grouped rows and on counts: uv run python -m benchmarks.grouped_scalars"""

import logging
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import click
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import funcreg
from benchmarks.scoring import band_holds, print_header, print_row, rounded
from benchmarks.workloads import smooth_curves, wide

N_POINTS = 20
T = np.arange(N_POINTS)
COMMON_FILTER = 0.25 * np.sin(2 * np.pi * T / N_POINTS)
ONE_PEAK = np.exp(-0.5 * ((T - 5) / 1.5) ** 2)
FILTER_LENGTH_SCALE = 0.15  # of the axis
LOG_RATE = 1.0
N_NEW_ROWS = 100


@dataclass(frozen=True, kw_only=True)
class Study:
    """Rows of white noise, shown to observers whose column has no telling name."""

    family: str = "gaussian"
    sizes: tuple[int, ...] = (60,) * 10  # the rows of each observer
    level_sd: float = 0.5
    filter_sd: float = 0.15  # of each observer's own smooth filter
    peak_sd: float = 0  # of each observer's own height of one peak
    n_stimuli: int = 0  # that all observers see, each with an effect of its own
    n_clinics: int = 0  # that the observers lie within, each with a filter of its own
    rate_shape: float | None = None  # of a gamma factor on each count's rate
    burst: int = 1  # events come so many at a time
    is_stated: bool = False  # or else the groupings must be found

    def sample(self, rng: np.random.Generator, beta: np.ndarray) -> pd.DataFrame:
        n_observers = len(self.sizes)
        observer = np.repeat(np.arange(n_observers), self.sizes)
        n_rows = len(observer)
        labels = {"who": [f"w{number}" for number in observer]} if n_observers > 1 else {}
        values = rng.standard_normal((n_rows, N_POINTS))
        own = self.filter_sd * smooth_curves(rng, n_observers, N_POINTS, FILTER_LENGTH_SCALE)
        own += self.peak_sd * np.outer(rng.standard_normal(n_observers), ONE_PEAK)
        eta = self.level_sd * rng.standard_normal(n_observers)[observer]
        if self.n_stimuli:
            stimulus = np.arange(n_rows) % self.n_stimuli
            values = values[stimulus]
            eta += self.level_sd * rng.standard_normal(self.n_stimuli)[stimulus]
            labels["picture"] = [f"p{number}" for number in stimulus]
        if self.n_clinics:
            clinic = np.arange(n_observers) % self.n_clinics
            own += self.filter_sd * smooth_curves(rng, self.n_clinics, N_POINTS, FILTER_LENGTH_SCALE)[clinic]
            labels["site"] = [f"s{number}" for number in clinic[observer]]
        eta += np.trapezoid(values * (beta + own[observer]), T)
        return wide(values, y=self._outcomes(rng, eta)).assign(**labels)

    def _outcomes(self, rng: np.random.Generator, eta: np.ndarray) -> np.ndarray:
        if self.family == "gaussian":
            return eta + rng.standard_normal(len(eta))
        if self.family == "bernoulli":
            return (eta + rng.logistic(size=len(eta)) > 0).astype(int)
        rate = np.exp(LOG_RATE + eta)
        if self.rate_shape:
            rate *= rng.gamma(self.rate_shape, 1 / self.rate_shape, len(eta))
        return self.burst * rng.poisson(rate / self.burst)


COUNTS = Study(family="poisson", sizes=(200,), level_sd=0, filter_sd=0)
STUDIES = {
    "10 observers, binary": Study(family="bernoulli", sizes=(200,) * 10),
    "10 observers, counts": Study(family="poisson"),
    "5 observers": Study(sizes=(100,) * 5),
    "30 observers": Study(sizes=(30,) * 30),
    "one of 12 observers has most rows": Study(sizes=(500,) + (20,) * 11),
    "8 observers who differ in one peak": Study(sizes=(100,) * 8, filter_sd=0, peak_sd=0.4),
    "10 observers crossed with 60 stimuli": Study(n_stimuli=60),
    "24 observers within 6 clinics": Study(sizes=(30,) * 24, n_clinics=6),
    "10 stated observers who do not differ": Study(level_sd=0, filter_sd=0, is_stated=True),
    "the same rows, with no grouping": Study(sizes=(600,), level_sd=0, filter_sd=0),
    "Poisson counts": COUNTS,
    "counts about a gamma rate": replace(COUNTS, rate_shape=1),
    "counts in bursts of 4": replace(COUNTS, burst=4),
}


def figures_of(study: Study, rng: np.random.Generator) -> dict[str, float]:
    """Of one sample with no common filter, and of one with it."""
    options = {"formula": "y ~ A(x)", "family": study.family, "method": "laplace"}
    if study.is_stated:
        options["subject"] = "who"
    null = funcreg.fit_scalar_on_function(study.sample(rng, 0 * COMMON_FILTER), **options)
    fit = funcreg.fit_scalar_on_function(study.sample(rng, COMMON_FILTER), **options)
    curve = fit.curve()
    # New rows come from new observers, so their labels are left out.
    newcomers = replace(study, sizes=(1,) * N_NEW_ROWS, n_stimuli=N_NEW_ROWS if study.n_stimuli else 0)
    new = newcomers.sample(rng, COMMON_FILTER)
    predicted = fit.predict(new.drop(columns=["who", "picture", "site"], errors="ignore"))
    held = new["y"].between(predicted["lower"], predicted["upper"]).mean()
    return {
        "false region": not null.regions().empty,
        "filter found": not fit.regions().empty,
        "band holds it": band_holds(curve, COMMON_FILTER),
        "band's width": (curve["band_upper"] - curve["band_lower"]).mean(),
        "new rows held": np.nan if study.family == "bernoulli" else held,
    }


def _one(name: str, repeat: int) -> dict[str, float]:
    logging.getLogger("funcreg").setLevel(logging.ERROR)
    with threadpool_limits(1):
        return figures_of(STUDIES[name], np.random.default_rng([list(STUDIES).index(name), repeat]))


@click.command()
@click.argument("words", nargs=-1)
@click.option("--repeats", default=20, help="Samples of each study, with and without a common filter.")
def main(words: tuple[str, ...], repeats: int) -> None:
    """WORDS choose the studies whose names hold one of them."""
    funcreg.setup()
    chosen = [name for name in STUDIES if not words or any(word in name for word in words)]
    for name in chosen:
        with ProcessPoolExecutor() as executor:
            means = pd.DataFrame(executor.map(partial(_one, name), range(repeats)), dtype=float).mean()
        if name == chosen[0]:
            print_header("study", *means.index)
        print_row(name, *rounded(means, 2))


if __name__ == "__main__":
    main()
