"""Arrays, from a file or from Python, checked and made a Dataset."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Curves, Dataset, Series
from funcreg.errors import InputError
from funcreg.io.layouts.grid import arranged
from funcreg.io.missing_codes import codes_as_gaps
from funcreg.io.tables.frames import table_from_frame
from funcreg.journal import Journal
from funcreg.limits import check_size
from funcreg.options.reading import ReadOptions


def dataset_from_curves(curves: Curves, source: str, options: ReadOptions, journal: Journal) -> Dataset:
    values, t, covariates = _converted(curves, source, options)
    values = codes_as_gaps(values, options.missing)
    _refuse_faulty_arrays(values, t, source)
    n_curves, n_points, *_ = values.shape
    values = values.reshape(n_curves, n_points, -1)
    names = _channel_names(curves.channels, values.shape[2], source)
    units = _units(curves.units, len(names), source)
    t, grids = _in_order(t, values, names, options)
    series = {
        name: Series(t=t, values=grids[name], axis_name=curves.axis_name, axis_unit=curves.axis_unit, unit=unit)
        for name, unit in zip(names, units)
    }
    return Dataset(
        source=source,
        series=series,
        covariates=_read_covariates(covariates, n_curves, source, options, journal),
        places=np.array([f"curve {row + 1}" for row in range(n_curves)], object),
    )


def stacked(parts: list[Curves], labels: pd.DataFrame, source: str, options: ReadOptions) -> Curves:
    """Sets of curves one under another, each with its own axis and its row of labels."""
    arrays = [np.atleast_3d(part.values) for part in parts]
    if len({array.shape[2] for array in arrays}) > 1:
        raise InputError(
            f"{source}: the trials differ in their number of columns. If each is a curve, use --layout columns."
        )
    counts = [len(array) for array in arrays]
    shape = (sum(counts), max(array.shape[1] for array in arrays), arrays[0].shape[2])
    check_shape(shape, options)
    values = np.full(shape, np.nan)
    t = np.full(shape[:2], np.nan)
    for part, array, rows in zip(parts, arrays, np.split(np.arange(shape[0]), np.cumsum(counts))):
        n_points = array.shape[1]
        if part.t is not None and np.shape(part.t)[-1:] != (n_points,):
            raise InputError(f"{source}: curves of {n_points} points have an axis of {np.size(part.t)}.")
        values[rows, :n_points] = array
        t[rows, :n_points] = np.arange(n_points) if part.t is None else part.t
    own = pd.concat(
        [pd.DataFrame(part.covariates, index=range(n)) for part, n in zip(parts, counts)], ignore_index=True
    )
    shared = labels.iloc[np.repeat(np.arange(len(parts)), counts)].reset_index(drop=True)
    covariates = pd.concat([shared.drop(columns=own.columns, errors="ignore"), own], axis=1)
    return replace(parts[0], values=values, t=t, covariates=covariates)


def check_shape(shape: tuple[int, ...], options: ReadOptions) -> None:
    """Hold curves x points x channels to the limits. An axis that is not there has length one."""
    n_curves, n_points, n_channels = (*shape, 1, 1, 1)[:3]
    check_size(n_curves, n_points, n_channels, any_length=options.is_to_be_cut)


def _converted(curves: Curves, source: str, options: ReadOptions) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """The values, the axis and the covariates, from whatever types the user gave."""
    try:
        check_shape(np.shape(curves.values), options)  # before any copy
        values: np.ndarray = np.ma.filled(np.ma.asarray(curves.values, dtype=float), np.nan)
        if curves.t is None and values.ndim > 1:
            t = np.arange(values.shape[1], dtype=float)
        else:
            t = np.asarray(curves.t, float)
        _refuse_other_orders(curves, source)
        return values, t, pd.DataFrame(curves.covariates)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{source}: values and t must be arrays of numbers, and covariates a table ({error})."
        ) from None


def _refuse_other_orders(curves: Curves, source: str) -> None:
    """Rows are paired by position, where pandas would pair them by their labels."""
    covariates = curves.covariates.values() if isinstance(curves.covariates, dict) else [curves.covariates]
    indexes = [part.index for part in (curves.values, *covariates) if isinstance(part, pd.Series | pd.DataFrame)]
    for index in indexes[1:]:
        if not index.equals(indexes[0]) and set(index) == set(indexes[0]):
            raise InputError(
                f"{source}: the values and covariates have the same row labels in different orders. Put them in one "
                "order, or use to_numpy() to pair them by position."
            )


def _refuse_faulty_arrays(values: np.ndarray, t: np.ndarray, source: str) -> None:
    if values.ndim not in (2, 3) or t.shape not in (values.shape[1:2], values.shape[:2]):
        raise InputError(
            f"{source}: the values have shape {values.shape} and the axis {t.shape}. "
            "They must be curves x time or curves x time x channels, with a time for each point."
        )
    if values.size == 0:
        raise InputError(f"{source}: the values have shape {values.shape}, and so hold no curve.")
    if t.ndim == 2 and np.isnan(t).all(axis=1).any():
        raise InputError(f"{source}: a curve has no times. Give it some, or remove it.")
    # Where each curve has its own times, they end with its values.
    is_needed = ~np.isnan(np.atleast_3d(values)).all(axis=2) if t.ndim == 2 else True
    if (~np.isfinite(t) & is_needed).any() or np.isinf(t).any() or (np.diff(np.sort(t)) == 0).any():
        raise InputError(f"{source}: the axis has a missing, infinite or repeated time. Correct it.")
    is_infinite = np.isinf(values)
    if is_infinite.any():
        row, point, *_ = np.argwhere(is_infinite)[0]
        moment = t[point] if t.ndim == 1 else t[row, point]
        raise InputError(f"{source}, curve {row + 1}: the value at {moment:g} is infinite. Correct it, or make it NaN.")


def _in_order(
    t: np.ndarray, values: np.ndarray, names: list[str], options: ReadOptions
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The ascending axis, and curves x points for each channel."""
    if t.ndim == 2:
        curve, point = np.nonzero(~np.isnan(t))
        return arranged(
            curve, t[curve, point], dict(zip(names, values[curve, point].T)), any_length=options.is_to_be_cut
        )
    if (np.diff(t) < 0).any():
        order = np.argsort(t)
        values = values[:, order]
        t = t[order]
    return t, dict(zip(names, np.moveaxis(values, 2, 0)))


