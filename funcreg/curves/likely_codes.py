"""Numbers that look like codes for a missing value, such as -999, and must not be averaged."""

import numpy as np

from funcreg.curves.dataset import Dataset

USUAL_CODES = (-99, -999, -9999, -99999, 999, 9999, 99999)
OVERFLOW = 1e30  # instruments write 9.9e37 and the like
RANGES_APART = 2  # in ranges of all other values: a number that lies nearer to them may be a measurement


def refuse_missing_code(values: np.ndarray, dataset: Dataset, name: str) -> None:
    """`values` has a row for each curve."""
    # Unlike nanmin and nanmax, these do not warn where all is missing.
    lowest = np.fmin.reduce(values, axis=None)
    highest = np.fmax.reduce(values, axis=None)
    for extreme in (lowest, highest):
        if extreme in USUAL_CODES or abs(extreme) > OVERFLOW:
            refuse_if_apart(values, extreme, dataset, name)


def refuse_if_apart(values: np.ndarray, code: float, dataset: Dataset, name: str) -> None:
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
