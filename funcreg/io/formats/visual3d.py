"""Visual3D's ASCII export. Five rows give each column's trial, signal, type, folder and component."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import PureWindowsPath

import numpy as np

from funcreg.errors import listing
from funcreg.io.formats.reader import File
from funcreg.io.header.rows import Row
from funcreg.io.recordings.export import Export, clock_column, find_line, lines_of
from funcreg.io.recordings.reader import RecordingReader
from funcreg.io.recordings.recording import COORDINATES, Channel, Recording, Section, lost_as_gaps
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

ROWS_ABOVE_ITEM = 4
TIMES = "FRAME_NUMBERS"  # the type of the signals that are clocks
NOT_CURVES = ("METRIC", "EVENT_LABEL")
# The signal that holds a type's times, where that is not the markers' TIME.
CLOCKS = dict.fromkeys(("ANALOG", "FORCE", "COFP", "FREEMOMENT"), "ANALOGTIME") | {"DERIVED": "DERIVEDTIME"}
UNITS = {"TARGET": "m", "LANDMARK": "m", "COFP": "m", "FORCE": "N", "FREEMOMENT": "Nm"}  # the rest are the user's

_COMPONENTS = re.compile(r"""(?i)\W*ITEM["']?[\t;,| ]+["']?([XYZ]|\d+)\b""")
_FIRST_CELL_EMPTY = re.compile(r"""("")?[\t;,|]""")


@dataclass(frozen=True, kw_only=True)
class _Column:
    signal: str
    kind: str
    folder: str
    component: str
    values: np.ndarray


class Visual3dReader(RecordingReader):
    def claims(self, file: File) -> bool:
        starts = file.line_starts
        return any(
            _COMPONENTS.match(line) and all(map(_FIRST_CELL_EMPTY.match, starts[at - ROWS_ABOVE_ITEM : at]))
            for at, line in enumerate(starts)
            if at >= ROWS_ABOVE_ITEM
        )

    def recordings(self, file: File, options: ReadOptions, journal: Journal) -> list[Recording]:
        lines = lines_of(file, options)
        header = find_line(lines, _COMPONENTS, file, "row that starts with ITEM")
        export = Export.of(file, lines, header, options, journal)
        heads = [export.cells(line)[1:] for line in export.filled(0, header + 1)[-ROWS_ABOVE_ITEM - 1 :]]
        if len({len(head) for head in heads}) > 1:
            raise export.error("the five rows of the header differ in length. Export it again.", header)
        paths, signals, kinds, folders, components = heads
        names = [f"{signal} {component}" for signal, component in zip(signals, components)]
        table = export.table(export.filled(header + 1), ["ITEM", *names])
        items = clock_column(table, 0)

        cycles = _columns_by_cycle(heads, table.matrix(table.columns[1:]))
        if left_out := [signal for signal, kind in zip(signals, kinds) if kind.upper() in NOT_CURVES]:
            journal.note(f"Metrics and events are no curves, and are not read: {listing(dict.fromkeys(left_out))}.")
        if not cycles:
            raise export.error("there are only metrics and events, and no curves.", header)

        trials = _trial_names(paths)
        owners = _owner_names(signals, kinds, folders)
        has_cycles = any(cycle > 1 for _, cycle in cycles)
        recordings = []
        for (path, cycle), columns in cycles.items():
            labels = {"trial": trials[path], "cycle": str(cycle)} if has_cycles else {"trial": trials[path]}
            recordings.append(replace(_recording(columns, items, owners), labels=labels))
        if TIMES in map(str.upper, kinds) and not all(recording.axis_unit for recording in recordings):
            journal.warn("Visual3D's times do not cover every signal, so the axis counts the rows.")
        return recordings


def _columns_by_cycle(heads: list[Row], values: np.ndarray) -> dict[tuple[str, int], list[_Column]]:
    """By the trial's path and the cycle's number. A signal that recurs within a trial is its next cycle.

    `heads` are the five rows of the header, and `values` is rows x columns.
    """
    n_seen: Counter[tuple[str, ...]] = Counter()
    cycles: dict[tuple[str, int], list[_Column]] = defaultdict(list)
    for head, own in zip(zip(*heads), values.T):
        path, signal, kind, folder, component = head
        if kind.upper() not in NOT_CURVES:
            n_seen[head] += 1
            column = _Column(signal=signal, kind=kind.upper(), folder=folder, component=component, values=own)
            cycles[path, n_seen[head]].append(column)
    return cycles


def _trial_names(paths: list[str]) -> dict[str, str]:
    """Without their folders, unless only those tell them apart."""
    stems = {path: PureWindowsPath(path).stem for path in paths}
    return stems if len(set(stems.values())) == len(stems) else {path: path for path in paths}


def _owner_names(signals: list[str], kinds: list[str], folders: list[str]) -> dict[tuple[str, str, str], str]:
    """A signal's name, with its type or its folder where it has several."""
    keys = {(signal, kind.upper(), folder) for signal, kind, folder in zip(signals, kinds, folders)}
    names = {}
    for signal, kind, folder in keys:
        rivals = [key for key in keys if key[0] == signal]
        words = [signal]
        if len({its_kind for _, its_kind, _ in rivals}) > 1:
            words.append(kind)
        if sum(its_kind == kind for _, its_kind, _ in rivals) > 1:
            words.append(folder)
        names[signal, kind, folder] = "_".join(words)
    return names


def _recording(columns: list[_Column], items: np.ndarray, owners: dict[tuple[str, str, str], str]) -> Recording:
    clocks = {column.signal.upper(): column.values for column in columns if column.kind == TIMES}
    by_kind: dict[str, list[_Column]] = defaultdict(list)
    for column in columns:
        if column.kind != TIMES:
            by_kind[column.kind].append(column)
    times = {kind: _clock_of(kind, own, clocks) for kind, own in by_kind.items()}
    is_timed = all(t is not None for t in times.values())
    sections = []
    for kind, own in by_kind.items():
        clock = times[kind] if is_timed else None
        # The columns of shorter trials end in empty cells. Signals that are all empty keep every row.
        n_rows = _n_rows(own) or len(items)
        t = items[:n_rows] if clock is None else clock[np.isfinite(clock)]
        channels = [replace(channel, values=channel.values[: len(t)]) for channel in _channels(own, owners)]
        sections.append(Section(name=kind, t=t, channels=channels))
    return Recording(sections=sections) if is_timed else Recording(sections=sections, axis_name="item", axis_unit="")


def _n_rows(columns: list[_Column]) -> int:
    is_filled = np.any([np.isfinite(column.values) for column in columns], axis=0)
    return int(np.flatnonzero(is_filled).max(initial=-1)) + 1


def _clock_of(kind: str, columns: list[_Column], clocks: dict[str, np.ndarray]) -> np.ndarray | None:
    """The times, if they were exported and cover these signals. A derived signal mostly has the markers' rate."""
    name = CLOCKS.get(kind, "TIME")
    t = clocks.get(name, clocks.get("TIME") if kind == "DERIVED" else None)
    if t is None:
        return None
    n_times = max(np.isfinite(t).sum(), _n_rows(columns))
    return t if np.isfinite(t[:n_times]).all() else None


def _channels(columns: list[_Column], owners: dict[tuple[str, str, str], str]) -> list[Channel]:
    by_owner: dict[str, list[_Column]] = defaultdict(list)
    for column in columns:
        by_owner[owners[column.signal, column.kind, column.folder]].append(column)
    channels = []
    for owner, own in by_owner.items():
        values = np.column_stack([column.values for column in own])
        if own[0].kind == "TARGET" and len(own) == len(COORDINATES):
            values = lost_as_gaps(values)
        for column, part in zip(own, values.T):
            name = owner if column.kind == "ANALOG" and len(own) == 1 else f"{owner}_{column.component}"
            channels.append(Channel(name=name, values=part, unit=UNITS.get(column.kind, ""), owner=owner))
    return channels
