"""Leave-one-out predictive densities by importance sampling, without refitting."""

from dataclasses import dataclass

import numpy as np

from funcreg.engine.verdict import N_DRAWS
from funcreg.numerics.linear import TINY, evenly

USUAL_DRAWS = 1000
# Leaving one out moves a fit to many rows little, so that fewer draws serve.
MANY_ROWS = 2000
DRAWS_FOR_MANY_ROWS = 200


@dataclass(frozen=True, kw_only=True)
class HeldOut:
    log_density: np.ndarray  # rows
    surprise: np.ndarray  # rows: the normal score of its tail probability


def draws_to_use(n_rows: int) -> np.ndarray:
    """Their positions among the posterior's."""
    return evenly(N_DRAWS, USUAL_DRAWS if n_rows < MANY_ROWS else DRAWS_FOR_MANY_ROWS)


def leave_one_out(densities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's leave-one-out log density, and the weights that leave it out, from rows x draws of log densities.

    The weights are 1 / density, cut off at sqrt(draws) times their mean (Ionides, 2008).
    """
    weights = np.exp(densities.min(1, keepdims=True) - densities)
    weights = np.minimum(weights, np.sqrt(weights.shape[1]) * weights.mean(1, keepdims=True))
    weights /= weights.sum(1, keepdims=True)
    top = densities.max(1)
    relative = (weights * np.exp(densities - top[:, None])).sum(1)
    return top + np.log(relative.clip(TINY)), weights
