"""What the reader of a laboratory format provides."""

from abc import abstractmethod
from dataclasses import replace

from funcreg.io.cells import Table
from funcreg.io.formats.reader import File, Reader
from funcreg.io.recordings.gathering import Gathering
from funcreg.io.recordings.recording import Recording
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions


class RecordingReader(Reader):
    """A format that says itself what its times, channels and trials are, so that no layout has to be found."""

    holds_one_curve = True

    @abstractmethod
    def recordings(self, file: File, options: ReadOptions, journal: Journal) -> list[Recording]:
        """The file's trials. Of many files, each note or warning is said once."""

    def read(self, file: File, options: ReadOptions, journal: Journal) -> Table:
        """As a table, for --layout and the like, and beside files that are tables."""
        gathering = Gathering(replace(options, triggers=()), journal)  # a table has one clock
        gathering.add(self.recordings(file, options, journal), file.source, file.path.stem)
        return gathering.table(file.source)
