"""Shifting a band for skewness.

A sample that lacks a skewed population's rare large curves has too low a mean, and too small a spread as well.
So the band slides towards the long tail, by the leading term of Johnson's modified t. As a share of its half-width:

    slide = multiplier * skewness of the error / 3
"""

import numpy as np

from funcreg.models.curve.bands.multipliers import size_of
from funcreg.models.curve.bands.sample import Sample

MOST_SLIDE = 1 / 3  # further, and the short side begins to miss
LEAST_VARIANCE = 1e-12  # of a channel's mean one: where all units agree, rounding has no skew


def slide_of(samples: list[Sample], multiplier: float) -> np.ndarray:
    """Channels x 1. Few units tell little of the skewness at one point, so it is averaged along the axis."""
    size = size_of(samples)
    variance = np.full(samples[0].variance.shape, LEAST_VARIANCE)
    third_moment = np.zeros(variance.shape)
    for sample in samples:
        residuals = sample.residuals * (sample.widening / size)
        n_shown = max(sample.n_shown, 1)
        variance += (sample.weights**2).sum() * (residuals**2).sum(0) / n_shown
        third_moment += (sample.weights[~sample.is_lone] ** 3).sum() * (residuals**2 * residuals).sum(0) / n_shown
    skewness = (third_moment / variance**1.5).mean(1, keepdims=True)
    return np.clip(multiplier * skewness / 3, -MOST_SLIDE, MOST_SLIDE)
