"""Gaps in curves that are the response."""

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError, counted
from funcreg.formula.design import Design
from funcreg.journal import Journal
from funcreg.numerics.linear import members, sums_by

MOST_REFITS = 200


def fill_gaps(trajectories: Trajectories, design: Design, journal: Journal) -> tuple[np.ndarray, np.ndarray | None]:
    """Complete curves, and the share of each unit that was observed (units x channels x points), if any is missing.

    A gap gets the fitted mean plus the curve's own interpolated residual.
    """
    values = trajectories.values
    is_missing = np.isnan(values)
    if not is_missing.any():
        return values, None
    gapped = np.flatnonzero(is_missing.any((1, 2)))
    journal.note(
        f"{counted(len(gapped), 'curve')} with gaps ({is_missing.mean():.1%} of all values): "
        "they are filled, and the band is widened there."
    )
    filled = np.empty(values.shape)
    for channel, name in enumerate(trajectories.channels):
        filled[:, channel] = _filled(values[:, channel], trajectories.t, design.rows, name)
    return filled, _observed_share(is_missing, design)


def _filled(values: np.ndarray, t: np.ndarray, rows: np.ndarray, name: str) -> np.ndarray:
    lacking, filled = np.isnan(values), np.nan_to_num(values)
    gram, moments = rows.T @ rows, rows.T @ filled
    coefficients = np.linalg.solve(gram, moments)
    for column in np.flatnonzero(lacking.any(0)):
        lost = rows[lacking[:, column]]
        if np.linalg.eigvalsh(seen := gram - lost.T @ lost)[0] < 1e-9 * len(rows):
            raise InputError(
                f"At {t[column]:g}, '{name}' is missing from every curve of some condition, so that condition has "
                "no mean there. Remove that stretch of the axis, or use --normalise if the curves differ in length."
            )
        coefficients[:, column] = np.linalg.solve(seen, moments[:, column])

    curve, point = np.nonzero(lacking)
    left, right, share, has_values = _neighbours(lacking, t)
    X = rows[curve]
    # Refitting until nothing moves stops the level of the few curves seen in a gap from passing for a step in the mean.
    for _ in range(MOST_REFITS):
        fit, at_left, at_right = (np.einsum("mp,pm->m", X, coefficients[:, where]) for where in (point, left, right))
        own = (1 - share) * (filled[curve, left] - at_left) + share * (filled[curve, right] - at_right)
        guess = fit + has_values * own
        added = np.array([np.bincount(point, column * guess, len(t)) for column in X.T])
        before, coefficients = coefficients, np.linalg.solve(gram, moments + added)
        if np.abs(coefficients - before).max() <= 1e-4 * np.abs(own).mean():
            break
    filled[lacking] = guess
    return filled


def _neighbours(lacking: np.ndarray, t: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For each missing value: the points seen before and after it, how far it lies between, and whether any exist."""
    gaps = lacking[lacking.any(1)]
    points = np.arange(len(t), dtype=np.int32)
    left = np.maximum.accumulate(np.where(gaps, -1, points), axis=1)[gaps]
    right = np.minimum.accumulate(np.where(gaps, len(t), points)[:, ::-1], axis=1)[:, ::-1][gaps]
    has_values = (left >= 0) | (right < len(t))
    left, right = (np.where(left < 0, right, left) * has_values, np.where(right == len(t), left, right) * has_values)
    distance = t[right] - t[left]
    return left, right, (t[np.nonzero(gaps)[1]] - t[left]) / np.where(distance, distance, np.inf), has_values


def _observed_share(is_missing: np.ndarray, design: Design) -> np.ndarray:
    """A unit counts as observed as far as its least observed condition is."""
    if design.n_units == len(is_missing):
        return ~is_missing[np.argsort(design.unit)]
    share = np.empty((design.n_units, *is_missing.shape[1:]))
    for unit, curves in enumerate(members(design.unit)):
        cell = np.unique(design.cell[curves], return_inverse=True)[1]
        share[unit] = 1 - (sums_by(cell, is_missing[curves].astype(float)) / np.bincount(cell)[:, None, None]).max(0)
    return share
