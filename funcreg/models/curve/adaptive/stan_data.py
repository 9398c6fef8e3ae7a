"""A few channels at a few points for stan/adaptive.stan.

Any subset follows the same model, so the cost need not grow with the data.
"""

import numpy as np

from funcreg.models.curve.adaptive.groups import Group
from funcreg.models.curve.adaptive.unit_errors import VARIANCE_FLOOR
from funcreg.models.curve.kernel_scales import rho_floor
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


def stan_data(
    residuals: np.ndarray,
    whitener: np.ndarray,
    groups: list[Group],
    t: np.ndarray,
    cyclic: bool,
    rho_is_stated: bool,
    rng: np.random.Generator,
) -> tuple[dict[str, object], float]:
    """Stan's data but for the priors, and the floor under rho."""
    whitener = whitener[evenly(len(whitener), MOST_SEEN_CHANNELS)]
    points = _seen_points(len(t), len(whitener))
    thinned = residuals[..., points].reshape(len(residuals), -1, len(points))
    roots = [_scatter_root(whitener @ thinned[group.units], group, rng) for group in groups]
    place = places(t[points], cyclic)
    floor = rho_floor(np.linalg.norm(np.diff(place, axis=0), axis=1), rho_is_stated)
    data = {
        "n_points": len(points),
        "n_channels": len(whitener),
        "n_groups": len(groups),
        "place": place,
        "n_rows": [len(root) for root in roots],
        "nu": [group.nu for group in groups],
        "residuals": np.vstack(roots).reshape(-1, len(points)).T,
        "variance_floor": VARIANCE_FLOOR,
        "rho_floor": floor,
    }
    return data, floor


def _seen_points(n_points: int, n_channels: int) -> np.ndarray:
    points = evenly(n_points, MOST_SEEN_POINTS)
    n_runs = max(MOST_SEEN_VALUES // n_channels // RUN_LENGTH, FEWEST_RUNS)
    if n_runs >= len(points) // RUN_LENGTH:
        return points
    starts = evenly(len(points) - RUN_LENGTH + 1, n_runs)
    return points[np.unique(starts[:, None] + np.arange(RUN_LENGTH))]


def _scatter_root(white: np.ndarray, group: Group, rng: np.random.Generator) -> np.ndarray:
    white = white.reshape(len(white), -1)
    noisy = white + np.sqrt(ADDED_VARIANCE) * rng.standard_normal(white.shape)
    _, size, directions = np.linalg.svd(noisy, full_matrices=False)
    return (size[:, None] * directions)[: group.nu]
