"""Covariates from a second table."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Curves, Dataset
from funcreg.curves.names import plain, resolve
from funcreg.errors import InputError, counted, listing
from funcreg.io.cells import Table, label_of
from funcreg.io.files import content_of
from funcreg.io.formats.reader import File
from funcreg.io.tables.frames import table_from_frame
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

_FILE_ENDING = r"\.[A-Za-z]{3,7}$"  # from .csv to .parquet
_LEADING_ZEROS = r"^0+(?=\d+$)"


def joined(dataset: Dataset, options: ReadOptions, journal: Journal) -> Dataset:
    """Add covariates from a second table, matched on the key columns."""
    table = _second_table(options, journal)
    own = dataset.covariates
    own_names = {plain(column) for column in own.columns}
    shared = [column for column in table.columns if plain(column) in own_names]
    if not (options.key or shared):
        raise table.error(f"it shares no column with the curves, whose columns are: {listing(own.columns) or 'none'}.")
    # Each key as the second table spells it, and as the curves do.
    keys = {resolve(key, table.columns): resolve(key, own.columns) for key in options.key or shared}
    extra = table.covariates(table.columns)
    rows = _rows_for(own[list(keys.values())], extra[list(keys)], table)
    added = extra.drop(columns=[*keys, *shared]).iloc[rows].reset_index(drop=True)
    journal.note(f"Joined {counted(added.shape[1], 'covariate')} from {table.source} by {listing(keys)}.")
    return replace(dataset, covariates=pd.concat([own, added], axis=1))


def _second_table(options: ReadOptions, journal: Journal) -> Table:
    # The other options describe the table of curves.
    plainly = ReadOptions(encoding=options.encoding, missing=options.missing, header="yes")
    if isinstance(options.covariates, pd.DataFrame):
        return table_from_frame("The table of covariates", options.covariates, plainly, journal)
    content = content_of(File(Path(options.covariates)), plainly, journal)
    if isinstance(content, Curves):
        raise InputError(f"--covariates needs a table with a header, and {options.covariates} holds arrays.")
    return content


def _rows_for(keys_of_curves: pd.DataFrame, keys_of_table: pd.DataFrame, table: Table) -> np.ndarray:
    """For each curve, the position of its row in the second table."""
    offered = _key_labels(keys_of_table)
    wanted = _key_labels(keys_of_curves)
    is_repeat = offered.duplicated()
    if is_repeat.any():
        message = f"the key '{offered[is_repeat][0]}' is repeated. Keep one row for each."
        raise table.error(message, table.first_row(is_repeat))
    rows = offered.get_indexer(wanted)
    unmatched = wanted[rows < 0].unique()
    if len(unmatched):
        raise table.error(f"there is no row for {listing(keys_of_table.columns)} = {listing(unmatched)}. Add it.")
    return rows


def _key_labels(keys: pd.DataFrame) -> pd.Index:
    """Each row's keys as one label, in which 007 matches 7, and the file a.csv matches a."""
    labels = keys.astype(object).map(label_of)
    for column in labels:
        if plain(column) == "file":
            labels[column] = labels[column].str.replace(_FILE_ENDING, "", regex=True)
        labels[column] = labels[column].str.replace(_LEADING_ZEROS, "", regex=True)
    return pd.Index(labels.agg(" ".join, axis=1))
