"""A DataFrame as a Table."""

import numpy as np
import pandas as pd

from funcreg.curves.names import CURVE, SUBJECT, plain
from funcreg.io.cells import Table, label_of
from funcreg.io.tables.names import unique_names
from funcreg.io.tables.tidying import tidied
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions


def table_from_frame(
    source: str, frame: pd.DataFrame, options: ReadOptions, journal: Journal, *, has_footers: bool = True
) -> Table:
    frame = frame.set_axis(_flat_names(frame.columns), axis=1)
    frame = _with_index_as_columns(frame)
    frame = frame.set_axis(unique_names(list(frame.columns), source), axis=1)
    frame = frame.set_axis(np.arange(len(frame)) + 1)
    return tidied(
        Table(source=source, frame=frame, decimal=options.decimal or "."), options, journal, has_footers=has_footers
    )


def _flat_names(columns: pd.Index) -> list[str]:
    """A pivot's headers: levels that never change are dropped, and numbers that count subjects say so."""
    levels = [columns.get_level_values(level) for level in range(columns.nlevels)]
    kept = [level for level in levels if level.nunique() > 1] or levels[-1:]
    counted_thing = str(kept[0].name)
    prefix = f"{counted_thing} " if plain(counted_thing) in (*SUBJECT, *CURVE) else ""
    names = []
    for parts in zip(*kept):
        labels = [label_of(part) for part in parts]
        names.append(prefix + " ".join(label for label in labels if label))
    return names


def _with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """An index is data if it has a name, or holds labels or times. Otherwise it only counts the rows."""
    holds_times = frame.index.dtype.kind in "Mmf"
    holds_labels = frame.index.dtype.kind == "O"
    if not (any(frame.index.names) or holds_times or holds_labels):
        return frame
    default = "time" if holds_times else "label"
    names = [name or default for name in frame.index.names]
    is_a_column_already = any(name in frame.columns for name in names)
    return frame.reset_index(drop=is_a_column_already, names=names)
