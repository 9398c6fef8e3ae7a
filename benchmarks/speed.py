"""Every feature's time and memory, from one run. On an idle machine: uv run python -m benchmarks.speed [WORD ...]"""

import logging
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import click

import funcreg
from benchmarks.jobs import JOBS, Job
from benchmarks.meters import Cost, process, timed
from benchmarks.scoring import print_header, print_row
from funcreg.options.declaring import flag_of

SPM1D_SCRIPT = """
import sys, pandas, spm1d
table = pandas.read_csv(sys.argv[1]).groupby(["speed", "subject"]).mean()
for a, b in [("fast", "slow"), ("fast", "normal"), ("normal", "slow")]:
    spm1d.stats.ttest_paired(table.loc[a].values, table.loc[b].values).inference(0.05 / 3, two_tailed=True)
"""
COMMAND = Path(sys.executable).parent / "funcreg"
GROWTH = 10
N_REPEATS = 3  # of the small input
N_REPEATS_OF_THE_SCRIPT = 5


@dataclass(frozen=True)
class Measured:
    command: Cost  # with its report
    call_seconds: float  # from Python, with the libraries loaded: reading, fitting and the tables


def measured(job: Job, size: int, folder: Path, repeats: int) -> Measured:
    inputs = [job.written(size, folder)]
    if job.fitted_by:
        getattr(funcreg, job.fitted_by)(inputs[0], out=folder / "fit", no_plots=True)
        inputs.insert(0, folder / "fit")
    is_printed = job.function == "predict"
    arguments: list[object] = [*inputs] if is_printed else [*inputs, "--out", folder / "out"]
    for name, value in job.options.items():
        arguments += [flag_of(name)] if value is True else [flag_of(name), value]

    def call() -> object:
        result = getattr(funcreg, job.function)(*inputs, **job.options)
        return result if is_printed else result.tables()

    command = process(COMMAND, job.function.replace("_", "-"), *arguments, repeats=repeats)
    return Measured(command=command, call_seconds=timed(call, repeats).seconds)


def cells_of(job: Job, script_seconds: float) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        small = measured(job, job.size, Path(folder), N_REPEATS)
        large = measured(job, GROWTH * job.size, Path(folder), repeats=1)
    return [
        f"{job.name}, {job.size:,} {job.unit}",
        f"{small.command.seconds:.1f}",
        f"{small.command.seconds / script_seconds:.2f}",
        f"{small.call_seconds:.2f}",
        f"{large.command.seconds:.1f}",
        f"{large.call_seconds:.2f}",
        f"{large.call_seconds / small.call_seconds:.1f}",
        f"{small.command.gibibytes:.2f}, {large.command.gibibytes:.2f}",
    ]


@click.command()
@click.argument("words", nargs=-1)
def main(words: tuple[str, ...]) -> None:
    """With WORDS, only the jobs whose names hold one of them."""
    logging.getLogger("funcreg").setLevel(logging.ERROR)
    funcreg.setup()
    with tempfile.TemporaryDirectory() as folder:
        trials = JOBS[0].written(JOBS[0].size, Path(folder))
        script = process(sys.executable, "-c", SPM1D_SCRIPT, trials, repeats=N_REPEATS_OF_THE_SCRIPT)
    print(f"{os.cpu_count()} cores. The spm1d script: {script}. `--help`: {process(COMMAND, '--help', repeats=3)}.\n")
    print_header(
        "job", "command, s", "over the script", "Python, s", "tenfold: command, s", "Python, s", "growth", "peak GiB"
    )
    for job in JOBS:
        if not words or any(word in job.name for word in words):
            print_row(*cells_of(job, script.seconds))


if __name__ == "__main__":
    main()
