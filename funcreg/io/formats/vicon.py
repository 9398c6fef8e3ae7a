"""Vicon Nexus and Tracker CSV files. Each section has a title, a rate, and rows of owners, parts and units."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from funcreg.io.cells import Table, is_number
from funcreg.io.formats.reader import File
from funcreg.io.header.rows import Row, padded
from funcreg.io.recordings.export import Export, clock_column, find_line, lines_of
from funcreg.io.recordings.reader import RecordingReader
from funcreg.io.recordings.recording import (
    COORDINATES,
    UNLABELLED_NOTE,
    Channel,
    Recording,
    Section,
    is_unlabelled,
    lost_as_gaps,
    without_subject,
)
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

N_CLOCK_COLUMNS = 2  # Frame and Sub Frame
LINES_ABOVE_PARTS = 3  # the title, the rate and the owners

_PARTS = re.compile(r"(?i)\W*Frame\W+Sub ?Frame\b")
_LIST_OF_EVENTS = re.compile(r"(?i)\W*Subject\W+Context\W+Name\b")  # or of gait parameters
_TITLE = re.compile(
    r"(?i)\W*(Devices|Joints|Model Outputs|Segments|Trajectories|Objects|Events|Gait Cycle Parameters)\W*$"
)


@dataclass(frozen=True, kw_only=True)
class _Block:
    """A section as it is written."""

    title: str
    rate: float
    owners: list[str]  # of each column after the clock's, as are the parts and the units
    parts: Row
    units: Row
    table: Table


class ViconReader(RecordingReader):
    def claims(self, file: File) -> bool:
        starts = file.line_starts
        has_header = any(_PARTS.match(line) or _LIST_OF_EVENTS.match(line) for line in starts)
        return has_header and any(map(_TITLE.match, starts))

    def recordings(self, file: File, options: ReadOptions, journal: Journal) -> list[Recording]:
        lines = lines_of(file, options)
        export = Export.of(file, lines, find_line(lines, _PARTS, file, "section of frames"), options, journal)
        blocks = _blocks(export)
        # A device belongs to no subject, and Tracker's objects are named like `Global Angle wand:wand`.
        of_subjects = [owner for block in blocks if _has_subjects(block) for owner in block.owners]
        short_names, labels = without_subject(of_subjects)
        short = dict(zip(of_subjects, short_names))
        sections = []
        for block in blocks:
            owners = [short.get(owner, owner) for owner in block.owners]
            channels = _channels(block, owners, journal)
            sections.append(Section(name=block.title, t=_times(block), channels=channels))
        return [Recording(sections=sections, labels=labels)]


def _has_subjects(block: _Block) -> bool:
    return block.title.lower() not in ("devices", "objects")


def _blocks(export: Export) -> list[_Block]:
    filled = export.filled()
    starts = []  # among the filled lines
    for position, line in enumerate(filled):
        text = export.lines[line]
        if _PARTS.match(text):
            if position < LINES_ABOVE_PARTS:
                raise export.error("a title, a rate and a row of names must stand above this one. Export again.", line)
            starts.append(position - LINES_ABOVE_PARTS)
        elif _LIST_OF_EVENTS.match(text):
            export.journal.note("Vicon's events and gait parameters are no curves, and are not read.")
            has_rate = position > 0 and is_number(export.cells(filled[position - 1])[0])
            n_lines_above = 2 if has_rate else 1  # the title, and any rate
            starts.append(max(position - n_lines_above, 0))
    spans = [filled[start:stop] for start, stop in zip(starts, [*starts[1:], None])]
    of_frames = [
        span for span in spans if len(span) > LINES_ABOVE_PARTS and _PARTS.match(export.lines[span[LINES_ABOVE_PARTS]])
    ]
    return [block for span in of_frames if (block := _block(export, span))]


def _block(export: Export, span: list[int]) -> _Block | None:
    title, rate, above, header, *rows = span
    parts = export.cells(header)[N_CLOCK_COLUMNS:]
    has_units = bool(rows) and not any(map(is_number, export.cells(rows[0])[:N_CLOCK_COLUMNS]))
    units = export.cells(rows.pop(0))[N_CLOCK_COLUMNS:] if has_units else []
    if not parts or not rows:
        return None
    owners: list[str] = []
    for cell in padded(export.cells(above)[N_CLOCK_COLUMNS:], len(parts)):
        owners.append(cell or (owners[-1] if owners else ""))
    name = export.cells(title)[0]
    names = ["Frame", "Sub Frame", *(f"{owner} {part}" for owner, part in zip(owners, parts))]
    return _Block(
        title=name,
        rate=export.rate(export.cells(rate)[0], rate),
        owners=owners,
        parts=parts,
        units=padded(units, len(parts)),
        table=export.table(rows, names, ends_with_markers=name.lower() != "devices"),
    )


def _times(block: _Block) -> np.ndarray:
    """Frames are the cameras', counted from 1, and a faster device divides each into sub frames, counted from 0."""
    frames = clock_column(block.table, 0)
    sub_frames = np.nan_to_num(block.table.numbers("Sub Frame"))
    return ((frames - 1) * (sub_frames.max() + 1) + sub_frames) / block.rate


def _channels(block: _Block, owners: list[str], journal: Journal) -> list[Channel]:
    values = block.table.matrix(block.table.columns[N_CLOCK_COLUMNS:])
    if block.title.lower() == "trajectories":
        for first in range(len(owners)):
            position = slice(first, first + len(COORDINATES))
            if tuple(map(str.upper, block.parts[position])) == COORDINATES:
                values[:, position] = lost_as_gaps(values[:, position])
    if block.title.lower() == "devices":
        names = _device_names(owners, block.parts)
    else:
        names = [f"{owner}_{part}" for owner, part in zip(owners, block.parts)]
    channels = []
    for name, owner, unit, column in zip(names, owners, block.units, values.T):
        if is_unlabelled(owner):
            journal.note(UNLABELLED_NOTE)
        elif not name.endswith("_"):  # a column that has no part is only a space
            channels.append(Channel(name=name, values=column, unit=unit, owner=owner))
    return channels


def _device_names(owners: list[str], parts: Row) -> list[str]:
    """`Fz` alone, or `Fz_1` and `Fz_2` with the words that tell two plates apart."""
    names = []
    for owner, part in zip(owners, parts):
        rivals = [re.findall(r"\w+", other) for other, its_part in zip(owners, parts) if its_part == part]
        n_with_word = Counter(word for words in rivals for word in set(words))
        telling = [word for word in re.findall(r"\w+", owner) if n_with_word[word] < len(rivals)]
        names.append("_".join([part, *telling]) if part else "_")
    return names
