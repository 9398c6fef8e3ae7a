"""Intervals from estimates that each leave out one block of subjects.

An array of *replicates* holds the estimate from all the curves first, and then one for each block left out.
"""

import numpy as np

from funcreg.numerics.linear import sums_by

MARGIN = 0.01  # beyond 0 and 1, which keeps the log odds of a share finite


def replicates_of_sum(block: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Of the sum of the rows of `values`."""
    return replicates_of_blocks(sums_by(block, values))


def replicates_of_blocks(sums: np.ndarray) -> np.ndarray:
    """Of the total of one sum for each block."""
    total = sums.sum(0, keepdims=True)
    return np.concatenate([total, total - sums])


def interval(replicates: np.ndarray, level: float) -> np.ndarray:
    """The estimate, the lower end and the upper end: Student's quantile times the jackknife's standard error.

    The largest of several near variances is overstated, and modes lean on each other. So the interval also reaches
    as far from the jackknife's corrected estimate.
    """
    from scipy.special import stdtrit

    estimate = replicates[0]
    n_blocks = len(replicates) - 1
    reach = stdtrit(n_blocks - 1, (1 + level) / 2) * np.sqrt((n_blocks - 1) * replicates[1:].var(0))
    bias = np.clip((n_blocks - 1) * (replicates[1:].mean(0) - estimate), -reach, reach)
    return np.array([estimate, estimate - reach - np.maximum(bias, 0), estimate + reach - np.minimum(bias, 0)])


def share_interval(replicates: np.ndarray, level: float) -> np.ndarray:
    """On the scale of the log odds, where the error of a ratio of variances is about the same whatever its size."""
    from scipy.special import expit, logit

    stretch = 1 + 2 * MARGIN
    ends = expit(interval(logit((replicates.clip(0, 1) + MARGIN) / stretch), level))
    return (stretch * ends - MARGIN).clip(0, 1)


def positive_interval(replicates: np.ndarray, level: float) -> np.ndarray:
    return np.exp(interval(np.log(replicates), level))
