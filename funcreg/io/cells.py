"""Cells as numbers, labels or missing values."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcreg.errors import InputError

# "none" or "-" may be a level of a factor, so only a column of numbers takes them as missing.
MISSING_LABELS = ("", "na", "n/a", "nan", "null", "#n/a", "<na>", "nat")
MISSING_NUMBERS = (*MISSING_LABELS, "none", "missing", "-", "--", ".", "?", "–", "—", "n.a.", "nd", "n.d.", "-nan")
_NUMBER = re.compile(r"[-+−]?(\d[\d.,' \u00a0\u202f]*|[.,]\d+)([eE][-+]?\d+)? ?%?")
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:{mark}\d{{3}})+(?:{decimal}\d*)?"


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
        return list(self.frame.columns)

    def unit(self, column: str) -> str:
        return dict(self.units).get(column, "")

    def error(self, message: str, row: object = None, column: str | None = None) -> InputError:
        place = [self.source, *([f"row {row}"] if row is not None else []), *([f"column '{column}'"] if column else [])]
        return InputError(f"{', '.join(place)}: {message}")

    def numbers(self, column: str) -> np.ndarray:
        """A column that must hold numbers, with NaN where it is missing."""
        values, wrong = parse_numbers(self.frame[column], self.decimal)
        for faulty, problem in ((wrong, "is not a number"), (np.isinf(values), "is infinite")):
            if faulty.any():
                position = int(faulty.argmax())
                message = f"'{self.frame[column].iloc[position]}' {problem}. Correct it, or leave the cell empty."
                raise self.error(message, self.frame.index[position], column)
        return values

    def matrix(self, columns: list[str]) -> np.ndarray:
        values = np.empty((len(self.frame), len(columns)))
        step = max(64, 4_000_000 // len(values))
        for first in range(0, len(columns), step):
            names = columns[first : first + step]
            part = self.frame[names]
            if all(dtype == np.float64 for dtype in part.dtypes) and not np.isinf(block := part.to_numpy()).any():
                values[:, first : first + step] = block
            else:
                values[:, first : first + step] = np.column_stack([self.numbers(name) for name in names])
        return values

    def covariate(self, column: str) -> pd.Series:
        """A column as numbers if all of it is numbers, and else as labels."""
        cells = self.frame[column].reset_index(drop=True)
        if isinstance(cells.dtype, pd.CategoricalDtype):
            return cells.cat.rename_categories(label_of).cat.remove_unused_categories()
        values, wrong = parse_numbers(cells, self.decimal)
        is_code = cells.dtype.kind == "O" and any(map(is_padded_code, cells.drop_duplicates().head(1000)))
        # Subjects 1.1 and 1.10 are two.
        is_code = is_code or (cells.dtype.kind == "O" and _merges(cells[~np.isnan(values)], values[~np.isnan(values)]))
        if wrong.any() or is_code or cells.dtype.kind == "b":
            codes, distinct = pd.factorize(cells, use_na_sentinel=False)
            labels = pd.Series(pd.array([label_of(cell) for cell in distinct], "str").take(codes))
            return labels.mask(labels.str.lower().isin(MISSING_LABELS))
        is_whole = bool((np.abs(values) < 2**53).all() and (values == np.round(values)).all())
        return pd.Series(values.astype(np.int64) if is_whole else values)

    def covariates(self, columns: Iterable[str]) -> pd.DataFrame:
        return pd.DataFrame({column: self.covariate(column) for column in columns}, index=range(len(self.frame)))


def _merges(cells: pd.Series, values: np.ndarray) -> bool:
    """Whether cells with decimals that are written differently are equal as numbers."""
    has_decimals = values % 1 != 0
    return bool(cells[has_decimals].map(label_of).nunique() > len(np.unique(values[has_decimals])))


def parse_numbers(cells: pd.Series, decimal: str = ".") -> tuple[np.ndarray, np.ndarray]:
    """The cells as floats, and which of them are neither a number nor missing."""
    if cells.dtype.kind in "fiub":
        return cells.to_numpy(float, na_value=np.nan), np.zeros(len(cells), bool)
    codes, distinct = pd.factorize(cells.astype(object), use_na_sentinel=False)
    text = pd.Series([_with_point(cell, decimal) for cell in distinct], dtype=object)
    values = pd.to_numeric(text, errors="coerce").to_numpy(float)
    return values[codes], (np.isnan(values) & ~text.isin(MISSING_NUMBERS).to_numpy())[codes]


def _with_point(cell: object, decimal: str) -> str:
    """A cell as the text that Python would write for its number."""
    if not isinstance(cell, str):
        return "" if pd.isna(cell) else str(cell)
    text = unicodedata.normalize("NFKC", cell).strip().lower().replace("−", "-")
    if not _NUMBER.fullmatch(text):
        return text
    text = text.rstrip(" %")
    marks = "[,' \u00a0\u202f]" if decimal == "." else "[.' \u00a0\u202f]"
    if re.fullmatch(_GROUPED.format(mark=marks, decimal=re.escape(decimal)), text):
        text = re.sub(marks, "", text)
    return text.replace(decimal, ".")


def decimal_mark(cells: Iterable[object], separator: str, source: str) -> str:
    """Whether a table writes one and a half as 1.5 or as 1,5."""
    numbers = [cell.strip().replace("−", "-") for cell in cells if isinstance(cell, str) and is_number(cell)]
    with_comma = [number for number in numbers if "," in number]
    grouped = re.compile(_GROUPED.format(mark=",", decimal=r"\."))
    n_with_point = sum("." in number for number in numbers)
    n_sure = sum(not grouped.fullmatch(number) for number in with_comma)
    if n_sure:
        return "," if len(with_comma) >= n_with_point else "."
    with_point = [number for number in numbers if "." in number]
    point_may_group = all(re.fullmatch(_GROUPED.format(mark=r"\.", decimal=","), number) for number in with_point)
    if separator == ";" and with_point and point_may_group and any(re.fullmatch(r"-?\d{3}", n) for n in numbers):
        raise InputError(
            f"{source}: the point in '{with_point[0]}' may mark decimals or thousands. Use --decimal . or ,"
        )
    if not with_comma or n_with_point:
        return "."
    if separator == ";":
        return ","
    raise InputError(f"{source}: the comma in '{with_comma[0]}' may mark decimals or thousands. Use --decimal , or .")


def is_number(cell: object) -> bool:
    if isinstance(cell, str):
        return bool(_NUMBER.fullmatch(unicodedata.normalize("NFKC", cell).strip()))
    return isinstance(cell, int | float | np.number) and not isinstance(cell, bool) and not pd.isna(cell)


def is_padded_code(cell: object) -> bool:
    """`007` names something; as a number it would lose its zeros."""
    return isinstance(cell, str) and bool(re.fullmatch(r"0\d+", cell.strip()))


def label_of(cell: object) -> str:
    """A cell as text, with whole numbers free of a trailing .0."""
    if isinstance(cell, float | np.floating):
        return "" if np.isnan(cell) else str(int(cell)) if float(cell).is_integer() else repr(float(cell))
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    return unicodedata.normalize("NFC", " ".join(str(cell).split()))
