"""Covariates from a second table."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Curves, Dataset
from funcreg.curves.names import TIME, plain, resolve, special
from funcreg.errors import InputError, counted, listing
from funcreg.io.cells import Table, label_of
from funcreg.io.files import content_of
from funcreg.io.formats.reader import File
from funcreg.io.formats.workbook import SeveralSheets, WorkbookReader
from funcreg.io.labels import columns_that_hold, comparable
from funcreg.io.tables.frames import table_from_frame
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions


def joined(dataset: Dataset, table: Table, files: list[Path], options: ReadOptions, journal: Journal) -> Dataset:
    """Add covariates from a second table, matched on the key columns. The curves came from `files`."""
    extra: pd.DataFrame = options.second_table
    stated = [resolve(key, table.columns) for key in options.key]
    own = dataset.covariates
    if len(files) == 1:
        own = _with_name_of_file(own, files[0], extra[stated or table.columns], is_stated=bool(stated))
    shared = _shared_columns(own, extra)
    # A column with another name than the curves' own is searched for only if there is no key otherwise.
    renamed = _renamed_keys(own, extra[stated if stated or shared else table.columns], is_stated=bool(stated))
    if not (stated or shared or len(renamed) == 1):
        raise table.error(_why_no_key(own, renamed))
    # Each key as the second table spells it, and as the curves do.
    keys = {key: renamed.get(key) or resolve(key, own.columns) for key in stated or shared or renamed}
    rows = _rows_for(own[list(keys.values())], extra[list(keys)], table)
    added = extra.drop(columns=[*keys, *shared]).iloc[rows].reset_index(drop=True)
    journal.note(f"Joined {counted(added.shape[1], 'covariate')} from {table.source} by {listing(keys)}.")
    return replace(dataset, covariates=pd.concat([own, added], axis=1))


def _shared_columns(own: pd.DataFrame, offered: pd.DataFrame) -> list[str]:
    own_names = set(map(plain, own.columns))
    return [column for column in offered if plain(column) in own_names]


def _with_name_of_file(own: pd.DataFrame, path: Path, offered: pd.DataFrame, *, is_stated: bool) -> pd.DataFrame:
    """The curves of a single file get its name, as those of many do, if the second table goes by it."""
    called_file = special(offered.columns, ["file"])
    if any(own[column].map(label_of).ne(path.stem).any() for column in special(own.columns, ["file"])):
        return own  # a column of the file's own
    others = own.drop(columns=special(own.columns, ["file"]))
    shared = _shared_columns(others, offered)
    if is_stated:
        candidates = offered.drop(columns=shared)
    else:
        has_key = bool(shared or _renamed_keys(others, offered, is_stated=False))
        candidates = offered[called_file] if has_key else offered
    # Names that repeat among many files have their folders before them.
    parts = path.absolute().with_suffix("").parts
    for start in reversed(range(1, len(parts))):
        name = "/".join(parts[start:])
        if columns_that_hold(pd.Series([name], name="file"), candidates):
            return own.assign(file=name)
    # For the message that it has no row.
    return own.assign(file=path.stem) if called_file and not shared and len(own) == 1 else own


def _renamed_keys(own: pd.DataFrame, offered: pd.DataFrame, *, is_stated: bool) -> dict[str, str]:
    """The columns that the curves lack and that hold their files' names, or else their own; each with ours."""
    lacking = offered.drop(columns=_shared_columns(own, offered))
    keys: dict[str, str] = {}
    for ours in ("file", "curve"):
        if ours in own and (is_stated or not keys):
            keys = dict.fromkeys(columns_that_hold(own[ours], lacking), ours) | keys
    # One name may stand in several columns, of which only one can tell the rows apart.
    telling = {key: ours for key, ours in keys.items() if offered[key].is_unique}
    return keys if is_stated else telling or keys


def _why_no_key(own: pd.DataFrame, renamed: dict[str, str]) -> str:
    if renamed:
        return f"each of {listing(renamed)} could name the curves. Choose one with --key."
    remedy = " If each of their columns is a curve, use --layout columns." if special(own.columns, TIME) else ""
    return f"it shares no column with the curves, whose columns are: {listing(own.columns) or 'none'}.{remedy}"


def second_table(files: list[Path], options: ReadOptions, journal: Journal) -> Table:
    # The other options describe the table of curves.
    plainly = ReadOptions(encoding=options.encoding, missing=options.missing, header="yes")
    source = options.covariates
    if source is None and len(files) == 1:
        source = files[0]
    file = None if source is None or isinstance(source, pd.DataFrame) else File(Path(source))
    if options.covariates_sheet and not (file and WorkbookReader().claims(file)):
        raise InputError("--covariates-sheet names a sheet, but of no workbook. Name one with --covariates.")
    if file is None:
        return table_from_frame("The table of covariates", source, plainly, journal)

    sheet = options.covariates_sheet
    try:
        content = content_of(file, replace(plainly, sheet=sheet), journal)
    except SeveralSheets as several:
        holds_the_curves = any(file.path.samefile(other) for other in files)
        sheet = _only_other_sheet(file, several.names, options.sheet if holds_the_curves else None)
        content = content_of(file, replace(plainly, sheet=sheet), journal)
    if isinstance(content, Curves):
        raise InputError(f"--covariates needs a table with a header, and {file.source} holds arrays.")
    return replace(content, source=f"{file.source}, sheet '{sheet}'") if sheet else content


def _only_other_sheet(file: File, names: list[str], sheet_of_curves: str | None) -> str:
    taken = resolve(sheet_of_curves, names, "sheet") if sheet_of_curves else None
    others = [name for name in names if name != taken]
    if len(others) > 1:
        raise InputError(
            f"{file.source} has {counted(len(others), 'sheet')} that may hold the covariates ({listing(others)}). "
            "Choose one with --covariates-sheet."
        ) from None
    return others[0]


def _rows_for(keys_of_curves: pd.DataFrame, keys_of_table: pd.DataFrame, table: Table) -> np.ndarray:
    """For each curve, the position of its row in the second table."""
    pairs = [comparable(own, other) for (_, own), (_, other) in zip(keys_of_curves.items(), keys_of_table.items())]
    wanted = _one_label_a_row([own for own, _ in pairs])
    offered = _one_label_a_row([other for _, other in pairs])
    is_repeat = offered.duplicated()
    if is_repeat.any():
        message = f"the key '{offered[is_repeat][0]}' is repeated. Keep one row for each."
        raise table.error(message, table.first_row(is_repeat))
    rows = offered.get_indexer(wanted)
    unmatched = wanted[rows < 0].unique()
    if len(unmatched):
        raise table.error(f"there is no row for {listing(keys_of_table.columns)} = {listing(unmatched)}. Add it.")
    return rows


def _one_label_a_row(keys: list[pd.Series]) -> pd.Index:
    return pd.Index([" ".join(labels) for labels in zip(*keys)])
