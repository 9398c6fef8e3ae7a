"""Curves that `align` has prepared, as the data of a further analysis."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from funcreg.curves.cycles import CycleColumns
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
    cycles: CycleColumns | None  # where they were cut from recordings

    def take(self, rows: np.ndarray) -> "Aligned":
        return replace(self, curves=replace(self.curves.take(rows), rows=None))

    def still_to_apply(self, options: PreparationOptions) -> PreparationOptions:
        # A second --between would forget the holes that the first one left.
        allowed = [name for name in LATER_OPTIONS if name != "between" or name not in self.options]
        self.refuse_other_options(options, allowed)
        return PreparationOptions(**{name: getattr(options, name) for name in self._not_yet_applied(options)})

    def refuse_other_options(self, options: PreparationOptions, allowed: Sequence[str] = ()) -> None:
        for name, value in self._not_yet_applied(options).items():
            if name not in allowed:
                raise InputError(
                    f"{flag_of(name)} {value} was not given when the curves went through align, and cannot be added "
                    "now. Start again from the recorded curves."
                )

    def _not_yet_applied(self, options: PreparationOptions) -> dict[str, str]:
        """To repeat what was stated does no harm."""
        return {name: value for name, value in stated(options).items() if self.options.get(name) != value}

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

    aligned: Aligned

    @abstractmethod
    def as_dataset(self, journal: Journal) -> Dataset: ...


def stated(options: PreparationOptions) -> dict[str, str]:
    defaults = PreparationOptions()
    given = {name: getattr(options, name) for name in options.declared()}
    return {name: _as_text(value) for name, value in given.items() if value != getattr(defaults, name)}


def prepare_aligned(
    dataset: Dataset, aligned: Aligned, order: Sequence[type[OptionStep]], options: PreparationOptions, journal: Journal
) -> tuple[Trajectories, list[Step]]:
    """The steps that made the curves are kept, for new curves. The options are those that are still to apply."""
    curves = aligned.curves
    asked: list[Step | None] = [kind.asked_for(options) for kind in order[order.index(Align) :]]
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
    """As on a command line, and the same for 100 and 100.0."""
    if isinstance(value, list | tuple):
        return " ".join(map(_as_text, value))
    return f"{value:.15g}" if isinstance(value, int | float) else str(value)
