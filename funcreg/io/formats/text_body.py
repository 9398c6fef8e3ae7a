"""The cells below the header of a text file, as a DataFrame whose columns are numbered.

pandas spends as long on setting up a column as on a thousand of its cells. So a table that is wider than it is long is
read a row at a time into one block of numbers, and pandas gets only the columns that hold something else.
"""

import csv
import io
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from funcreg.io.cells import LARGEST_EXACT_INTEGER
from funcreg.io.dialect import Dialect

EMPTY_CELLS = ["", "NA", "NaN", "nan"]
FEWEST_COLUMNS_BY_ROWS = 2000  # a narrower table is quick either way
COLUMNS_A_ROW = 4  # with fewer than this for each row, pandas' speed on the cells makes up for its columns


@dataclass(frozen=True, kw_only=True)
class Body:
    path: Path
    dialect: Dialect
    decimal: str
    first_row: int  # counted from 0
    width: int
    labels: set[int]  # the columns to keep as text

    def read(self, cells_in_each_line: np.ndarray) -> pd.DataFrame:
        n_lines = len(cells_in_each_line)
        if n_lines and self.width >= max(FEWEST_COLUMNS_BY_ROWS, COLUMNS_A_ROW * n_lines):
            return replace(self, width=max(self.width, cells_in_each_line.max()))._by_rows(n_lines)
        separator = r"\s+" if self.dialect.is_spaced else self.dialect.separator
        # pandas warns of a long column that holds both numbers and text, which is parsed cell by cell later.
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return self._by_columns(self.path, separator, range(self.width), self.first_row)

    def _by_columns(
        self, source: Path | io.StringIO, separator: str, columns: Iterable[int], n_skipped: int
    ) -> pd.DataFrame:
        return pd.read_csv(
            source,
            encoding=self.dialect.encoding,
            sep=separator,
            decimal=self.decimal,
            header=None,
            names=columns,
            index_col=False,
            skiprows=n_skipped,
            skip_blank_lines=False,  # so that messages give the right row
            skipinitialspace=True,
            keep_default_na=False,
            na_values=EMPTY_CELLS,
            dtype=dict.fromkeys(self.labels, str),
        )

    def _by_rows(self, n_lines: int) -> pd.DataFrame:
        values = np.full((n_lines, self.width), np.nan)
        holds_text = np.isin(np.arange(self.width), list(self.labels))
        n_rows = 0  # fewer than the lines, where a quoted cell spans two
        for cells in self._rows():
            numbers, is_text = _plain_numbers(cells, self.decimal)
            values[n_rows, : len(cells)] = numbers
            holds_text[: len(cells)] |= is_text
            n_rows += 1
        block = pd.DataFrame(values[:n_rows], copy=False)
        if not holds_text.any():
            return block
        others = self._only(np.flatnonzero(holds_text).tolist())
        return pd.concat([block.loc[:, ~holds_text], others], axis=1).sort_index(axis=1)

    def _only(self, columns: list[int]) -> pd.DataFrame:
        text = io.StringIO()
        csv.writer(text).writerows([row[at] if at < len(row) else "" for at in columns] for row in self._rows())
        text.seek(0)
        return self._by_columns(text, ",", columns, n_skipped=0)

    def _rows(self) -> Iterator[list[str]]:
        with self.path.open(encoding=self.dialect.encoding) as stream:
            yield from islice(self.dialect.split(stream), self.first_row, None)


def _plain_numbers(row: list[str], decimal: str) -> tuple[np.ndarray, np.ndarray]:
    """A row's numbers, and which cells are neither empty nor a number that a float holds to its last whole digit."""
    cells = pa.array(row, pa.string())
    trimmed = pc.ascii_trim_whitespace(cells)
    is_number = pc.match_substring_regex(trimmed, rf"^[-+]?(\d+[{decimal}]?\d*|[{decimal}]\d+)([eE][-+]?\d+)?$")
    spelt = pc.if_else(is_number, trimmed, None)
    if decimal != ".":
        spelt = pc.replace_substring(spelt, decimal, ".")
    numbers = spelt.cast(pa.float64()).to_numpy(zero_copy_only=False)
    is_empty = pc.is_in(cells, pa.array(EMPTY_CELLS)).to_numpy(zero_copy_only=False)
    is_whole = pc.ascii_is_decimal(pc.ascii_ltrim(trimmed, "+-")).to_numpy(zero_copy_only=False)
    is_long_code = is_whole & (np.abs(numbers) >= LARGEST_EXACT_INTEGER)
    return numbers, is_long_code | (np.isnan(numbers) & ~is_empty)
