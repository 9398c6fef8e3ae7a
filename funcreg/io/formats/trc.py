"""TRC files of markers, from Motion Analysis, OpenSim and others."""

import re

import numpy as np

from funcreg.io.cells import is_number
from funcreg.io.formats.reader import File
from funcreg.io.recordings.export import Export, clock_column, find_line, lines_of, setting, unrounded
from funcreg.io.recordings.reader import RecordingReader
from funcreg.io.recordings.recording import (
    COORDINATES,
    UNLABELLED_NOTE,
    Recording,
    Section,
    channels_of,
    is_unlabelled,
    lost_as_gaps,
    without_subject,
)
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

_SIGNATURE = re.compile(r"(?i)\W*PathFileType")
_MARKER_NAMES = re.compile(r"(?i)\W*Frame ?#?\W+Time")


class TrcReader(RecordingReader):
    endings = (".trc",)

    def claims(self, file: File) -> bool:
        return super().claims(file) or any(map(_SIGNATURE.match, file.line_starts))

    def recordings(self, file: File, options: ReadOptions, journal: Journal) -> list[Recording]:
        lines = lines_of(file, options)
        header = find_line(lines, _MARKER_NAMES, file, "row that starts with Frame# and Time")
        export = Export.of(file, lines, header, options, journal)
        settings = _settings(export, header)
        markers, labels = without_subject([cell for cell in export.cells(header)[2:] if cell])
        rows = export.filled(header + 1)
        if rows and not any(map(is_number, export.cells(rows[0]))):
            rows = rows[1:]  # X1, Y1, Z1, X2 ...
        names = [f"{marker}_{part}" for marker in markers for part in COORDINATES]
        table = export.table(rows, ["Frame#", "Time", *names], ends_with_markers=True)
        export.warn_if_cut_short(table, settings.get("numframes", ""))

        t = unrounded(clock_column(table, 1), clock_column(table, 0), setting(settings.get("datarate", "")))
        positions = table.matrix(table.columns[2:]).reshape(len(t), len(markers), len(COORDINATES))
        channels = []
        for marker, values in zip(markers, np.moveaxis(positions, 1, 0)):
            if is_unlabelled(marker):
                journal.note(UNLABELLED_NOTE)
            else:
                channels += channels_of(marker, COORDINATES, lost_as_gaps(values), settings.get("units", ""))
        return [Recording(sections=[Section(name="markers", t=t, channels=channels)], labels=labels)]


def _settings(export: Export, header: int) -> dict[str, str]:
    """A row of names such as DataRate and Units stands over a row of their values."""
    rows = [" ".join(export.cells(line)).split() for line in export.filled(0, header)]
    for names, values in zip(rows, rows[1:]):
        if names and names[0].lower() == "datarate":
            return dict(zip(map(str.lower, names), values))
    return {}
