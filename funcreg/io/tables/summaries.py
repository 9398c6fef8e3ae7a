"""Rows and columns that sum up the others. The name says which summary, and the numbers must bear it out."""

import re

import numpy as np
import pandas as pd

_NAMES = {
    "sum": "total|sum",
    "mean": "mean|average|avg",
    "median": "median",
    "min": "min",
    "max": "max",
    "sd": r"s\.?d\.?|st(d|andard)?\.? ?(dev|deviation)?",
    "se": r"s\.?e\.?m?|st(d|andard)?\.? ?(err|error)",
}
_PATTERNS = {kind: re.compile(rf"(?i)(grand )?({names})s?[.:]?") for kind, names in _NAMES.items()}

LONGEST_PERSONAL_NAME = 3  # letters: Max, Min and the initials SD are people too, where Total and Mean are not
FEWEST_TELLING_NUMBERS = 3  # a person may well equal the others' maximum in one or two
AGREEING_SHARE = 0.75  # of the numbers: a sheet's formula may miss a column, or a cell may have been corrected
MOST_DECIMALS = 12  # a number with more was not rounded
RELATIVE_ROUNDING = 1e-6  # as of a number that was stored in single precision


def summary_named(label: object) -> str | None:
    """Which summary a label names, if any."""
    text = label.strip() if isinstance(label, str) else ""
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.fullmatch(text)), None)


def could_be_a_person(label: str) -> bool:
    return len(label.replace(".", "").strip()) <= LONGEST_PERSONAL_NAME


def sums_up(label: str, numbers: np.ndarray, others: np.ndarray) -> bool:
    """Whether `numbers` are the summary of the rows of `others` that the label names, as far as they are printed."""
    table = pd.DataFrame(others)
    is_compared = np.isfinite(numbers) & table.notna().any().to_numpy()
    fewest_compared = 1
    if could_be_a_person(label):
        is_compared &= (table.nunique() > 1).to_numpy()  # anyone equals the maximum of a constant column
        fewest_compared = FEWEST_TELLING_NUMBERS
    if is_compared.sum() < fewest_compared:
        return False
    numbers = numbers[is_compared]
    compared = table.loc[:, is_compared]
    # The rows above may have been rounded after they were summed up.
    tolerance = max(_last_digit(numbers), _last_digit(compared.to_numpy())) / 2 + RELATIVE_ROUNDING * np.abs(numbers)
    summaries = _summaries(str(summary_named(label)), compared)
    return any((np.abs(own.to_numpy() - numbers) <= tolerance).mean() >= AGREEING_SHARE for own in summaries)


def _summaries(kind: str, table: pd.DataFrame) -> list[pd.Series]:
    """Sheets divide a variance by n or by n - 1."""
    if kind == "sd":
        return [table.std(ddof=1), table.std(ddof=0)]
    if kind == "se":
        return [table.sem(ddof=1), table.sem(ddof=0)]
    return [getattr(table, kind)()]


def _last_digit(numbers: np.ndarray) -> float:
    """The place of the last decimal that any of the numbers has."""
    finite = numbers[np.isfinite(numbers)]
    for decimals in range(MOST_DECIMALS):
        if np.allclose(finite, finite.round(decimals), rtol=10.0**-MOST_DECIMALS, atol=0):
            return 10.0**-decimals
    return 0.0
