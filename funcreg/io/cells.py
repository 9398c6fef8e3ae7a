"""Cells as numbers, labels or missing values."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from funcreg.curves.names import CURVE, SUBJECT, special
from funcreg.errors import InputError
from funcreg.numerics.linear import CHUNK_VALUES

# "none" or "-" may be a level of a factor, so only a column of numbers takes them as missing.
MISSING_LABELS = ("", "na", "n/a", "nan", "null", "#n/a", "<na>", "nat")
MISSING_NUMBERS = (*MISSING_LABELS, "none", "missing", "-", "--", ".", "?", "–", "—", "n.a.", "nd", "n.d.", "-nan")

WORD_SHARE_OF_LABELS = 0.5  # with fewer words than this, a column holds numbers and the words are typos
LEVELS_SEARCHED_FOR_CODES = 1000  # a column of codes such as 007 shows one early
LARGEST_EXACT_INTEGER = 2**53  # in a float
_DIGITS_OF_A_LONG_CODE = len(str(LARGEST_EXACT_INTEGER))
LONGEST_LABEL = 1e24  # a larger number is a quantity
ROUNDED_TOGETHER = 1e-12  # of their size: such numbers differ only in the last digits that a float keeps
ROUND_QUANTITY = 1e13  # a multiple of this is a constant that someone typed, and no label
FEWEST_COLUMNS_A_COPY = 64  # narrower copies into a matrix are slow

_NUMBER = re.compile(r"[-+−]?(\d[\d.,' \u00a0\u202f]*|[.,]\d+)([eE][-+]?\d+)? ?%?")
_VISIBLE_ASCII = re.compile("[!-~]*")
_THOUSANDS_MARKS = {".": "[,' \u00a0\u202f]", ",": "[.' \u00a0\u202f]"}  # by decimal mark


@dataclass(frozen=True)
class Table:
    """A table with its header found. The frame's index holds the row numbers that the user sees."""

    source: str
    frame: pd.DataFrame
    decimal: str = "."
    units: tuple[tuple[str, str], ...] = ()  # column and unit, from a row of units
    has_header: bool = True

    @property
    def columns(self) -> list[str]:
        return self.frame.columns.to_numpy().tolist()  # many times as fast as iterating over a wide one's

    def unit(self, column: str) -> str:
        return dict(self.units).get(column, "")

    def error(self, message: str, row: object = None, column: str | None = None) -> InputError:
        place = self.source
        if row is not None:
            place += f", row {row}"
        if column:
            place += f", column '{column}'"
        return InputError(f"{place}: {message}")

    def first_row(self, is_faulty: np.ndarray) -> object:
        """The number that the user sees for the first of the marked rows."""
        return self.frame.index[is_faulty.argmax()]

    def numbers(self, column: str) -> np.ndarray:
        """A column that must hold numbers, with NaN where it is missing."""
        values, is_wrong = parse_numbers(self.frame[column], self.decimal)
        self._refuse_cells(column, is_wrong, "is not a number")
        self._refuse_cells(column, np.isinf(values), "is infinite")
        return values

    def matrix(self, columns: list[str]) -> np.ndarray:
        """Columns that must hold numbers, side by side. They are copied a few at a time, to save memory."""
        n_rows = len(self.frame)
        values = np.empty((n_rows, len(columns)))
        step = max(FEWEST_COLUMNS_A_COPY, CHUNK_VALUES // n_rows)
        for first in range(0, len(columns), step):
            chunk = slice(first, first + step)
            values[:, chunk] = self._block(columns[chunk])
        return values

    def covariate(self, column: str) -> pd.Series:
        """A column as numbers if all of it is numbers, and else as labels."""
        cells = self.frame[column].reset_index(drop=True)
        if isinstance(cells.dtype, pd.CategoricalDtype):
            return cells.cat.rename_categories(label_of).cat.remove_unused_categories()
        values, is_wrong = parse_numbers(cells, self.decimal)
        if is_wrong.any() or cells.dtype.kind == "b" or _are_codes(cells, values):
            return _labels(cells)
        if (np.abs(values) >= LARGEST_EXACT_INTEGER).any():
            if all(isinstance(cell, int | np.integer) or _is_digits(cell) for cell in cells[~np.isnan(values)]):
                return _labels(cells.mask(np.isnan(values)) if cells.dtype.kind == "O" else cells)
            self._refuse_rounded_labels(column, values)
        if _are_whole(values):
            return pd.Series(values.astype(np.int64))
        return pd.Series(values)

    def with_decimal_points(self) -> "Table":
        """The numbers that are still text are rewritten, so that it can be stacked with a table that has points."""
        if self.decimal == ".":
            return self
        frame = self.frame.copy()
        for column, cells in self.frame.items():
            if cells.dtype.kind == "O":
                frame[column] = cells.map(lambda cell: _with_point(cell, self.decimal) if is_number(cell) else cell)
        return replace(self, frame=frame, decimal=".")

    def covariates(self, columns: Iterable[str]) -> pd.DataFrame:
        return pd.DataFrame({column: self.covariate(column) for column in columns}, index=range(len(self.frame)))

    def _block(self, columns: list[str]) -> np.ndarray:
        part = self.frame[columns]
        if all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in set(part.dtypes)):
            block = part.to_numpy(float)
            if not np.isinf(block).any():
                return block
        return np.column_stack([self.numbers(column) for column in columns])

    def _refuse_rounded_labels(self, column: str, values: np.ndarray) -> None:
        """Labels of over 15 digits that were stored as numbers have lost the digits that told them apart."""
        distinct = np.unique(values[~np.isnan(values)])
        some_recur = len(distinct) < (~np.isnan(values)).sum()
        are_close = (np.diff(distinct) < ROUNDED_TOGETHER * distinct[1:]).any()
        became_one = len(distinct) == 1 and distinct[0] % ROUND_QUANTITY != 0
        looks_like_labels = special([column], (*SUBJECT, *CURVE)) or are_close or became_one
        if some_recur and looks_like_labels and distinct[-1] < LONGEST_LABEL:
            raise self.error(
                f"labels such as {distinct[-1]:.0f} are stored as numbers, which keep only 15 digits, so different "
                "ones may have become one. Store the column as text, from its source.",
                column=column,
            )

    def _refuse_cells(self, column: str, is_faulty: np.ndarray, problem: str) -> None:
        if is_faulty.any():
            cell = self.frame[column].iloc[is_faulty.argmax()]
            message = f"'{cell}' {problem}. Correct it, or leave the cell empty."
            raise self.error(message, self.first_row(is_faulty), column)


