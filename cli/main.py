"""The `funcreg` command."""

import io
import logging
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import funcreg
from funcreg.cli.options import as_click, files, options_of
from funcreg.cli.process import Process
from funcreg.cli.streams import Messages, drop_unwritable_output, prepare_streams, show, tell
from funcreg.options.fitting import SEED
from funcreg.spelling import on_the_command_line

if TYPE_CHECKING:
    import pandas as pd

FAILED = 1
WRONG_INPUT = 2
NOT_CONVERGED = 3
INTERRUPTED = 130


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="funcreg")
def commands() -> None:
    """Bayesian regression for data that are curves."""
    click.get_current_context().with_resource(on_the_command_line())


@commands.command()
@files
@options_of("fit-mean")
def fit_mean(**given: Any) -> None:
    """Estimate the mean curve, with a band that holds all of it."""
    _run("fit_mean", "fit", **given)


@commands.command()
@files
@options_of("fit-function-on-scalar")
def fit_function_on_scalar(**given: Any) -> None:
    """Find where curves differ between conditions, or change with a covariate."""
    _run("fit_function_on_scalar", "fit", **given)


@commands.command()
@files
@options_of("fit-scalar-on-function")
def fit_scalar_on_function(**given: Any) -> None:
    """Find which part of a curve predicts an outcome."""
    _run("fit_scalar_on_function", "fit", **given)


@commands.command()
@files
@options_of("fit-function-on-function")
def fit_function_on_function(**given: Any) -> None:
    """Predict a curve from other curves, or adjust it for its baseline."""
    _run("fit_function_on_function", "fit", **given)


@commands.command()
@files
@options_of("cross-validate")
def cross_validate(**given: Any) -> None:
    """Measure how well a regression predicts rows that it has not seen."""
    _run("cross_validate", "cross-validation", **given)


@commands.command()
@files
@options_of("calibrate")
def calibrate(**given: Any) -> None:
    """Measure the rate of false differences on your own curves."""
    _run("calibrate", "calibration", **given)


@commands.command()
@files
@options_of("align")
def align(**given: Any) -> None:
    """Separate the curves' timing from their amplitude. Any fit takes the folder as its data."""
    _run("align", "aligned", **given)


@commands.command()
@files
@options_of("power")
def power(**given: Any) -> None:
    """Find how many subjects a study needs, from pilot curves."""
    _run("power", "power", **given)


@commands.command()
@click.argument("fit")
@files
@options_of("predict")
def predict(fit: str, files: tuple[str, ...], **given: Any) -> None:
    """Predict from the saved fit in the folder FIT, as CSV on standard output."""
    _print_table(funcreg.predict(fit, files, **given))


@commands.command()
@click.argument("fit")
@files
@options_of("compare")
def compare(fit: str, **given: Any) -> None:
    """Find whether, and where, new curves leave the norm that was fitted into the folder FIT."""
    _run("compare", "comparison", fit, **given)


@commands.command()
@files
@options_of("components")
def components(**given: Any) -> None:
    """Find the main ways in which curves vary, and how reliable one trial is."""
    _run("components", "components", **given)


@commands.command()
@click.argument("kind", type=click.Choice(["trajectories", "measurements", "reaches", "spectra", "gait"]))
@as_click("seed", SEED, "1")
def simulate(kind: str, seed: int | None) -> None:
    """Make an example table, as CSV on standard output."""
    _print_table(funcreg.simulate(kind) if seed is None else funcreg.simulate(kind, seed))


@commands.command()
def setup() -> None:
    """Install and compile Stan now, instead of at the first fit."""
    click.echo(f"Ready. The compiled programs are in {funcreg.setup()}.")


def _run(function: str, suffix: str, *before_files: str, files: tuple[str, ...], out: str | None, **given: Any) -> None:
    from funcreg.store.folder import was_written

    out = out or f"{_stem_of(files)}-{suffix}"
    result = getattr(funcreg, function)(*before_files, files, out=out, **given)
    where = f"The results are in {out}"
    if was_written(Path(out), "report.html"):
        where += f"; open {Path(out, 'report.html')}"
    show([f"\n{result!r}\n\n{where}\n"], where)
    if not result.summary["converged"]:
        click.get_current_context().exit(NOT_CONVERGED)


def _stem_of(files: tuple[str, ...]) -> str:
    """One file's own name, or the name of the folder that holds many."""
    first = Path(files[0]).absolute()
    if len(files) == 1 and not {"*", "{"} & set(first.name):
        return first.stem
    named = next(folder for folder in first.parents if "{" not in folder.name and folder.name != "**")
    return named.name.replace("*", "all")


def _print_table(table: "pd.DataFrame") -> None:
    from funcreg.results.csv_file import csv_text

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    show(csv_text(table), "Send the table to a file on a disk with room.")


def main(arguments: list[str] | None = None) -> None:
    prepare_streams()
    logger = logging.getLogger("funcreg")
    logger.handlers = [Messages()]
    logger.propagate = False
    logger.setLevel(logging.INFO)
    # Being told to stop gets the same tidying up as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    process = Process()
    if arguments is None:
        process.spare_needless_work()
    process.status = _status_of_running(arguments)
    if process.status:
        sys.exit(process.status)


def _status_of_running(arguments: list[str] | None) -> int:
    try:
        return commands.main(arguments, "funcreg", standalone_mode=False) or 0
    except click.ClickException as error:
        usage = io.StringIO()
        error.show(usage)
        tell(usage.getvalue().rstrip())
        return error.exit_code
    except click.Abort:
        tell("Interrupted. No earlier results were changed.")
        return INTERRUPTED
    except funcreg.InputError as error:
        tell(f"Error: {error}")
        return WRONG_INPUT
    except funcreg.ToolchainError as error:
        tell(f"Error: {error}")
    except MemoryError:
        tell("Error: the machine ran out of memory. Thin the curves, or fit fewer at once.")
    except OSError as error:  # such as a full disk under the text of --help
        drop_unwritable_output()
        tell(f"Error: {error}.")
    return FAILED
