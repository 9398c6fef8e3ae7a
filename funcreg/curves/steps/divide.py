"""Each curve divided by a number of its own, such as body mass."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset, with_unit
from funcreg.curves.likely_codes import refuse_missing_code
from funcreg.curves.names import resolve, split_unit
from funcreg.curves.steps.step import Context, OptionStep, refuse_rotations
from funcreg.curves.trajectories import Trajectories
from funcreg.curves.units import is_angular, refuse_changed_unit, refuse_mixed_units
from funcreg.errors import InputError, listing
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions


@dataclass(frozen=True)
class DivideBy(OptionStep):
    name = "divide"
    takes_recordings = True
    column: str
    unit: str = ""
    channel_units: tuple[str, ...] = ()  # before the division
    angles: tuple[str, ...] = ()  # the channels that it leaves alone

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        return cls(options.divide_by) if options.divide_by else None

    def learn(self, curves: Trajectories, context: Context) -> Self:
        refuse_rotations(curves, "--divide-by")
        column = self._column_in(context.dataset)
        units = [split_unit(label)[1] for label in curves.channel_labels]
        angles = [
            name
            for channel, (name, unit) in enumerate(zip(curves.channels, units))
            if is_angular(unit) or channel in curves.least_angles
        ]
        if len(angles) < len(units):
            context.journal.note(f"Each curve is divided by its '{column}'.")
        if angles:
            context.journal.note(f"Not divided by '{column}', being angles: {listing(angles)}.")
        unit = _unit_of(column, context.dataset)
        return replace(self, column=column, unit=unit, channel_units=tuple(units), angles=tuple(angles))

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        for fitted, label in zip(self.channel_units, curves.channel_labels):
            name, unit = split_unit(label)
            refuse_changed_unit(f"'{name}'", fitted, unit)
        is_angle = np.isin(curves.channels, self.angles)
        if is_angle.all():
            return curves
        dataset = context.dataset
        column = self._column_in(dataset)
        refuse_mixed_units(f"'{column}'", [("the fit", self.unit), ("the new rows", _unit_of(column, dataset))])
        divisor = _divisors(column, dataset)
        labels = [label if stays else self.relabelled(label) for label, stays in zip(curves.channel_labels, is_angle)]
        values = curves.values / np.where(is_angle[:, None], 1, divisor[:, None, None])
        divided = replace(curves, values=values, channel_labels=labels)
        return divided.without(np.isnan(divisor), f"with no '{column}' to divide by", dataset, context.journal)

    def in_words(self) -> str:
        if len(self.angles) == len(self.channel_units):
            return ""
        return f"Each curve{', but for its angles,' if self.angles else ''} was divided by its {self.column}."

    def state(self) -> State:
        return {
            "column": self.column,
            "unit": self.unit,
            "channel_units": list(self.channel_units),
            "angles": list(self.angles),
        }

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(
            column=entry(state, "column", str),
            unit=entry(state, "unit", str),
            channel_units=tuple(entry(state, "channel_units", list)),
            angles=tuple(entry(state, "angles", list)),
        )

    def _column_in(self, dataset: Dataset) -> str:
        try:
            return resolve(self.column, dataset.covariates.columns)
        except InputError as error:
            raise InputError(f"--divide-by needs a column with one number for each curve. {error}") from None

    def relabelled(self, label: str) -> str:
        name, unit = split_unit(label)
        if is_angular(unit):
            return label
        divisor, _ = split_unit(self.column)
        if unit and self.unit:
            return with_unit(f"{name} / {divisor}", f"{unit}/{self.unit}")
        return f"{label} / {divisor}"


def _unit_of(column: str, dataset: Dataset) -> str:
    return dataset.units.get(column) or split_unit(column)[1]


def _divisors(column: str, dataset: Dataset) -> np.ndarray:
    cells = dataset.covariates[column]
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float)
    is_unusable = cells.notna().to_numpy() & (~np.isfinite(numbers) | (numbers == 0))
    if is_unusable.any():
        row = is_unusable.argmax()
        raise dataset.error(f"'{column}' is {cells.iloc[row]}, which --divide-by cannot divide by. Correct it.", row)
    refuse_missing_code(numbers[:, None], dataset, column)
    return numbers
