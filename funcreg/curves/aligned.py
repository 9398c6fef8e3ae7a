"""Curves that `align` has prepared, as the data of a further analysis."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from funcreg.curves.dataset import Dataset, Series
from funcreg.curves.names import split_unit
from funcreg.curves.steps.align import Align
from funcreg.curves.steps.choose_channels import ChooseChannels
from funcreg.curves.steps.labels import Relabel
from funcreg.curves.steps.step import Context, OptionStep, Step, learn_steps
from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError
from funcreg.journal import Journal
from funcreg.options.curves import PreparationOptions
from funcreg.options.declaring import flag_of

# The options that may follow an alignment. Any other would treat the timing as a measured value.
LATER_OPTIONS = ("where", "between", "axis_label", "value_label")


@dataclass(frozen=True, kw_only=True)
class Aligned:
    curves: Trajectories
    steps: list[Step]  # that made them from the recorded curves
    options: dict[str, str]  # that were stated, as text

    def take(self, rows: np.ndarray) -> "Aligned":
        extents = {name: values[rows] for name, values in self.curves.extents.items()}
        return replace(self, curves=replace(self.curves, values=self.curves.values[rows], extents=extents))

    def series(self) -> dict[str, Series]:
        curves = self.curves
        axis_name, axis_unit = split_unit(curves.axis_label)
        return {
            name: Series(
                t=curves.t,
                values=curves.values[:, channel],
                axis_name=axis_name,
                axis_unit=axis_unit,
                unit=split_unit(curves.channel_labels[channel])[1],
            )
            for channel, name in enumerate(curves.channels)
        }


class HoldsAligned(ABC):
    """A result that the readers take as data."""

    @abstractmethod
    def as_dataset(self, journal: Journal) -> Dataset: ...


def stated(options: PreparationOptions) -> dict[str, str]:
    defaults = PreparationOptions()
    given = {name: getattr(options, name) for name in options.declared()}
    return {name: _as_text(value) for name, value in given.items() if value != getattr(defaults, name)}


def refuse_other_preparation(aligned: Aligned, options: PreparationOptions, allowed: Sequence[str] = ()) -> None:
    """To repeat what was stated does no harm."""
    for name, value in stated(options).items():
        if name not in allowed and aligned.options.get(name) != value:
            raise InputError(
                f"{flag_of(name)} {value} was not given when the curves went through align, and cannot be added now. "
                "Start again from the recorded curves."
            )


def prepare_aligned(
    dataset: Dataset, aligned: Aligned, order: Sequence[type[OptionStep]], options: PreparationOptions, journal: Journal
) -> tuple[Trajectories, list[Step]]:
    """The steps that made the curves are kept, for new curves. Only those that may follow aligning are added."""
    refuse_other_preparation(aligned, options, LATER_OPTIONS)
    curves = aligned.curves
    later = {name: getattr(options, name) for name in stated(options) if name in LATER_OPTIONS}
    asked: list[Step | None] = [kind.asked_for(PreparationOptions(**later)) for kind in order[order.index(Align) :]]
    kept = [name for name in curves.channels if name in dataset.series]
    if kept != curves.channels:
        asked.insert(0, ChooseChannels(kept, recorded=curves.channels[: curves.n_measured]))
    curves, added = learn_steps([step for step in asked if step], curves, Context(dataset, journal))
    return curves, aligned.steps + added


def recorded_channels(curves: Trajectories, steps: Sequence[Step]) -> list[str]:
    """Those that new curves need, to be prepared as these were."""
    for step in steps:
        if isinstance(step, ChooseChannels):
            return step.recorded
        if isinstance(step, Relabel):
            return list(step.recorded_channels)
    return curves.channels[: curves.n_measured]


def _as_text(value: object) -> str:
    """The same for 100 and 100.0."""
    return f"{value:.15g}" if isinstance(value, int | float) else str(value)
