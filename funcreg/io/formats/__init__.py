"""A file for each format, and the list of their readers."""

from funcreg.io.formats import (
    c3d,
    jcamp,
    matlab,
    numpy,
    opensim,
    parquet,
    qualisys,
    text,
    trc,
    vicon,
    visual3d,
    workbook,
)
from funcreg.io.formats.reader import File, Reader

# The first that claims a file reads it. Those that go by its ending alone come first, and text, which claims any, last.
READERS: list[Reader] = [
    workbook.WorkbookReader(),
    parquet.ParquetReader(),
    numpy.NumpyReader(),
    matlab.MatlabReader(),
    c3d.C3dReader(),
    opensim.OpenSimReader(),
    trc.TrcReader(),
    jcamp.JcampReader(),
    vicon.ViconReader(),
    qualisys.QualisysReader(),
    visual3d.Visual3dReader(),
    text.TextReader(),
]


def reader_of(file: File) -> Reader:
    return next(reader for reader in READERS if reader.claims(file))
