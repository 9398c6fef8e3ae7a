"""Only some channels of curves that were aligned by all of them."""

from dataclasses import dataclass, replace
from typing import Self

from funcreg.curves.steps.step import Context, Step
from funcreg.curves.timing import TIMING
from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError, listing
from funcreg.numerics.stored import State, entry


@dataclass(frozen=True)
class ChooseChannels(Step):
    name = "channels"
    kept: list[str]  # in the curves' own order
    recorded: list[str]  # that new curves need, to be aligned alike

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        rotation = curves.channels[: curves.n_rotation_channels]
        if self.kept[: len(rotation)] != rotation:
            raise InputError(f"The aligned curves hold a rotation, so --value must keep {listing(rotation)}.")
        positions = [curves.channels.index(name) for name in self.kept]
        return replace(
            curves,
            values=curves.values[:, positions],
            channels=self.kept,
            channel_labels=[curves.channel_labels[position] for position in positions],
            has_timing=curves.has_timing and TIMING in self.kept,
        )

    def state(self) -> State:
        return {"kept": self.kept, "recorded": self.recorded}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "kept", list), entry(state, "recorded", list))
