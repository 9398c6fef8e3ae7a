"""Numbers that stand for a missing value, which must not be averaged."""

import numpy as np

from funcreg.curves.dataset import Dataset

USUAL_CODES = (-99, -999, -9999, -99999, 999, 9999, 99999)
OVERFLOW = 1e30  # instruments write 9.9e37 and the like
RANGES_APART = 2  # in ranges of all other values: a number that lies nearer to them may be a measurement
SHARE_OF_A_COMMON_START = 0.5  # of the curves: where this many are at the origin together, they start there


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
            f"{code:g} lies far from all other values of '{name}', like a code for a missing one. "
            f"Use --missing={code:g}, or correct it.",
            is_code.any(axis=1).argmax(),
        )
