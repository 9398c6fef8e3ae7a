"""One file, through the reader of its format."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from funcreg.curves.dataset import Curves, Dataset
from funcreg.errors import InputError
from funcreg.io.arrays import dataset_from_curves
from funcreg.io.cells import Table
from funcreg.io.formats import reader_of
from funcreg.io.formats.reader import File
from funcreg.io.layouts.reading import read_table
from funcreg.journal import Journal
from funcreg.limits import check_limit
from funcreg.options.reading import ReadOptions


def read_one(file: File, options: ReadOptions, journal: Journal, *, needs_curves: bool) -> Dataset:
    content = content_of(file, options, journal)
    if isinstance(content, Table) and reader_of(file).holds_one_curve and not options.layout:
        # The file's name is the curve's, so the table is a long one.
        return read_table(with_file_column(content, file.path.stem), options, journal)
    if isinstance(content, Table):
        dataset = read_table(content, options, journal, needs_curves=needs_curves, file=file.path.stem)
    else:
        dataset = dataset_of(content, file, options, journal)
    # An array has no name for its one curve, and a lone column's is mostly that of the quantity.
    is_unnamed = len(dataset) == 1 and (isinstance(content, Curves) or dataset.places[0].startswith("column"))
    if is_unnamed and "file" not in dataset.covariates:
        return replace(dataset, covariates=dataset.covariates.assign(file=file.path.stem))
    return dataset


def content_of(file: File, options: ReadOptions, journal: Journal) -> Table | Curves:
    refuse_unless_filled(file.path)
    with errors_as_messages(file):
        return reader_of(file).read(file, options, journal)


def conventions_of(file: File) -> dict[str, bool]:
    if not file.path.is_file():  # it gets its message when it is read
        return {}
    with errors_as_messages(file):
        return reader_of(file).conventions(file)


def dataset_of(
    content: Table | Curves, file: File, options: ReadOptions, journal: Journal, *, needs_curves: bool = True
) -> Dataset:
    if isinstance(content, Curves):
        return dataset_from_curves(content, file.source, options, journal)
    return read_table(content, options, journal, needs_curves=needs_curves)


def with_file_column(table: Table, name: str) -> Table:
    # The copy joins the frame's columns into blocks, without which pandas warns of a wide one.
    return replace(table, frame=table.frame.copy().assign(file=name))


def refuse_unless_filled(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the files in it.")
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    size = path.stat().st_size
    if size == 0:
        raise InputError(f"{path} is empty. It needs a row or a column for each curve.")
    check_limit("bytes in a file", size)


@contextmanager
def errors_as_messages(file: File) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except UnicodeError as error:
        raise InputError(
            f"{file.source} is not text in the expected encoding. Name its own with --encoding."
        ) from error
    except Exception as error:  # every library has errors of its own for a damaged file
        first_sentence = str(error).strip().split(". ")[0]
        raise InputError(f"{file.source} cannot be read ({first_sentence}). Correct it, or save it again.") from error
