"""Filling the gaps in curves that are the response, and counting how much of each unit was observed."""

from dataclasses import dataclass

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError, counted
from funcreg.formula.design import Design
from funcreg.journal import Journal
from funcreg.numerics.linear import RANK_TOLERANCE, means_by, members

MOST_REFITS = 200
SETTLED = 1e-4  # of the residuals' size: the largest change in a coefficient at the last refit


@dataclass(frozen=True, kw_only=True)
class _Neighbours:
    """Each array has an entry for every missing value."""

    before: np.ndarray  # the last point seen before it
    after: np.ndarray  # the first one after it
    share: np.ndarray  # how far it lies from the one to the other
    exist: np.ndarray  # false in a curve with no values


def fill_gaps(trajectories: Trajectories, design: Design, journal: Journal) -> tuple[np.ndarray, np.ndarray | None]:
    """Complete curves, and which values were missing, if any were.

    A gap gets the fitted mean plus the curve's own interpolated residual.
    """
    values = trajectories.values
    is_missing = np.isnan(values)
    if not is_missing.any():
        return values, None
    journal.note(
        f"{counted(is_missing.any((1, 2)).sum(), 'curve')} with gaps ({is_missing.mean():.1%} of all values): "
        "they are filled, and the band is widened there."
    )
    filled = np.empty(values.shape)
    for channel, name in enumerate(trajectories.channels):
        for window in trajectories.windows:
            filled[:, channel, window] = _filled(values[:, channel, window], trajectories.t[window], design.rows, name)
    return filled, is_missing


def filled_curves(trajectories: Trajectories, design: Design) -> np.ndarray:
    """The same curves without a note, where the fit has given it already."""
    return fill_gaps(trajectories, design, Journal(quiet=True))[0]


def _filled(values: np.ndarray, t: np.ndarray, rows: np.ndarray, name: str) -> np.ndarray:
    lacking = np.isnan(values)
    if not lacking.any():
        return values
    filled = np.nan_to_num(values)
    gram = rows.T @ rows
    moments = rows.T @ filled
    coefficients = _fit_to_the_seen(rows, moments, lacking, t, name)

    curve, point = np.nonzero(lacking)
    near = _neighbours(lacking, t)
    X = rows[curve]

    def mean_at(points: np.ndarray) -> np.ndarray:
        return np.einsum("mp,pm->m", X, coefficients[:, points])

    # Fill and refit in turn. Otherwise the own levels of the few curves seen in a gap would make a step in the mean.
    for _ in range(MOST_REFITS):
        residual_before = filled[curve, near.before] - mean_at(near.before)
        residual_after = filled[curve, near.after] - mean_at(near.after)
        residual = (1 - near.share) * residual_before + near.share * residual_after
        guess = mean_at(point) + np.where(near.exist, residual, 0)
        added = np.array([np.bincount(point, column * guess, len(t)) for column in X.T])
        previous = coefficients
        coefficients = np.linalg.solve(gram, moments + added)
        if np.abs(coefficients - previous).max() <= SETTLED * np.abs(residual).mean():
            break
    filled[lacking] = guess
    return filled


def _fit_to_the_seen(
    rows: np.ndarray, moments: np.ndarray, lacking: np.ndarray, t: np.ndarray, name: str
) -> np.ndarray:
    """Least squares at each point, on the curves that have a value there."""
    gram = rows.T @ rows
    coefficients = np.linalg.solve(gram, moments)
    for point in np.flatnonzero(lacking.any(0)):
        lost = rows[lacking[:, point]]
        seen_gram = gram - lost.T @ lost
        if np.linalg.eigvalsh(seen_gram)[0] < RANK_TOLERANCE * len(rows):
            raise InputError(
                f"At {t[point]:g}, '{name}' is missing from every curve of some condition, so that condition has "
                "no mean there. Remove that stretch of the axis, or use --normalise if the curves differ in length."
            )
        coefficients[:, point] = np.linalg.solve(seen_gram, moments[:, point])
    return coefficients


def _neighbours(lacking: np.ndarray, t: np.ndarray) -> _Neighbours:
    gaps = lacking[lacking.any(1)]
    points = np.arange(len(t), dtype=np.int32)
    last_seen = np.maximum.accumulate(np.where(gaps, -1, points), axis=1)[gaps]
    next_seen = np.minimum.accumulate(np.where(gaps, len(t), points)[:, ::-1], axis=1)[:, ::-1][gaps]
    has_before = last_seen >= 0
    has_after = next_seen < len(t)
    exist = has_before | has_after
    # A gap at an end has one neighbour, which serves for both.
    before = np.where(exist, np.where(has_before, last_seen, next_seen), 0)
    after = np.where(exist, np.where(has_after, next_seen, last_seen), 0)
    distance = t[after] - t[before]
    share = (t[np.nonzero(gaps)[1]] - t[before]) / np.where(distance, distance, np.inf)
    return _Neighbours(before=before, after=after, share=share, exist=exist)


def channels_lacking_a_condition(trajectories: Trajectories, design: Design) -> list[str]:
    """Those whose curves with any value cannot determine every coefficient."""
    has_values = ~np.isnan(trajectories.values).all(2)  # curves x channels
    return [
        name
        for name, is_seen in zip(trajectories.channels, has_values.T)
        if np.linalg.matrix_rank(design.rows[is_seen]) < design.rows.shape[1]
    ]


def observed_share(is_missing: np.ndarray, unit: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """Units x channels x points. A unit counts as observed as far as its least observed condition is."""
    if unit.max() + 1 == len(is_missing):
        return ~is_missing[np.argsort(unit)]
    share = np.empty((unit.max() + 1, *is_missing.shape[1:]))
    for number, curves in enumerate(members(unit)):
        own_cell = np.unique(cell[curves], return_inverse=True)[1]
        share[number] = 1 - means_by(own_cell, is_missing[curves].astype(float)).max(0)
    return share
