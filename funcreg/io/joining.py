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


def joined(dataset: Dataset, options: ReadOptions, journal: Journal) -> Dataset:
    """Add covariates from a second table, matched on the key columns."""
    plainly = ReadOptions(encoding=options.encoding, missing=options.missing, header="yes")
    if isinstance(options.covariates, pd.DataFrame):
        table: Table | Curves = table_from_frame("The table of covariates", options.covariates, plainly, journal)
    else:
        table = content_of(File(Path(options.covariates)), plainly, journal)
    if isinstance(table, Curves):
        raise InputError(f"--covariates needs a table with a header, and {options.covariates} holds arrays.")
    own = dataset.covariates
    shared = [column for column in table.columns if plain(column) in map(plain, own.columns)]
    if not (options.key or shared):
        raise table.error(f"it shares no column with the curves, whose columns are: {listing(own.columns) or 'none'}.")
    keys = {resolve(key, table.columns): resolve(key, own.columns) for key in options.key or shared}
    extra = table.covariates(table.columns)
    theirs, ours = _key_labels(extra[list(keys)]), _key_labels(own[list(keys.values())])
    for position in np.flatnonzero(theirs.duplicated())[:1]:
        raise table.error(
            f"the key '{theirs[position]}' is repeated. Keep one row for each.", table.frame.index[position]
        )
    rows = theirs.get_indexer(ours)
    if (rows < 0).any():
        raise table.error(f"there is no row for {listing(keys)} = {listing(ours[rows < 0].unique())}. Add it.")
    added = extra.drop(columns=[*keys, *shared]).iloc[rows].reset_index(drop=True)
    journal.note(f"Joined {counted(added.shape[1], 'covariate')} from {table.source} by {listing(keys)}.")
    return replace(dataset, covariates=pd.concat([own, added], axis=1))


def _key_labels(keys: pd.DataFrame) -> pd.Index:
    labels = keys.astype(object).map(label_of)
    for column in labels:
        if plain(column) == "file":
            labels[column] = labels[column].str.replace(r"\.[A-Za-z]{3,7}$", "", regex=True)
        labels[column] = labels[column].str.replace(r"^0+(?=\d+$)", "", regex=True)
    return pd.Index(labels.agg(" ".join, axis=1))
