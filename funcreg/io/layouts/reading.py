"""A table's curves, in whichever layout it has."""

from dataclasses import replace

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import CHANNEL, plain, special
from funcreg.errors import listing
from funcreg.io.cells import Table
from funcreg.io.layouts.columns import read_columns
from funcreg.io.layouts.detection import Clues, clues_of, detect_layout
from funcreg.io.layouts.headerless import with_headers
from funcreg.io.layouts.long import read_long
from funcreg.io.layouts.time_column import axis_beside_named_curves
from funcreg.io.layouts.wide import read_wide
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

LAYOUT_WORDS = {
    "wide": "a row for each curve",
    "long": "a row for each observation",
    "columns": "a column for each curve",
}


def read_table(
    table: Table, options: ReadOptions, journal: Journal, *, needs_curves: bool = True, file: str | None = None
) -> Dataset:
    """Without `needs_curves`, a table that has no curves gives its rows as covariates. `file` names a lone curve."""
    if not table.has_header:
        table = with_headers(table, options)
    elif options.layout in (None, "columns") and (time := axis_beside_named_curves(table, options)):
        options = replace(options, layout="columns", time=time)
    clues = clues_of(table, options, needs_curves)
    if _is_one_curve(clues):
        label = {"curve": "1"} if file is None else {"file": file}
        table = replace(table, frame=table.frame.assign(**label))
        clues = clues_of(table, options, needs_curves)
    layout = options.layout or detect_layout(clues)
    if layout == "wide" and not clues.axes and not needs_curves:
        return read_wide(table, {})

    if layout == "wide" and clues.axes:
        dataset = read_wide(table, clues.axes)
    elif layout == "long" and clues.time:
        dataset = read_long(table, clues.time, options, journal)
    elif layout == "columns" and clues.time:
        dataset = read_columns(table, clues.time, options, journal)
    else:
        raise table.error(
            f"no axis was found among the columns {listing(table.columns)}. A wide table needs four or more headers "
            "that are numbers; any other needs a column called t or time, or one named with --time."
        )
    journal.note(f"{table.source} has {LAYOUT_WORDS[layout]}.")
    return dataset


def _is_one_curve(clues: Clues) -> bool:
    """One curve needs no column that names it, and its channels and covariates then look like curves side by side."""
    options = clues.options
    if options.signs_of_one_curve is None or clues.time is None or clues.axes or clues.keys:
        return False
    if options.layout:
        return options.layout == "long"
    return any(_has_sign(clues, sign) for sign in (*options.signs_of_one_curve, *CHANNEL))


def _has_sign(clues: Clues, sign: str) -> bool:
    """`knee (1)` and `knee (2)` are curves side by side, and not the channel `knee`."""
    found = special(clues.table.columns, [plain(sign)])
    if clues.time in found:  # the headers t1, t2, ... have named a fit's function `t`, which is no sign
        return clues.options.is_to_be_cut
    return len(found) == 1 or sign in found
