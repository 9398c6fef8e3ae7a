"""Several files as one dataset, with a column `file` that names each."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset, Series
from funcreg.curves.names import split_unit
from funcreg.curves.units import Stated, refuse_mixed_units
from funcreg.errors import InputError, listing
from funcreg.io.cells import Table
from funcreg.io.files import content_of, conventions_of, dataset_of, with_file_column
from funcreg.io.formats.reader import File
from funcreg.io.layouts.keys import curve_columns
from funcreg.io.layouts.reading import read_table
from funcreg.io.layouts.time_column import holds_trials, named_time
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions


def read_many(paths: list[Path], options: ReadOptions, journal: Journal, *, needs_curves: bool = True) -> Dataset:
    """Long tables are stacked and read as one. Anything else is read a file at a time, and then joined."""
    names = distinct_names(paths)
    files = [File(path) for path in paths]
    refuse_mixed_conventions(files)
    source = f"The set of {len(files)} files"
    # A note on each file would bury the rest, so only their warnings are passed on.
    of_each_file = Journal(quiet=True)
    contents = [content_of(file, options, of_each_file) for file in files]
    tables = [content for content in contents if isinstance(content, Table)]
    _refuse_mixed_columns(tables)
    if len(tables) == len(files) and _is_long(tables[0], options):
        dataset = read_table(_stacked(tables, names, source), options, journal)
    else:
        parts = [
            dataset_of(content, file, options, of_each_file, needs_curves=needs_curves)
            for content, file in zip(contents, files)
        ]
        dataset = _concatenated(parts, names, source)
    for warning in of_each_file.warnings:
        journal.warn(warning)
    return dataset


def distinct_names(paths: list[Path]) -> list[str]:
    """Each file's name without its ending. Where those repeat, with its folders, and at last with its ending too."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("A file is named twice. Name each file once.")
    names = [path.stem for path in paths]
    if len(set(names)) < len(names):
        names = names_with_folders(paths)
    if len(set(names)) < len(names):
        names = [name + path.suffix for name, path in zip(names, paths)]
    return names


def names_with_folders(paths: list[Path]) -> list[str]:
    absolute = [path.absolute() for path in paths]
    shared_folder = os.path.commonpath(absolute)
    return [path.relative_to(shared_folder).with_suffix("").as_posix() for path in absolute]


def refuse_mixed_conventions(files: list[File]) -> None:
    examples: dict[str, dict[bool, str]] = defaultdict(dict)  # for each convention, a file with it and one without
    for file in files:
        for convention, is_followed in conventions_of(file).items():
            examples[convention][is_followed] = file.source
    for convention, example in examples.items():
        if len(example) > 1:
            raise InputError(f"{example[True]} is {convention}, but {example[False]} is not. Export them alike.")


def _refuse_mixed_columns(tables: list[Table]) -> None:
    """A column has one unit in all files, whether its header states it or a row of units does."""
    stated: dict[str, list[Stated]] = defaultdict(list)
    for table in tables:
        units_by_name = defaultdict(list)
        row_of_units = dict(table.units)
        for column in table.columns:
            name, unit = split_unit(column)
            units_by_name[name.lower()].append(row_of_units.get(column) or unit)
        for name, units in units_by_name.items():
            # Beside `knee (left)` stands `knee (right)`, and those are no units.
            if len(units) == 1:
                stated[name].append((table.source, units[0]))
    for name, in_each_file in stated.items():
        refuse_mixed_units(f"'{name}'", in_each_file)


def _is_long(table: Table, options: ReadOptions) -> bool:
    """Whether a file's rows are observations: of one curve, or of several that a column names."""
    time = named_time(table, options) if table.has_header else None
    if time is None or options.layout == "columns":
        return False
    has_curve_in_each_column = not curve_columns(table, options) and holds_trials(table, time)
    return not has_curve_in_each_column and options.layout != "wide"


def _stacked(tables: list[Table], names: list[str], source: str) -> Table:
    if len({table.decimal for table in tables}) > 1:
        tables = [table.with_decimal_points() for table in tables]
    tables = [with_file_column(table, name) for table, name in zip(tables, names)]
    first = tables[0]
    spelling = {column.lower(): column for column in first.columns}
    frames = []
    for table in tables:
        frame = table.frame.rename(columns=lambda column: spelling.get(column.lower(), column))
        if different := set(frame.columns) ^ set(first.columns):
            raise table.error(f"its columns differ from those of {first.source}, in {listing(sorted(different))}.")
        frames.append(frame.set_axis([f"{row} of {table.source}" for row in frame.index]))
    return replace(first, source=source, frame=pd.concat(frames))


def _concatenated(parts: list[Dataset], names: list[str], source: str) -> Dataset:
    first = parts[0]
    for part in parts:
        if part.series.keys() != first.series.keys():
            raise InputError(f"{part.source} holds {listing(part.series)}, unlike {first.source}.")
    for function in first.series:
        refuse_mixed_units("the values", ((part.source, part.series[function].unit) for part in parts))
        refuse_mixed_units("the axis", ((part.source, part.series[function].axis_unit) for part in parts))
    series = {function: _concatenated_series([part.series[function] for part in parts]) for function in first.series}
    covariates = _concatenated_covariates([part.covariates for part in parts], names, source)
    places = np.concatenate([part.places + f" of {part.source}" for part in parts])
    return replace(first, source=source, series=series, covariates=covariates, places=places)


def _concatenated_covariates(parts: list[pd.DataFrame], names: list[str], source: str) -> pd.DataFrame:
    spelt_alike = [_spelt_as(part, parts[0].columns) for part in parts]
    covariates = pd.concat([part.assign(file=name) for part, name in zip(spelt_alike, names)], ignore_index=True)
    # A column of numbers in one file and of labels in another is labels in all.
    mixed = [column for column, dtype in covariates.dtypes.items() if pd.api.types.is_object_dtype(dtype)]
    covariates[mixed] = Table(source=source, frame=covariates).covariates(mixed)
    return covariates


def _spelt_as(covariates: pd.DataFrame, first_columns: pd.Index) -> pd.DataFrame:
    """One file's `Phase` is another's `phase`."""
    lacking = {column.lower(): column for column in first_columns if column not in covariates}
    return covariates.rename(columns=lambda own: own if own in first_columns else lacking.get(own.lower(), own))


def _concatenated_series(parts: list[Series]) -> Series:
    first = parts[0]
    values = [part.values for part in parts]
    share_axis = all(part.t.ndim == 1 and np.array_equal(part.t, first.t) for part in parts)
    if share_axis:
        return replace(first, values=np.vstack(values))
    times = [np.broadcast_to(part.t, part.values.shape) for part in parts]
    return replace(first, t=_padded_stack(times), values=_padded_stack(values))


def _padded_stack(arrays: list[np.ndarray]) -> np.ndarray:
    """Arrays one under another, the narrower filled up with NaN."""
    width = max(array.shape[1] for array in arrays)
    return np.vstack([np.pad(array, ((0, 0), (0, width - array.shape[1])), constant_values=np.nan) for array in arrays])
