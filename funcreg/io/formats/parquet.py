"""Parquet files."""

import pandas as pd

from funcreg.io.cells import Table
from funcreg.io.formats.reader import File, Reader
from funcreg.io.tables.frames import table_from_frame
from funcreg.journal import Journal
from funcreg.limits import check_limit
from funcreg.options.reading import ReadOptions


class ParquetReader(Reader):
    endings = (".parquet", ".pq")

    def read(self, file: File, options: ReadOptions, journal: Journal) -> Table:
        from pyarrow.parquet import read_metadata

        # A small file may unpack to more than the memory holds.
        metadata = read_metadata(file.path)
        check_limit("values", metadata.num_rows * metadata.num_columns)
        return table_from_frame(file.source, pd.read_parquet(file.path), options, journal)
