"""Files of laboratory formats, each read as the curves that it says it holds."""

from pathlib import Path

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import TIME, plain
from funcreg.io.files import errors_as_messages, refuse_unless_filled
from funcreg.io.formats import reader_of
from funcreg.io.formats.reader import File
from funcreg.io.many_files import distinct_names, refuse_mixed_conventions
from funcreg.io.recordings.gathering import Gathering
from funcreg.io.recordings.reader import RecordingReader
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions


def read_recordings(paths: list[Path], options: ReadOptions, journal: Journal) -> Dataset | None:
    """None if a file is of another format, or if the options say how to read it as a table."""
    if options.layout in ("wide", "columns") or options.curve or plain(options.time or "time") not in TIME:
        return None
    readers = {}
    for file in map(File, paths):
        refuse_unless_filled(file.path)
        with errors_as_messages(file):
            reader = reader_of(file)
        if not isinstance(reader, RecordingReader):
            return None
        readers[file] = reader
    names = distinct_names(paths)
    refuse_mixed_conventions(list(readers))
    gathering = Gathering(options, journal)
    for (file, reader), name in zip(readers.items(), names):
        with errors_as_messages(file):
            recordings = reader.recordings(file, options, journal)
        gathering.add(recordings, file.source, name)
    return gathering.dataset(str(paths[0]) if len(paths) == 1 else f"The set of {len(paths)} files")
