"""From whatever a user passes to one Dataset: a file, many files, a DataFrame or arrays."""

import glob
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from funcreg.data.arrays import dataset_from_curves
from funcreg.data.cells import Table, label_of
from funcreg.data.dataset import Curves, Dataset, Series
from funcreg.data.files import read_file
from funcreg.data.layouts import holds_trials, read_table, time_column
from funcreg.data.long import curve_columns
from funcreg.data.missing_codes import refuse_missing_codes
from funcreg.data.names import plain, resolve
from funcreg.data.tables import table_from_frame
from funcreg.errors import InputError, counted, listing
from funcreg.journal import Journal
from funcreg.options import ReadOptions

Location = str | os.PathLike[str]
Source: TypeAlias = Location | Sequence[Location] | pd.DataFrame | Curves


def read(data: Source, options: ReadOptions, journal: Journal, needs_curves: bool = True) -> Dataset:
    if isinstance(data, pd.DataFrame):
        dataset = read_table(table_from_frame("The table", data, options, journal), options, journal, needs_curves)
    elif isinstance(data, Curves):
        dataset = dataset_from_curves(data, "The array", options, journal)
    elif len(paths := paths_of(data)) == 1:
        dataset = _read_one(paths[0], options, journal, needs_curves)
    elif paths:
        dataset = _read_many(paths, options, journal)
    else:
        raise InputError("The data must be a path, a list of paths, a DataFrame, or funcreg.Curves(values, t).")
    if options.value and set(options.value) != set(dataset.series) and not _names_long_values(options, dataset):
        names = [resolve(name, dataset.series, "function or value column") for name in options.value]
        dataset = replace(dataset, series={name: dataset.series[name] for name in names})
    refuse_missing_codes(dataset)
    return dataset if options.covariates is None else _joined(dataset, options, journal)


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
    if _is_opensim(path) and not options.layout:
        return read_table(_with_file(content, path.stem), options, journal)
    return read_table(content, options, journal, needs_curves)