def _units(given: str | Sequence[str], n_channels: int, source: str) -> list[str]:
    if isinstance(given, str):
        return [given] * n_channels
    if np.shape(given) != (n_channels,):
        raise InputError(f"{source}: the values have {n_channels} channels, so `units` needs one unit or as many.")
    return [str(unit) for unit in given]


def _channel_names(given: Sequence[str] | None, n_channels: int, source: str) -> list[str]:
    names = [] if given is None else [str(name) for name in given]
    if not names:
        return ["x"] if n_channels == 1 else [f"x{channel + 1}" for channel in range(n_channels)]
    if len(names) != n_channels or len(set(names)) != n_channels:
        raise InputError(
            f"{source}: the values have {n_channels} channels, so `channels` needs as many distinct names."
        )
    return names


def _read_covariates(
    covariates: pd.DataFrame, n_curves: int, source: str, options: ReadOptions, journal: Journal
) -> pd.DataFrame:
    """As numbers or labels, like those of any table."""
    if covariates.shape[1] == 0:
        return pd.DataFrame(index=range(n_curves))
    if len(covariates) != n_curves:
        raise InputError(f"{source}: there are {n_curves} curves but {len(covariates)} rows of covariates.")
    # A last column of numbers keeps a row from being tidied away as empty.
    table = table_from_frame(source, covariates.assign(_curve=0.5), options, journal, has_footers=False)
    return table.covariates(table.columns[:-1])
