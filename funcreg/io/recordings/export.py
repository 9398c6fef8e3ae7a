"""The lines of a text export, whichever separator, decimal mark and encoding it was last saved with."""

import csv
import io
import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from funcreg.errors import InputError, counted
from funcreg.io.cells import Table, is_number, parse_numbers
from funcreg.io.decimals import decimal_mark
from funcreg.io.dialect import encoding_of, stated_separator
from funcreg.io.formats.reader import File
from funcreg.io.header.rows import Row, row_of
from funcreg.io.recordings.recording import COORDINATES
from funcreg.io.tables.tidying import tidied
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

SEPARATORS = "\t;|,"  # the first that a line of names holds is the file's
LINES_SEARCHED_FOR_DECIMALS = 50  # spread over the table, whose first rows may be all zeros
PRINTED_TIME = 1.01e-3  # s: how far a time that was printed with three decimals may lie from its frame's
EMPTY_CELLS = ["", "NaN", "nan", "-nan(ind)", "nan(ind)", "-1.#IND", "1.#QNAN"]  # as C libraries print NaN


def lines_of(file: File, options: ReadOptions) -> list[str]:
    text = file.path.read_text(encoding=encoding_of(file.path, options))
    return text.lstrip("\ufeff").split("\n")  # read_text has made every line end a \n


