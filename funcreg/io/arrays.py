"""Arrays, from a file or from Python, as curves."""

import re
from typing import Any

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Curves, Dataset, Series
from funcreg.curves.names import TIME, resolve, special
from funcreg.errors import InputError, listing
from funcreg.io.axis import is_monotone
from funcreg.io.tables.frames import table_from_frame
from funcreg.journal import Journal
from funcreg.limits import check_size
from funcreg.options.reading import ReadOptions


def curves_from_arrays(variables: dict[str, Any], source: str, options: ReadOptions, journal: Journal) -> Curves:
    """The array of curves among a file's variables, with any axis and covariates stored beside it."""
    arrays = {
        name: np.squeeze(value)
        for name, value in variables.items()
        if isinstance(value, np.ndarray) or (isinstance(value, list) and all(map(np.isscalar, value)))
    }
    blocks = {name: array for name, array in arrays.items() if array.ndim > 1 and array.dtype.kind in "fiu"}
    names = [resolve(name, blocks, "array") for name in options.value] or list(blocks)
    if not names:
        raise InputError(f"{source} holds no array of real numbers that is curves x time, with more than one curve.")
    if len({blocks[name].shape for name in names}) > 1 or (len(names) > 1 and not options.value):
        raise InputError(f"{source} holds several arrays ({listing(names)}). Choose with --value.")
    values = blocks[names[0]] if len(names) == 1 else np.stack([blocks[name] for name in names], axis=2)
    vectors = {name: array for name, array in arrays.items() if array.ndim == 1}
    likely = special(vectors, TIME) + [
        name for name, v in vectors.items() if re.match("(?i)t(ime|vec|_|s$|t$)|wl|wave|freq", name) and _is_axis(v)
    ]
    axis = resolve(options.time, vectors, "array") if options.time else next(iter(likely), None)
    t = vectors.pop(axis) if axis else None
    has_time_first = options.layout == "columns" or (t is not None and values.shape[0] == len(t) != values.shape[1])
    if values.ndim == 3 and len(names) == 1 and (options.axes or has_time_first or values.shape[1] < 4):
        if not options.axes:
            raise InputError(
                f"{source}: say what the axes of the {values.shape} array are, as in --axes time,channel,curve."
            )
        values = values.transpose([options.axes.split(",").index(name) for name in ("curve", "time", "channel")])
    elif has_time_first:
        values = values.swapaxes(0, 1)
    covariates = {name: vector for name, vector in vectors.items() if len(vector) == len(values)}
    if unused := vectors.keys() - covariates.keys():
        journal.note(f"{source}: {listing(sorted(unused))} not used, having no entry for each curve.")
    return Curves(values, t, covariates, names if options.value and len(names) == (*values.shape, 1)[2] else None)


def _is_axis(vector: np.ndarray) -> bool:
    return vector.dtype.kind in "fiu" and is_monotone(vector.astype(float), strictly=True)


def dataset_from_curves(curves: Curves, source: str, options: ReadOptions, journal: Journal) -> Dataset:
    try:
        shape = np.shape(curves.values)
        check_size(*(*shape, 1, 1, 1)[:3])
        values: np.ndarray = np.ma.filled(np.ma.asarray(curves.values, dtype=float), np.nan)
        t = np.arange(shape[1], dtype=float) if curves.t is None and len(shape) > 1 else np.asarray(curves.t, float)
        covariates = pd.DataFrame(curves.covariates)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{source}: values and t must be arrays of numbers, and covariates a table ({error})."
        ) from None
    if values.ndim not in (2, 3) or t.shape != shape[1:2]:
        raise InputError(
            f"{source}: the values have shape {shape} and the axis {t.shape}. "
            "They must be curves x time or curves x time x channels, with a time for each point."
        )
    if not np.isfinite(t).all() or len(np.unique(t)) < len(t):
        raise InputError(f"{source}: the axis has a missing, infinite or repeated time. Correct it.")
    for row, point, *_ in np.argwhere(np.isinf(values))[:1]:
        raise InputError(
            f"{source}, curve {row + 1}: the value at {t[point]:g} is infinite. Correct it, or make it NaN."
        )
    if options.missing:
        values = np.where(np.isin(values, pd.to_numeric(options.missing, errors="coerce")), np.nan, values)
    if (np.diff(t) < 0).any():
        values, t = values[:, np.argsort(t)], np.sort(t)
    values = values.reshape(*shape[:2], -1)
    n_channels = values.shape[2]
    names = curves.channels or (["x"] if n_channels == 1 else [f"x{number + 1}" for number in range(n_channels)])
    if len(set(names)) != n_channels:
        raise InputError(
            f"{source}: the values have {n_channels} channels, so `channels` needs as many distinct names."
        )
    series = {str(name): Series(t, values[:, :, channel]) for channel, name in enumerate(names)}
    places = np.array([f"curve {row + 1}" for row in range(len(values))], object)
    return Dataset(source, series, _aligned(covariates, len(values), source, options, journal), places)


def _aligned(
    covariates: pd.DataFrame, n_curves: int, source: str, options: ReadOptions, journal: Journal
) -> pd.DataFrame:
    if covariates.shape[1] == 0:
        return pd.DataFrame(index=range(n_curves))
    if len(covariates) != n_curves:
        raise InputError(f"{source}: there are {n_curves} curves but {len(covariates)} rows of covariates.")
    # The marker keeps a row of missing covariates from being tidied away as empty.
    table = table_from_frame(source, covariates.assign(_curve=0.5), options, journal)
    return table.covariates(table.columns[:-1])
