"""Headers for a table that has none, so that it can be read like any other."""

import pandas as pd

from funcreg.curves.trajectories import FEWEST_POINTS
from funcreg.io.axis import could_be_axis, rises_evenly, starts_like_a_count
from funcreg.io.cells import Table, parse_numbers
from funcreg.options.reading import ReadOptions

STEP_TOLERANCE = 0.05  # of the mean step: sampled times jitter, and are rounded for print


def with_headers(table: Table, options: ReadOptions) -> Table:
    first_column, _ = parse_numbers(table.frame.iloc[:, 0], table.decimal)
    starts_with_axis = len(first_column) >= FEWEST_POINTS and rises_evenly(first_column, STEP_TOLERANCE)
    if starts_with_axis and not options.layout:
        raise table.error(
            "there is no header, and the first column rises evenly, like an axis. Use --layout columns if each "
            "column is a curve, or --layout wide if each row is."
        )
    if options.layout == "columns":
        frame = _named_as_columns(table.frame, starts_with_axis=starts_with_axis)
    else:
        frame = _named_as_wide(table, starts_with_row_numbers=starts_with_axis and starts_like_a_count(first_column))
    return Table(source=table.source, frame=frame, decimal=table.decimal)


def _named_as_columns(frame: pd.DataFrame, *, starts_with_axis: bool) -> pd.DataFrame:
    """`t`, and `column N` over each curve. Without an axis, `t` is 0, 1, ..."""
    names = [f"column {position + 1}" for position in range(frame.shape[1])]
    if starts_with_axis:
        return frame.set_axis(["t", *names[1:]], axis=1)
    t = pd.Series(range(len(frame)), frame.index)
    return pd.concat([t, frame], axis=1).set_axis(["t", *names], axis=1)


def _named_as_wide(table: Table, *, starts_with_row_numbers: bool) -> pd.DataFrame:
    """0, 1, ... over the columns of numbers, and over the empty ones that follow the first of them."""
    is_empty = table.frame.isna().all().to_dict()
    numeric = set(table.frame.select_dtypes("number").columns)  # spares a very wide table a look at each column
    points: list[str] = []
    candidates = table.columns[1:] if starts_with_row_numbers else table.columns
    for column in candidates:
        if is_empty[column] and not points:
            continue
        if is_empty[column] or column in numeric or could_be_axis(table, column):
            points.append(column)
    return table.frame.rename(columns={column: str(number) for number, column in enumerate(points)})
