"""A little of one recording, which a step keeps so that the report can show what it did."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from funcreg.numerics.stored import State

MOST_EXCERPT_POINTS = 4000


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    recording: str  # as a message names it
    axis_label: str
    value_label: str
    t: np.ndarray  # points
    values: np.ndarray  # versions x points, such as raw and filtered

    def state(self) -> State:
        return {
            "recording": self.recording,
            "axis_label": self.axis_label,
            "value_label": self.value_label,
            "t": self.t,
            "values": self.values,
        }

    @staticmethod
    def restored(state: dict[str, Any]) -> "Excerpt":
        return Excerpt(
            recording=state["recording"],
            axis_label=state["axis_label"],
            value_label=state["value_label"],
            t=state["t"],
            values=state["values"],
        )
