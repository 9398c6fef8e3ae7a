"""One trial, as the reader of a laboratory format gives it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

COORDINATES = ("X", "Y", "Z")
UNLABELLED_NOTE = "Markers that have no label are left out."


@dataclass(frozen=True, kw_only=True)
class Channel:
    name: str
    values: np.ndarray  # samples, NaN in the gaps
    unit: str = ""
    owner: str = ""  # the marker, sensor or device, whose name chooses all of its channels
    is_quaternion: bool = False  # the format says that the owner's four channels are a rotation
    recorded_rate: float = np.inf  # in Hz, once it is interpolated at the times of a faster one


@dataclass(frozen=True, kw_only=True)
class Section:
    name: str
    t: np.ndarray  # samples
    channels: list[Channel]


@dataclass(frozen=True, kw_only=True)
class Recording:
    sections: list[Section]
    labels: dict[str, str] = field(default_factory=dict)  # what the file says of it, such as its subject
    axis_name: str = "time"
    axis_unit: str = "s"
    starts_anywhere: bool = True  # its first frame is wherever it was cropped; not so the first point of a spectrum

    @property
    def channels(self) -> list[Channel]:
        return [channel for section in self.sections for channel in section.channels]


def channels_of(owner: str, parts: Sequence[str], values: np.ndarray, unit: str = "") -> list[Channel]:
    """`heel_X`, `heel_Y` and so on, from samples x parts."""
    return [
        Channel(name=f"{owner}_{part}", values=column, unit=unit, owner=owner)
        for part, column in zip(parts, values.T, strict=True)
    ]


def lost_as_gaps(values: np.ndarray) -> np.ndarray:
    """Samples x coordinates. A tracker writes a marker that it cannot see as lying exactly at the origin."""
    is_lost = (values == 0).all(axis=1, keepdims=True)
    return np.where(is_lost, np.nan, values)


def without_subject(names: list[str]) -> tuple[list[str], dict[str, str]]:
    """`Ann:heel` as `heel`, and the label that says whose it is. The markers of two people keep their whole names."""
    subjects = {name.rpartition(":")[0] for name in names} - {""}
    if len(subjects) != 1:
        return names, {}
    return [name.rpartition(":")[2] for name in names], {"subject": subjects.pop()}


def is_unlabelled(marker: str) -> bool:
    """A reflection that nobody named, such as `*41`, is another one in each trial."""
    return marker.startswith("*") and marker[1:].isdigit()


def with_distinct_names(recording: Recording) -> Recording:
    """A name that a file uses again gets a number: `Fz`, `Fz_2`."""
    taken: Counter[str] = Counter()
    sections = []
    for section in recording.sections:
        channels = []
        for channel in section.channels:
            name = channel.name
            while taken[name]:
                taken[channel.name] += 1
                name = f"{channel.name}_{taken[channel.name]}"
            taken[name] += 1
            channels.append(replace(channel, name=name))
        sections.append(replace(section, channels=channels))
    return replace(recording, sections=sections)
