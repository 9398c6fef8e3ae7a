"""Matching the labels of curves with those in a second table."""

import pandas as pd

from funcreg.curves.names import plain
from funcreg.io.cells import label_of

SHARE_NAMED = 0.5  # a column that holds more of the names than this is their key

_FILE_ENDING = r"(?i)\.(?:[a-z]{3,7}|c3d|dx|pq)$"  # from .csv to .parquet
_LEADING_ZEROS = r"^0+(?=\d+$)"


def columns_that_hold(names: pd.Series, offered: pd.DataFrame) -> list[str]:
    """Those with most of the names of files or curves, as a column of samples has."""
    columns = []
    for column in offered:
        wanted, cells = comparable(names.drop_duplicates(), offered[column])
        if wanted.isin(cells).mean() > SHARE_NAMED:
            columns.append(column)
    return columns


def comparable(own: pd.Series, offered: pd.Series) -> tuple[pd.Series, pd.Series]:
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
