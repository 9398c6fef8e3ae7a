"""The steps that options ask of a scalar regression's curves. A row stays a row: its cycles are averaged."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset, Series, with_unit
from funcreg.curves.names import split_unit
from funcreg.curves.preparation import prepare_predictor
from funcreg.curves.steps.labels import labels_for
from funcreg.curves.steps.step import Context, Step, replay
from funcreg.curves.steps.where import chosen_new_rows
from funcreg.curves.trajectories import Trajectories, as_recorded
from funcreg.curves.units import is_angular, quantity_of
from funcreg.journal import Journal
from funcreg.models.recordings import series_as, with_only, with_triggers
from funcreg.models.scalar.fields import Field
from funcreg.models.scalar.lags.histories import Lagging
from funcreg.models.scalar.predictors import Predictors
from funcreg.models.scalar.recorded import function_name
from funcreg.options.declaring import flag_of
from funcreg.options.preparation import RecordingOptions

LEAVE_CURVES_AS_THEY_ARE = ("where", "axis_label", "value_label")


@dataclass(frozen=True)
class Prepared:
    functions: list[str]  # one; or all, where they are cut together
    steps: list[Step]
    recorded_axis: np.ndarray | None  # None where the steps resample, and so take any axis


@dataclass(frozen=True)
class Preparation:
    choosing: list[Step]  # of rows
    parts: list[Prepared]
    lagging: Lagging | None = None  # it comes before all steps, so that rows that are not chosen still give a history
    n_replicates: int | None = None  # the rows that there were, if those of each sample were averaged after all steps

    @property
    def steps(self) -> list[Step]:
        return [*self.choosing, *(step for part in self.parts for step in part.steps)]

    @property
    def functions(self) -> list[str]:
        return [function for part in self.parts for function in part.functions]

    def recorded_axis(self, field: Field) -> np.ndarray | None:
        return next((part.recorded_axis for part in self.parts if field.function in part.functions), field.t)

    def label_of(self, field: Field) -> str:
        """Empty where its name says what it is."""
        quantity = quantity_of(field.function, field.unit)
        label = with_unit(quantity, field.unit) if is_angular(field.unit) else quantity
        recorded = label
        for part in self.parts:
            if field.function in part.functions:
                for step in part.steps:
                    label = step.relabelled(label)
        if label != recorded:
            return label
        return "" if quantity == field.function else re.sub(r"\bx\b", quantity, field.shared_name)

    def of_new(self, dataset: Dataset, journal: Journal) -> Dataset:
        dataset = chosen_new_rows(self.choosing, dataset, journal)
        if not self.parts:
            return dataset
        series = {name: series_as(name, function_name(dataset, name), dataset) for name in self.functions}
        dataset = with_triggers(replace(dataset, series=series), dataset, self.steps)
        for part in self.parts:
            own = replace(dataset, series={name: dataset.series[name] for name in part.functions})
            own = with_triggers(own, dataset, part.steps)
            is_empty = np.any([np.isnan(series.values).all(1) for series in own.series.values()], axis=0)
            if is_empty.any():
                raise dataset.error("the curve has no values. Remove the row.", is_empty.argmax())
            curves = replay(part.steps, as_recorded(own, part.functions), Context(own, journal))
            dataset = _with_curves(dataset, curves)
        return dataset


def stated_steps(options: RecordingOptions) -> Iterator[str]:
    """The flags of those that change the curves."""
    for own in fields(options):
        if getattr(options, own.name) and own.name not in LEAVE_CURVES_AS_THEY_ARE:
            yield flag_of(own.name)


def prepared_functions(
    dataset: Dataset, functions: list[str], options: RecordingOptions, journal: Journal
) -> tuple[Dataset, list[Prepared]]:
    if not (any(stated_steps(options)) or dataset.starts_anywhere):
        return dataset, []
    parts = []
    for together in [functions] if options.cut else [[function] for function in functions]:
        curves, steps = prepare_predictor(with_only(together, dataset, options.cut), together, options, journal)
        parts.append(Prepared(together, steps, kept_axis(dataset.series[together[0]], curves, options)))
        dataset = _with_curves(dataset, curves)
    if options.cut:
        journal.note("A recording has one response, so its cycles are averaged into one curve.")
    return with_only(functions, dataset, cut=None), parts


def kept_axis(recorded: Series, curves: Trajectories, options: RecordingOptions) -> np.ndarray | None:
    """The axis as it was recorded, unless the steps have resampled it."""
    if recorded.t.ndim > 1 or options.cut or options.normalise:
        return None
    return recorded.t if np.isin(curves.stamps, recorded.t).all() else None


def labelled(predictors: Predictors, preparation: Preparation, options: RecordingOptions) -> Predictors:
    shared = {field.shared_name: field for field in predictors.fields}
    labels = labels_for(list(shared), options.value_label) or map(preparation.label_of, shared.values())
    by_name = dict(zip(shared, labels))
    relabelled = [
        replace(field, axis_label=options.axis_label or field.axis_label, value_label=by_name[field.shared_name])
        for field in predictors.fields
    ]
    return replace(predictors, fields=relabelled)


def _with_curves(dataset: Dataset, curves: Trajectories) -> Dataset:
    """The rows that are left, with these series in place of the recorded ones, whose units they still name."""
    rows = curves.rows_read
    dataset = dataset.take(np.unique(rows))
    axis_name = split_unit(curves.axis_label)[0] if curves.axis_unit else curves.axis_label
    series = dict(dataset.series)
    for name, values in zip(curves.channels, curves.values.swapaxes(0, 1)):
        if curves.cycles is not None:
            values = pd.DataFrame(values).groupby(rows).mean().to_numpy()
        series[name] = Series(
            t=curves.stamps, values=values, axis_name=axis_name, axis_unit=curves.axis_unit, unit=series[name].unit
        )
    return replace(dataset, series=series)
