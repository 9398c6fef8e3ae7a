"""The `funcreg` command."""

import atexit
import gc
import io
import logging
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

import funcreg
from funcreg.cli.options import as_click, files, options_of
from funcreg.options.alignment import AlignCommand
from funcreg.options.curves import Calibrate, FitFunctionOnScalar, FitMean
from funcreg.options.fitting import SEED
from funcreg.options.norms import Compare
from funcreg.options.reading import ReadOptions
from funcreg.options.scalars import CrossValidate, FitScalarOnFunction

if TYPE_CHECKING:
    import pandas as pd

OBJECTS_BETWEEN_COLLECTIONS = 100_000
FAILED = 1
WRONG_INPUT = 2
NOT_CONVERGED = 3
INTERRUPTED = 130


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="funcreg")
def commands() -> None:
    """Bayesian regression for data that are curves."""


@commands.command("fit-mean")
@files
@options_of(FitMean.groups().values())
def fit_mean(**given: Any) -> None:
    """Estimate the mean curve, with a band that holds all of it."""
    _run("fit_mean", "fit", **given)


@commands.command("fit-function-on-scalar")
@files
@options_of(FitFunctionOnScalar.groups().values())
def fit_function_on_scalar(**given: Any) -> None:
    """Find where curves differ between conditions, or change with a covariate."""
    _run("fit_function_on_scalar", "fit", **given)


@commands.command("fit-scalar-on-function")
@files
@options_of(FitScalarOnFunction.groups().values())
def fit_scalar_on_function(**given: Any) -> None:
    """Find which part of a curve predicts an outcome."""
    _run("fit_scalar_on_function", "fit", **given)


@commands.command("cross-validate")
@files
@options_of(CrossValidate.groups().values())
def cross_validate(**given: Any) -> None:
    """Measure how well a regression predicts rows that it has not seen."""
    _run("cross_validate", "cross-validation", **given)


@commands.command()
@files
@options_of(Calibrate.groups().values())
def calibrate(**given: Any) -> None:
    """Measure the rate of false differences on your own curves."""
    _run("calibrate", "calibration", **given)


@commands.command()
@files
@options_of(AlignCommand.groups().values())
def align(**given: Any) -> None:
    """Separate the curves' timing from their amplitude. Any fit takes the folder as its data."""
    _run("align", "aligned", **given)


@commands.command()
@click.argument("fit")
@files
@options_of([ReadOptions])
def predict(fit: str, files: tuple[str, ...], **given: Any) -> None:
    """Predict from the saved fit in the folder FIT, as CSV on standard output."""
    _print_table(funcreg.predict(fit, files, **given))


@commands.command()
@click.argument("fit")
@files
@options_of(Compare.groups().values())
def compare(fit: str, **given: Any) -> None:
    """Find whether, and where, new curves leave the norm that was fitted into the folder FIT."""
    _run("compare", "comparison", fit, **given)


@commands.command()
@click.argument("kind", type=click.Choice(["trajectories", "measurements", "reaches", "spectra"]))
@as_click("seed", SEED, "1")
def simulate(kind: str, seed: int | None) -> None:
    """Make an example table, as CSV on standard output."""
    _print_table(funcreg.simulate(kind) if seed is None else funcreg.simulate(kind, seed))


@commands.command()
def setup() -> None:
    """Install and compile Stan now, instead of at the first fit."""
    click.echo(f"Ready. The compiled programs are in {funcreg.setup()}.")


def _run(function: str, suffix: str, *before_files: str, files: tuple[str, ...], out: str | None, **given: Any) -> None:
    out = out or f"{_stem_of(files)}-{suffix}"
    result = getattr(funcreg, function)(*before_files, files, out=out, **given)
    click.echo(f"\n{result!r}\n")
    has_report = suffix in ("fit", "comparison", "aligned") and not given["no_plots"]
    click.echo(f"The results are in {out}" + (f"; open {Path(out, 'report.html')}" if has_report else ""))
    if not result.summary["converged"]:
        sys.exit(NOT_CONVERGED)


def _stem_of(files: tuple[str, ...]) -> str:
    """One file's own name, or the name of the folder that holds many."""
    first = Path(files[0]).absolute()
    if len(files) == 1 and "*" not in first.name:
        return first.stem
    return first.parent.name.replace("*", "all")


def _print_table(table: "pd.DataFrame") -> None:
    from funcreg.results.tables import write_csv

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    write_csv(table, sys.stdout)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        click.echo(prefix + record.getMessage(), err=True)


def main(arguments: list[str] | None = None) -> None:
    logger = logging.getLogger("funcreg")
    logger.handlers = [_Messages()]
    logger.propagate = False
    logger.setLevel(logging.INFO)
    # Being told to stop gets the same tidying up as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Looking for garbage among the modules, as they load and again at the exit, costs a seventh of a small fit.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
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
        _stop(f"Error: {error}", FAILED)
    except MemoryError:
        _stop("Error: the machine ran out of memory. Thin the curves, or fit fewer at once.", FAILED)


def _stop(message: str, status: int) -> NoReturn:
    click.echo(message, err=True)
    sys.exit(status)
