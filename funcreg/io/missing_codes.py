"""Codes for a missing value, such as -999. Those that --missing names become gaps, and likely ones are refused."""

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.likely_codes import refuse_if_apart, refuse_missing_code
from funcreg.io.cells import parse_numbers

SHARE_OF_A_COMMON_START = 0.5  # of the curves: where this many are at the origin together, they start there
SINGLE_PRECISION = 2**-24  # relative: how far a code such as -9.9 moves when it is stored in 32 bits


def numeric_codes(codes: tuple[str, ...], decimal: str = ".") -> list[float]:
    """Those of the codes that are numbers, written as in Python or as in a table with that decimal mark."""
    numbers = []
    for code in codes:
        (number,), _ = parse_numbers(pd.Series([code]), decimal if "," in code else ".")
        if not np.isnan(number):
            numbers.append(float(number))
    return numbers


def equals_a_code(values: np.ndarray, codes: list[float]) -> np.ndarray:
    is_code = np.zeros(values.shape, bool)
    for code in codes:
        low, high = sorted([code * (1 - SINGLE_PRECISION), code * (1 + SINGLE_PRECISION)])
        is_code |= (low <= values) & (values <= high)
    return is_code


def codes_as_gaps(values: np.ndarray, codes: tuple[str, ...]) -> np.ndarray:
    return np.where(equals_a_code(values, numeric_codes(codes)), np.nan, values) if codes else values


def refuse_missing_codes(dataset: Dataset) -> None:
    for name, series in dataset.series.items():
        refuse_missing_code(series.values, dataset, name)
    if _may_have_lost_markers([series.values for series in dataset.series.values()]):
        for name, series in dataset.series.items():
            refuse_if_apart(series.values, 0, dataset, name)


def _may_have_lost_markers(channels: list[np.ndarray]) -> bool:
    """A tracker writes a lost marker as the origin. A start that the curves share is no such thing."""
    are_coordinates = len(channels) > 1 and all(values.shape == channels[0].shape for values in channels)
    if not are_coordinates:
        return False
    at_origin = np.all([values == 0 for values in channels], axis=0)  # curves x points
    return bool(at_origin.any() and at_origin.mean(axis=0).max() < SHARE_OF_A_COMMON_START)
