"""A MATLAB cell, or a field of a struct array, with a trial in each element. Trials may differ in length."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Curves
from funcreg.curves.names import TIME, resolve, special
from funcreg.curves.trajectories import FEWEST_POINTS
from funcreg.errors import InputError, listing
from funcreg.io.arrays import stacked
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

CHANNEL_NAMES = ("label", "labels", "channels", "channelnames")

Position = tuple[int, ...]  # of an element in a cell, and in any cells within it
Elements = dict[Position, object]


def _elements(value: object, position: Position = ()) -> Elements:
    if not isinstance(value, list):
        return {position: value}
    return {inner: leaf for at, item in enumerate(value) for inner, leaf in _elements(item, (*position, at)).items()}


def holds_trials(value: object) -> bool:
    if not isinstance(value, list):
        return False
    arrays = [array for array in map(np.asarray, _elements(value).values()) if array.size]
    are_numbers = all(array.dtype.kind in "fiu" and array.ndim <= 2 for array in arrays)
    return are_numbers and any(array.size >= FEWEST_POINTS for array in arrays)


def curves_from_cells(variables: Mapping[str, object], source: str, options: ReadOptions, journal: Journal) -> Curves:
    vectors = [name for name, value in variables.items() if isinstance(value, list | np.ndarray)]
    axis = resolve(options.time, vectors, "array") if options.time else next(iter(special(vectors, TIME)), None)
    names = _value_names(variables, axis, source, options)
    cells = [_elements(variables[name]) for name in names]
    positions = _filled_positions(cells, names, source, journal)

    times = _elements(variables[axis]) if axis else {}
    axes = [np.asarray(_at(times, position), float) if axis else None for position in positions]
    trials_by_name = [
        _with_time_first([np.asarray(own[at], float) for at in positions], axes, source, options) for own in cells
    ]
    parts = []
    for position, t, arrays in zip(positions, axes, zip(*trials_by_name)):
        lengths = {len(array) for array in arrays} | (set() if t is None else {t.size})
        if len(lengths) > 1:
            place = ", ".join(str(at + 1) for at in position)
            raise InputError(
                f"{source}, element {place}: {listing([*names, axis] if axis else names)} differ in length."
            )
        # Where a layout is given, each element holds several curves of one channel.
        values = np.stack(arrays, axis=2).swapaxes(0, 1) if options.layout else np.hstack(arrays)[None]
        parts.append(Curves(values=values, t=t))

    widths = [1 if options.layout else trials[0].shape[1] for trials in trials_by_name]
    others = {name: value for name, value in variables.items() if name not in (*names, axis)}
    channels, others = _labelled(_numbered(names, widths), others)
    covariates = _covariates(others, list(cells[0]), positions, has_several=bool(options.layout))
    return replace(stacked(parts, covariates, source, options), channels=channels)


def _filled_positions(cells: list[Elements], names: list[str], source: str, journal: Journal) -> list[Position]:
    """Those at which any of the cells holds something."""
    first = cells[0]
    if any(own.keys() != first.keys() for own in cells):
        raise InputError(f"{source}: {listing(names)} differ in their number of trials. Choose one with --value.")
    positions = [position for position in first if any(np.asarray(own[position]).size for own in cells)]
    if n_empty := len(first) - len(positions):
        journal.warn(f"{source}: left out {n_empty} of the {len(first)} elements of {names[0]}, which are empty.")
    return positions


def _value_names(variables: Mapping[str, object], axis: str | None, source: str, options: ReadOptions) -> list[str]:
    cells = [name for name, value in variables.items() if holds_trials(value) and name != axis]
    if options.value:
        return [resolve(name, cells, "cell") for name in options.value]
    blocks = [name for name, value in variables.items() if isinstance(value, np.ndarray) and value.ndim > 1]
    if len(cells + blocks) > 1:
        raise InputError(f"{source} holds several arrays ({listing(cells + blocks)}). Choose with --value.")
    return cells


def _at(elements: Elements, position: Position) -> object:
    """The element at that position, or the one that stands for all within a cell."""
    outer_first = (position[:depth] for depth in range(len(position) + 1))
    return next((elements[own] for own in outer_first if own in elements), None)


def _with_time_first(
    arrays: list[np.ndarray], axes: list[np.ndarray | None], source: str, options: ReadOptions
) -> list[np.ndarray]:
    """Each as time x channels."""
    matrices = [(array, t) for array, t in zip(arrays, axes) if array.ndim == 2]
    if options.layout:
        has_time_first = options.layout == "columns"
    elif options.axes:
        has_time_first = options.axes.index("time") < options.axes.index("channel")
    elif all(len(array) > array.shape[1] if t is None else len(array) == t.size for array, t in matrices):
        has_time_first = True
    elif all(t is not None and array.shape[1] == t.size for array, t in matrices):
        has_time_first = False
    else:
        raise InputError(
            f"{source}: say what the rows and columns of elements such as the {matrices[0][0].shape} one are: "
            "--axes curve,channel,time or curve,time,channel; or --layout wide, if each row is a curve."
        )
    turned = arrays if has_time_first else [array.T for array in arrays]
    return [array.reshape(-1, 1) if array.ndim < 2 else array for array in turned]


def _covariates(
    variables: Mapping[str, object], every: list[Position], kept: list[Position], *, has_several: bool
) -> pd.DataFrame:
    """Whatever has one number or word for each element, or for each cell of elements."""
    columns: dict[str, list[object]] = {}
    places = {position[:depth] for position in every for depth in range(1, len(position) + 1)}
    for name, value in variables.items():
        elements = _elements(value.tolist() if isinstance(value, np.ndarray) and value.ndim == 1 else value)
        if elements.keys() <= places and all(_at(elements, position) is not None for position in every):
            column = [_at(elements, position) for position in kept]
            if any(map(np.isscalar, column)):
                columns[name] = [entry if np.isscalar(entry) else None for entry in column]
    if has_several or len(every[0]) > 1:
        columns["cell_row"] = [position[0] + 1 for position in kept]
    if len(every[0]) > 1:
        columns["cell_column"] = [position[-1] + 1 for position in kept]
    return pd.DataFrame(columns, index=range(len(kept)))


def _numbered(names: list[str], widths: list[int]) -> list[str]:
    return [name if width == 1 else f"{name}_{part + 1}" for name, width in zip(names, widths) for part in range(width)]


def _labelled(channels: list[str], variables: dict[str, object]) -> tuple[list[str], dict[str, object]]:
    """The channels as a variable such as `label` names them, if one does; and the other variables."""
    others = dict(variables)
    for name in special(variables, CHANNEL_NAMES):
        if labels := _channel_labels(variables[name], len(channels)):
            channels = labels
            del others[name]
    return channels, others


def _channel_labels(value: object, n_channels: int) -> list[str]:
    """A cell with a word for each channel, which every struct of an array may repeat."""
    if not isinstance(value, list) or not value:
        return []
    is_repeated = all(isinstance(own, list) for own in value)
    copies = [list(map(str, own)) for own in (value if is_repeated else [value])]
    labels = copies[0]
    are_names = len(set(labels)) == len(labels) == n_channels > 1
    return labels if are_names and all(own == labels for own in copies) else []
