"""Rank-normalised split R-hat and bulk effective sample size (Vehtari and others, 2021).

ArviZ has these too, and the tests compare with it, but importing it takes longer than a whole fit.
"""

import numpy as np

from funcreg.numerics.linear import TINY


def rhat(chains: np.ndarray) -> float:
    """The larger of the R-hats of location and of spread, for an array of chains x draws."""
    folded = np.abs(chains - np.median(chains))
    of_location = _plain_rhat(_normal_scores(_split(chains)))
    of_spread = _plain_rhat(_normal_scores(_split(folded)))
    return max(of_location, of_spread)


def effective_size(chains: np.ndarray) -> float:
    """The number of draws over their autocorrelation time, for an array of chains x draws."""
    scores = _normal_scores(_split(chains))
    time = _autocorrelation_time(_autocorrelation(scores))
    # Antithetic chains can give a time near zero, so the size is capped at n log10(n).
    shortest_time = 1 / np.log10(scores.size)
    return float(scores.size / max(time, shortest_time))


def _split(chains: np.ndarray) -> np.ndarray:
    """Each half as a chain of its own, so that a drift shows as a disagreement."""
    half = chains.shape[1] // 2
    return np.vstack([chains[:, :half], chains[:, -half:]])


def _normal_scores(chains: np.ndarray) -> np.ndarray:
    """Blom's scores of the ranks over all chains. Ties get their mean rank."""
    from scipy.special import ndtri

    _, position, ties = np.unique(chains, return_inverse=True, return_counts=True)
    mean_ranks = ties.cumsum() - (ties - 1) / 2
    ranks = mean_ranks[position].reshape(chains.shape)
    return ndtri((ranks - 3 / 8) / (chains.size + 1 / 4))


def _within_variance(chains: np.ndarray) -> float:
    return max(chains.var(axis=1, ddof=1).mean(), TINY)


def _pooled_variance(chains: np.ndarray) -> float:
    """(1 - 1/n) W + B/n, for chains of n draws."""
    length = chains.shape[1]
    variance_of_means = chains.mean(axis=1).var(ddof=1)
    return _within_variance(chains) * (1 - 1 / length) + variance_of_means


def _plain_rhat(chains: np.ndarray) -> float:
    return float(np.sqrt(_pooled_variance(chains) / _within_variance(chains)))


def _autocorrelation(chains: np.ndarray) -> np.ndarray:
    """At the lags 0, 1, ..., over all chains together."""
    length = chains.shape[1]
    centred = chains - chains.mean(axis=1, keepdims=True)
    # Padded to twice the length, so that a chain's end does not wrap round to its start.
    power = np.abs(np.fft.rfft(centred, 2 * length)) ** 2
    autocovariance = np.fft.irfft(power)[:, :length].mean(axis=0) / length
    correlation = 1 - (_within_variance(chains) - autocovariance) / _pooled_variance(chains)
    correlation[0] = 1
    return correlation


def _autocorrelation_time(correlation: np.ndarray) -> float:
    """Geyer's rule: sums of neighbouring lags, while they stay positive, made monotone."""
    n_pairs = len(correlation) // 2
    pair_sums = correlation[: 2 * n_pairs].reshape(n_pairs, 2).sum(axis=1)
    monotone = np.minimum.accumulate(pair_sums)
    return 2 * monotone.clip(min=0).sum() - 1
