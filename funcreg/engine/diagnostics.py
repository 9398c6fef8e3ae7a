"""Rank-normalised split R-hat and bulk effective sample size (Vehtari and others, 2021).

ArviZ has these too, and the tests compare with it, but importing it takes longer than a whole fit.
"""

import numpy as np


def rhat(chains: np.ndarray) -> float:
    """The larger of the R-hats of location and of spread, for an array of chains x draws."""
    folded = np.abs(chains - np.median(chains))
    return max(_plain_rhat(_normal_scores(_split(chains))), _plain_rhat(_normal_scores(_split(folded))))


def effective_size(chains: np.ndarray) -> float:
    scores = _normal_scores(_split(chains))
    length = scores.shape[1]
    spectrum = np.fft.rfft(scores - scores.mean(1, keepdims=True), 2 * length)
    autocovariance = np.fft.irfft(np.abs(spectrum) ** 2)[:, :length].mean(0) / length
    within, pooled = _variances(scores)
    correlation = 1 - (within - autocovariance) / pooled
    correlation[0] = 1
    # Geyer's rule: sums of neighbouring lags, while they stay positive, made monotone.
    pairs = correlation[: length - length % 2].reshape(-1, 2).sum(1)
    time = 2 * np.minimum.accumulate(pairs).clip(0).sum() - 1
    return float(scores.size / max(time, 1 / np.log10(scores.size)))


def _split(chains: np.ndarray) -> np.ndarray:
    half = chains.shape[1] // 2
    return np.vstack([chains[:, :half], chains[:, -half:]])


def _normal_scores(chains: np.ndarray) -> np.ndarray:
    from scipy.special import ndtri

    _, position, ties = np.unique(chains, return_inverse=True, return_counts=True)
    ranks = (ties.cumsum() - (ties - 1) / 2)[position].reshape(chains.shape)
    return ndtri((ranks - 3 / 8) / (chains.size + 1 / 4))


def _variances(chains: np.ndarray) -> tuple[float, float]:
    within = max(chains.var(1, ddof=1).mean(), 1e-300)
    return within, within * (1 - 1 / chains.shape[1]) + chains.mean(1).var(ddof=1)


def _plain_rhat(chains: np.ndarray) -> float:
    within, pooled = _variances(chains)
    return float(np.sqrt(pooled / within))
