"""Duplicate rows, as pasting twice makes them, told apart from rows that are equal by chance."""

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import CURVE, SUBJECT, special
from funcreg.curves.runs import true_runs
from funcreg.errors import counted
from funcreg.journal import Journal
from funcreg.numerics.linear import evenly

FEWEST_VALUES_OF_A_SIGNATURE = 8  # a curve with fewer distinct values, as of ratings or of 0 and 1, recurs by chance
MOST_INSPECTED_CURVES = 200
FEWEST_NAMED_ROWS = 8  # among fewer, the levels of a factor may each occur once, and look like names
# Draws with replacement give a whole table twice less than once in 10,000 samples, from these sizes on.
FEWEST_ROWS_IN_ORDER = 4
FEWEST_ROWS_IN_ANY_ORDER = 6
FEWEST_ROWS_OF_A_BLOCK = 4
RAREST_CHANCE = 1e-5  # a repeated block that chance gives less often than this was pasted
MOST_LAGS = 50  # of the distances between equal rows, the commonest
COPIES_NAMED = 3


def without_copies(dataset: Dataset, journal: Journal, *, curves_are_response: bool) -> Dataset:
    """Each row once. A sample that was drawn with replacement keeps all its rows."""
    curve = _curve_numbers(dataset)
    are_all_distinct = curve.max() + 1 == len(dataset)
    if dataset.series and are_all_distinct:
        return dataset
    covariates = dataset.covariates
    has_signatures = _has_signatures(dataset)
    if "file" in covariates and has_signatures:
        _refuse_copied_files(dataset, curve, curves_are_response)
    row = _row_numbers(covariates, curve)
    is_copy = pd.Series(row).duplicated().to_numpy()
    is_all_pasted = has_signatures and _is_repeated_whole(row)
    if not (is_all_pasted or dataset.series):
        return dataset  # measurements that are repeated in order may well agree for a while
    if not (is_all_pasted or (is_copy.any() and _rows_have_names(dataset, ~is_copy))):
        # A pasted block may have been numbered on, or have come from another file.
        ignored = [name for name in covariates if name == "file" or _counts_rows(covariates[name])]
        is_copy = _in_pasted_blocks(curve, _row_numbers(covariates.drop(columns=ignored), curve))
    if not is_copy.any():
        return dataset
    journal.warn(
        f"Left out {counted(is_copy.sum(), 'row')} of {len(dataset):,} as exact copies of earlier ones: "
        f"{dataset.labels(np.flatnonzero(is_copy), COPIES_NAMED)}. If they are records of their own, use --copies keep."
    )
    return dataset.take(np.flatnonzero(~is_copy))


def _curve_numbers(dataset: Dataset) -> np.ndarray:
    """For each row, a number that it shares with the rows that have the same curves."""
    arrays = [array for series in dataset.series.values() for array in (series.values, series.t) if array.ndim == 2]
    digests = [hash(tuple(array[row].tobytes() for array in arrays)) for row in range(len(dataset))]
    return pd.factorize(np.array(digests))[0]


def _row_numbers(covariates: pd.DataFrame, curve: np.ndarray) -> np.ndarray:
    """For each row, a number that it shares with the rows that have the same curves and covariates."""
    columns = [curve, *(pd.factorize(cells)[0] for _, cells in covariates.items())]
    return np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1].ravel()


def _has_signatures(dataset: Dataset) -> bool:
    """Whether the rows hold numbers so varied that two records would not be equal."""
    if not dataset.series:
        # Measurements: both the settings and the results must be varied.
        n_values = dataset.covariates.select_dtypes("float").nunique()
        return bool((n_values >= FEWEST_VALUES_OF_A_SIGNATURE).sum() > 1)
    rows = evenly(len(dataset), MOST_INSPECTED_CURVES)
    values = np.hstack([series.values[rows] for series in dataset.series.values()])
    n_values = np.median([len(np.unique(own[~np.isnan(own)])) for own in values])
    has_fractions = bool((values % 1 > 0).any())
    is_short_but_varied = has_fractions and n_values == values.shape[1]
    return bool(n_values >= FEWEST_VALUES_OF_A_SIGNATURE or is_short_but_varied)


def _refuse_copied_files(dataset: Dataset, curve: np.ndarray, curves_are_response: bool) -> None:
    """Equal predictors may be one set of stimuli, so in a regression the other columns must be equal too."""
    covariates = dataset.covariates
    row = curve if curves_are_response else _row_numbers(covariates.drop(columns="file"), curve)
    file_with: dict[bytes, object] = {}
    for name, rows in pd.Series(row).groupby(covariates["file"].to_numpy(), sort=False):
        original = file_with.setdefault(np.sort(rows).tobytes(), name)
        if original != name:
            raise dataset.error(
                f"the file '{name}' is a copy of '{original}': it holds the same curves. Remove one; or, if both are "
                "records of their own, use --copies keep."
            )


def _is_repeated_whole(row: np.ndarray) -> bool:
    """Whether every row occurs equally often, and more than once."""
    counts = np.bincount(row)
    n_distinct = len(counts)
    if counts.min() == 1 or counts.min() != counts.max():
        return False
    is_in_order = np.array_equal(row[n_distinct:], row[:-n_distinct])
    return n_distinct >= (FEWEST_ROWS_IN_ORDER if is_in_order else FEWEST_ROWS_IN_ANY_ORDER)


def _rows_have_names(dataset: Dataset, is_first: np.ndarray) -> bool:
    """Whether the labels name each record, so that a row with the same labels and numbers is the same record."""
    labels = dataset.covariates[is_first].select_dtypes(exclude="float")
    if labels.shape[1] == 0 or labels.duplicated().any():
        return False
    if special(labels.columns, (*SUBJECT, *CURVE)):
        return True
    has_text = any(dtype.kind == "O" for dtype in labels.dtypes)
    return has_text and len(labels) >= FEWEST_NAMED_ROWS


def _counts_rows(cells: pd.Series) -> bool:
    """Whether a column is a running number."""
    return cells.dtype.kind == "i" and bool((np.diff(cells) == 1).all())


def _in_pasted_blocks(curve: np.ndarray, row: np.ndarray) -> np.ndarray:
    """The rows of blocks that repeat earlier ones in their order, and are too long for chance."""
    n_rows = len(row)
    counts = np.bincount(row)
    n_pairs = n_rows * (n_rows - 1) / 2
    chance_of_a_match = (counts * (counts - 1) / 2).sum() / max(n_pairs, 1)
    is_copy = np.zeros(n_rows, bool)
    for lag in _common_lags(row):
        curves_match = curve[lag:] == curve[:-lag]
        for start, stop in true_runs(curves_match):
            # Stimuli that are shown again in order get some answers that differ, and are no copy.
            if stop - start < FEWEST_ROWS_OF_A_BLOCK or (row[start:stop] != row[start + lag : stop + lag]).any():
                continue
            length = len(np.unique(row[start:stop]))
            if length >= FEWEST_ROWS_OF_A_BLOCK and n_pairs * chance_of_a_match**length < RAREST_CHANCE:
                is_copy[start + lag : stop + lag] = True
    return is_copy


def _common_lags(row: np.ndarray) -> list[int]:
    """How far rows lie below the last that equals them."""
    lags = pd.Series(np.arange(len(row))).groupby(row).diff().value_counts()
    return [int(lag) for lag in lags[lags >= FEWEST_ROWS_OF_A_BLOCK].index[:MOST_LAGS]]
