"""A few channels at a few points for stan/adaptive.stan.

Any subset follows the same model, so the cost need not grow with the data.
"""

from typing import NamedTuple

import numpy as np

from funcreg.models.curve.adaptive.groups import Group
from funcreg.models.curve.adaptive.least_squares import UnitResiduals
from funcreg.models.curve.adaptive.unit_errors import VARIANCE_FLOOR
from funcreg.numerics.kernels import places
from funcreg.numerics.linear import evenly

MOST_SEEN_POINTS = 32
MOST_SEEN_CHANNELS = 8
MOST_SEEN_VALUES = 96
RUN_LENGTH = 4  # neighbours tell a short length scale from noise, which as few points spread evenly would not
FEWEST_RUNS = 3
# Without noise, filtered or duplicated curves would drive delta to zero. With only the floor's, sigma would lie
# against a wall, where the sampler needs tiny steps.
ADDED_VARIANCE = 2 * VARIANCE_FLOOR


class Seen(NamedTuple):
    place: np.ndarray  # points x 2
    roots: list[np.ndarray]  # of each group's residual scatter: rows x channels x points
    nu: list[int]  # each group's degrees of freedom

    @staticmethod
    def of(units: UnitResiduals, whitener: np.ndarray, t: np.ndarray, cyclic: bool, seed: int) -> "Seen":
        rng = np.random.default_rng(seed)
        whitener = whitener[evenly(len(whitener), MOST_SEEN_CHANNELS)]
        points = _seen_points(len(t), len(whitener))
        thinned = units.residuals[..., points].reshape(len(units.residuals), -1, len(points))
        return Seen(
            place=places(t[points], cyclic),
            roots=[_scatter_root(whitener @ thinned[group.units], group, rng) for group in units.groups],
            nu=[group.nu for group in units.groups],
        )

    @property
    def steps(self) -> np.ndarray:
        return np.linalg.norm(np.diff(self.place, axis=0), axis=1)

    @property
    def stan_data(self) -> dict[str, object]:
        _, n_channels, n_points = self.roots[0].shape
        return {
            "n_points": n_points,
            "n_channels": n_channels,
            "n_groups": len(self.roots),
            "place": self.place,
            "n_rows": [len(root) for root in self.roots],
            "nu": self.nu,
            "residuals": np.vstack(self.roots).reshape(-1, n_points).T,
            "variance_floor": VARIANCE_FLOOR,
        }


def _seen_points(n_points: int, n_channels: int) -> np.ndarray:
    points = evenly(n_points, MOST_SEEN_POINTS)
    n_runs = max(MOST_SEEN_VALUES // n_channels // RUN_LENGTH, FEWEST_RUNS)
    if n_runs >= len(points) // RUN_LENGTH:
        return points
    starts = evenly(len(points) - RUN_LENGTH + 1, n_runs)
    return points[np.unique(starts[:, None] + np.arange(RUN_LENGTH))]


def _scatter_root(white: np.ndarray, group: Group, rng: np.random.Generator) -> np.ndarray:
    rows = white.reshape(len(white), -1)
    noisy = rows + np.sqrt(ADDED_VARIANCE) * rng.standard_normal(rows.shape)
    _, size, directions = np.linalg.svd(noisy, full_matrices=False)
    return (size[:, None] * directions)[: group.nu].reshape(-1, *white.shape[1:])
