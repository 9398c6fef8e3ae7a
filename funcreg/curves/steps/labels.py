"""The user's own words for the axis and the values; and channels' names without a unit that no longer holds."""

from dataclasses import dataclass, replace
from typing import Self

from funcreg.curves.dataset import with_unit
from funcreg.curves.names import split_unit
from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.timing import TIMING
from funcreg.curves.trajectories import Trajectories
from funcreg.curves.units import refuse_changed_unit
from funcreg.errors import InputError, counted, listing
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions


@dataclass(frozen=True)
class Relabel(OptionStep):
    name = "labels"
    axis_label: str  # empty to keep it
    value_labels: tuple[str, ...]  # as stated; once learned, one for each channel
    changes_units: bool = False
    recorded_channels: tuple[str, ...] = ()  # their names in the data
    replaced: tuple[str, ...] = ()  # the labels of the axis and the channels, whose units new curves must share

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        changes_units = bool(options.derivative or options.divide_by)
        is_asked = options.axis_label or options.value_label or changes_units
        return cls(options.axis_label or "", options.value_label, changes_units) if is_asked else None

    def learn(self, curves: Trajectories, context: Context) -> Self:
        # The values' label is not the timing's, unless that is all there is.
        n_values = curves.n_measured or 1
        labels = labels_for(curves.channels[:n_values], self.value_labels) or curves.channel_labels[:n_values]
        timing_labels = curves.channel_labels[n_values:]
        axis_unit = split_unit(self.axis_label)[1]
        if timing_labels and axis_unit:
            timing_labels = [with_unit(TIMING, axis_unit)]
        return replace(
            self,
            value_labels=(*labels, *timing_labels),
            recorded_channels=tuple(curves.channels[: curves.n_measured]),
            replaced=(curves.axis_label, *curves.channel_labels),
        )

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        for fitted, new in zip(self.replaced, [curves.axis_label, *curves.channel_labels]):
            name, unit = split_unit(fitted)
            refuse_changed_unit(f"'{name}'", unit, split_unit(new)[1])
        bare = [split_unit(channel)[0] for channel in curves.channels]
        # The brackets of `knee (left)` and `knee (right)` hold no unit.
        channels = bare if self.changes_units and len(set(bare)) == len(bare) else curves.channels
        return replace(
            curves,
            axis_label=self.axis_label or curves.axis_label,
            channels=channels,
            channel_labels=list(self.value_labels),
        )

    def state(self) -> State:
        return {
            "axis_label": self.axis_label,
            "value_labels": list(self.value_labels),
            "changes_units": self.changes_units,
            "recorded_channels": list(self.recorded_channels),
            "replaced": list(self.replaced),
        }

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(
            axis_label=entry(state, "axis_label", str),
            value_labels=tuple(entry(state, "value_labels", list)),
            changes_units=entry(state, "changes_units", bool),
            recorded_channels=tuple(entry(state, "recorded_channels", list)),
            replaced=tuple(entry(state, "replaced", list)),
        )


def labels_for(channels: list[str], stated: tuple[str, ...]) -> list[str]:
    """One label serves several channels with their names before it."""
    if len(stated) in (0, len(channels)):
        return list(stated)
    if len(stated) == 1:
        return [f"{split_unit(channel)[0]}: {stated[0]}" for channel in channels]
    raise InputError(
        f"--value-label is given {len(stated)} times for {counted(len(channels), 'channel')}: {listing(channels)}. "
        "Give it once, or once for each."
    )