def _read_many(paths: list[Path], options: ReadOptions, journal: Journal) -> Dataset:
    """Files one under another, with a column `file` that names each."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("A file is named twice. Name each file once.")
    stems = [path.stem for path in paths]
    if len(set(stems)) < len(stems):
        shared = os.path.commonpath([path.absolute() for path in paths])
        stems = [path.absolute().relative_to(shared).with_suffix("").as_posix() for path in paths]
    _refuse_mixed_angle_units(paths)
    own = Journal(quiet=True)
    contents = [read_file(path, options, own) for path in paths]
    source = f"The set of {len(paths)} files"
    tables = [content for content in contents if isinstance(content, Table)]
    time = time_column(tables[0], options) if len(tables) == len(contents) and tables[0].has_header else None
    is_columns = options.layout == "columns" or (
        time and not curve_columns(tables[0], options) and holds_trials(tables[0], time)
    )
    if time and options.layout != "wide" and not is_columns:
        table = _stacked([_with_file(table, stem) for table, stem in zip(tables, stems)], source)
        dataset = read_table(table, options, journal)
    else:
        parts = [
            read_table(content, options, own)
            if isinstance(content, Table)
            else dataset_from_curves(content, str(path), options, own)
            for content, path in zip(contents, paths)
        ]
        dataset = _concatenated(parts, stems, source)
    for warning in own.warnings:
        journal.warn(warning)
    return dataset


def _refuse_mixed_angle_units(paths: list[Path]) -> None:
    in_degrees = {b"indegrees=yes" in path.read_bytes()[:2000].lower(): path for path in paths if _is_opensim(path)}
    if len(in_degrees) > 1:
        raise InputError(f"{in_degrees[True]} is in degrees, but {in_degrees[False]} is not. Export them alike.")


def _is_opensim(path: Path) -> bool:
    return path.suffix.lower() in (".mot", ".sto")


def _with_file(table: Table, stem: str) -> Table:
    return replace(table, frame=table.frame.copy().assign(file=stem))


def _stacked(tables: list[Table], source: str) -> Table:
    first, frames = tables[0], []
    spelling = {column.lower(): column for column in first.columns}
    for table in tables:
        frame = table.frame.rename(columns=lambda column: spelling.get(column.lower(), column))
        if different := set(frame.columns) ^ set(first.columns):
            raise table.error(f"its columns differ from those of {first.source}, in {listing(sorted(different))}.")
        frames.append(frame.set_axis([f"{row} of {table.source}" for row in frame.index]))
    return replace(first, source=source, frame=pd.concat(frames))


def _concatenated(parts: list[Dataset], stems: list[str], source: str) -> Dataset:
    for part in parts:
        if part.series.keys() != parts[0].series.keys():
            raise InputError(f"{part.source} holds {listing(part.series)}, unlike {parts[0].source}.")
    series = {name: _concatenated_series([part.series[name] for part in parts]) for name in parts[0].series}
    covariates = pd.concat([part.covariates.assign(file=stem) for part, stem in zip(parts, stems)], ignore_index=True)
    places = np.concatenate([part.places + f" of {part.source}" for part in parts])
    return replace(parts[0], source=source, series=series, covariates=covariates, places=places)


def _concatenated_series(parts: list[Series]) -> Series:
    if all(part.t.ndim == 1 and np.array_equal(part.t, parts[0].t) for part in parts):
        return replace(parts[0], values=np.vstack([part.values for part in parts]))
    width = max(part.values.shape[1] for part in parts)

    def padded(arrays: list[np.ndarray]) -> np.ndarray:
        return np.vstack(
            [np.pad(array, ((0, 0), (0, width - array.shape[1])), constant_values=np.nan) for array in arrays]
        )

    times = [np.broadcast_to(part.t, part.values.shape) for part in parts]
    return replace(parts[0], t=padded(times), values=padded([part.values for part in parts]))


def _joined(dataset: Dataset, options: ReadOptions, journal: Journal) -> Dataset:
    """Add covariates from a second table, matched on the key columns."""
    plainly = ReadOptions(encoding=options.encoding, missing=options.missing, header="yes")
    if isinstance(options.covariates, pd.DataFrame):
        table: Table | Curves = table_from_frame("The table of covariates", options.covariates, plainly, journal)
    else:
        table = read_file(Path(options.covariates), plainly, journal)
    if isinstance(table, Curves):
        raise InputError(f"--covariates needs a table with a header, and {options.covariates} holds arrays.")
    own = dataset.covariates
    shared = [column for column in table.columns if plain(column) in map(plain, own.columns)]
    if not (options.key or shared):
        raise table.error(f"it shares no column with the curves, whose columns are: {listing(own.columns) or 'none'}.")
    keys = {resolve(key, table.columns): resolve(key, own.columns) for key in options.key or shared}
    extra = table.covariates(table.columns)
    theirs, ours = _key_labels(extra[list(keys)]), _key_labels(own[list(keys.values())])
    for position in np.flatnonzero(theirs.duplicated())[:1]:
        raise table.error(
            f"the key '{theirs[position]}' is repeated. Keep one row for each.", table.frame.index[position]
        )
    rows = theirs.get_indexer(ours)
    if (rows < 0).any():
        raise table.error(f"there is no row for {listing(keys)} = {listing(ours[rows < 0].unique())}. Add it.")
    added = extra.drop(columns=[*keys, *shared]).iloc[rows].reset_index(drop=True)
    journal.note(f"Joined {counted(added.shape[1], 'covariate')} from {table.source} by {listing(keys)}.")
    return replace(dataset, covariates=pd.concat([own, added], axis=1))


def _key_labels(keys: pd.DataFrame) -> pd.Index:
    labels = keys.astype(object).map(label_of)
    for column in labels:
        if plain(column) == "file":
            labels[column] = labels[column].str.replace(r"\.[A-Za-z]{3,7}$", "", regex=True)
        labels[column] = labels[column].str.replace(r"^0+(?=\d+$)", "", regex=True)
    return pd.Index(labels.agg(" ".join, axis=1))
