"""Recorded curves as a predictor."""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.curves.dataset import Dataset, Series
from funcreg.curves.holes import continuity_of
from funcreg.curves.names import resolve
from funcreg.curves.resampling import coverage_of, resample
from funcreg.curves.steps.cycle import check_period
from funcreg.curves.steps.step import Context, Step, learn_steps, replay
from funcreg.curves.trajectories import FEWEST_POINTS, Trajectories
from funcreg.curves.units import refuse_changed_unit, seconds_in, two_that_differ
from funcreg.curves.windows import holes_between
from funcreg.errors import InputError, counted, listing
from funcreg.journal import Journal
from funcreg.models.scalar.curve_space import Familiarity, GapFiller
from funcreg.models.scalar.fields import Field, domain_on, warn_if_noise_is_untold
from funcreg.models.scalar.shifts import SAME_POINT, nearest_points, unshifted
from funcreg.options.scalars import PredictorOptions

IMPUTATION_STRIDE = 10  # a gap is drawn for every so many draws of beta
# A recording may lose its ends now and then, as a scan does. Beyond these shares, the curves differ in length.
LONGEST_MISSING_ENDS = 0.25  # of the axis, in any one curve
MOST_CURVES_CUT_SHORT = 0.4
_NORMALISE = (
    "If the curves differ in length, normalise them with --normalise time, or keep the span that they share with "
    "--between. If a curve is zero after its end, write the zeros."
)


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

    def received(self, dataset: Dataset, recorded_axis: np.ndarray | None, journal: Journal) -> Dataset:
        name = function_name(dataset, self.function)
        series = dataset.series[name]
        refuse_changed_unit(f"'{self.function}'", self.unit, series.unit)
        if not seconds_in(self.axis_unit):  # a step may yet convert a time
            refuse_changed_unit("the axis", self.axis_unit, series.axis_unit)
        if recorded_axis is None:
            return dataset
        return replace(dataset, series=dataset.series | {name: unshifted(series, recorded_axis, journal)})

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
        values = _values_at(self.t, self.axis_unit, dataset, self.function)
        _refuse_long_missing_ends(values, self.t, dataset, self.function)
        return values

    def _prepared(self, values: np.ndarray, dataset: Dataset) -> np.ndarray:
        context = Context(dataset, Journal(quiet=True))
        return replay(self.steps, Trajectories.of_one_channel(self.t, values, self.omitted), context).values[:, 0]


def function_name(dataset: Dataset, name: str) -> str:
    """`x` stands for a table's only function, and a table's unnamed function for any."""
    if len(dataset.series) == 1 and "x" in (name, *dataset.series):
        return next(iter(dataset.series))
    return resolve(name, dataset.series, "function")


def recorded_field(
    name: str, function: str, steps: list[Step], dataset: Dataset, options: PredictorOptions, journal: Journal
) -> RecordedField:
    series = dataset.series[function]
    t, values = _on_the_seen_axis(dataset, function, options.period, journal)
    _refuse_different_lengths(values, t, dataset, function)
    n_gapped = np.isnan(values).any(1).sum()
    if n_gapped:
        journal.note(f"'{function}' has gaps in {counted(n_gapped, 'curve')}: they are filled from the other curves.")
    filler = GapFiller.learn(values, t)
    omitted = holes_between(options.windows, t)
    filled = Trajectories.of_one_channel(t, filler.fill(values, t), omitted)
    if min(len(t[window]) for window in filled.windows) < FEWEST_POINTS:
        raise InputError(f"'{function}' has values at under {FEWEST_POINTS} points of a window. Widen --between.")
    prepared, steps = learn_steps(steps, filled, Context(dataset, journal))
    domain = domain_on(t, options.period, omitted)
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
        unit=series.unit,
        weights=weights,
        filler=filler,
        steps=steps,
        familiarity=familiarity,
    )


