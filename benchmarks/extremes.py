"""The largest fits, and our Stan programs against the plain ones: uv run python -m benchmarks.extremes"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass
from functools import partial
from itertools import chain

import click
import numpy as np
import pandas as pd

import funcreg
from benchmarks import jobs, plain, workloads
from benchmarks.meters import GIBIBYTE, process, timed
from benchmarks.scoring import print_header, print_row
from funcreg.engine.compiling import program
from funcreg.engine.diagnostics import effective_size
from funcreg.engine.verdict import N_CHAINS

LARGE_FIT = (
    "import funcreg, benchmarks.workloads as w; funcreg.fit_mean(funcreg.Curves(w.noisy_curves({}, {}))).curve()"
)
CALL_REPEATS = 5


@dataclass(frozen=True)
class Row:
    job: str
    measured: str
    ratio: str = ""
    target: str = ""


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
    many_curves = process(sys.executable, "-c", LARGE_FIT.format(n_curves, n_points))
    data_gibibytes = n_curves * n_points * np.dtype(float).itemsize / GIBIBYTE
    yield Row(
        job=f"mean, {n_curves:,} curves of {n_points:,} points",
        measured=str(many_curves),
        ratio=f"{many_curves.gibibytes / data_gibibytes:.2g} times the data's memory",
        target="at most 3",
    )
    long_curves = process(sys.executable, "-c", LARGE_FIT.format(20, 20_000))
    yield Row(job="mean, 20 curves of 20,000 points", measured=str(long_curves), target="within 1 GiB")
    ten = funcreg.Curves(workloads.noisy_curves(n_curves=10, n_points=101))
    quick = timed(lambda: funcreg.fit_mean(ten, method="laplace").curve(), CALL_REPEATS)
    yield Row(job="one Laplace fit of 10 curves", measured=f"{quick.seconds:.2f} s", target="0.2 s")


@click.command()
@click.option("--spectra", type=click.Path(exists=True), help="A CSV of real spectra, in place of the simulated ones.")
def main(spectra: str | None) -> None:
    funcreg.setup()
    table = pd.read_csv(spectra) if spectra else jobs.contents(np.random.default_rng(1), 60)
    print_header("job", "measured", "ratio", "target")
    for row in chain(against_plain_programs(table), growth(), extremes()):
        print_row(*astuple(row))


if __name__ == "__main__":
    main()
