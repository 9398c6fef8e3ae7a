"""From whatever a user passes to one Dataset: a file, many files, a DataFrame or arrays."""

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
from funcreg.io.file_names import with_columns_from_names
from funcreg.io.files import read_one
from funcreg.io.formats.reader import File
from funcreg.io.images import Images, dataset_from_images
from funcreg.io.joining import joined, second_table
from funcreg.io.layouts.reading import read_table
from funcreg.io.many_files import read_many
from funcreg.io.missing_codes import refuse_missing_codes
from funcreg.io.recordings.files import read_recordings
from funcreg.io.sources import Location, data_files
from funcreg.io.tables.frames import table_from_frame
from funcreg.io.unit_column import units_in_rows
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

Source: TypeAlias = Location | Sequence[Location] | pd.DataFrame | Curves | Images | HoldsAligned


def read(
    data: Source, options: ReadOptions, journal: Journal, *, needs_curves: bool = True, formula: str = ""
) -> Dataset:
    paths = data_files(data, options.covariates, journal)
    has_second_table = options.covariates is not None or options.covariates_sheet
    second = second_table(paths, options, journal) if has_second_table else None
    if second:
        options = replace(options, second_table=second.covariates(second.columns))
    dataset = _read_source(data, paths, options, journal, needs_curves)
    if options.value and not dataset.has_chosen_series:
        dataset = _with_chosen_series(dataset, options.value)
    refuse_missing_codes(dataset)
    if second:
        dataset = joined(dataset, second, paths, options, journal)
    if dataset.series and not re.search(r"(?i)\bunits?\b", formula):
        refuse_mixed_units("the values", units_in_rows(dataset.covariates, dataset.places))
    dataset = dataset.with_covariates_named_in(formula)
    for series in dataset.series.values():
        if series.baseline:
            journal.note(f"'{series.baseline}' is taken as time 0. Name it in the formula to make it a covariate.")
    return dataset


def _read_source(
    data: Source, paths: list[Path], options: ReadOptions, journal: Journal, needs_curves: bool
) -> Dataset:
    if isinstance(data, pd.DataFrame):
        table = table_from_frame("The table", data, options, journal)
        return read_table(table, options, journal, needs_curves=needs_curves)
    if isinstance(data, Curves):
        return dataset_from_curves(data, "The array", options, journal)
    if isinstance(data, HoldsAligned):
        return data.as_dataset(journal)
    if isinstance(data, Images):
        if needs_curves:
            raise InputError("Images can only be predictors, in fit_scalar_on_function or cross_validate.")
        return dataset_from_images(data, options, journal)
    if not paths:
        raise InputError("The data must be a path, a list of paths, a DataFrame, or funcreg.Curves(values, t).")
    dataset = _read_files(paths, options, journal, needs_curves)
    # A second table says what the names mean; and in a regression, a part could pass for the response.
    may_split = needs_curves and options.covariates is None
    return with_columns_from_names(
        dataset, data, paths, journal, may_split=may_split, fitted=dict(options.fitted_labels)
    )


def _read_files(paths: list[Path], options: ReadOptions, journal: Journal, needs_curves: bool) -> Dataset:
    recorded = read_recordings(paths, options, journal)
    if recorded is not None:
        return recorded
    if len(paths) == 1:
        return read_one(File(paths[0]), options, journal, needs_curves=needs_curves)
    return read_many(paths, options, journal, needs_curves=needs_curves)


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
