"""Each curve divided by a number of its own, such as body mass."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset, with_unit
from funcreg.curves.names import resolve, split_unit
from funcreg.curves.steps.step import Context, OptionStep, refuse_rotations
from funcreg.curves.trajectories import Trajectories
from funcreg.curves.units import refuse_mixed_units
from funcreg.errors import InputError
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions


@dataclass(frozen=True)
class DivideBy(OptionStep):
    name = "divide"
    takes_recordings = True
    column: str
    unit: str = ""

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        return cls(options.divide_by) if options.divide_by else None

    def learn(self, curves: Trajectories, context: Context) -> Self:
        refuse_rotations(curves, "--divide-by")
        if curves.least_angles:
            raise InputError("--divide-by cannot scale an angle that wraps. Choose the other channels with --value.")
        column = self._column_in(context.dataset)
        context.journal.note(f"Each curve is divided by its '{column}'.")
        return replace(self, column=column, unit=_unit_of(column, context.dataset))

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        dataset = context.dataset
        column = self._column_in(dataset)
        refuse_mixed_units(f"'{column}'", [("the fit", self.unit), ("the new rows", _unit_of(column, dataset))])
        divisor = _divisors(column, dataset)
        labels = [self.relabelled(label) for label in curves.channel_labels]
        divided = replace(curves, values=curves.values / divisor[:, None, None], channel_labels=labels)
        return divided.without(np.isnan(divisor), f"with no '{column}' to divide by", dataset, context.journal)

    def in_words(self) -> str:
        return f"Each curve was divided by its {self.column}."

    def state(self) -> State:
        return {"column": self.column, "unit": self.unit}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "column", str), entry(state, "unit", str))

    def _column_in(self, dataset: Dataset) -> str:
        try:
            return resolve(self.column, dataset.covariates.columns)
        except InputError as error:
            raise InputError(f"--divide-by needs a column with one number for each curve. {error}") from None

    def relabelled(self, label: str) -> str:
        name, unit = split_unit(label)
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
    return numbers
