"""Speed and memory, as ratios from one run. On an idle machine: uv run python -m benchmarks.speed"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Generic, TypeVar

import click
import numpy as np
import pandas as pd

import funcreg
from benchmarks import plain, workloads
from benchmarks.populations import ground_force
from funcreg.engine.compiling import program
from funcreg.engine.diagnostics import effective_size
from funcreg.engine.verdict import N_CHAINS

SPM1D_SCRIPT = """
import sys, pandas, spm1d
table = pandas.read_csv(sys.argv[1]).groupby(["speed", "subject"]).mean()
for a, b in [("fast", "slow"), ("fast", "normal"), ("normal", "slow")]:
    spm1d.stats.ttest_paired(table.loc[a].values, table.loc[b].values).inference(0.05 / 3, two_tailed=True)
"""
LARGE_FIT = (
    "import funcreg, benchmarks.workloads as w; funcreg.fit_mean(funcreg.Curves(w.noisy_curves({}, {}))).curve()"
)
# A process inherits its parent's peak memory, so each is started from a small one that reports it.
METER = (
    "import resource, subprocess, sys, time; start = time.perf_counter(); "
    "subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
GIBIBYTE = 2**30
PEAK_MEMORY_UNIT = 1 if sys.platform == "darwin" else 1024  # bytes: macOS reports bytes, and Linux KiB
# A job is repeated and its quickest run kept, since a busy machine only ever adds time.
PROCESS_REPEATS = 3
CALL_REPEATS = 5

Result = TypeVar("Result")


@dataclass(frozen=True)
class Row:
    job: str
    measured: str
    ratio: str = ""
    target: str = ""

    def __str__(self) -> str:
        return f"| {self.job} | {self.measured} | {self.ratio} | {self.target} |"


@dataclass(frozen=True)
class Timed(Generic[Result]):
    seconds: float
    result: Result


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    gibibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.gibibytes:.2f} GiB"


def process(*command: object, repeats: int = PROCESS_REPEATS) -> Cost:
    """The quickest of a few runs. A fit that does not converge exits with 3, and stops the benchmark."""
    metered = [sys.executable, "-c", METER, *map(str, command)]
    costs = []
    for _ in range(repeats):
        seconds, peak = subprocess.check_output(metered).split()
        costs.append(Cost(seconds=float(seconds), gibibytes=int(peak) * PEAK_MEMORY_UNIT / GIBIBYTE))
    return min(costs)


def timed(job: Callable[[], Result], repeats: int = 1) -> Timed[Result]:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return Timed(seconds=min(times), result=result)


def whole_commands(tables: dict[str, pd.DataFrame], folder: Path) -> Iterator[Row]:
    executable = Path(sys.executable).parent / "funcreg"
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)

    def fit(command: str, name: str, *options: str, repeats: int = PROCESS_REPEATS) -> Cost:
        arguments = [folder / f"{name}.csv", "--no-plots", "--out", folder / "fit", *options]
        return process(executable, command, *arguments, repeats=repeats)

    regress = partial(fit, "fit-scalar-on-function")
    bases = {
        "importing pandas": process(sys.executable, "-c", "import pandas"),
        "the spm1d script": process(sys.executable, "-c", SPM1D_SCRIPT, folder / "trials.csv"),
        "the mean of 10 curves": fit("fit-mean", "ten curves"),
        "uniform on 60 spectra": regress("spectra", "--smoothness", "uniform"),
    }
    for name, cost in bases.items():
        yield Row(job=name, measured=str(cost))

    def compared(job: str, cost: Cost, base: str, most: int) -> Row:
        ratio = cost.seconds / bases[base].seconds
        return Row(job=job, measured=str(cost), ratio=f"{ratio:.2g} times {base}", target=f"at most {most}")

    trials = fit("fit-function-on-scalar", "trials", "--formula", "speed")
    yield compared("`--help`", process(executable, "--help"), base="importing pandas", most=1)
    yield compared("600 trials of 10 subjects", trials, base="the spm1d script", most=3)

    beside_mean = partial(compared, base="the mean of 10 curves")
    yield beside_mean("600 trials of 10 subjects", trials, most=3)
    yield beside_mean("10 channels on 41 subjects", fit("fit-mean", "ten channels"), most=5)
    crossed = fit("fit-function-on-scalar", "crossed", "--formula", "stress")
    yield beside_mean("40 speakers crossed with 40 words", crossed, most=3)
    yield beside_mean("366 sparse curves", fit("fit-mean", "sparse", repeats=1), most=20)

    beside_uniform = partial(compared, base="uniform on 60 spectra")
    yield beside_uniform("the default on 60 spectra", regress("spectra"), most=3)
    two_fields = regress("two fields", "--formula", "y ~ A(a) + A(b) + age")
    yield beside_uniform("two fields and a covariate, 100 rows", two_fields, most=8)
    yield beside_uniform("binary, 140 curves of 93 points", regress("binary"), most=10)
    yield beside_uniform("binary, 2,000 trials of 10 observers", regress("observers"), most=10)
    yield beside_uniform("binary, 10,000 trials of 128 points", regress("binary trials", repeats=1), most=30)


def against_plain_programs(spectra: pd.DataFrame) -> Iterator[Row]:
    values, t = plain.worked_example()
    curves = funcreg.Curves(values, t)
    kernel = partial(funcreg.fit_mean, curves, residual="kernel", knots=plain.WORKED_KNOTS, prior=plain.WORKED_PRIORS)
    regression = partial(funcreg.fit_scalar_on_function, spectra, smoothness="uniform")
    # Compiled now, so that compiling is not timed.
    program("reference/kernel")
    program("reference/regression")
    plain_kernel = partial(plain.plain_kernel, values, t)
    plain_regression = partial(plain.plain_regression, regression())
    yield _race("kernel model, 5 curves of 25 points", kernel, plain_kernel, least=50)
    yield _race("regression, 60 spectra", regression, plain_regression, least=1000)


def _race(
    job: str, fit_ours: Callable[[], funcreg.Fit], fit_plain: Callable[[], dict[str, np.ndarray]], least: int
) -> Row:
    """The least effective sample size among the scales and the curve's points, for each second of the whole call."""
    ours = timed(fit_ours, CALL_REPEATS)
    theirs = timed(fit_plain)
    fit = ours.result
    ess = _least_ess([fit.draws()[:, 0], *fit.posterior.account.parameters.values()])
    plain_ess = _least_ess(list(theirs.result.values()))
    ratio = (ess / ours.seconds) / (plain_ess / theirs.seconds)
    return Row(
        job=job,
        measured=f"ESS {ess:,.0f} in {ours.seconds:.2f} s; plain {plain_ess:,.0f} in {theirs.seconds:.0f} s",
        ratio=f"{ratio:,.0f} times the effective draws a second",
        target=f"at least {least:,}",
    )


