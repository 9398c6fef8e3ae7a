"""A functional predictor: from a table's curves or measurements to rows of the observation matrix A."""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.curves.dataset import Dataset, Series
from funcreg.curves.names import resolve
from funcreg.curves.resampling import coverage_of, resample
from funcreg.curves.steps.cycles import check_period
from funcreg.errors import InputError, counted, listing
from funcreg.formula.functions import Step
from funcreg.journal import Journal
from funcreg.models.scalar.curve_space import Familiarity, GapFiller
from funcreg.models.scalar.measurements import grid_for, measurement_columns, measurement_rows, settings_of
from funcreg.numerics.quadrature import trapezoid_weights
from funcreg.numerics.random_walk import RandomWalk
from funcreg.options.scalars import PredictorOptions


@dataclass(frozen=True)
class Field:
    name: str  # of its coefficient curve
    function: str  # the recorded curves that it takes
    measure: str
    t: np.ndarray  # points: the grid of beta
    period: float | None
    steps: list[Step]
    axis_label: str = "t"
    axis_unit: str = ""
    filler: GapFiller | None = None
    familiarity: Familiarity | None = None

    @property
    def walk(self) -> RandomWalk:
        return RandomWalk.on(self.t, self.period)

    @property
    def lines(self) -> np.ndarray:
        """The unpenalised curves. After snv or msc a constant has no effect, so beta is made to average zero."""
        is_levelled = bool(self.steps) and self.steps[-1].name in ("snv", "msc")
        return self.walk.lines[:, is_levelled:]

    @property
    def weights(self) -> np.ndarray:
        return trapezoid_weights(self.t, self.period) if self.measure == "curves" else np.ones(len(self.t))

    def rows(self, dataset: Dataset) -> np.ndarray:
        """A, rows x points."""
        if self.filler is None:
            return measurement_rows(dataset, self.measure, self.t, self.period)
        values = self._preprocessed(self.filler.fill(self.recorded(dataset), self.t))
        for row in np.flatnonzero(~np.isfinite(values).all(1))[:1]:
            raise InputError(
                f"{dataset.source}, {dataset.label(row)}: the curve is flat, so it cannot be scaled. Remove it."
            )
        return values * self.weights

    def gap_variance(self, dataset: Dataset, beta: np.ndarray) -> np.ndarray:
        """For each row, the variance that its gaps leave in the integral, given some draws of beta."""
        variance = np.zeros(len(dataset))
        if self.filler is not None:
            recorded = self.recorded(dataset)
            for row in np.flatnonzero(np.isnan(recorded).any(1)):
                drawn = self._preprocessed(self.filler.imputations(recorded[row], self.t, len(beta)))
                variance[row] = np.mean((((drawn - drawn.mean(0)) * beta) @ self.weights) ** 2)
        return variance

    def is_unfamiliar(self, rows: np.ndarray) -> np.ndarray:
        return self.familiarity.is_unfamiliar(rows / self.weights) if self.familiarity else np.zeros(len(rows), bool)

    def recorded(self, dataset: Dataset) -> np.ndarray:
        """The function's values on this field's axis, matched by value."""
        series = function_in(dataset, self.function)
        if series.t.ndim == 2:
            values = resample(series.t, series.t, series.values[:, None], self.t, np.diff(self.t).max())[:, 0]
        else:
            nearest = np.searchsorted((series.t[1:] + series.t[:-1]) / 2, self.t)
            is_absent = np.abs(series.t[nearest] - self.t) > 0.01 * np.diff(self.t).min()
            has_other_unit = (
                bool(series.axis_unit and self.axis_unit) and series.axis_unit.lower() != self.axis_unit.lower()
            )
            if is_absent.any() or has_other_unit:
                lacks = f" It lacks {listing(f'{time:g}' for time in self.t[is_absent])}." * bool(is_absent.any())
                raise InputError(
                    f"{dataset.source}: the axis of '{self.function}' is {_span(series.t, series.axis_unit)}, "
                    f"but the fit was made on {_span(self.t, self.axis_unit)}.{lacks} Resample the curves to that."
                )
            values = series.values if len(series.t) == len(self.t) else series.values[:, nearest]
        for row in np.flatnonzero(np.isnan(values).all(1))[:1]:
            raise InputError(
                f"{dataset.source}, {dataset.label(row)}: '{self.function}' has no values. Remove the row."
            )
        return values

    def _preprocessed(self, values: np.ndarray) -> np.ndarray:
        for step in self.steps:
            values = step.apply(values, self.t)
        return values


def function_in(dataset: Dataset, name: str) -> Series:
    return dataset.series[function_name(dataset, name)]


def function_name(dataset: Dataset, name: str) -> str:
    """`x` stands for a table's only function, and a table's unnamed function for any."""
    if len(dataset.series) == 1 and "x" in (name, *dataset.series):
        return next(iter(dataset.series))
    return resolve(name, dataset.series, "function")


def measured_field(dataset: Dataset, measure: str, options: PredictorOptions) -> Field:
    grid = grid_for(settings_of(dataset, measure), measure, options.domain, options.period)
    axis_label = measurement_columns(dataset, measure)[0] if measure == "points" else "t"
    return Field("x", "x", measure, grid, options.period, [], axis_label)


def recorded_field(
    name: str, function: str, steps: list[Step], dataset: Dataset, measure: str, period: float | None, journal: Journal
) -> Field:
    series = dataset.series[function]
    field = Field(
        name, function, measure, _common_axis(series, function), period, [], series.axis_label, series.axis_unit
    )
    check_period(field.t, period)
    values = field.recorded(dataset)
    if n_gapped := np.isnan(values).any(1).sum():
        journal.note(f"'{function}' has gaps in {counted(n_gapped, 'curve')}: they are filled from the other curves.")
    filler = GapFiller.learn(values, field.t)
    values, learned = filler.fill(values, field.t), []
    for step in steps:
        learned.append(step.learned(np.nan_to_num(values, posinf=0, neginf=0), field.t))
        values = learned[-1].apply(values, field.t)
    familiarity = Familiarity.learn(np.nan_to_num(values, posinf=0, neginf=0)) if measure == "curves" else None
    return replace(field, steps=learned, filler=filler, familiarity=familiarity)


def _common_axis(series: Series, function: str) -> np.ndarray:
    if series.t.ndim == 1:
        if len(series.t) < 4:
            raise InputError(f"'{function}' has {counted(len(series.t), 'point')}, and a curve needs at least 4.")
        return series.t
    coverage = coverage_of(series.t, series.values[:, None])
    if coverage.is_sparse or coverage.spans_differ:
        raise InputError(f"The curves of '{function}' are sparse or cover different spans. Put them on one axis first.")
    return np.linspace(np.median(coverage.start), np.median(coverage.end), coverage.n_points.max())


def _span(t: np.ndarray, unit: str) -> str:
    return f"{len(t)} points from {t[0]:g} to {t[-1]:g} {unit}".strip()