def _on_the_seen_axis(
    dataset: Dataset, function: str, period: float | None, journal: Journal
) -> tuple[np.ndarray, np.ndarray]:
    """The axis, and the curves x points on it.

    Points that no curve has stay as gaps where they are few, and are left out at the ends and in a hole.
    """
    series = dataset.series[function]
    t = _common_axis(series, function)
    check_period(t, period)
    values = _values_at(t, series.axis_unit, dataset, function)
    seen = t[~np.isnan(values).all(0)]
    is_kept = (t >= seen[0]) & (t <= seen[-1])
    for low, high in continuity_of(seen).holes:
        is_kept &= (t <= low) | (t >= high)
    if is_kept.all():
        return t, values
    journal.warn(
        f"Left out {counted((~is_kept).sum(), 'point')} of '{function}' at which no curve has a value: "
        f"{listing(f'{time:g}' for time in t[~is_kept])}."
    )
    return t[is_kept], values[:, is_kept]


def _refuse_different_lengths(values: np.ndarray, t: np.ndarray, dataset: Dataset, function: str) -> None:
    if len(t) < FEWEST_POINTS:
        raise InputError(f"'{function}' has values at {counted(len(t), 'point')}, and needs at least {FEWEST_POINTS}.")
    if not np.isnan(values[:, [0, -1]]).any():
        return
    stops_short = coverage_of(t, values[:, None]).stops_short
    if stops_short.mean() > MOST_CURVES_CUT_SHORT:
        raise dataset.error(
            f"{stops_short.sum():,} of the {len(values):,} curves of '{function}' start late or end early, and to "
            f"fill them in would invent what was not recorded. {_NORMALISE}"
        )
    _refuse_long_missing_ends(values, t, dataset, function)


def _refuse_long_missing_ends(values: np.ndarray, t: np.ndarray, dataset: Dataset, function: str) -> None:
    """One missing point is always a gap, however much of a short or uneven axis it covers."""
    for row in np.flatnonzero(np.isnan(values[:, [0, -1]]).any(1)):
        first, last = np.flatnonzero(~np.isnan(values[row]))[[0, -1]]
        n_missing = len(t) - (last - first + 1)
        missing_share = 1 - (t[last] - t[first]) / (t[-1] - t[0])
        if n_missing > 1 and missing_share > LONGEST_MISSING_ENDS:
            raise dataset.error(
                f"'{function}' runs only from {t[first]:g} to {t[last]:g} of {t[0]:g} to {t[-1]:g}, and to fill in "
                f"the rest would invent it. {_NORMALISE}",
                row,
            )


def _values_at(t: np.ndarray, unit: str, dataset: Dataset, function: str) -> np.ndarray:
    """A function's curves x points on a field's axis, matched by value."""
    series = dataset.series[function_name(dataset, function)]
    has_other_origin = " since" in unit and series.axis_unit not in ("", unit)
    if two_that_differ([("the data", series.axis_unit), ("the fit", unit)]):
        raise dataset.error(f"the axis is in {series.axis_unit}, but the fit was made in {unit}. Convert it.")
    if series.t.ndim == 2:
        step_at_the_ends = np.diff(t)[[0, -1]].max()
        values = resample(series.t, series.t, series.values[:, None], t, reach=step_at_the_ends)[:, 0]
    else:
        nearest = nearest_points(series.t, t)
        absent = t[np.abs(series.t[nearest] - t) > SAME_POINT * np.diff(t).min()]
        if len(absent) or has_other_origin:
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
    if coverage.is_sparse:
        raise InputError(f"The curves of '{function}' are sparse. Put them on one axis first.")
    if coverage.stops_short.mean() > MOST_CURVES_CUT_SHORT:
        raise InputError(f"The curves of '{function}' cover different spans. {_NORMALISE}")
    return np.linspace(np.median(coverage.start), np.median(coverage.end), coverage.n_points.max())


def _span(t: np.ndarray, unit: str) -> str:
    return f"{len(t)} points from {t[0]:g} to {t[-1]:g} {unit}".strip()
