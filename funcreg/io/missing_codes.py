"""Numbers that stand for a missing value, which must not be averaged."""

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.errors import InputError

USUAL_CODES = (-99, -999, -9999, -99999, 999, 9999, 99999)
OVERFLOW = 1e30  # instruments write 9.9e37 and the like


def refuse_missing_codes(dataset: Dataset) -> None:
    series = dataset.series
    for name, own in series.items():
        refuse_missing_code(own.values, dataset, name)
    if len(series) > 1 and len({own.values.shape for own in series.values()}) == 1:
        # A tracker writes a lost marker as the origin. A start that all curves share is no such thing.
        at_origin = np.all([own.values == 0 for own in series.values()], axis=0)
        if at_origin.any() and (at_origin.mean(0) < 0.5).all():
            for name, own in series.items():
                _refuse_if_apart(own.values, 0, dataset, name)


def refuse_missing_code(values: np.ndarray, dataset: Dataset, name: str) -> None:
    """`values` has a row for each curve."""
    for extreme in (np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)):
        if extreme in USUAL_CODES or abs(extreme) > OVERFLOW:
            _refuse_if_apart(values, extreme, dataset, name)


def _refuse_if_apart(values: np.ndarray, code: float, dataset: Dataset, name: str) -> None:
    is_code = values == code
    others = values[~is_code & ~np.isnan(values)]
    if others.size and np.abs(others - code).min() > 2 * np.ptp(others) > 0:
        raise InputError(
            f"{dataset.source}, {dataset.label(int(is_code.any(1).argmax()))}: {code:g} lies far from all other values "
            f"of '{name}', like a code for a missing one. Use --missing={code:g}, or correct it."
        )
