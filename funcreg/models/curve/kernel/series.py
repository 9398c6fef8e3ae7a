"""One channel's curves for the kernel model, in batches that have equally many points."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.numerics.kernels import places, squared_distances
from funcreg.numerics.linear import members, project_out, row_products, scatter_root
from funcreg.numerics.splines import SplineBasis

MOST_SEEN_ROWS = 2500
FEWEST_SEEN_SERIES = 30
JITTER = 1e-9  # of alpha^2, as in stan/kernel.stan


@dataclass(frozen=True, kw_only=True)
class Series:
    """One curve; or, of curves that share their times, one combination that carries some of their design."""

    place: np.ndarray  # points x 2
    table: np.ndarray  # points x (coefficients + 1): the design beside the values
    curve: int  # the first that it stands for
    n_curves: int
    spare: np.ndarray  # rows x points of pure residual


class Batch:
    """Series of one length, stacked so that NumPy factorises their covariances together."""

    def __init__(self, series: list[Series]) -> None:
        self.series = series
        self.place = np.array([own.place for own in series])
        self.table = np.array([own.table for own in series])
        self.curves = np.array([own.curve for own in series])
        self.n_curves = np.array([own.n_curves for own in series])
        self.n_points = self.place.shape[1]
        self.n_rows = len(series) * self.n_points

    def whitened(self, scales: np.ndarray) -> np.ndarray:
        """L^-1 table, for each row alpha, rho, sigma of `scales`: draws x series x points x columns."""
        return self._whiteners(scales) @ self.table

    def sums(self, scales: np.ndarray) -> tuple[np.ndarray, float]:
        """Of table' S^-1 table and of log|S| / 2, over the curves that the series stand for, at one row of scales."""
        (whiteners,) = self._whiteners(scales[None])
        white = (whiteners @ self.table).reshape(self.n_rows, -1)
        products = white.T @ white
        for whitener, own in zip(whiteners, self.series):
            if len(own.spare):
                products[-1, -1] += ((own.spare @ whitener.T) ** 2).sum()
        return products, -self.n_curves @ np.log(np.diagonal(whiteners, axis1=1, axis2=2)).sum(1)

    @cached_property
    def _squared_distances(self) -> np.ndarray:
        return squared_distances(self.place)

    def _whiteners(self, scales: np.ndarray) -> np.ndarray:
        """L^-1: draws x series x points x points."""
        alpha, rho, sigma = scales.T[:3, :, None, None, None]
        covariance = alpha**2 * np.exp(-0.5 * self._squared_distances / rho**2)
        covariance += (sigma**2 + JITTER * alpha**2) * np.eye(self.n_points)
        return np.linalg.inv(np.linalg.cholesky(covariance))


@dataclass(frozen=True, kw_only=True)
class Observations:
    times: np.ndarray  # curves x points, on the unit axis
    values: np.ndarray  # curves x points
    rows: np.ndarray  # curves x design columns
    basis: SplineBasis
    rotation: np.ndarray  # splines x weights

    @property
    def steps(self) -> np.ndarray:
        """Between neighbouring times, over all curves."""
        steps = np.abs(np.diff(self.times))
        return steps[~np.isnan(steps)]

    @cached_property
    def _grid(self) -> np.ndarray:
        return np.unique(self.times[~np.isnan(self.times)])

    @cached_property
    def _splines(self) -> np.ndarray:
        return self.basis.at(self._grid) @ self.rotation

    def single_batches(self) -> list[Batch]:
        """A series for each curve."""
        return self._batches(np.arange(len(self.values))[:, None])

    def merged_batches(self) -> list[Batch]:
        """Curves that share their times are rotated into as few series as their design has dimensions."""
        seen_times = np.where(np.isnan(self.values), -1, self.times)
        return self._batches(members(np.unique(seen_times, axis=0, return_inverse=True)[1].ravel()))

    def _batches(self, sets_of_curves: Iterable[np.ndarray]) -> list[Batch]:
        return _by_length(series for curves in sets_of_curves for series in self._series(curves))

    def _series(self, curves: np.ndarray) -> Iterator[Series]:
        """Of curves that share their times."""
        seen = ~np.isnan(self.values[curves[0]])
        if not seen.any():
            return
        t = self.times[curves[0], seen]
        X = self.rows[curves]
        Y = self.values[curves][:, seen]
        spare = np.empty((0, len(t)))
        if len(curves) > X.shape[1]:
            span = np.linalg.qr(X)[0]
            spare = scatter_root(project_out(span, Y))
            X = span.T @ X
            Y = span.T @ Y
        B = self._splines[np.searchsorted(self._grid, t)]
        for number, (x, y) in enumerate(zip(X, Y)):
            # The first series also stands for the curves that were rotated away.
            is_first = number == 0
            yield Series(
                place=places(t, self.basis.cyclic),
                table=np.c_[row_products(x[None], B), y],
                curve=curves[number],
                n_curves=len(curves) - len(X) + 1 if is_first else 1,
                spare=spare if is_first else spare[:0],
            )


def share_for_scales(batches: list[Batch], rng: np.random.Generator) -> list[Batch]:
    """All series, or a random share where there are very many."""
    series = [own for batch in batches for own in batch.series]
    n_rows = sum(batch.n_rows for batch in batches)
    n_kept = max(MOST_SEEN_ROWS * len(series) // n_rows, FEWEST_SEEN_SERIES)
    if n_kept >= len(series):
        return batches
    return _by_length(series[position] for position in np.sort(rng.choice(len(series), n_kept, replace=False)))


def stan_data(batches: list[Batch], n_columns: int) -> dict[str, object]:
    """The series for stan/kernel.stan. There may be none."""
    series = [own for batch in batches for own in batch.series]
    spare = np.concatenate([[], *(own.spare.ravel() for own in series)])
    return {
        "n_series": len(series),
        "n_coefficients": n_columns - 1,
        "n_points": [len(own.place) for own in series],
        "n_curves": [own.n_curves for own in series],
        "n_spare": [len(own.spare) for own in series],
        "place": np.vstack([np.empty((0, 2)), *(own.place for own in series)]),
        "table": np.vstack([np.empty((0, n_columns)), *(own.table for own in series)]),
        "n_spare_values": len(spare),
        "spare": spare,
    }


def _by_length(series: Iterable[Series]) -> list[Batch]:
    by_length = defaultdict(list)
    for own in series:
        by_length[len(own.place)].append(own)
    return [Batch(same_length) for same_length in by_length.values()]
