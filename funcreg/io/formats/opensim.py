"""OpenSim's motion and storage files: text, with settings above the table."""

from funcreg.io.cells import Table
from funcreg.io.formats.reader import File, Reader
from funcreg.io.formats.text import read_text
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions


class OpenSimReader(Reader):
    endings = (".mot", ".sto")
    holds_one_curve = True

    def read(self, file: File, options: ReadOptions, journal: Journal) -> Table:
        # The settings are narrower than the table, and so are skipped as titles.
        return read_text(file, options, journal)

    def conventions(self, file: File) -> dict[str, bool]:
        return {"in degrees": b"indegrees=yes" in file.first_bytes.lower()}
