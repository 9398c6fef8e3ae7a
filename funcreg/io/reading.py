"""From whatever a user passes to one Dataset: a file, many files, a DataFrame or arrays."""

import glob
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from funcreg.curves.dataset import Curves, Dataset
from funcreg.curves.names import plain, resolve
from funcreg.errors import InputError
from funcreg.io.arrays import dataset_from_curves
from funcreg.io.files import read_file
from funcreg.io.joining import joined
from funcreg.io.layouts.reading import read_table
from funcreg.io.many_files import is_opensim, read_many, with_file
from funcreg.io.missing_codes import refuse_missing_codes
from funcreg.io.tables.frames import table_from_frame
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

Location = str | os.PathLike[str]
Source: TypeAlias = Location | Sequence[Location] | pd.DataFrame | Curves


def read(
    data: Source, options: ReadOptions, journal: Journal, *, needs_curves: bool = True, formula: str = ""
) -> Dataset:
    if isinstance(data, pd.DataFrame):
        dataset = read_table(
            table_from_frame("The table", data, options, journal), options, journal, needs_curves=needs_curves
        )
    elif isinstance(data, Curves):
        dataset = dataset_from_curves(data, "The array", options, journal)
    elif len(paths := paths_of(data)) == 1:
        dataset = _read_one(paths[0], options, journal, needs_curves=needs_curves)
    elif paths:
        dataset = read_many(paths, options, journal)
    else:
        raise InputError("The data must be a path, a list of paths, a DataFrame, or funcreg.Curves(values, t).")
    if options.value and set(options.value) != set(dataset.series) and not _names_long_values(options, dataset):
        names = [resolve(name, dataset.series, "function or value column") for name in options.value]
        dataset = replace(dataset, series={name: dataset.series[name] for name in names})
    refuse_missing_codes(dataset)
    if options.covariates is not None:
        dataset = joined(dataset, options, journal)
    return dataset.with_covariates_named_in(formula)


def paths_of(data: object) -> list[Path]:
    """The files that `data` names. Patterns are expanded here, as Windows shells do not."""
    named = [data] if isinstance(data, str | os.PathLike) else data if isinstance(data, list | tuple) else []
    paths = []
    for name in named:
        if isinstance(name, str | os.PathLike):
            matches = [] if Path(name).exists() else sorted(glob.glob(os.fspath(name)))  # noqa: PTH207
            paths += [Path(match) for match in matches] or [Path(name)]
    return paths


def _names_long_values(options: ReadOptions, dataset: Dataset) -> bool:
    """Whether the reader has used up --value: to pick curves from columns, or a column to spread over channels."""
    return not {plain(name) for name in options.value} & {plain(name) for name in dataset.series} and (
        bool(dataset.naming) or dataset.places[0].startswith("curve")
    )


def _read_one(path: Path, options: ReadOptions, journal: Journal, needs_curves: bool) -> Dataset:
    content = read_file(path, options, journal)
    if isinstance(content, Curves):
        return dataset_from_curves(content, str(path), options, journal)
    if is_opensim(path) and not options.layout:
        return read_table(with_file(content, path.stem), options, journal)
    return read_table(content, options, journal, needs_curves=needs_curves)
