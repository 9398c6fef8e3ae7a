"""Several files as one dataset, with a column `file` that names each."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset, Series
from funcreg.errors import InputError, listing
from funcreg.io.arrays import dataset_from_curves
from funcreg.io.cells import Table
from funcreg.io.files import read_file
from funcreg.io.layouts.keys import curve_columns
from funcreg.io.layouts.reading import read_table
from funcreg.io.layouts.time_column import holds_trials, named_time
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions


def read_many(paths: list[Path], options: ReadOptions, journal: Journal) -> Dataset:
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
    time = named_time(tables[0], options) if len(tables) == len(contents) and tables[0].has_header else None
    is_columns = options.layout == "columns" or (
        time and not curve_columns(tables[0], options) and holds_trials(tables[0], time)
    )
    if time and options.layout != "wide" and not is_columns:
        table = _stacked([with_file(table, stem) for table, stem in zip(tables, stems)], source)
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
    in_degrees = {b"indegrees=yes" in path.read_bytes()[:2000].lower(): path for path in paths if is_opensim(path)}
    if len(in_degrees) > 1:
        raise InputError(f"{in_degrees[True]} is in degrees, but {in_degrees[False]} is not. Export them alike.")


def is_opensim(path: Path) -> bool:
    return path.suffix.lower() in (".mot", ".sto")


def with_file(table: Table, stem: str) -> Table:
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
