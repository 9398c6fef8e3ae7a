"""Arrays, from a file or from Python, checked and made a Dataset."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Curves, Dataset, Series
from funcreg.errors import InputError
from funcreg.io.tables.frames import table_from_frame
from funcreg.journal import Journal
from funcreg.limits import check_size
from funcreg.options.reading import ReadOptions


def dataset_from_curves(curves: Curves, source: str, options: ReadOptions, journal: Journal) -> Dataset:
    values, t, covariates = _converted(curves, source)
    _refuse_faulty_arrays(values, t, source)
    if options.missing:
        codes = pd.to_numeric(options.missing, errors="coerce")
        values = np.where(np.isin(values, codes), np.nan, values)
    if (np.diff(t) < 0).any():
        order = np.argsort(t)
        values = values[:, order]
        t = t[order]
    n_curves = len(values)
    values = values.reshape(n_curves, len(t), -1)
    names = _channel_names(curves.channels, values.shape[2], source)
    return Dataset(
        source=source,
        series={name: Series(t=t, values=values[:, :, channel]) for channel, name in enumerate(names)},
        covariates=_read_covariates(covariates, n_curves, source, options, journal),
        places=np.array([f"curve {row + 1}" for row in range(n_curves)], object),
    )


def check_shape(shape: tuple[int, ...]) -> None:
    """Hold curves x points x channels to the limits. An axis that is not there has length one."""
    n_curves, n_points, n_channels, *_ = (*shape, 1, 1, 1)
    check_size(n_curves, n_points, n_channels)


def _converted(curves: Curves, source: str) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """The values, the axis and the covariates, from whatever types the user gave."""
    try:
        check_shape(np.shape(curves.values))  # before any copy
        values: np.ndarray = np.ma.filled(np.ma.asarray(curves.values, dtype=float), np.nan)
        if curves.t is None and values.ndim > 1:
            t = np.arange(values.shape[1], dtype=float)
        else:
            t = np.asarray(curves.t, float)
        return values, t, pd.DataFrame(curves.covariates)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{source}: values and t must be arrays of numbers, and covariates a table ({error})."
        ) from None


def _refuse_faulty_arrays(values: np.ndarray, t: np.ndarray, source: str) -> None:
    if values.ndim not in (2, 3) or t.shape != (values.shape[1],):
        raise InputError(
            f"{source}: the values have shape {values.shape} and the axis {t.shape}. "
            "They must be curves x time or curves x time x channels, with a time for each point."
        )
    if not np.isfinite(t).all() or len(np.unique(t)) < len(t):
        raise InputError(f"{source}: the axis has a missing, infinite or repeated time. Correct it.")
    is_infinite = np.isinf(values)
    if is_infinite.any():
        row, point, *_ = np.argwhere(is_infinite)[0]
        raise InputError(
            f"{source}, curve {row + 1}: the value at {t[point]:g} is infinite. Correct it, or make it NaN."
        )


def _channel_names(given: Sequence[str] | None, n_channels: int, source: str) -> list[str]:
    if not given:
        return ["x"] if n_channels == 1 else [f"x{channel + 1}" for channel in range(n_channels)]
    if len(set(given)) != n_channels:
        raise InputError(
            f"{source}: the values have {n_channels} channels, so `channels` needs as many distinct names."
        )
    return [str(name) for name in given]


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
