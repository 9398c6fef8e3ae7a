"""OpenSim's motion and storage files: settings and prose, the line `endheader`, and then a table."""

import re
from dataclasses import replace
from itertools import chain

import numpy as np

from funcreg.curves.names import TIME, special, split_unit
from funcreg.io.cells import Table, is_number
from funcreg.io.formats.reader import File
from funcreg.io.header.finding import HEAD_ROWS
from funcreg.io.header.rows import is_units
from funcreg.io.recordings.export import Export, clock_column, lines_of
from funcreg.io.recordings.reader import RecordingReader
from funcreg.io.recordings.recording import COORDINATES, Channel, Recording, Section, channels_of, lost_as_gaps
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

# The numbers in one cell, by the header's DataType.
PARTS = {
    "vec2": COORDINATES[:2],
    "vec3": COORDINATES,
    "unitvec3": COORDINATES,
    "quaternion": tuple("wxyz"),
    "vec4": tuple("1234"),
    "vec6": tuple("123456"),
    "spatialvec": tuple("123456"),
}
UNITS_OF_MARKERS = ("m", "cm", "mm", "meters", "millimeters")

_END_OF_HEADER = re.compile(r"(?i)\W*endheader\W*$")
_TIME_FIRST = re.compile(r"(?i)\W*time\b")
_SETTING = re.compile(r"\W*(?P<key>\w+) ?= ?(?P<value>[\w/.]+)")
# Only by their names do a model's coordinates show whether they are angles.
_NO_COORDINATES = re.compile(r"speed|veloc|accel|force|power|actuat|activ|control|error|_u\b|dudt")  # in the title
_TRANSLATION = re.compile(r"(?i).*_t[xyz]")
_JOINT_ANGLE = re.compile(
    r"(?i)[a-z\d]+_(tilt|list|rot(ation)?|flex(ion)?|ext(ension)?|add(uction)?|bending|angle|sup|dev)(_[lr])?"
)
_LOADS = {r".*force\d*_v[xyz]": "N", r".*force\d*_p[xyz]": "m", r".*torque\d*_[xyz]": "Nm"}


class OpenSimReader(RecordingReader):
    endings = (".mot", ".sto")

    def claims(self, file: File) -> bool:
        return super().claims(file) or any(map(_END_OF_HEADER.match, file.line_starts))

    def conventions(self, file: File) -> dict[str, bool]:
        return {"in degrees": _settings(file.line_starts).get("indegrees") == "yes"}

    def recordings(self, file: File, options: ReadOptions, journal: Journal) -> list[Recording]:
        lines = lines_of(file, options)
        header = _line_of_names(lines)
        settings = _settings(lines[:header])
        export = Export.of(file, lines, header, options, journal)
        rows = export.filled(header + 1)
        parts = PARTS.get(settings.get("datatype", "").lower())
        names = _names(export, header, rows, is_packed=parts is not None)
        table = _unpacked(export, rows, names, parts) if parts else _plain_table(export, rows, names)
        export.warn_if_cut_short(table, settings.get("nrows", ""))

        time = next(iter(special(table.columns, TIME)), table.columns[0])
        t = clock_column(table, table.columns.index(time))
        if parts:
            channels = _packed_channels(table.matrix(table.columns[1:]), names[1:], parts, settings)
        else:
            channels = _plain_channels(table, names, time, settings)
        section = Section(name="columns", t=t, channels=channels)
        return [Recording(sections=[section], axis_unit=table.unit(time) or split_unit(time)[1] or "s")]


def _line_of_names(lines: list[str]) -> int:
    """The first that starts with time, or else the first with a word; below `endheader`, unless that is left out."""
    end = next((position for position, line in enumerate(lines) if _END_OF_HEADER.match(line)), -1)
    worded = [
        position for position in range(end + 1, min(end + HEAD_ROWS, len(lines))) if re.search(r"\w", lines[position])
    ]
    starting_with_time = [position for position in worded if _TIME_FIRST.match(lines[position])]
    return (starting_with_time or worded or [0])[0]


def _settings(lines: list[str]) -> dict[str, str]:
    settings = {found["key"].lower(): found["value"] for found in map(_SETTING.match, lines) if found}
    settings["title"] = next((line.lower() for line in lines if line.strip()), "")
    if "indegrees" in settings:
        settings["indegrees"] = settings["indegrees"].lower()
    elif any("angles are in degrees" in line.lower() for line in lines):  # as early versions say it
        settings["indegrees"] = "yes"
    return settings


