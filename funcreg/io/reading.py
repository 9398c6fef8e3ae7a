"""From whatever a user passes to one Dataset: a file, many files, a DataFrame or arrays."""

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from funcreg.curves.aligned import HoldsAligned
from funcreg.curves.dataset import Curves, Dataset
from funcreg.curves.names import plain, resolve
from funcreg.curves.units import refuse_mixed_units
from funcreg.errors import InputError
from funcreg.io.arrays import dataset_from_curves
from funcreg.io.files import read_one
from funcreg.io.formats.reader import File
from funcreg.io.joining import joined
from funcreg.io.layouts.reading import read_table
from funcreg.io.many_files import read_many
from funcreg.io.missing_codes import refuse_missing_codes
from funcreg.io.tables.frames import table_from_frame
from funcreg.io.unit_column import units_in_rows
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

Location = str | os.PathLike[str]
Source: TypeAlias = Location | Sequence[Location] | pd.DataFrame | Curves | HoldsAligned


def read(
    data: Source, options: ReadOptions, journal: Journal, *, needs_curves: bool = True, formula: str = ""
) -> Dataset:
    dataset = _read_source(data, options, journal, needs_curves)
    if options.value:
        dataset = _with_chosen_series(dataset, options.value)
    refuse_missing_codes(dataset)
    if options.covariates is not None:
        dataset = joined(dataset, options, journal)
    if dataset.series and not re.search(r"(?i)\bunits?\b", formula):
        refuse_mixed_units("the values", units_in_rows(dataset.covariates, dataset.places))
    dataset = dataset.with_covariates_named_in(formula)
    for series in dataset.series.values():
        if series.baseline:
            journal.note(f"'{series.baseline}' is taken as time 0. Name it in the formula to make it a covariate.")
    return dataset


def paths_of(data: object) -> list[Path]:
    """The files that `data` names. Patterns are expanded here, as Windows shells do not."""
    items = data if isinstance(data, list | tuple) else [data]
    paths = []
    for item in items:
        if isinstance(item, str | os.PathLike):
            paths += _expanded(item)
    return paths


def _expanded(name: Location) -> list[Path]:
    """A name that matches nothing is kept, for the message that there is no such file."""
    if Path(name).exists():
        return [Path(name)]
    matches = sorted(glob.glob(os.fspath(name)))  # noqa: PTH207 (Path.glob takes no absolute pattern)
    return [Path(match) for match in matches] or [Path(name)]


def _read_source(data: Source, options: ReadOptions, journal: Journal, needs_curves: bool) -> Dataset:
    if isinstance(data, pd.DataFrame):
        table = table_from_frame("The table", data, options, journal)
        return read_table(table, options, journal, needs_curves=needs_curves)
    if isinstance(data, Curves):
        return dataset_from_curves(data, "The array", options, journal)
    if isinstance(data, HoldsAligned):
        return data.as_dataset(journal)
    paths = paths_of(data)
    if not paths:
        raise InputError("The data must be a path, a list of paths, a DataFrame, or funcreg.Curves(values, t).")
    if len(paths) == 1:
        return read_one(File(paths[0]), options, journal, needs_curves=needs_curves)
    return read_many(paths, options, journal)


def _with_chosen_series(dataset: Dataset, chosen: tuple[str, ...]) -> Dataset:
    if set(chosen) == set(dataset.series) or _was_used_in_reading(chosen, dataset):
        return dataset
    names = [resolve(name, dataset.series, "function or value column") for name in chosen]
    return replace(dataset, series={name: dataset.series[name] for name in names})


def _was_used_in_reading(chosen: tuple[str, ...], dataset: Dataset) -> bool:
    """Whether --value has picked an array, curves from columns, or a column to spread over channels."""
    names_a_series = set(map(plain, chosen)) & set(map(plain, dataset.series))
    if names_a_series or dataset.aligned:
        return False
    # Only a wide table leaves --value unused. It has no naming columns, and its places are rows.
    return bool(dataset.naming) or dataset.places[0].startswith("curve")
