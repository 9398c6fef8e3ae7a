"""An unknown signal as a predictor, where each row is one linear measurement of it."""

from dataclasses import dataclass

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.errors import InputError
from funcreg.journal import Journal
from funcreg.limits import check_limit, check_size
from funcreg.models.scalar.fields import Field, domain_on, warn_if_noise_is_untold
from funcreg.models.scalar.measurements import measurement_columns, settings_of
from funcreg.numerics.linear import evenly
from funcreg.numerics.quadrature import fourier_rows, interval_rows, point_rows
from funcreg.options.scalars import PredictorOptions

FEWEST_GRID_POINTS = 201
POINTS_A_CYCLE = 12  # of the highest frequency
CROWDED = 5  # measurements in one cell of the grid, which then gets their places added
MOST_ADDED_POINTS = 1000
ON_THE_GRID = 1e-6  # of a cell
EDGE_ROUNDING = 1e-9  # of the domain
SAME_PHASE = 1e-3  # radians
CROWDED_START = 0.02  # of the domain


@dataclass(frozen=True, kw_only=True)
class MeasuredField(Field):
    period: float | None

    def rows(self, dataset: Dataset) -> np.ndarray:
        grid = self.t
        settings = settings_of(dataset, self.measure)
        if self.measure == "fourier":
            return fourier_rows(grid, *settings)
        if self.period and self.measure == "points":
            settings = grid[0] + (settings - grid[0]) % self.period
        slack = EDGE_ROUNDING * (grid[-1] - grid[0])
        is_outside = ((settings < grid[0] - slack) | (settings > grid[-1] + slack)).any(0)
        if is_outside.any():
            raise dataset.error(
                f"the measurement lies outside the domain, {grid[0]:g} to {grid[-1]:g}. Fit with a wider --domain.",
                is_outside.argmax(),
            )
        return point_rows(grid, *settings) if self.measure == "points" else interval_rows(grid, *settings)

    def warn_of_limits(self, dataset: Dataset, A: np.ndarray, noise_is_known: bool, journal: Journal) -> None:
        settings = settings_of(dataset, self.measure)
        if self.measure == "fourier":
            frequency, phase = settings
            phases = phase[frequency != 0]
            if np.abs(np.sin(phases - phases[:1])).max(initial=0) < SAME_PHASE:
                journal.warn(
                    "All measurements have one phase, so half of the signal may be unmeasured; the band is wide for it."
                )
            if not noise_is_known:
                warn_if_noise_is_untold(A, journal)
        elif np.median(settings) - settings.min() < CROWDED_START * np.ptp(self.t):
            journal.warn(
                "Half of the measurements crowd into the start of the axis, where a quick change may pass for noise. "
                "Give the logarithm of the axis instead."
            )


def measured_field(dataset: Dataset, options: PredictorOptions) -> MeasuredField:
    measure = str(options.measure)
    grid = _grid(settings_of(dataset, measure), options)
    return MeasuredField(
        name="x",
        function="x",
        measure=measure,
        domain=domain_on(grid, options.period),
        axis_label=measurement_columns(dataset, measure)[0] if measure == "points" else "t",
        period=options.period,
    )


def _grid(settings: np.ndarray, options: PredictorOptions) -> np.ndarray:
    is_fourier = options.measure == "fourier"
    default_ends = (0, 1) if is_fourier else (settings.min(), settings.max())
    low, high = options.domain or default_ends
    if options.period:
        high = low + options.period
    if not high > low:
        raise InputError("All measurements are at one place, so they span no axis. Give one with --domain.")
    n_cycles = np.abs(settings[0]).max() * (high - low) if is_fourier else 0
    n_points = max(FEWEST_GRID_POINTS, int(np.ceil(POINTS_A_CYCLE * n_cycles)) + 1)
    check_limit("points a curve", n_points, f"The domain is {low:g} to {high:g}; give the signal's own with --domain.")
    grid = np.linspace(low, high, n_points)
    if not is_fourier:
        grid = _refined(grid, np.unique(settings[(settings > low) & (settings < high)]))
    check_size(settings.shape[1], len(grid))
    return grid


def _refined(grid: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The grid with the measured places added wherever they crowd into one of its cells."""
    step = grid[1] - grid[0]
    cell = np.searchsorted(grid, places)
    crowded = places[np.bincount(cell, minlength=1)[cell] >= CROWDED]
    crowded = crowded[evenly(len(crowded), MOST_ADDED_POINTS)]
    nearest = grid[np.round((crowded - grid[0]) / step).astype(int)]
    return np.union1d(grid, crowded[np.abs(crowded - nearest) > ON_THE_GRID * step])