def parse_numbers(cells: pd.Series, decimal: str = ".") -> tuple[np.ndarray, np.ndarray]:
    """The cells as floats, and which of them are neither a number nor missing."""
    if cells.dtype.kind in "fiub":
        return cells.to_numpy(float, na_value=np.nan), np.zeros(len(cells), bool)
    codes, distinct = pd.factorize(cells.astype(object), use_na_sentinel=False)
    text = pd.Series([_with_point(cell, decimal) for cell in distinct], dtype=object)
    values = pd.to_numeric(text, errors="coerce").to_numpy(float)
    is_wrong = np.isnan(values) & ~text.isin(MISSING_NUMBERS).to_numpy()
    return values[codes], is_wrong[codes]


def are_mostly_numbers(cells: pd.Series, decimal: str) -> bool:
    _, is_wrong = parse_numbers(cells, decimal)
    return bool(is_wrong.mean() < WORD_SHARE_OF_LABELS)


def is_number(cell: object) -> bool:
    if isinstance(cell, str):
        return bool(_NUMBER.fullmatch(unicodedata.normalize("NFKC", cell).strip()))
    return isinstance(cell, int | float | np.number) and not isinstance(cell, bool) and not pd.isna(cell)


def is_in_thousands(number: str, mark: str, decimal: str) -> bool:
    """Whether a number is written like 1,234,567.8. `mark` is a pattern for what stands between the thousands."""
    pattern = r"[-+]?[1-9]\d{0,2}(?:" + mark + r"\d{3})+(?:" + re.escape(decimal) + r"\d*)?"
    return bool(re.fullmatch(pattern, number))


def is_padded_code(cell: object) -> bool:
    """`007` names something; as a number it would lose its zeros."""
    return isinstance(cell, str) and bool(re.fullmatch(r"0\d+", cell.strip()))


def is_long_code(cell: object) -> bool:
    """As a number, it would lose its last digits."""
    return len(str(cell)) >= _DIGITS_OF_A_LONG_CODE and _is_digits(cell) and float(str(cell)) >= LARGEST_EXACT_INTEGER


def _is_digits(cell: object) -> bool:
    return isinstance(cell, str) and cell.strip().isdecimal()


def label_of(cell: object) -> str:
    """A cell as text, with whole numbers free of a trailing .0."""
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    if not isinstance(cell, float | np.floating):
        return unicodedata.normalize("NFC", " ".join(str(cell).split()))
    if np.isnan(cell):
        return ""
    return str(int(cell)) if float(cell).is_integer() else repr(float(cell))


def labels_of(cells: Sequence[object]) -> list[str]:
    """Each cell's label. A row of ASCII with no spaces, as numbers are, is passed as it is."""
    if set(map(type, cells)) == {str}:
        texts = list(map(str, cells))
        if _VISIBLE_ASCII.fullmatch("".join(texts)):
            return texts
    return [label_of(cell) for cell in cells]


def _with_point(cell: object, decimal: str) -> str:
    """A cell as the text that Python would write for its number."""
    if not isinstance(cell, str):
        return "" if pd.isna(cell) else str(cell)
    text = unicodedata.normalize("NFKC", cell).strip().lower().replace("−", "-")
    if not _NUMBER.fullmatch(text):
        return text
    text = text.rstrip(" %")
    marks = _THOUSANDS_MARKS[decimal]
    if is_in_thousands(text, marks, decimal):
        text = re.sub(marks, "", text)
    return text.replace(decimal, ".")


def _are_codes(cells: pd.Series, values: np.ndarray) -> bool:
    """Whether text would lose something as numbers: the zeros of 007, or the difference between 1.1 and 1.10."""
    if cells.dtype.kind != "O":
        return False
    if any(map(is_padded_code, cells.drop_duplicates().head(LEVELS_SEARCHED_FOR_CODES))):
        return True
    has_decimals = ~np.isnan(values) & (values % 1 != 0)
    n_spellings = cells[has_decimals].map(label_of).nunique()
    return bool(n_spellings > len(np.unique(values[has_decimals])))


def _labels(cells: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    levels = pd.array([label_of(cell) for cell in distinct], "str")
    labels = pd.Series(levels.take(codes))
    return labels.mask(labels.str.lower().isin(MISSING_LABELS))


def _are_whole(values: np.ndarray) -> bool:
    return bool((np.abs(values) < LARGEST_EXACT_INTEGER).all() and (values == np.round(values)).all())
