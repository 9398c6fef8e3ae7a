"""Codes for a missing value, such as -999. Those that --missing names become gaps, and likely ones are refused."""

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.io.cells import parse_numbers

USUAL_CODES = (-99, -999, -9999, -99999, 999, 9999, 99999)
OVERFLOW = 1e30  # instruments write 9.9e37 and the like
RANGES_APART = 2  # in ranges of all other values: a number that lies nearer to them may be a measurement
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
            _refuse_if_apart(series.values, 0, dataset, name)


def refuse_missing_code(values: np.ndarray, dataset: Dataset, name: str) -> None:
    """`values` has a row for each curve."""
    # Unlike nanmin and nanmax, these do not warn where all is missing.
    lowest = np.fmin.reduce(values, axis=None)
    highest = np.fmax.reduce(values, axis=None)
    for extreme in (lowest, highest):
        if extreme in USUAL_CODES or abs(extreme) > OVERFLOW:
            _refuse_if_apart(values, extreme, dataset, name)


def _may_have_lost_markers(channels: list[np.ndarray]) -> bool:
    """A tracker writes a lost marker as the origin. A start that the curves share is no such thing."""
    are_coordinates = len(channels) > 1 and all(values.shape == channels[0].shape for values in channels)
    if not are_coordinates:
        return False
    at_origin = np.all([values == 0 for values in channels], axis=0)  # curves x points
    return bool(at_origin.any() and at_origin.mean(axis=0).max() < SHARE_OF_A_COMMON_START)


def _refuse_if_apart(values: np.ndarray, code: float, dataset: Dataset, name: str) -> None:
    is_code = values == code
    others = values[~is_code & ~np.isnan(values)]
    if others.size == 0:
        return
    their_range = np.ptp(others)
    distance = np.abs(others - code).min()
    if their_range > 0 and distance > RANGES_APART * their_range:
        raise dataset.error(
            f"{code:.8g} lies far from all other values of '{name}', like a code for a missing one. "
            f"Use --missing={code:.8g}, or correct it.",
            is_code.any(axis=1).argmax(),
        )
