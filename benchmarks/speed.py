"""Speed and memory, as ratios from one run. On an idle machine: uv run python -m benchmarks.speed"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

import funcreg
from benchmarks import plain, workloads
from benchmarks.populations import ground_force
from funcreg.engine.compiling import program
from funcreg.engine.diagnostics import effective_size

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
Row = tuple[str, str, str, str]  # what, measured, ratio, target


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    gibibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.gibibytes:.2f} GiB"


def process(*command: object, repeats: int = 3) -> Cost:
    """The quickest of a few runs. A fit that does not converge exits with 3, and stops the benchmark."""
    runs = (subprocess.check_output([sys.executable, "-c", METER, *map(str, command)]).split() for _ in range(repeats))
    return min(
        Cost(float(seconds), int(peak) / 2 ** (30 if sys.platform == "darwin" else 20)) for seconds, peak in runs
    )


def timed(job: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    times = []
    for _ in range(repeats):
        start, result = time.perf_counter(), job()
        times.append(time.perf_counter() - start)
    return min(times), result


def whole_commands(tables: dict[str, pd.DataFrame], folder: Path) -> Iterator[Row]:
    executable = Path(sys.executable).parent / "funcreg"
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)

    def fit(command: str, name: str, *options: str, repeats: int = 3) -> Cost:
        return process(
            executable,
            command,
            folder / f"{name}.csv",
            "--no-plots",
            "--out",
            folder / "fit",
            *options,
            repeats=repeats,
        )

    regress = partial(fit, "fit-scalar-on-function")
    bases = {
        "importing pandas": process(sys.executable, "-c", "import pandas"),
        "the spm1d script": process(sys.executable, "-c", SPM1D_SCRIPT, folder / "trials.csv"),
        "the mean of 10 curves": fit("fit-mean", "ten curves"),
        "uniform on 60 spectra": regress("spectra", "--smoothness", "uniform"),
    }
    yield from ((name, str(cost), "", "") for name, cost in bases.items())
    trials = fit("fit-function-on-scalar", "trials", "--formula", "speed")
    for name, cost, base, most in [
        ("`--help`", process(executable, "--help"), "importing pandas", 1),
        ("600 trials of 10 subjects", trials, "the spm1d script", 3),
        ("600 trials of 10 subjects", trials, "the mean of 10 curves", 3),
        ("10 channels on 41 subjects", fit("fit-mean", "ten channels"), "the mean of 10 curves", 5),
        ("366 sparse curves", fit("fit-mean", "sparse", repeats=1), "the mean of 10 curves", 20),
        ("the default on 60 spectra", regress("spectra"), "uniform on 60 spectra", 3),
        (
            "two fields and a covariate, 100 rows",
            regress("two fields", "--formula", "y ~ A(a) + A(b) + age"),
            "uniform on 60 spectra",
            8,
        ),
        ("binary, 140 curves of 93 points", regress("binary"), "uniform on 60 spectra", 10),
        ("binary, 10,000 trials of 128 points", regress("binary trials", repeats=1), "uniform on 60 spectra", 30),
    ]:
        yield name, str(cost), f"{cost.seconds / bases[base].seconds:.2g} times {base}", f"at most {most}"


def against_plain_programs(spectra: pd.DataFrame) -> Iterator[Row]:
    """The least effective sample size among the scales and the curve's points, for each second of the whole call."""
    values, t = plain.worked_example()
    kernel = partial(
        funcreg.fit_mean,
        funcreg.Curves(values, t),
        residual="kernel",
        knots=plain.WORKED_KNOTS,
        prior=plain.WORKED_PRIORS,
    )
    regression = partial(funcreg.fit_scalar_on_function, spectra, smoothness="uniform")
    program("reference/kernel"), program("reference/regression")
    jobs: list[tuple[str, Any, Any, int]] = [
        ("kernel model, 5 curves of 25 points", kernel, partial(plain.plain_kernel, values, t), 50),
        ("regression, 60 spectra", regression, partial(plain.plain_regression, regression()), 1000),
    ]
    for name, ours, theirs, least in jobs:
        (seconds, fit), (plain_seconds, draws) = timed(ours, 5), timed(theirs)
        ess = _least_ess([fit.draws()[:, 0], *fit.outcome.parameters.values()])
        plain_ess = _least_ess(list(draws.values()))
        measured = f"ESS {ess:,.0f} in {seconds:.2f} s; plain {plain_ess:,.0f} in {plain_seconds:.0f} s"
        yield (
            name,
            measured,
            f"{ess / seconds / (plain_ess / plain_seconds):,.0f} times the effective draws a second",
            f"at least {least:,}",
        )


def growth() -> Iterator[Row]:
    def seconds(is_mean: bool, n_curves: int, n_points: int) -> float:
        values = workloads.noisy_curves(n_curves, n_points)
        y = workloads.signal(values) + 0.2 * np.random.default_rng(1).standard_normal(n_curves)
        fit: Any = funcreg.fit_mean if is_mean else funcreg.fit_scalar_on_function
        return timed(lambda: fit(funcreg.Curves(values, None, {"y": y})).curve())[0]

    for name, is_mean, small, large in [
        ("mean, 10,000 curves of 1,440 points", True, (1000, 1440), (10_000, 1440)),
        ("mean, 20 curves of 20,000 points", True, (20, 2000), (20, 20_000)),
        ("regression, 10,000 rows of 500 points", False, (1000, 500), (10_000, 500)),
        ("regression, 100 rows of 20,000 points", False, (100, 2000), (100, 20_000)),
    ]:
        before, after = seconds(is_mean, *small), seconds(is_mean, *large)
        yield name, f"{after:.2f} s", f"{after / before:.2g} times a tenth of it", "at most 12"
    cost = process(sys.executable, "-c", LARGE_FIT.format(100_000, 1440), repeats=1)
    yield (
        "mean, 100,000 curves of 1,440 points",
        str(cost),
        f"{cost.gibibytes / (1440e5 * 8 / 2**30):.2g} times the data's memory",
        "at most 3",
    )
    yield (
        "mean, 20 curves of 20,000 points",
        str(process(sys.executable, "-c", LARGE_FIT.format(20, 20_000), repeats=1)),
        "",
        "within 1 GiB",
    )
    ten = funcreg.Curves(workloads.noisy_curves(10, 101))
    yield (
        "one Laplace fit of 10 curves",
        f"{timed(lambda: funcreg.fit_mean(ten, method='laplace').curve(), 5)[0]:.2f} s",
        "",
        "0.2 s",
    )


def _least_ess(draws: list[np.ndarray]) -> float:
    return min(effective_size(column.reshape(4, -1)) for column in np.column_stack(draws).T)


@click.command()
@click.option("--spectra", type=click.Path(exists=True), help="A CSV of real spectra, in place of the simulated ones.")
def main(spectra: str | None) -> None:
    funcreg.setup()
    values, subject, speed = ground_force()
    tables = workloads.tables() | {"trials": workloads.wide(values.round(5), subject=subject, speed=speed)}
    if spectra:
        tables["spectra"] = pd.read_csv(spectra)
    print(f"{os.cpu_count()} cores\n\n| job | measured | ratio | target |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for rows in (whole_commands(tables, Path(folder)), against_plain_programs(tables["spectra"]), growth()):
            for row in rows:
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
