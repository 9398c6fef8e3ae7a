"""The coordinates that stan/glm.stan moves in, where the posterior is nearly spherical."""

from dataclasses import dataclass

import numpy as np

from funcreg.models.scalar.blocks import Blocks
from funcreg.models.scalar.columns import Columns
from funcreg.models.scalar.glm.working_fit import WorkingFit

FEWEST_DIRECTIONS = 12
MOST_DIRECTIONS = 200
MOST_COUPLED = 64  # each step then costs Stan the cube of this
# A direction's strength is its prior sd over its error.
STRONG = 0.3  # always sampled
WEAK = 0.02  # left to the prior: even a tenfold step size would move the likelihood little
UNMEASURED = 1e-4  # of the strongest, or of 1
LEAST_STRENGTH = 1e-12


@dataclass(frozen=True, kw_only=True)
class Coordinates:
    design: np.ndarray  # rows x (fixed columns + directions)
    directions: np.ndarray  # directions x steps: the field that Stan samples, from the walks' steps
    absorbed: np.ndarray  # fixed columns x steps: what the fixed columns take over from the walks
    fixed: np.ndarray  # fixed columns: the working fit's
    score: np.ndarray  # directions: the slope of the log likelihood at zero


def coordinates_of(columns: Columns, working: WorkingFit, is_coupled: bool) -> Coordinates:
    """The walks less their ridge fit on the fixed columns, rotated by an SVD to directions of unit information."""
    X = columns.fixed
    walks = np.hstack(columns.walks)
    white = working.whiten(X)
    ridge = np.linalg.solve(white.T @ white + np.eye(X.shape[1]), white.T)
    absorbed = ridge @ working.whiten(walks)
    remaining = walks - X @ absorbed
    response = working.whiten(working.response[:, None])[:, 0]
    fixed = ridge @ response

    taus = np.repeat(working.taus, [walk.shape[1] for walk in columns.walks])
    left, strength, right = np.linalg.svd(working.whiten(remaining) * taus, full_matrices=False)
    n_directions = _n_sampled(strength, is_coupled)
    strength = strength[:n_directions].clip(LEAST_STRENGTH)
    right = right[:n_directions]
    return Coordinates(
        design=np.c_[X, (remaining * taus) @ right.T / strength],
        directions=strength[:, None] * right / taus,
        absorbed=absorbed,
        fixed=fixed,
        score=(response - white @ fixed) @ left[:, :n_directions],
    )


def stan_data(
    coordinates: Coordinates, working: WorkingFit, blocks: Blocks
) -> tuple[dict[str, object], dict[str, np.ndarray]]:
    """Stan's data and start, but for the outcomes and the priors."""
    data: dict[str, object] = {
        "n_rows": len(coordinates.design),
        "n_fixed": len(coordinates.fixed),
        "design": coordinates.design,
        **blocks.field_data(coordinates.directions, coordinates.score),
    }
    start = {
        "log_tau": np.log(working.taus),
        "window": np.zeros(blocks.n_windows),
        "fixed": coordinates.fixed,
        "field_raw": np.zeros(len(coordinates.directions)),
    }
    return data, start


def _n_sampled(strength: np.ndarray, is_coupled: bool) -> int:
    n_worth_it = np.clip((strength > WEAK).sum(), FEWEST_DIRECTIONS, MOST_COUPLED if is_coupled else MOST_DIRECTIONS)
    n_needed = min((strength > STRONG).sum(), MOST_DIRECTIONS)
    n_measured = (strength > UNMEASURED * min(strength[0], 1)).sum()
    return max(1, min(max(n_worth_it, n_needed), n_measured))
