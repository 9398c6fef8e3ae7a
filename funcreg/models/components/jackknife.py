"""Intervals from estimates that each leave out one block of subjects.

An array of *replicates* holds the estimate from all the curves first, and then one for each block left out.
"""

import numpy as np

from funcreg.numerics.linear import sums_by


def replicates_of_sum(block: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Of the sum of the rows of `values`."""
    return replicates_of_blocks(sums_by(block, values))


def replicates_of_blocks(sums: np.ndarray) -> np.ndarray:
    """Of the total of one sum for each block."""
    total = sums.sum(0, keepdims=True)
    return np.concatenate([total, total - sums])


def half_width(replicates: np.ndarray, level: float) -> np.ndarray:
    """Student's quantile times the jackknife's standard error."""
    from scipy.special import stdtrit

    n_blocks = len(replicates) - 1
    return stdtrit(n_blocks - 1, (1 + level) / 2) * np.sqrt((n_blocks - 1) * replicates[1:].var(0))


def share_interval(replicates: np.ndarray, level: float) -> np.ndarray:
    """The estimate, the lower end and the upper end of shares, on the arcsine scale.

    The largest of several near shares is overstated, so the interval also reaches as far from the jackknife's
    corrected estimate.
    """
    angles = np.arcsin(np.sqrt(replicates.clip(0, 1)))
    n_blocks = len(angles) - 1
    reach = half_width(angles, level)
    bias = ((n_blocks - 1) * (angles[1:].mean(0) - angles[0])).clip(-reach, reach)
    ends = np.array([angles[0], angles[0] - reach - bias.clip(min=0), angles[0] + reach - bias.clip(max=0)])
    return np.sin(ends.clip(0, np.pi / 2)) ** 2


def positive_interval(replicates: np.ndarray, level: float) -> np.ndarray:
    """The estimate, the lower end and the upper end of something positive, on the log scale."""
    factor = np.exp(half_width(np.log(replicates), level))
    return replicates[0] * np.array([np.ones_like(factor), 1 / factor, factor])
