"""Qualisys Track Manager's TSV files of markers, rigid bodies, forces or analog channels."""

import re

import numpy as np

from funcreg.errors import InputError
from funcreg.io.cells import Table, is_number
from funcreg.io.formats.reader import File
from funcreg.io.header.rows import Row, padded
from funcreg.io.recordings.export import Export, clock_column, find_line, lines_of, setting, unrounded
from funcreg.io.recordings.reader import RecordingReader
from funcreg.io.recordings.recording import COORDINATES, Channel, Recording, Section, lost_as_gaps
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

CLOCK_COLUMNS = ("frame", "sample", "time")
FORCE_COLUMNS = [f"{quantity}_{part}" for quantity in ("Force", "Moment", "COP") for part in COORDINATES]
FORCE_UNITS = {"force": "N", "moment": "Nm", "cop": "mm"}
ANGLES = ("roll", "pitch", "yaw")

_SIGNATURE = re.compile(r"(?i)\W*NO_OF_(FRAMES|SAMPLES)\W+\d")
_FREQUENCY = re.compile(r"(?i)\W*FREQUENCY\b")
_SETTING = re.compile(
    r"""(?i)\W*(?P<key>
        (TOT_)?NO_OF_\w+ | (ANALOG_)?FREQUENCY | FILE_VERSION | DESCRIPTION | TIME_STAMP | DATA_INCLUDED | EVENT
      | FIRST_SAMPLE | (MARKER|BODY)_NAMES | TRAJECTORY_TYPES | (CHANNEL|FORCE_PLATE|FP)_[A-Z_]+
    )\b""",
    re.VERBOSE,
)
_ABOUT_TRACKING = re.compile(r"(?i)type|residual|rot\[\d\]")  # a body's matrix only repeats its angles


class QualisysReader(RecordingReader):
    def claims(self, file: File) -> bool:
        starts = file.line_starts
        return any(map(_SIGNATURE.match, starts)) and any(map(_FREQUENCY.match, starts))

    def recordings(self, file: File, options: ReadOptions, journal: Journal) -> list[Recording]:
        lines = lines_of(file, options)
        start = find_line(lines, _SIGNATURE, file, "NO_OF_FRAMES")
        export = Export.of(file, lines, start, options, journal)
        settings, header, rows = _settings_header_and_rows(export, start)
        if not settings.get("FREQUENCY"):
            raise InputError(f"{file.source} has no FREQUENCY. Export it again, with its header.")
        rate = export.rate(settings["FREQUENCY"][0], start)
        has_markers = "MARKER_NAMES" in settings
        names = header or _implied_names(export, settings, rows, rate)
        table = export.table(rows, names, ends_with_markers=has_markers)
        export.warn_if_cut_short(table, (settings.get("NO_OF_FRAMES") or settings["NO_OF_SAMPLES"])[0])

        columns = {column: name for column, name in zip(table.columns, names) if name.lower() not in CLOCK_COLUMNS}
        if has_markers or "BODY_NAMES" in settings:
            channels = _tracked_channels(table, columns, journal)
        else:
            channels = [_signal(name, table.numbers(column)) for column, name in columns.items() if name]
        section = Section(name="columns", t=_times(table, rate), channels=channels)
        return [Recording(sections=[section])]


def _settings_header_and_rows(export: Export, start: int) -> tuple[dict[str, Row], Row, list[int]]:
    """The settings, the row of names if it was exported, and the lines of data."""
    settings: dict[str, Row] = {}
    header: Row = []
    filled = export.filled(start)
    for position, line in enumerate(filled):
        cells = export.cells(line)
        if found := _SETTING.match(export.lines[line]):
            settings[found["key"].upper()] = [cell for cell in cells[1:] if cell]
        elif any(map(is_number, cells[:1])) or not cells[0] or cells[0].upper() == "NULL":
            return settings, header, filled[position:]
        elif len(cells) > len(header):
            header = cells
    return settings, header, []


def _implied_names(export: Export, settings: dict[str, Row], rows: list[int], rate: float) -> list[str]:
    """The row of names and the two columns of time are each a choice in the export."""
    if "MARKER_NAMES" in settings:
        names = [f"{marker} {part}" for marker in settings["MARKER_NAMES"] for part in COORDINATES]
    elif "CHANNEL_NAMES" in settings:
        names = settings["CHANNEL_NAMES"]
    elif any(key.startswith("FORCE_PLATE") for key in settings):
        names = FORCE_COLUMNS
    else:
        raise InputError(f"{export.source} does not name its columns. Export it with 'Write column header'.")
    return ["Frame", "Time", *names] if _starts_with_clock(export, rows, rate) else names


def _starts_with_clock(export: Export, rows: list[int], rate: float) -> bool:
    """Whether, from the first row to the second, the first two cells go up by a frame and by its duration."""
    if len(rows) < 2:
        return False
    first, second = np.array([list(map(setting, padded(export.cells(row), 2))) for row in rows[:2]])
    frame_duration = 1 / rate
    return np.allclose(second - first, [1, frame_duration], rtol=0, atol=frame_duration / 2)


def _times(table: Table, rate: float) -> np.ndarray:
    names = [column.lower() for column in table.columns]
    clocks = {name: clock_column(table, names.index(name)) for name in CLOCK_COLUMNS if name in names}
    frames = clocks.get("frame", clocks.get("sample", np.arange(len(table.frame)) + 1.0))
    return unrounded(clocks["time"], frames, rate) if "time" in clocks else (frames - 1) / rate


def _tracked_channels(table: Table, columns: dict[str, str], journal: Journal) -> list[Channel]:
    """Each marker or body starts at a name such as `heel X`. A body's further columns are named by the part alone."""
    owned: dict[str, dict[str, str]] = {}
    owner = ""
    for column, name in columns.items():
        before, _, part = name.rpartition(" ")
        owner = before or owner
        if _ABOUT_TRACKING.fullmatch(part):
            journal.note("Qualisys's residuals, trajectory types and rotation matrices are not read.")
        elif part:
            owned.setdefault(owner, {})[column] = part
    channels = []
    for owner, parts in owned.items():
        values = table.matrix(list(parts))
        position = values[:, [part.upper() in COORDINATES for part in parts.values()]]
        if position.size:
            values[np.isnan(lost_as_gaps(position)).all(axis=1)] = np.nan
        for part, own in zip(parts.values(), values.T):
            channels.append(Channel(name=f"{owner}_{part}".lstrip("_"), values=own, unit=_unit(part), owner=owner))
    return channels


def _unit(part: str) -> str:
    if part.upper() in COORDINATES:
        return "mm"
    return "deg" if part.lower() in ANGLES else ""


def _signal(name: str, values: np.ndarray) -> Channel:
    quantity, _, part = name.partition("_")
    if quantity.lower() in FORCE_UNITS and part.upper() in COORDINATES:
        return Channel(name=name, values=values, unit=FORCE_UNITS[quantity.lower()], owner=quantity)
    return Channel(name=name, values=values)