@dataclass(frozen=True, kw_only=True)
class Export:
    """Lines are counted from 0 here, and from 1 in messages."""

    source: str
    lines: list[str]
    separator: str
    options: ReadOptions
    journal: Journal

    @staticmethod
    def of(file: File, lines: list[str], names: int, options: ReadOptions, journal: Journal) -> "Export":
        """The line at `names` holds words alone, and so shows the separator."""
        found = next((mark for mark in SEPARATORS if mark in lines[names]), " ")
        separator = stated_separator(options) or found
        return Export(source=file.source, lines=lines, separator=separator, options=options, journal=journal)

    def cells(self, line: int) -> Row:
        text = self.lines[line].strip() if self.separator == " " else self.lines[line]
        return row_of(next(csv.reader([text], delimiter=self.separator, skipinitialspace=True), []))

    def filled(self, start: int = 0, stop: int | None = None) -> list[int]:
        """The lines that hold anything."""
        return [line for line in range(len(self.lines))[start:stop] if self.lines[line].strip(SEPARATORS + ' "')]

    def error(self, message: str, line: int) -> InputError:
        return InputError(f"{self.source}, row {line + 1}: {message}")

    def rate(self, cell: str, line: int) -> float:
        rate = setting(cell)
        if not 0 < rate < np.inf:
            raise self.error(f"'{cell}' is no sampling rate. Correct it.", line)
        return rate

    def table(self, rows: list[int], names: list[str], *, ends_with_markers: bool = False) -> Table:
        """Those lines under the names, with the columns in their order. Lost markers may be left off a row's end."""
        if not rows:
            raise InputError(f"{self.source} is empty below its header. It needs rows of data.")
        decimal = self.options.decimal or self._decimal_mark(rows)
        body, lengths = self._parsed(rows, len(names), decimal)
        is_long = body.iloc[:, len(names) :].notna().any(axis=1).to_numpy()
        if is_long.any():
            raise self.error(
                f"there are more than the {len(names)} cells that the header names.", rows[is_long.argmax()]
            )
        frame = body.iloc[:, : len(names)].set_axis(_distinct(names), axis=1)
        table = Table(source=self.source, frame=frame, decimal=decimal, has_header=False)
        table = tidied(table, self.options, self.journal)
        _refuse_short_rows(table, lengths[table.frame.index], ends_with_markers=ends_with_markers)
        return _without_remarks(table)

    def warn_if_cut_short(self, table: Table, stated: str) -> None:
        if len(table.frame) < setting(stated):
            self.journal.warn(
                f"{self.source} has {counted(len(table.frame), 'row')} of data, where its header says {stated}."
            )

    def _parsed(self, rows: list[int], n_names: int, decimal: str) -> tuple[pd.DataFrame, pd.Series]:
        """The cells of those lines, and how many each line has; both by the row number that the user sees."""
        lines = [self.lines[row] for row in rows]
        is_spaced = self.separator == " " or (self.separator == "\t" and _all_split_into(lines, n_names))
        split = map(str.split, lines) if is_spaced else csv.reader(lines, delimiter=self.separator)
        lengths = pd.Series([len(cells) for cells in split])
        body = pd.read_csv(
            io.StringIO("\n".join(lines)),
            sep=r"\s+" if is_spaced else self.separator,
            decimal="." if decimal == self.separator else decimal,
            names=range(max(n_names, lengths.max())),
            index_col=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            keep_default_na=False,
            na_values=EMPTY_CELLS,
        )
        row_numbers = pd.Index(rows) + 1
        return body.set_axis(row_numbers), lengths.set_axis(row_numbers)

    def _decimal_mark(self, rows: list[int]) -> str:
        """No exporter marks thousands, so commas are in doubt only beside points."""
        sampled = rows[:: max(1, len(rows) // LINES_SEARCHED_FOR_DECIMALS)]
        numbers = [cell for row in sampled for cell in self.cells(row) if is_number(cell)]
        if any("." in number for number in numbers):
            return decimal_mark(numbers, separator="", source=self.source)
        return "." if any(re.search(r"\d\.\d", self.lines[row]) for row in rows) else ","


def find_line(lines: list[str], pattern: re.Pattern[str], file: File, what: str) -> int:
    for position, line in enumerate(lines):
        if pattern.match(line):
            return position
    raise InputError(f"{file.source} has no {what}. Export it again, with its header.")


def setting(cell: str) -> float:
    """A number in a header, or NaN."""
    values, _ = parse_numbers(pd.Series([cell]), "." if "." in cell else ",")
    return float(values[0])


def clock_column(table: Table, position: int) -> np.ndarray:
    """A column of frames or times, which no row may lack."""
    column = table.columns[position]
    values = table.numbers(column)
    if np.isnan(values).any():
        message = "the cell is empty, so the row has no time. Fill it in, or remove the row."
        raise table.error(message, table.first_row(np.isnan(values)), column)
    return values


def unrounded(t: np.ndarray, frames: np.ndarray, rate: float) -> np.ndarray:
    """At 60 Hz, the printed 0.017 is 1/60 s. Times that the rate does not explain stay as they are."""
    if not rate > 0:
        return t
    exact = (np.round(t[0] * rate) + frames - frames[0]) / rate
    return exact if np.abs(exact - t).max() <= PRINTED_TIME else t


def _refuse_short_rows(table: Table, lengths: pd.Series, *, ends_with_markers: bool) -> None:
    n_names = len(table.columns)
    n_lacking = n_names - lengths
    is_short = n_lacking > 0
    if ends_with_markers:
        is_short &= n_lacking % len(COORDINATES) != 0
    if is_short.any():
        raise table.error(
            f"it has fewer than the {n_names} cells that the header names, so its values may be shifted. "
            "Mark each missing value.",
            is_short.idxmax(),
        )


def _without_remarks(table: Table) -> Table:
    """A column that holds no number at all is no channel. Emptied, it is left out with a warning."""
    of_text = [column for column in table.columns[1:] if table.frame[column].dtype.kind == "O"]
    remarks = [column for column in of_text if not any(map(is_number, table.frame[column]))]
    return replace(table, frame=table.frame.assign(**dict.fromkeys(remarks, np.nan)))


def _all_split_into(lines: list[str], n_cells: int) -> bool:
    """Some programs line their columns up with spaces as well as tabs."""
    return all(len(line.split()) == n_cells for line in lines)


def _distinct(names: list[str]) -> list[str]:
    is_repeat = pd.Index(names).duplicated()
    return [f"{name} (column {at + 1})" if is_repeat[at] else name for at, name in enumerate(names)]
