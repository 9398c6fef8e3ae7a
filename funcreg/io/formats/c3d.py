"""C3D files, through ezc3d."""

from collections.abc import Mapping

import numpy as np

from funcreg.errors import InputError
from funcreg.io.formats.reader import File
from funcreg.io.header.rows import padded
from funcreg.io.missing_codes import codes_as_gaps
from funcreg.io.recordings.reader import RecordingReader
from funcreg.io.recordings.recording import (
    COORDINATES,
    UNLABELLED_NOTE,
    Channel,
    Recording,
    Section,
    channels_of,
    is_unlabelled,
    lost_as_gaps,
    without_subject,
)
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

SIGNATURE = b"\x50"  # the second byte of every C3D file
BLOCK_SIZE = 512
MIPS = b"\x56"  # the fourth byte of the parameters, where whole numbers are big-endian
# A model's outputs are stored as points too. Each list of their names, with the parameter that holds their unit.
OUTPUTS = {
    "ANGLES": "ANGLE_UNITS",
    "FORCES": "FORCE_UNITS",
    "MOMENTS": "MOMENT_UNITS",
    "POWERS": "POWER_UNITS",
    "SCALARS": "SCALAR_UNITS",
    "REACTIONS": "",
}

Group = Mapping[str, Mapping[str, list[str]]]  # of parameters


class C3dReader(RecordingReader):
    endings = (".c3d",)

    def recordings(self, file: File, options: ReadOptions, journal: Journal) -> list[Recording]:
        try:
            import ezc3d
        except ImportError:
            raise InputError(
                f"{file.source} is a C3D file, which needs ezc3d. Install the extra c3d, or run: pip install ezc3d"
            ) from None
        if file.first_bytes[1:2] != SIGNATURE:
            raise ValueError("it is no C3D file")
        stored = ezc3d.c3d(file.source)
        header = stored["header"]
        parameters = stored["parameters"]
        data = stored["data"]
        _warn_if_cut_short(file, data["points"].shape[2], journal)
        if data["rotations"].size:
            journal.warn("The rotation matrices of C3D files are not read.")

        points = np.transpose(data["points"][: len(COORDINATES)], (1, 2, 0))  # points x frames x coordinates
        markers, outputs, labels = _points(codes_as_gaps(points, options.missing), parameters["POINT"], journal)
        analog = _analog(codes_as_gaps(data["analogs"][0], options.missing), parameters["ANALOG"])
        kinds = [("markers", markers, "points"), ("model outputs", outputs, "points"), ("analog", analog, "analogs")]
        sections = []
        for name, channels, clock in kinds:
            if channels:
                frames = header[clock]["first_frame"] + np.arange(len(channels[0].values))
                sections.append(Section(name=name, t=frames / header[clock]["frame_rate"], channels=channels))
        return [Recording(sections=sections, labels=labels)]


def _warn_if_cut_short(file: File, n_frames: int, journal: Journal) -> None:
    """ezc3d gives the frames that are there, and corrects the header to match."""
    parameters = file.first_bytes[BLOCK_SIZE * (file.first_bytes[0] - 1) :]  # the first byte numbers their block
    is_mips = parameters[3:4] == MIPS
    first, last = np.frombuffer(file.first_bytes[6:10], ">u2" if is_mips else "<u2").tolist()
    has_overflowed = last == np.iinfo(np.uint16).max  # the header cannot count further
    if n_frames < last - max(first, 1) + 1 and not has_overflowed:
        journal.warn(f"{file.source} has {n_frames:,} frames, where its header says {last - first + 1:,}.")


def _texts(group: Group, name: str) -> list[str]:
    """A parameter holds at most 255, and LABELS2 and so on hold the rest."""
    texts = list(group[name]["value"]) if name in group else []
    number = 2
    while f"{name}{number}" in group:
        texts += group[f"{name}{number}"]["value"]
        number += 1
    return [str(text).strip() for text in texts]


def _first_text(group: Group, name: str) -> str:
    return next(iter(_texts(group, name)), "")


def _points(points: np.ndarray, group: Group, journal: Journal) -> tuple[list[Channel], list[Channel], dict[str, str]]:
    """The markers, the outputs of a model, and the label of their subject."""
    whole_names = padded(_texts(group, "LABELS"), len(points))
    names, labels = without_subject(whole_names)
    output_units = {name: _first_text(group, unit) for kind, unit in OUTPUTS.items() for name in _texts(group, kind)}
    unit = _first_text(group, "UNITS")
    markers: list[Channel] = []
    outputs: list[Channel] = []
    for whole_name, name, values in zip(whole_names, names, points):
        if not name or is_unlabelled(name):
            journal.note(UNLABELLED_NOTE)
        elif whole_name in output_units or name in output_units:
            outputs += channels_of(name, COORDINATES, values, output_units.get(whole_name, output_units.get(name, "")))
        else:
            markers += channels_of(name, COORDINATES, lost_as_gaps(values), unit)
    return markers, outputs, labels


def _analog(signals: np.ndarray, group: Group) -> list[Channel]:
    """Nexus names them like `Force.Fz1`. The part after the dot is enough, if no other channel has it."""
    names = padded(_texts(group, "LABELS"), len(signals))
    units = padded(_texts(group, "UNITS"), len(signals))
    ends = [name.rpartition(".")[2] for name in names]
    channels = []
    for number, (name, end, unit, values) in enumerate(zip(names, ends, units, signals), 1):
        end_is_enough = ends.count(end) == 1 and end[:1].isalpha()
        own_name = end if end_is_enough else name.replace(".", "_") or f"analog_{number}"
        channels.append(Channel(name=own_name, values=values, unit=unit, owner=name.rpartition(".")[0]))
    return channels
