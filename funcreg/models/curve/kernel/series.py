"""One channel's curves as the kernel model needs them: in batches of series that have equally many points."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from funcreg.numerics.kernels import places, squared_distances
from funcreg.numerics.linear import members, scatter_root

MOST_SEEN_ROWS = 2500


@dataclass(frozen=True)
class Batch:
    place: np.ndarray  # series x points x 2
    table: np.ndarray  # series x points x (coefficients + 1): the design beside the values
    curves: np.ndarray  # series: the first curve that each stands for
    n_curves: np.ndarray  # series
    spare: list[np.ndarray]  # for each series, rows x points of pure residual

    def whitened(self, scales: np.ndarray) -> np.ndarray:
        """L^-1 table, for each row alpha, rho, sigma of `scales`: draws x series x points x columns."""
        alpha, rho, sigma = scales.T[:3, :, None, None, None]
        covariance = alpha**2 * np.exp(-0.5 * squared_distances(self.place) / rho**2)
        covariance += (sigma**2 + 1e-9 * alpha**2) * np.eye(self.place.shape[1])
        return np.linalg.inv(np.linalg.cholesky(covariance)) @ self.table


def batches_of(
    times: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    splines: np.ndarray,
    grid: np.ndarray,
    cyclic: bool,
    merge: bool,
) -> list[Batch]:
    """`times` and `values` are curves x points, `rows` the design, and `splines` the basis at the times in `grid`.

    With `merge`, curves that share their times are rotated into as few series as their design has dimensions.
    """
    seen = ~np.isnan(values)
    pattern = np.unique(np.where(seen, times, -1), axis=0, return_inverse=True)[1].ravel()
    by_length = defaultdict(list)
    for curves in members(pattern) if merge else np.arange(len(values))[:, None]:
        points = seen[curves[0]]
        if not points.any():
            continue
        t, X, Y, spare = times[curves[0], points], rows[curves], values[curves][:, points], np.empty((0, points.sum()))
        if len(curves) > X.shape[1]:
            rotation = np.linalg.qr(X)[0]
            X, Y, spare = rotation.T @ X, rotation.T @ Y, scatter_root(Y - rotation @ (rotation.T @ Y))
        B = splines[np.searchsorted(grid, t)]
        for number, (x, y) in enumerate(zip(X, Y)):
            n_curves = 1 if number else len(curves) - len(X) + 1
            table = np.c_[(x[:, None] * B[:, None]).reshape(len(t), -1), y]
            by_length[len(t)].append(
                (places(t, cyclic), table, curves[number], n_curves, spare[: 0 if number else None])
            )
    return [
        Batch(np.array(place), np.array(table), np.array(first), np.array(n_curves), list(spare))
        for place, table, first, n_curves, spare in (zip(*series) for series in by_length.values())
    ]


def stan_data(batches: list[Batch], rng: np.random.Generator) -> dict[str, Any]:
    """The series for stan/kernel.stan: all of them, or a random share where there are very many."""
    series = [(batch, number) for batch in batches for number in range(len(batch.table))]
    n_rows = sum(batch.table[..., 0].size for batch in batches)
    n_kept = max(MOST_SEEN_ROWS * len(series) // n_rows, 30)
    if n_kept < len(series):
        series = [series[position] for position in np.sort(rng.choice(len(series), n_kept, replace=False))]
    spare = np.concatenate([batch.spare[number].ravel() for batch, number in series])
    return {
        "n_series": len(series),
        "n_coefficients": batches[0].table.shape[2] - 1,
        "n_points": [batch.place.shape[1] for batch, _ in series],
        "n_curves": [batch.n_curves[number] for batch, number in series],
        "n_spare": [len(batch.spare[number]) for batch, number in series],
        "place": np.vstack([batch.place[number] for batch, number in series]),
        "table": np.vstack([batch.table[number] for batch, number in series]),
        "n_spare_values": len(spare),
        "spare": spare,
    }
