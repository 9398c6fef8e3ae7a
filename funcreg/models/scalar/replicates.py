"""Replicate scans that have no label: rows with nearly the same curves."""

import numpy as np
import pandas as pd

from funcreg.numerics.linear import TINY, chunks, evenly, first_of_each, row_length

MOST_POINTS = 100  # of a field, in a distance
MOST_REPLICATES = 20
N_PROBES = 200  # rows that are tried before all are
# A row's twins are its replicates. They are at most this share as far from a row as the next row is.
# The widest gap that holds is taken.
GAPS = (0.7, 0.3, 0.05)
GAPS_WHERE_TIES_ARE_COMMON = (0.2, 0.05)
AS_NEAR = 1.25  # times the usual distance of twins: a row so near is one too, even with no gap behind it
COMMON_TIES = 0.1  # the chance that two rows share their response
LEAST_SHARE = 0.15  # of the rows that have twins: fewer may be chance
LEAST_AGREEMENT = 0.9  # of those rows with their twins: a stimulus that is shown again gets other answers too


def replicate_sets(observations: list[np.ndarray], outcome: np.ndarray) -> np.ndarray | None:
    """Each row's set 0, 1, ..., if there are replicates. Rows of one set share their code in `outcome`."""
    n_rows = len(outcome)
    counts = np.bincount(outcome)
    if counts[counts > 1].sum() < LEAST_SHARE * n_rows:
        return None
    places = np.hstack([_standardised(A[:, evenly(A.shape[1], MOST_POINTS)]) for A in observations])
    tie_chance = (counts * (counts - 1)).sum() / (n_rows * (n_rows - 1))
    probes = evenly(n_rows, N_PROBES)
    neighbours, distances = _nearest(places, probes)
    for gap in GAPS if tie_chance < COMMON_TIES else GAPS_WHERE_TIES_ARE_COMMON:
        is_twin = _are_twins(distances, gap)
        has_twins = is_twin.any(1)
        agrees = ~(is_twin & (outcome[neighbours] != outcome[probes, None])).any(1)
        if has_twins.mean() >= LEAST_SHARE and agrees[has_twins].mean() >= LEAST_AGREEMENT:
            return _linked(places, outcome, gap)
    return None


def recurring_curves(observations: list[np.ndarray]) -> np.ndarray | None:
    """Each row's set 0, 1, ..., if many rows have the same curves as others or nearly so, whatever their response."""
    places = np.hstack([A[:, evenly(A.shape[1], MOST_POINTS)] for A in observations])
    same = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(places), index=False))[0]
    sizes = np.bincount(same)
    if sizes[sizes > 1].sum() >= LEAST_SHARE * len(same):
        return same
    return replicate_sets(observations, outcome=np.zeros(len(same), int))


def _standardised(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(0)
    return centred / max(row_length(centred), TINY)


def _nearest(places: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of `rows`, its nearest other rows in order, and their distances."""
    rounding = 1e-12  # of a squared distance
    n_nearest = min(MOST_REPLICATES, len(places) // 3) + 1
    lengths = (places**2).sum(1)
    neighbours = np.empty((len(rows), n_nearest), int)
    distances = np.empty((len(rows), n_nearest))
    for part in chunks(len(rows), len(places)):
        own = rows[part]
        squares = (lengths[own, None] + lengths - 2 * places[own] @ places.T).clip(rounding)
        squares[np.arange(len(own)), own] = np.inf
        nearest = np.argpartition(squares, n_nearest - 1)[:, :n_nearest]
        order = np.take_along_axis(squares, nearest, 1).argsort()
        neighbours[part] = np.take_along_axis(nearest, order, 1)
        distances[part] = np.sqrt(np.take_along_axis(squares, neighbours[part], 1))
    return neighbours, distances


def _are_twins(distances: np.ndarray, gap: float) -> np.ndarray:
    """Rows x neighbours: those before the widest gap in a row's distances, if it is wide enough."""
    ratios = distances[:, :-1] / distances[:, 1:]
    n_twins = np.where(ratios.min(1) < gap, ratios.argmin(1) + 1, 0)
    return np.arange(distances.shape[1]) < n_twins[:, None]


def _linked(places: np.ndarray, outcome: np.ndarray, gap: float) -> np.ndarray:
    """The sets are numbered in the order of their first rows."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n_rows = len(outcome)
    neighbours, distances = _nearest(places, np.arange(n_rows))
    agrees = outcome[neighbours] == outcome[:, None]
    usual_distance = np.median(distances[_are_twins(distances, gap) & agrees])
    row, rank = np.nonzero((_are_twins(distances, gap) | (distances < AS_NEAR * usual_distance)) & agrees)
    links = coo_array((np.ones(len(row)), (row, neighbours[row, rank])), shape=(n_rows, n_rows))
    component = connected_components(links, directed=False)[1]
    return np.unique(first_of_each(component)[component], return_inverse=True)[1]