def _names(export: Export, header: int, rows: list[int], *, is_packed: bool) -> list[str]:
    """Tabs separate them, and a name may hold spaces; unless only spaces give a name for each column."""
    names = [cell for cell in export.cells(header) if cell]
    if not names or is_number(names[0]):
        raise export.error("the names of the columns are missing. Add them, starting with time.", header)
    words = " ".join(names).split()
    if rows and not is_packed and len(words) == len(export.lines[rows[-1]].split()):
        return words
    return names


def _plain_table(export: Export, rows: list[int], names: list[str]) -> Table:
    first_rows = [export.cells(row) for row in rows[:2]]
    if not first_rows or not is_units(first_rows[0], first_rows[1:]):
        return export.table(rows, names)
    units = tuple((name, unit.strip("()[]-")) for name, unit in zip(names, first_rows[0]))
    return replace(export.table(rows[1:], names), units=units)


def _plain_channels(table: Table, names: list[str], time: str, settings: dict[str, str]) -> list[Channel]:
    return [
        Channel(name=name, values=table.numbers(column), unit=table.unit(column) or _unit_by_name(name, settings))
        for column, name in zip(table.columns, names)
        if column != time
    ]


def _unpacked(export: Export, rows: list[int], names: list[str], parts: tuple[str, ...]) -> Table:
    """With a column for each number of a cell such as `1.5,2,3` or `~[1.5,2,3]`."""
    lines = list(export.lines)
    for row in rows:
        time, *cells = export.cells(row)
        if export.separator != ",":
            cells += [""] * (len(names) - 1 - len(cells))
        numbers = [_numbers_in(cell, len(parts)) for cell in cells]
        for cell, own in zip(cells, numbers):
            # Where commas separate the cells too, only a row's numbers can be counted.
            if len(own) != len(parts) and (export.separator != "," or len(own) > 1):
                raise export.error(f"'{cell}' is not {len(parts)} numbers, as the header's DataType says.", row)
        lines[row] = ";".join([time.replace(",", "."), *chain.from_iterable(numbers)])
    unpacked = replace(export, lines=lines, separator=";", options=replace(export.options, decimal="."))
    return unpacked.table(rows, [names[0], *(f"{name}_{part}" for name in names[1:] for part in parts)])


def _numbers_in(cell: str, n_parts: int) -> list[str]:
    if not cell:
        return [""] * n_parts
    numbers = re.sub(r"[~\[\] ]", "", cell).split(",")
    has_decimal_commas = len(numbers) == 2 * n_parts and "." not in cell
    if has_decimal_commas:
        return [f"{whole}.{decimals}" for whole, decimals in zip(numbers[::2], numbers[1::2])]
    return numbers


def _packed_channels(
    values: np.ndarray, owners: list[str], parts: tuple[str, ...], settings: dict[str, str]
) -> list[Channel]:
    is_quaternion = parts == PARTS["quaternion"]
    unit = "" if is_quaternion else settings.get("units", "")
    channels = []
    for owner, own in zip(owners, np.split(values, len(owners), axis=1)):
        # A force may well be zero, but no marker and no rotation.
        if is_quaternion or unit.lower() in UNITS_OF_MARKERS:
            own = lost_as_gaps(own)
        channels += [replace(channel, is_quaternion=is_quaternion) for channel in channels_of(owner, parts, own, unit)]
    return channels


def _unit_by_name(name: str, settings: dict[str, str]) -> str:
    """OpenSim's units are SI, but for angles. A name that does not show its quantity gets none."""
    for pattern, unit in _LOADS.items():
        if re.fullmatch(pattern, name):
            return unit
    # Files of speeds and of forces name their columns after the coordinates too.
    title = settings.get("title", "")
    is_in_degrees = settings.get("indegrees") == "yes"
    if _NO_COORDINATES.search(title) or not (is_in_degrees or "coordinates" in title):
        return ""
    if _TRANSLATION.fullmatch(name):
        return "m"
    if _JOINT_ANGLE.fullmatch(name) and "indegrees" in settings:
        return "deg" if is_in_degrees else "rad"
    return ""
