"""Point samples, interval averages and Fourier measurements of one unknown signal."""

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import plain, special
from funcreg.errors import InputError, listing
from funcreg.io.cells import Table
from funcreg.limits import check_limit, check_size
from funcreg.numerics.linear import evenly
from funcreg.numerics.quadrature import fourier_rows, interval_rows, point_rows

# For each kind, the names that each of its columns may have.
HEADERS = {
    "fourier": (("frequency", "freq"), ("phase",)),
    "intervals": (("start",), ("end",)),
    "points": (("t", "time"),),
}
WORDS = {"fourier": "Fourier measurements", "intervals": "interval averages", "points": "point samples"}
FEWEST_GRID_POINTS = 201
POINTS_A_CYCLE = 12
CROWDED, MOST_ADDED_POINTS = 5, 1000


def measure_of(dataset: Dataset) -> str:
    """The kind of measurement that the headers show."""
    if dataset.series:
        return "curves"
    columns = dataset.covariates.columns
    for measure, headers in HEADERS.items():
        if all(special(columns, names) for names in headers):
            return measure
    raise InputError(
        f"{dataset.source}: the columns {listing(columns)} hold neither curves nor measurements. Curves need four or "
        "more numeric headers; measurements need the columns t, or start and end, or frequency and phase."
    )


def measurement_columns(dataset: Dataset, measure: str) -> list[str]:
    found = [special(dataset.covariates.columns, names)[:1] for names in HEADERS[measure]]
    if not all(found):
        needed = " and ".join(names[0] for names in HEADERS[measure])
        raise InputError(f"{dataset.source}: {WORDS[measure]} need the columns {needed}.")
    return [column for (column,) in found]


def settings_of(dataset: Dataset, measure: str) -> np.ndarray:
    """Columns x rows: the times, the starts and ends, or the frequencies and phases in radians."""
    columns = measurement_columns(dataset, measure)
    rows = pd.Index([place.removeprefix("row ") for place in dataset.places])
    table = Table(dataset.source, dataset.covariates[columns].set_axis(rows))
    settings = table.matrix(columns).T
    for column, row in np.argwhere(np.isnan(settings))[:1]:
        raise table.error("the cell is empty. Fill it in, or remove the row.", rows[row], columns[column])
    if measure == "intervals":
        for row in np.flatnonzero(settings[1] < settings[0])[:1]:
            raise table.error("the interval ends before it starts. Correct it.", rows[row])
    if measure == "fourier":
        phase = columns[1]
        if "deg" in (phase.removeprefix(plain(phase)) + dataset.units.get(phase, "")).lower():
            settings[1] = np.radians(settings[1])
        elif np.abs(settings[1]).max() >= 45 and (settings[1] % 15 == 0).all():
            raise table.error("these look like degrees. Give radians, or call the column 'phase (deg)'.", column=phase)
    return settings


def grid_for(
    settings: np.ndarray, measure: str, domain: tuple[float, float] | None, period: float | None
) -> np.ndarray:
    low, high = domain or ((0, 1) if measure == "fourier" else (settings.min(), settings.max()))
    high = low + period if period else high
    if not high > low:
        raise InputError("All measurements are at one place, so they span no axis. Give one with --domain.")
    cycles = np.abs(settings[0]).max() * (high - low) if measure == "fourier" else 0
    n_points = max(FEWEST_GRID_POINTS, int(np.ceil(POINTS_A_CYCLE * cycles)) + 1)
    check_limit("points a curve", n_points, f"The domain is {low:g} to {high:g}; give the signal's own with --domain.")
    grid = np.linspace(low, high, n_points)
    if measure != "fourier":
        grid = _refined(grid, np.unique(settings[(settings > low) & (settings < high)]))
    check_size(settings.shape[1], len(grid))
    return grid


def _refined(grid: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The grid with the measured places added wherever they crowd into one of its cells."""
    cell = np.searchsorted(grid, places)
    crowded = places[np.bincount(cell, minlength=1)[cell] >= CROWDED]
    crowded = crowded[evenly(len(crowded), MOST_ADDED_POINTS)]
    nearest = grid[np.round((crowded - grid[0]) / (grid[1] - grid[0])).astype(int)]
    return np.union1d(grid, crowded[np.abs(crowded - nearest) > 1e-6 * (grid[1] - grid[0])])


def measurement_rows(dataset: Dataset, measure: str, grid: np.ndarray, period: float | None) -> np.ndarray:
    settings = settings_of(dataset, measure)
    if measure == "fourier":
        return fourier_rows(grid, *settings)
    if period and measure == "points":
        settings = grid[0] + (settings - grid[0]) % period
    slack = 1e-9 * (grid[-1] - grid[0])
    for row in np.flatnonzero(((settings < grid[0] - slack) | (settings > grid[-1] + slack)).any(0))[:1]:
        raise InputError(
            f"{dataset.source}, {dataset.label(row)}: the measurement lies outside the domain, {grid[0]:g} to "
            f"{grid[-1]:g}. Fit with a wider --domain."
        )
    return point_rows(grid, *settings) if measure == "points" else interval_rows(grid, *settings)
