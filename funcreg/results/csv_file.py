"""Result tables as CSV that a spreadsheet shows as text and numbers, never as formulas.

Cells are spelt as pandas spells them, but by pyarrow's functions, which are several times as fast on fitted.csv.
pyarrow's own writer would quote every label, and write true for True and 1 for 1.0.
"""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from funcreg.io.cells import is_number

CELLS_A_PIECE = 500_000  # so that the text of a long table is never in memory all at once
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet may run a cell that starts with one
NEEDS_QUOTES = frozenset(',"\n\r')


def write_csv(table: pd.DataFrame, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(csv_text(table))


def csv_text(table: pd.DataFrame) -> Iterator[str]:
    """In pieces."""
    yield ",".join(_label(name) for name in table.columns) + "\n"
    n_rows = max(1, CELLS_A_PIECE // table.shape[1])
    for first in range(0, len(table), n_rows):
        columns = [_cells(column) for _, column in table.iloc[first : first + n_rows].items()]
        lines = pc.binary_join_element_wise(*columns, ",", null_handling="replace")
        all_lines = pa.ListArray.from_arrays([0, len(lines)], lines)
        yield pc.binary_join(all_lines, "\n")[0].as_py()
        yield "\n"


def _cells(column: pd.Series) -> pa.Array:
    """As text, and null where missing. Most long columns repeat a few values, so each value is spelt once."""
    if column.dtype.kind in "iu":
        return pa.array(column).cast(pa.string())
    if column.dtype.kind == "f":
        coded = pa.array(column, from_pandas=True).dictionary_encode()
        return _numbers(coded.dictionary).take(coded.indices)
    codes, labels = pd.factorize(column)  # a missing cell has the code -1
    return pa.array([_label(label) for label in labels], pa.string()).take(pa.array(codes, mask=codes < 0))


def _numbers(values: pa.Array) -> pa.Array:
    text = values.cast(pa.string())
    looks_whole = pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))
    if not looks_whole.true_count:
        return text
    return pc.binary_join_element_wise(text, pc.if_else(looks_whole, ".0", ""), "")


def _label(label: object) -> str:
    text = str(label)
    if text.startswith(FORMULA_STARTS) and not is_number(text):
        text = f"'{text}"
    if NEEDS_QUOTES.isdisjoint(text):
        return text
    return '"' + text.replace('"', '""') + '"'
