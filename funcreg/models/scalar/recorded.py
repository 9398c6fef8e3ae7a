"""Recorded curves as a predictor."""

from dataclasses import dataclass

import numpy as np

from funcreg.curves.dataset import Dataset, Series
from funcreg.curves.names import resolve
from funcreg.curves.resampling import coverage_of, resample
from funcreg.curves.steps.cycle import check_period
from funcreg.curves.steps.step import Context, Step, learn_steps, replay
from funcreg.curves.trajectories import FEWEST_POINTS, Trajectories
from funcreg.errors import InputError, counted, listing
from funcreg.journal import Journal
from funcreg.models.scalar.curve_space import Familiarity, GapFiller
from funcreg.models.scalar.fields import Field, domain_on, warn_if_noise_is_untold
from funcreg.options.scalars import PredictorOptions

SAME_POINT = 0.01  # of the shortest step: headers this near to a fitted point are that point, rounded
IMPUTATION_STRIDE = 10  # a gap is drawn for every so many draws of beta


@dataclass(frozen=True, kw_only=True)
class RecordedField(Field):
    axis_unit: str
    weights: np.ndarray  # points: a row of A is a curve times these
    filler: GapFiller
    steps: list[Step]
    familiarity: Familiarity | None  # None for the rows of a matrix, which are no sample of curves

    @property
    def lines(self) -> np.ndarray:
        """Where the curves' level is removed, a constant has no effect, so beta is made to average zero."""
        if self.steps and self.steps[-1].removes_level:
            return self.domain.lines[:, 1:]
        return self.domain.lines

    def rows(self, dataset: Dataset) -> np.ndarray:
        values = self._prepared(self.filler.fill(self._recorded(dataset), self.t), dataset)
        is_flat = ~np.isfinite(values).all(1)
        if is_flat.any():
            raise dataset.error("the curve is flat, so it cannot be scaled. Remove it.", is_flat.argmax())
        return values * self.weights

    def warn_of_limits(self, dataset: Dataset, A: np.ndarray, noise_is_known: bool, journal: Journal) -> None:
        if self.measure == "matrix" and not noise_is_known:
            warn_if_noise_is_untold(A, journal)

    def gap_variance(self, dataset: Dataset, beta: np.ndarray) -> np.ndarray:
        beta = beta[::IMPUTATION_STRIDE]
        recorded = self._recorded(dataset)
        variance = np.zeros(len(dataset))
        for row in np.flatnonzero(np.isnan(recorded).any(1)):
            drawn = self._prepared(self.filler.imputations(recorded[row], self.t, len(beta)), dataset)
            errors = ((drawn - drawn.mean(0)) * beta) @ self.weights
            variance[row] = np.mean(errors**2)
        return variance

    def is_unfamiliar(self, A: np.ndarray) -> np.ndarray:
        if self.familiarity is None:
            return super().is_unfamiliar(A)
        return self.familiarity.is_unfamiliar(A / self.weights)

    def _recorded(self, dataset: Dataset) -> np.ndarray:
        return _values_at(self.t, self.axis_unit, dataset, self.function)

    def _prepared(self, values: np.ndarray, dataset: Dataset) -> np.ndarray:
        context = Context(dataset, Journal(quiet=True))
        return replay(self.steps, Trajectories.of_one_channel(self.t, values), context).values[:, 0]


def function_name(dataset: Dataset, name: str) -> str:
    """`x` stands for a table's only function, and a table's unnamed function for any."""
    if len(dataset.series) == 1 and "x" in (name, *dataset.series):
        return next(iter(dataset.series))
    return resolve(name, dataset.series, "function")


def recorded_field(
    name: str, function: str, steps: list[Step], dataset: Dataset, options: PredictorOptions, journal: Journal
) -> RecordedField:
    series = dataset.series[function]
    t = _common_axis(series, function)
    check_period(t, options.period)
    values = _values_at(t, series.axis_unit, dataset, function)
    n_gapped = np.isnan(values).any(1).sum()
    if n_gapped:
        journal.note(f"'{function}' has gaps in {counted(n_gapped, 'curve')}: they are filled from the other curves.")
    filler = GapFiller.learn(values, t)
    filled = Trajectories.of_one_channel(t, filler.fill(values, t))
    prepared, steps = learn_steps(steps, filled, Context(dataset, journal))
    domain = domain_on(t, options.period)
    weights = np.ones(len(t))
    familiarity = None
    if options.measure == "curves":
        weights = domain.weights
        familiarity = Familiarity.learn(np.nan_to_num(prepared.values[:, 0], posinf=0, neginf=0))
    return RecordedField(
        name=name,
        function=function,
        measure=str(options.measure),
        domain=domain,
        axis_label=series.axis_label,
        axis_unit=series.axis_unit,
        weights=weights,
        filler=filler,
        steps=steps,
        familiarity=familiarity,
    )


def _values_at(t: np.ndarray, unit: str, dataset: Dataset, function: str) -> np.ndarray:
    """A function's curves x points on a field's axis, matched by value."""
    series = dataset.series[function_name(dataset, function)]
    if series.t.ndim == 2:
        values = resample(series.t, series.t, series.values[:, None], t, reach=np.diff(t).max())[:, 0]
    else:
        nearest = np.searchsorted((series.t[1:] + series.t[:-1]) / 2, t)
        absent = t[np.abs(series.t[nearest] - t) > SAME_POINT * np.diff(t).min()]
        has_other_unit = series.axis_unit and unit and series.axis_unit.lower() != unit.lower()
        if len(absent) or has_other_unit:
            lacks = f" It lacks {listing(f'{time:g}' for time in absent)}." if len(absent) else ""
            raise dataset.error(
                f"the axis of '{function}' is {_span(series.t, series.axis_unit)}, "
                f"but the fit was made on {_span(t, unit)}.{lacks} Resample the curves to that."
            )
        values = series.values if len(series.t) == len(t) else series.values[:, nearest]
    is_empty = np.isnan(values).all(1)
    if is_empty.any():
        raise dataset.error(f"'{function}' has no values. Remove the row.", is_empty.argmax())
    return values


def _common_axis(series: Series, function: str) -> np.ndarray:
    if series.t.ndim == 1:
        if len(series.t) < FEWEST_POINTS:
            raise InputError(
                f"'{function}' has {counted(len(series.t), 'point')}, and a curve needs at least {FEWEST_POINTS}."
            )
        return series.t
    coverage = coverage_of(series.t, series.values[:, None])
    if coverage.is_sparse or coverage.spans_differ:
        raise InputError(f"The curves of '{function}' are sparse or cover different spans. Put them on one axis first.")
    return np.linspace(np.median(coverage.start), np.median(coverage.end), coverage.n_points.max())


def _span(t: np.ndarray, unit: str) -> str:
    return f"{len(t)} points from {t[0]:g} to {t[-1]:g} {unit}".strip()
