"""Parquet files."""

import numpy as np
import pandas as pd

from funcreg.curves.names import CURVE, SUBJECT, special
from funcreg.curves.trajectories import FEWEST_POINTS
from funcreg.io.axis import header_axes, is_monotone, rises_evenly, starts_like_a_count
from funcreg.io.cells import Table
from funcreg.io.formats.reader import File, Reader
from funcreg.io.layouts.time_column import holds_trials, named_time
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
        frame = pd.read_parquet(file.path)
        table = table_from_frame(file.source, frame, options, journal)
        if _has_axis_as_index(frame, table, options):
            return table_from_frame(file.source, frame.rename_axis("t"), options, journal)
        return table


def _has_axis_as_index(frame: pd.DataFrame, table: Table, options: ReadOptions) -> bool:
    """Whole numbers under no name count the rows, unless each column is a curve that has no other axis."""
    if any(frame.index.names) or frame.index.dtype.kind not in "iu" or len(frame) < FEWEST_POINTS:
        return False
    t = frame.index.to_numpy(float)
    if options.layout in ("wide", "long") or not is_monotone(t, strictly=True) or named_time(table, options):
        return False
    if not all(dtype.kind in "fiu" for dtype in frame.dtypes):
        return False
    axes = header_axes(table, options.dates)
    if any(axis.is_bare for axis in axes.values()) and options.layout != "columns":
        return False
    if starts_like_a_count(t):
        # So does any frame's index. Only headers such as `trial 1` show that the columns are no points.
        return holds_trials(table, time="") and bool(special(axes, (*CURVE, *SUBJECT)))
    is_even = rises_evenly(np.sort(t), tolerance=0)
    return holds_trials(table, time="") or options.layout == "columns" or (is_even and not axes)
