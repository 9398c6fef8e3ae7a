"""A curve with its uncertainty, and the draws of a named parameter."""

from dataclasses import dataclass

import numpy as np

from funcreg.engine.verdict import N_DRAWS
from funcreg.numerics.linear import chunks


@dataclass(frozen=True)
class Estimate:
    """All are channels x points. `lower` and `upper` hold one point, and the band holds the whole curve."""

    mean: np.ndarray
    sd: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    band_lower: np.ndarray
    band_upper: np.ndarray

    @staticmethod
    def about(mean: np.ndarray, sd: np.ndarray, interval: np.ndarray, band: np.ndarray) -> "Estimate":
        """From the half-widths of the interval and of the band."""
        band = np.maximum(band, interval)
        return Estimate(mean, sd, mean - interval, mean + interval, mean - band, mean + band)

    def negated(self) -> "Estimate":
        return Estimate(-self.mean, self.sd, -self.upper, -self.lower, -self.band_upper, -self.band_lower)


def posterior_estimates(family: list[np.ndarray], level: float) -> list[Estimate]:
    """From each curve's draws x channels x points. The band is the quantile of the largest standardised deviation."""
    summaries, largest = [], np.zeros(len(family[0]))
    for draws in family:
        mean, sd, lower, upper = np.empty((4, *draws.shape[1:]))
        for points in chunks(draws.shape[2], draws[..., 0].size):
            part = np.ascontiguousarray(draws[..., points].transpose(1, 2, 0))
            mean[:, points], sd[:, points] = part.mean(2), part.std(2, ddof=1)
            lower[:, points], upper[:, points] = np.quantile(part, [(1 - level) / 2, (1 + level) / 2], axis=2)
            deviations = np.abs(part - mean[:, points, None]) / sd[:, points, None].clip(1e-300)
            largest = np.maximum(largest, deviations.max((0, 1)))
        summaries.append((mean, sd, lower, upper))
    multiplier = np.quantile(largest, level)
    return [
        Estimate(
            mean, sd, lower, upper, np.minimum(mean - multiplier * sd, lower), np.maximum(mean + multiplier * sd, upper)
        )
        for mean, sd, lower, upper in summaries
    ]


def stride_for(cost_of_one: float, budget: float) -> int:
    """How many neighbouring draws share one draw of the scales, where a factorisation for each would be slow."""
    return next(stride for stride in (1, 2, 4, 10, 20, 50) if cost_of_one * N_DRAWS / stride <= budget or stride == 50)