def _least_ess(draws: list[np.ndarray]) -> float:
    return min(effective_size(column.reshape(N_CHAINS, -1)) for column in np.column_stack(draws).T)


def growth() -> Iterator[Row]:
    """Ten times the curves, or ten times the points."""
    mean = partial(_seconds_to_fit, funcreg.fit_mean)
    regression = partial(_seconds_to_fit, funcreg.fit_scalar_on_function)
    yield _tenfold("mean, 10,000 curves of 1,440 points", mean(1000, 1440), mean(10_000, 1440))
    yield _tenfold("mean, 20 curves of 20,000 points", mean(20, 2000), mean(20, 20_000))
    yield _tenfold("regression, 10,000 rows of 500 points", regression(1000, 500), regression(10_000, 500))
    yield _tenfold("regression, 100 rows of 20,000 points", regression(100, 2000), regression(100, 20_000))


def _seconds_to_fit(fit: Callable[[funcreg.Curves], funcreg.Fit], n_curves: int, n_points: int) -> float:
    values = workloads.noisy_curves(n_curves, n_points)
    y = workloads.signal(values) + 0.2 * np.random.default_rng(1).standard_normal(n_curves)
    data = funcreg.Curves(values, covariates={"y": y})
    return timed(lambda: fit(data).curve()).seconds


def _tenfold(job: str, small_seconds: float, large_seconds: float) -> Row:
    return Row(
        job=job,
        measured=f"{large_seconds:.2f} s",
        ratio=f"{large_seconds / small_seconds:.2g} times a tenth of it",
        target="at most 12",
    )


def extremes() -> Iterator[Row]:
    """The memory of the largest fits, and the time of the smallest."""
    n_curves = 100_000
    n_points = 1440
    many_curves = process(sys.executable, "-c", LARGE_FIT.format(n_curves, n_points), repeats=1)
    data_gibibytes = n_curves * n_points * np.dtype(float).itemsize / GIBIBYTE
    yield Row(
        job=f"mean, {n_curves:,} curves of {n_points:,} points",
        measured=str(many_curves),
        ratio=f"{many_curves.gibibytes / data_gibibytes:.2g} times the data's memory",
        target="at most 3",
    )
    long_curves = process(sys.executable, "-c", LARGE_FIT.format(20, 20_000), repeats=1)
    yield Row(job="mean, 20 curves of 20,000 points", measured=str(long_curves), target="within 1 GiB")
    ten = funcreg.Curves(workloads.noisy_curves(n_curves=10, n_points=101))
    quick = timed(lambda: funcreg.fit_mean(ten, method="laplace").curve(), CALL_REPEATS)
    yield Row(job="one Laplace fit of 10 curves", measured=f"{quick.seconds:.2f} s", target="0.2 s")


@click.command()
@click.option("--spectra", type=click.Path(exists=True), help="A CSV of real spectra, in place of the simulated ones.")
def main(spectra: str | None) -> None:
    funcreg.setup()
    walks = ground_force()
    tables = workloads.tables()
    tables["trials"] = workloads.wide(walks.values.round(5), subject=walks.subject, speed=walks.speed)
    if spectra:
        tables["spectra"] = pd.read_csv(spectra)
    print(f"{os.cpu_count()} cores\n\n| job | measured | ratio | target |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        commands = whole_commands(tables, Path(folder))
        for row in chain(commands, against_plain_programs(tables["spectra"]), growth(), extremes()):
            print(row, flush=True)


if __name__ == "__main__":
    main()
