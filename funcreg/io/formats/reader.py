"""What every file format provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from funcreg.curves.dataset import Curves
from funcreg.io.cells import Table
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

FIRST_BYTES = 2000  # enough for a format's signature, and the settings that follow it
FIRST_LINES = 60  # with room for a title, and for the longest block of settings
LINE_START = 200  # characters


@dataclass(frozen=True)
class File:
    path: Path

    @property
    def source(self) -> str:
        """The file as messages name it."""
        return str(self.path)

    @property
    def ending(self) -> str:
        """In lower case, with its dot."""
        return self.path.suffix.lower()

    @cached_property
    def first_bytes(self) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(FIRST_BYTES)

    @cached_property
    def line_starts(self) -> list[str]:
        """How the first lines that hold anything start, as far as they are ASCII, in whichever encoding."""
        with self.path.open(encoding="ascii", errors="ignore") as stream:
            starts = (line[:LINE_START].replace("\0", "").rstrip("\n") for line in stream)
            return list(islice((start for start in starts if start.strip(" \t,;")), FIRST_LINES))


class Reader(ABC):
    """A file format. Any error that its methods raise reaches the user as a message that names the file."""

    endings: tuple[str, ...] = ()
    holds_one_curve = False  # whether a file's table is a single curve, with a channel in each column

    def claims(self, file: File) -> bool:
        """Whether a file is of this format. One that shares its ending with others looks at `file.first_bytes`."""
        return file.ending in self.endings

    @abstractmethod
    def read(self, file: File, options: ReadOptions, journal: Journal) -> Table | Curves:
        """The file's table, in any layout, or its arrays."""

    def conventions(self, file: File) -> dict[str, bool]:
        """What files must agree on to be read together, in words that follow "The file is": {"in degrees": True}."""
        return {}
