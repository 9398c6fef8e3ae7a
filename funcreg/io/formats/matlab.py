"""MATLAB's .mat files, of any version: arrays, cells of trials, and structs."""

import warnings
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Curves
from funcreg.curves.names import TIME, plain, special
from funcreg.curves.trajectories import FEWEST_POINTS
from funcreg.errors import InputError, listing
from funcreg.io.arrays import stacked
from funcreg.io.formats.matlab_cells import curves_from_cells, holds_trials
from funcreg.io.formats.reader import File, Reader
from funcreg.io.variables import curves_from_variables
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

OBJECT_FIELDS = ("s0", "s1", "s2", "arr")  # as SciPy gives an object; later versions have _TypeSystem

FieldPath = tuple[str, ...]  # a variable, and the fields that lead down from it
Fields = dict[FieldPath, object]


class MatlabReader(Reader):
    endings = (".mat",)

    def read(self, file: File, options: ReadOptions, journal: Journal) -> Curves:
        from pymatreader import read_mat

        with warnings.catch_warnings(record=True, action="always") as caught:
            stored = read_mat(file.path)
        if any(warning.category is UserWarning for warning in caught):
            journal.warn(f"{file.source} holds strings, tables or other objects, which only MATLAB can read.")
        # Other names are about the file, such as __version__.
        fields = _fields({name: value for name, value in stored.items() if name[0].isalpha()}, ())
        structs = _structs_with(fields, options.value)
        if len(structs) > 1:
            return _curves_of_structs(fields, structs, file.source, options, journal)
        _refuse_rival_structs(fields, file.source, options)
        # A name such as control.knee brings the axis and the covariates of its own struct.
        if struct := _struct_named_in(options.value, fields):
            short = replace(options, value=tuple(name.rpartition(".")[2] for name in options.value))
            return _curves(_seen_from(fields, struct), file.source, short, journal)
        return _curves(_named(fields), file.source, options, journal)


def _fields(value: object, path: FieldPath) -> Fields:
    """Nested structs, flattened. A struct array, or a cell of structs, gives each field as a list."""
    if isinstance(value, list) and value and all(isinstance(item, dict | list) for item in value):
        items = [_fields(item, ()) for item in value]
        inner = dict.fromkeys(name for item in items for name in item)
        return {(*path, *name): [item.get(name, np.empty(0)) for item in items] for name in inner}
    if not isinstance(value, dict):
        return {path: value}
    if value.keys() == set(OBJECT_FIELDS) or "_TypeSystem" in value:
        return {}
    # Version 7.3 gives fields in no order.
    return {inner: leaf for name in sorted(value) for inner, leaf in _fields(value[name], (*path, name)).items()}


def _named(fields: Fields) -> dict[str, object]:
    """Each by its own name, or by its whole path where that name recurs."""
    n_with_name = Counter(path[-1] for path in fields)
    return {path[-1] if n_with_name[path[-1]] == 1 else ".".join(path): value for path, value in fields.items()}


def _seen_from(fields: Fields, struct: FieldPath) -> dict[str, object]:
    """A struct's own fields, and those of the structs around it."""
    visible = [path for path in fields if path[:-1] == struct[: len(path) - 1]]
    return {path[-1]: fields[path] for path in sorted(visible, key=len)}


def _structs_with(fields: Fields, names: tuple[str, ...]) -> list[FieldPath]:
    """Those that have all the fields that --value names."""
    n_found = Counter(path[:-1] for path in fields if plain(path[-1]) in map(plain, names))
    return [struct for struct, n in n_found.items() if n == len(names)]


def _struct_named_in(names: tuple[str, ...], fields: Fields) -> FieldPath | None:
    """The struct that all the names start with, as control.knee and control.hip do."""
    starts = {name.rpartition(".")[0] for name in names}
    return next((path[:-1] for path in fields if starts == {".".join(path[:-1])}), None)


def _is_array(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "fiu" and value.size >= FEWEST_POINTS


def _refuse_rival_structs(fields: Fields, source: str, options: ReadOptions) -> None:
    """They may be groups to pool, or the left and the right leg."""
    if options.value:
        return
    arrays = [path for path, value in fields.items() if holds_trials(value) or _is_array(value)]
    blocks = [path for path in arrays if holds_trials(fields[path]) or np.ndim(fields[path]) > 1]  # type: ignore[arg-type]
    candidates = [path for path in blocks or arrays if not special(path[-1:], TIME)]
    for name, count in Counter(path[-1] for path in candidates).items():
        if count > 1:
            rivals = [".".join(path) for path in candidates if path[-1] == name]
            raise InputError(
                f"{source} holds {listing(rivals)}. Choose one with --value; or take all with --value {name}, "
                "which names the structs in a column group."
            )


def _curves_of_structs(
    fields: Fields, structs: list[FieldPath], source: str, options: ReadOptions, journal: Journal
) -> Curves:
    parts = []
    for struct in structs:
        variables = _seen_from(fields, struct)
        own = [variables[name] for name in variables if plain(name) in map(plain, options.value)]
        if all(isinstance(value, np.ndarray) and value.ndim == 1 for value in own):  # a single curve
            variables = {
                name: [value] if _is_array(value) or np.isscalar(value) else value for name, value in variables.items()
            }
        parts.append(_curves(variables, f"{source}, {'.'.join(struct)}", options, journal))
    _refuse_unlike_channels(parts, structs, source)
    levels = pd.DataFrame(structs)
    levels = levels.loc[:, levels.nunique(dropna=False) > 1]
    levels.columns = pd.Index(["group", *(f"group{depth + 1}" for depth in range(1, levels.shape[1]))])
    return stacked(parts, levels, source, options)


def _refuse_unlike_channels(parts: list[Curves], structs: list[FieldPath], source: str) -> None:
    """Structs are pooled column by column, so they must list the same channels in the same order."""
    first = parts[0].channels or ()
    for part, struct in zip(parts, structs):
        own = part.channels or ()
        if any(plain(name) != plain(other) for name, other in zip(own, first)):
            raise InputError(
                f"{source}: the channels of {'.'.join(struct)} are {listing(own)}, but those of "
                f"{'.'.join(structs[0])} are {listing(first)}. Give them the same channels, in one order."
            )


def _curves(variables: dict[str, object], source: str, options: ReadOptions, journal: Journal) -> Curves:
    cells = [name for name, value in variables.items() if holds_trials(value)]
    if options.value:
        are_cells = plain(options.value[0]) in map(plain, cells)
    else:
        are_cells = bool(set(cells) - set(special(cells, TIME)))
    read = curves_from_cells if are_cells else curves_from_variables
    return read(variables, source, options, journal)
