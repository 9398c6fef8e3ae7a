"""New curves whose axis lies a little beside the fit's, as a spectrometer's does after it is calibrated."""

from dataclasses import replace

import numpy as np

from funcreg.curves.dataset import Series
from funcreg.curves.resampling import resample
from funcreg.journal import Journal

# These are in the shortest step of the fit's axis.
SAME_POINT = 0.01  # headers this near to a fitted point are that point, rounded
SMALL_SHIFT = 0.25


def unshifted(series: Series, t: np.ndarray, journal: Journal) -> Series:
    """At the fitted points `t`, by a cubic spline, if it lies a little beside them. A gap stays one."""
    # Dates count from each file's own first one.
    if series.t.ndim == 2 or " since" in series.axis_unit or np.array_equal(series.t, t):
        return series
    step = np.diff(t).min()
    reach = SMALL_SHIFT * step
    if _distances(series.t, t).max() > reach:
        return series
    distances = np.array([_distances(series.t[~np.isnan(curve)], t) for curve in series.values])
    is_near = distances <= reach
    shift = distances[is_near].max(initial=0)
    if shift <= SAME_POINT * step:
        return series
    amount = f"{shift:.3g} {series.axis_unit}".strip()
    journal.note(f"The new curves lie up to {amount} beside the fit's points, and are interpolated at those.")
    values = resample(series.t, series.t, series.values[:, None], t, reach, degree=3)[:, 0]
    return replace(series, t=t, values=np.where(is_near, values, np.nan), spans=None)


def nearest_points(own_t: np.ndarray, t: np.ndarray) -> np.ndarray:
    return np.searchsorted((own_t[1:] + own_t[:-1]) / 2, t)


def _distances(own_t: np.ndarray, t: np.ndarray) -> np.ndarray:
    return np.abs(own_t[nearest_points(own_t, t)] - t) if len(own_t) else np.full(len(t), np.inf)
