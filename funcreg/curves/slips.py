"""Mistyped labels, which would become subjects, curves or levels of their own."""

import os
import re

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset, holds_text
from funcreg.errors import InputError, counted

MOST_ROWS_OF_A_SLIP = 2
COMMONER = 2  # the label that was meant has at least this many times the rows of its slip
LARGEST_SHARE_OF_SLIPS = 0.25  # of the rows: where more labels are rare, being rare says nothing
FEWEST_FULL_LABELS = 3
BALANCED_SHARE = 0.5  # of the labels, that have the full number of rows
MOST_COMPARISONS = 200_000  # of two labels, so that thousands of subjects take no time
SHORTEST_WORD = 4  # letters: shorter words that differ by one, as `on` and `off` nearly do, are different words
FRAGMENT_SHARE = 0.1  # of the usual number of points: a curve with no more may be stray rows of another
FEWEST_POINTS_OF_A_RECORDING = 12  # with fewer, people who came once are common

_WORD_OR_NUMBER = re.compile(r"\d+\.\d+|\d+|[^\W\d_]+|^-|[^\w\s.-]|-$")
_O_FOR_ZERO = re.compile(r"(?<=\d)o|(?<=.)o(?=\d)")
REMEDY = "Correct it; or, if it is meant, use --labels exact."


def refuse_slips(dataset: Dataset, columns: list[str]) -> None:
    """`columns` are those that the fit uses. A slip in a comment harms nothing."""
    for column in columns:
        cells = dataset.covariates[column]
        # The levels of a categorical column are labels on purpose, and nobody types the names of files.
        if holds_text(cells) and column != "file" and not isinstance(cells.dtype, pd.CategoricalDtype):
            _refuse_rare_twins(dataset, cells)


def is_slip(label: str, meant: str) -> bool:
    """`s01` for `s1`, or `contorl` for `control`. Another number or last letter is another thing: `s2`, `siteB`."""
    parts = _parts(label)
    meant_parts = _parts(meant)
    if parts == meant_parts or _parts(_O_FOR_ZERO.sub("0", label.lower())) == meant_parts:
        return True
    if len(parts) != len(meant_parts):
        return "".join(parts) == "".join(meant_parts) and "".join(parts).isalpha()
    differing = [(part, other) for part, other in zip(parts, meant_parts) if part != other]
    word, meant_word = differing[0]
    if len(differing) > 1 or not (word + meant_word).isalpha() or len(meant_word) < SHORTEST_WORD:
        return False
    ends_with_a_code = label[-1].isupper() and not label.isupper()
    is_next_in_a_series = word[:-1] == meant_word[:-1] or ends_with_a_code
    return _is_one_edit(word, meant_word) and not is_next_in_a_series


def _parts(label: str) -> list[str]:
    """Its words and numbers, without separators, capitals and leading zeros."""
    parts = _WORD_OR_NUMBER.findall(label.lower())
    return [str(int(part)) if part.isdecimal() else part for part in parts]


def _is_one_edit(first: str, second: str) -> bool:
    """One character more, less or other, or two swapped."""
    n_shared = len(os.path.commonprefix([first, second]))
    rest = first[n_shared:]
    other = second[n_shared:]
    are_swapped = rest[:2] == other[1::-1] and rest[2:] == other[2:]
    return rest[1:] == other[1:] or rest[1:] == other or rest == other[1:] or are_swapped


def _refuse_rare_twins(dataset: Dataset, cells: pd.Series) -> None:
    counts = cells.value_counts()
    rare = counts[(counts <= MOST_ROWS_OF_A_SLIP) & (COMMONER * counts <= counts.max())]
    if rare.sum() > LARGEST_SHARE_OF_SLIPS * len(cells) or len(rare) * len(counts) > MOST_COMPARISONS:
        return
    # In a balanced study, a slip leaves the label that was meant short of the others.
    is_full = counts == counts.max()
    if is_full.sum() >= FEWEST_FULL_LABELS and is_full.mean() > BALANCED_SHARE:
        counts = counts[~is_full]
    for label, n_rows in rare.items():
        for meant, n_meant in counts[counts >= COMMONER * n_rows].items():
            # Labels that differ only in case get a message of their own where they are used.
            if str(label).lower() != str(meant).lower() and is_slip(str(label), str(meant)):
                raise InputError(
                    f"{dataset.source}, {dataset.places[(cells == label).argmax()]}, column '{cells.name}': '{label}' "
                    f"looks like a slip for '{meant}', which {n_meant:,} others have. {REMEDY}"
                )


def refuse_stray_rows(dataset: Dataset) -> None:
    """In a long table, a mistyped row is a curve of one point, and leaves a gap in the curve that it belongs to."""
    if not (dataset.naming and dataset.series):
        return
    all_series = [series for name, series in dataset.series.items() if name not in dataset.triggers]
    seen = np.any([~np.isnan(series.values) for series in all_series], axis=0)
    times = np.broadcast_to(all_series[0].t, seen.shape)
    n_points = seen.sum(1)
    usual = np.median(n_points)
    is_fragment = (n_points > 0) & (n_points <= max(1, FRAGMENT_SHARE * usual)) & (COMMONER * n_points < usual)
    if is_fragment.sum() * len(dataset) > MOST_COMPARISONS:
        return
    keys = dataset.covariates[list(dataset.naming)].astype(str).to_numpy()
    is_recording = usual >= FEWEST_POINTS_OF_A_RECORDING
    for row in np.flatnonzero(is_fragment):
        differs = keys != keys[row]
        for other in np.flatnonzero((differs.sum(1) == 1) & ~is_fragment):
            key = differs[other].argmax()
            stray_times = times[row, seen[row]]
            other_times = times[other, seen[other]]
            if dataset.naming[key] == "file" or np.isin(stray_times, other_times).any():
                continue
            fills_a_gap = is_recording and _fills_a_gap(stray_times, other_times)
            completes_it = is_recording and all_series[0].t.ndim == 1 and (seen[row] | seen[other]).all()
            if fills_a_gap or completes_it or is_slip(keys[row, key], keys[other, key]):
                raise dataset.error(
                    f"{dataset.naming[key]} '{keys[row, key]}' has only {counted(n_points[row], 'point')}, which "
                    f"'{keys[other, key]}' lacks, so it looks like a slip for that. {REMEDY}"
                )


def _fills_a_gap(stray_times: np.ndarray, times: np.ndarray) -> bool:
    """Whether a curve is evenly sampled with the stray times, and not without them."""
    return _is_unbroken(np.union1d(stray_times, times)) and not _is_unbroken(times)


def _is_unbroken(times: np.ndarray) -> bool:
    steps = np.diff(times)
    return len(steps) > 0 and bool((np.round(steps / np.median(steps)) == 1).all())
