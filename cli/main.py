"""The `funcreg` command."""

import io
import logging
import signal
import sys
from pathlib import Path
from typing import Any

import click

import funcreg
from funcreg.cli import options

WRONG_INPUT, NOT_CONVERGED, INTERRUPTED = 2, 3, 130


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="funcreg")
def commands() -> None:
    """Bayesian regression for data that are curves."""


@commands.command("fit-mean")
@options.together(options.files, options.curve_response, options.fitting, options.reading)
def fit_mean(**given: Any) -> None:
    """Estimate the mean curve, with a band that holds all of it."""
    _run("fit_mean", "fit", **given)


@commands.command("fit-function-on-scalar")
@options.together(options.files, options.comparison, options.curve_response, options.fitting, options.reading)
def fit_function_on_scalar(**given: Any) -> None:
    """Find where curves differ between conditions, or change with a covariate."""
    _run("fit_function_on_scalar", "fit", **given)


@commands.command("fit-scalar-on-function")
@options.together(options.files, options.scalar_response, options.fitting, options.reading)
def fit_scalar_on_function(**given: Any) -> None:
    """Find which part of a curve predicts an outcome."""
    _run("fit_scalar_on_function", "fit", **given)


@commands.command("cross-validate")
@options.option("folds", "The number of folds. [default: 10]", "N", type=int)
@options.option("fold-column", "A column that gives each row's fold.", "COL")
@options.together(options.files, options.scalar_response, options.fitting, options.reading)
def cross_validate(**given: Any) -> None:
    """Measure how well a regression predicts rows that it has not seen."""
    _run("cross_validate", "cross-validation", **given)


@commands.command()
@options.option("repeats", "The number of shuffles.", "N", type=int, default=200, show_default=True)
@options.option("term", "The variable to shuffle. [default: the formula's first]", "NAME")
@options.together(options.files, options.comparison, options.curve_response, options.fitting, options.reading)
def calibrate(**given: Any) -> None:
    """Measure the rate of false differences on your own curves."""
    _run("calibrate", "calibration", **given)


@commands.command()
@click.argument("fit")
@options.together(options.files, options.reading)
def predict(fit: str, files: tuple[str, ...], **given: Any) -> None:
    """Predict from the saved fit in the folder FIT, as CSV on standard output."""
    _print_table(funcreg.predict(fit, files, **given))


@commands.command()
@click.argument("kind", type=click.Choice(["trajectories", "measurements", "reaches", "spectra"]))
@options.option("seed", "The seed of the random numbers.", "N", type=int, default=1, show_default=True)
def simulate(kind: str, seed: int) -> None:
    """Make an example table, as CSV on standard output."""
    _print_table(funcreg.simulate(kind, seed))


@commands.command()
def setup() -> None:
    """Install and compile Stan now, instead of at the first fit."""
    click.echo(f"Ready. The compiled programs are in {funcreg.setup()}.")


def _run(function: str, suffix: str, files: tuple[str, ...], out: str | None, **given: Any) -> None:
    first = Path(files[0]).absolute()
    stem = first.stem if len(files) == 1 and "*" not in first.name else first.parent.name.replace("*", "all")
    out = out or f"{stem}-{suffix}"
    result = getattr(funcreg, function)(files, out=out, **given)
    click.echo(f"\n{result!r}\n")
    report = Path(out, "report.html")
    click.echo(f"The results are in {out}" + (f"; open {report}" if suffix == "fit" and not given["no_plots"] else ""))
    if not result.summary["converged"]:
        sys.exit(NOT_CONVERGED)


def _print_table(table: Any) -> None:
    from funcreg.results.tables import write_csv

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    write_csv(table, sys.stdout)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage(), err=True)


def main(arguments: list[str] | None = None) -> None:
    logger = logging.getLogger("funcreg")
    logger.handlers, logger.propagate = [_Messages()], False
    logger.setLevel(logging.INFO)
    # Being told to stop gets the same tidying up as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        commands.main(arguments, "funcreg", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        _stop("Interrupted. No earlier results were changed.", INTERRUPTED)
    except funcreg.InputError as error:
        _stop(f"Error: {error}", WRONG_INPUT)
    except funcreg.ToolchainError as error:
        _stop(f"Error: {error}", 1)
    except MemoryError:
        _stop("Error: the machine ran out of memory. Thin the curves, or fit fewer at once.", 1)


def _stop(message: str, status: int) -> None:
    click.echo(message, err=True)
    sys.exit(status)
