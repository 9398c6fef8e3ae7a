"""A file for each format, and the list of their readers."""

from funcreg.io.formats import matlab, numpy, opensim, parquet, text, workbook
from funcreg.io.formats.reader import File, Reader

# The first that claims a file reads it. Text claims every file, so it stays last.
READERS: list[Reader] = [
    workbook.WorkbookReader(),
    parquet.ParquetReader(),
    numpy.NumpyReader(),
    matlab.MatlabReader(),
    opensim.OpenSimReader(),
    text.TextReader(),
]


def reader_of(file: File) -> Reader:
    return next(reader for reader in READERS if reader.claims(file))
