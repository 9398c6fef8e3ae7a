"""Covariates from a second table."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Curves, Dataset
from funcreg.curves.names import plain, resolve, special
from funcreg.errors import InputError, counted, listing
from funcreg.io.cells import Table, label_of
from funcreg.io.files import content_of
from funcreg.io.formats.reader import File
from funcreg.io.formats.workbook import SeveralSheets, WorkbookReader
from funcreg.io.tables.frames import table_from_frame
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

SHARE_OF_FILES_NAMED = 0.5  # a column that names more of the files than this is their key

_FILE_ENDING = r"(?i)\.(?:[a-z]{3,7}|c3d|dx|pq)$"  # from .csv to .parquet
_LEADING_ZEROS = r"^0+(?=\d+$)"


def joined(dataset: Dataset, files: list[Path], options: ReadOptions, journal: Journal) -> Dataset:
    """Add covariates from a second table, matched on the key columns. The curves came from `files`."""
    table = _second_table(files, options, journal)
    own = dataset.covariates
    own_names = {plain(column) for column in own.columns}
    shared = [column for column in table.columns if plain(column) in own_names]
    extra = table.covariates(table.columns)
    stated = [resolve(key, table.columns) for key in options.key]
    # A column with another name than `file` is searched for only if there is no key otherwise.
    candidates = stated if stated or shared else table.columns
    of_files = _columns_of_file_names(own, extra[candidates])
    if not (stated or shared or len(of_files) == 1):
        raise table.error(f"it shares no column with the curves, whose columns are: {listing(own.columns) or 'none'}.")
    # Each key as the second table spells it, and as the curves do.
    keys = {key: "file" if key in of_files else resolve(key, own.columns) for key in stated or shared or of_files}
    rows = _rows_for(own[list(keys.values())], extra[list(keys)], table)
    added = extra.drop(columns=[*keys, *shared]).iloc[rows].reset_index(drop=True)
    journal.note(f"Joined {counted(added.shape[1], 'covariate')} from {table.source} by {listing(keys)}.")
    return replace(dataset, covariates=pd.concat([own, added], axis=1))


def _columns_of_file_names(own: pd.DataFrame, offered: pd.DataFrame) -> list[str]:
    """Those that the curves lack, and that name most of their files, as a column of samples does."""
    if "file" not in own:
        return []
    columns = []
    for column in offered:
        if not special(own.columns, [plain(column)]):
            files, names = _comparable(own["file"].drop_duplicates(), offered[column])
            if files.isin(names).mean() > SHARE_OF_FILES_NAMED:
                columns.append(column)
    return columns


def _second_table(files: list[Path], options: ReadOptions, journal: Journal) -> Table:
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
    pairs = [_comparable(own, other) for (_, own), (_, other) in zip(keys_of_curves.items(), keys_of_table.items())]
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


def _comparable(own: pd.Series, offered: pd.Series) -> tuple[pd.Series, pd.Series]:
    """A key of the curves and of the second table as labels, in which 007 matches 7, and the file a.csv matches a."""
    holds_files = plain(str(own.name)) == "file"
    own = _without_zeros(own.astype(object).map(label_of))
    offered = _without_zeros(offered.astype(object).map(label_of))
    if not holds_files:
        return own, offered
    # A name is shortened only if that finds it a match, since the .fast of s1.fast looks like an ending too.
    short_own = _without_ending(own)
    short_offered = _without_ending(offered)
    matches_if_short = ~offered.isin(own) & short_offered.isin([*own, *short_own])
    offered = offered.mask(matches_if_short, short_offered)
    return own.where(own.isin(offered), short_own), offered


def _without_zeros(labels: pd.Series) -> pd.Series:
    return labels.str.replace(_LEADING_ZEROS, "", regex=True)


def _without_ending(names: pd.Series) -> pd.Series:
    return _without_zeros(names.str.replace(_FILE_ENDING, "", regex=True))


def _one_label_a_row(keys: list[pd.Series]) -> pd.Index:
    return pd.Index([" ".join(labels) for labels in zip(*keys)])
