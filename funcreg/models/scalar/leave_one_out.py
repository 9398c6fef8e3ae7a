"""How each training row fares when it is left out, without refitting."""

from dataclasses import dataclass

import numpy as np

from funcreg.numerics.linear import TINY


@dataclass(frozen=True, kw_only=True)
class HeldOut:
    log_density: np.ndarray  # rows
    surprise: np.ndarray  # rows: the normal score of its tail probability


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
