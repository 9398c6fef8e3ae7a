"""A sheet's cells, or a DataFrame, as a Table with no empty rows, footers or index column."""

import re

import numpy as np
import pandas as pd

from funcreg.curves.names import CURVE, SUBJECT, plain
from funcreg.errors import InputError, counted
from funcreg.io.cells import Table, is_number, label_of, parse_numbers
from funcreg.io.header import Header, unique_names
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

SUMMARY = re.compile(
    r"(?i)(grand )?(total|sum|mean|average|avg|median|min|max"
    r"|s\.?[de]\.?m?|st(d|andard)?\.? ?(dev|deviation|err|error)?)s?[.:]?"
)
_INDEX = re.compile(r"unnamed_[A-Z]+|Unnamed: \d+|index|X|\.\.\.1|#")


def table_from_body(
    source: str, header: Header, body: pd.DataFrame, decimal: str, options: ReadOptions, journal: Journal
) -> Table:
    if header.n_title_rows:
        journal.note(f"{source}: {counted(header.n_title_rows, 'line')} above the table taken as a title.")
    body.index = np.arange(len(body)) + header.first_data_row + 1
    is_filled = body.notna().any().to_numpy()
    names = header.names or []
    width = max(len(names), np.flatnonzero(is_filled).max(initial=-1) + 1)
    if header.names and width > len(names):
        is_long = body.iloc[:, len(names) : width].notna().any(axis=1)
        first = body.iloc[:, 0].dropna()
        # R leaves the column of row names out of the header.
        if width == len(names) + 1 and is_long.mean() > 0.5 and first.is_unique:
            names = ["", *names]
        else:
            raise InputError(
                f"{source}, row {is_long.idxmax()}: there are more cells than the header has names. "
                "Name every column, and check the row for a stray separator."
            )
    names = [*names, *[""] * (width - len(names))]
    body = body.iloc[:, :width].set_axis(unique_names(names, source), axis=1)
    body = body.loc[:, is_filled[:width] | np.array([bool(name) for name in names], bool)] if header.names else body
    if header.names and (repeats := _header_repeats(body, decimal)).any():
        journal.note(f"{source}: {counted(repeats.sum(), 'row')} that repeat the header skipped.")
        body = body[~repeats]
    units = tuple((name, unit.strip("()[]")) for name, unit in zip(names, header.units) if unit)
    return _tidy(Table(source, body, decimal, units, header.names is not None), options, journal)


def _header_repeats(body: pd.DataFrame, decimal: str) -> np.ndarray:
    """Files that were pasted one under another each bring their header."""
    same = np.ones(len(body), bool)
    for name in reversed(body.columns):
        cells = body[name][same]
        if is_number(name):
            same[same] = parse_numbers(cells, decimal)[0] == parse_numbers(pd.Series([name]), decimal)[0]
        elif not name.startswith("unnamed_"):
            same[same] = cells.dtype.kind == "O" and (cells == name).to_numpy()
        if not same.any():
            break
    return same


def table_from_frame(source: str, frame: pd.DataFrame, options: ReadOptions, journal: Journal) -> Table:
    frame = frame.set_axis(_flat_names(frame.columns), axis=1)
    if any(frame.index.names) or frame.index.dtype.kind in "OMmf":
        default = "time" if frame.index.dtype.kind in "Mmf" else "label"
        names = [name or default for name in frame.index.names]
        frame = frame.reset_index(drop=any(name in frame.columns for name in names), names=names)
    frame = frame.set_axis(unique_names(list(frame.columns), source), axis=1)
    return _tidy(Table(source, frame.set_axis(np.arange(len(frame)) + 1), options.decimal or "."), options, journal)


def _flat_names(columns: pd.Index) -> list[str]:
    """A pivot's headers: levels that never change are dropped, and numbers that count subjects say so."""
    levels = [columns.get_level_values(level) for level in range(columns.nlevels)]
    levels = [level for level in levels if level.nunique() > 1] or levels[-1:]
    prefix = f"{levels[0].name} " if plain(str(levels[0].name)) in (*SUBJECT, *CURVE) else ""
    return [prefix + " ".join(filter(None, map(label_of, parts))) for parts in zip(*levels)]


def _tidy(table: Table, options: ReadOptions, journal: Journal) -> Table:
    frame = table.frame
    if options.missing:
        codes = [
            *options.missing,
            *(float(code) for code in options.missing if re.fullmatch(r"-?\d+\.?\d*([eE][-+]?\d+)?", code)),
        ]
        frame = frame.mask(frame.isin(codes))
    n_filled = frame.notna().sum(axis=1)
    for row in frame.index[n_filled == 1]:
        if not label_of(frame.loc[row].dropna().iloc[0]):
            n_filled[row] = 0
    if (n_filled == 0).any():
        frame = frame[n_filled > 0]
    while len(frame) and _is_footer(frame):
        words = label_of(frame.iloc[-1].dropna().iloc[0])
        journal.warn(f"{table.source}, row {frame.index[-1]}: '{words}' looks like a footer, and is left out.")
        frame = frame.iloc[:-1]
    if frame.empty:
        raise InputError(f"{table.source} is empty below its header. It needs rows of data.")
    if table.has_header and _INDEX.fullmatch(frame.columns[0]) and _counts_rows(frame.iloc[:, 0], frame.columns[0]):
        frame = frame.iloc[:, 1:]
    return Table(table.source, frame, table.decimal, table.units, table.has_header)


def _is_footer(frame: pd.DataFrame) -> bool:
    """A last row that is a remark, or a spreadsheet's summary of the rows above."""
    last = frame.iloc[-1].dropna()
    first_cell = last.iloc[0]
    if not isinstance(first_cell, str) or is_number(first_cell) or (frame[last.index[0]] == first_cell).sum() > 1:
        return False
    is_remark = (
        frame.shape[1] > 1 and not any(map(is_number, last.iloc[1:])) and len(last) <= max(1, frame.shape[1] / 3)
    )
    return bool(is_remark or SUMMARY.fullmatch(first_cell.strip()))


def _counts_rows(cells: pd.Series, name: str) -> bool:
    values = pd.to_numeric(cells, errors="coerce").to_numpy(float)
    if name.lower().startswith("unnamed"):
        return bool((values % 1 == 0).all())
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())
