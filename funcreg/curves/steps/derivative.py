"""A derivative along the axis, by central differences."""

import re
from dataclasses import dataclass, replace
from typing import Final, Self

import numpy as np

from funcreg.curves.dataset import with_unit
from funcreg.curves.holes import hole_steps
from funcreg.curves.names import split_unit
from funcreg.curves.runs import along_runs
from funcreg.curves.steps.step import Context, OptionStep, refuse_rotations
from funcreg.curves.trajectories import Trajectories
from funcreg.curves.units import refuse_changed_unit, without_origin
from funcreg.errors import InputError
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions

NAMES = {1: "derivative", 2: "second derivative", 3: "third derivative", 4: "fourth derivative"}
POWERS = {1: "", 2: "²", 3: "³", 4: "⁴"}
ACCURACY: Final = 2  # the order of the differences, at the ends too
_INVERSE_UNIT = re.compile(r"1/(\w+)|(\w+)(?:\^?-1|⁻¹)")  # as wavenumbers have


@dataclass(frozen=True)
class Derivative(OptionStep):
    name = "derivative"
    takes_recordings = True
    order: int
    axis_unit: str = ""

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        return cls(int(options.derivative)) if options.derivative else None

    def learn(self, curves: Trajectories, context: Context) -> Self:
        refuse_rotations(curves, "--derivative")
        if curves.coverage.is_sparse:
            raise InputError("--derivative needs recordings, and these curves are sparse. Leave it out.")
        context.journal.note(f"Each curve is replaced by its {NAMES[self.order]} along {curves.axis_label}.")
        return replace(self, axis_unit=curves.axis_unit)

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        refuse_changed_unit("the axis", self.axis_unit, curves.axis_unit)
        channels = [along_runs(curves.stamps, own, _holes, self._derivative) for own in curves.values.swapaxes(0, 1)]
        labels = [self.relabelled(label) for label in curves.channel_labels]
        # The derivative of an angle does not wrap.
        derived = replace(curves, values=np.stack(channels, axis=1), channel_labels=labels, least_angles={})
        is_empty = np.isnan(derived.values).all((1, 2))
        return derived.without(is_empty, "with too few points for a derivative", context.dataset, context.journal)

    def in_words(self) -> str:
        return f"Each curve was replaced by its {NAMES[self.order]}, from central differences."

    def state(self) -> State:
        return {"order": self.order, "axis_unit": self.axis_unit}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "order", int), entry(state, "axis_unit", str))

    def _derivative(self, t: np.ndarray, values: np.ndarray) -> np.ndarray:
        if len(t) <= max(self.order, ACCURACY):
            return np.full(values.shape, np.nan)
        for _ in range(self.order):
            values = np.gradient(values, t, axis=1, edge_order=ACCURACY)
        return values

    def relabelled(self, label: str) -> str:
        name, unit = split_unit(label)
        name = f"{NAMES[self.order]} of {name}"
        per = without_origin(self.axis_unit)
        if not per:
            return f"{name}, in {unit} per unit of the axis" if unit else name
        power = POWERS[self.order]
        inverse = _INVERSE_UNIT.fullmatch(per)
        if unit:
            return with_unit(name, f"{unit}·{inverse[1] or inverse[2]}{power}" if inverse else f"{unit}/{per}{power}")
        return f"{name} per ({per}){power}" if inverse and power else f"{name} per {per}{power}"


def _holes(t: np.ndarray) -> np.ndarray:
    return np.array(hole_steps(t), int)
