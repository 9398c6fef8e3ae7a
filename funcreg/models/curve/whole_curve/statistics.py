"""Four statistics that each find another kind of difference, and the one p-value of them all."""

import numpy as np

from funcreg.numerics.linear import TINY

RIDGES = (0.1, 0.003)  # of the covariance's trace
LEAST_VARIANCE = 1e-10  # of the mean variance: where all curves agree, rounding is no difference
TIE = 1e-6


def pointwise_statistics(effect: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The largest squared t, for a narrow difference, and the mean one, for a broad difference.

    `effect` is flips x contrasts x values, and `errors` flips x blocks x contrasts x values.
    """
    variance = np.einsum("fbcv,fbcv->fv", errors, errors)
    squares = (effect**2).sum(1) / (variance + LEAST_VARIANCE * variance.mean(1, keepdims=True) + TINY)
    return np.c_[squares.max(1), squares.mean(1)]


def hotellings_statistics(effect: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """d' (E'E + ridge)^-1 d, for a small difference in a direction where curves hardly vary.

    By Woodbury's identity, only a blocks x blocks system is solved.
    """
    d = effect.reshape(len(effect), -1, 1)
    E = errors.reshape(*errors.shape[:2], -1)
    gram = E @ E.mT
    pull = E @ d
    trace = np.einsum("fbb->f", gram) + LEAST_VARIANCE * (d**2).sum((1, 2)) + TINY
    columns = []
    for ridge in RIDGES:
        solved = np.linalg.solve(gram / trace[:, None, None] + ridge * np.eye(gram.shape[1]), pull)
        columns.append(((d**2).sum((1, 2)) - (pull * solved).sum((1, 2)) / trace) / (ridge * trace))
    return np.column_stack(columns)


def p_value(statistics: np.ndarray) -> float:
    """The min-p rule, on flips x statistics: how often a row's best rank matches that of the first, observed row."""
    n_smaller = np.array([np.searchsorted(np.sort(own), own * (1 - TIE)) for own in statistics.T])
    best = n_smaller.max(0)
    return float(np.mean(best >= best[0]))
