"""A curve with its uncertainty."""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.engine.verdict import N_DRAWS
from funcreg.numerics.linear import TINY, chunks, tails

MOST_DOF = 1e6  # Student's t is normal long before
FEWEST_DOF_WITH_AN_SD = 3
STRIDES = (1, 2, 4, 10, 20, 50)  # each divides the draws of a chain


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """All are channels x points. `lower` and `upper` hold one point, and the band holds the whole curve."""

    mean: np.ndarray
    sd: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    band_lower: np.ndarray
    band_upper: np.ndarray

    @staticmethod
    def about(mean: np.ndarray, *, sd: np.ndarray, interval: np.ndarray, band: np.ndarray) -> "Estimate":
        """From the half-widths of the interval and of the band."""
        band = np.maximum(band, interval)
        return Estimate(
            mean=mean,
            sd=sd,
            lower=mean - interval,
            upper=mean + interval,
            band_lower=mean - band,
            band_upper=mean + band,
        )

    @property
    def half_width(self) -> np.ndarray:
        """Of the band."""
        return (self.band_upper - self.band_lower) / 2

    @property
    def half_width_towards_zero(self) -> np.ndarray:
        """A band need not be symmetric about the mean."""
        return np.where(self.mean > 0, self.mean - self.band_lower, self.band_upper - self.mean)

    def slid(self, share: np.ndarray) -> "Estimate":
        """With the band moved up by this share of its half-width, and still around the interval."""
        slide = share * self.half_width
        band_lower = np.minimum(self.band_lower + slide, self.lower)
        return replace(self, band_lower=band_lower, band_upper=np.maximum(self.band_upper + slide, self.upper))

    def less(self, value: float) -> "Estimate":
        return Estimate(
            mean=self.mean - value,
            sd=self.sd,
            lower=self.lower - value,
            upper=self.upper - value,
            band_lower=self.band_lower - value,
            band_upper=self.band_upper - value,
        )

    def negated(self) -> "Estimate":
        return Estimate(
            mean=-self.mean,
            sd=self.sd,
            lower=-self.upper,
            upper=-self.lower,
            band_lower=-self.band_upper,
            band_upper=-self.band_lower,
        )


def posterior_estimates(family: list[np.ndarray], level: float) -> list[Estimate]:
    """From each curve's draws x channels x points. The band is the quantile of the largest standardised deviation."""
    summaries = []
    largest = np.zeros(len(family[0]))
    for draws in family:
        mean, sd, lower, upper = np.empty((4, *draws.shape[1:]))
        for points in chunks(draws.shape[2], draws[..., 0].size):
            part = np.ascontiguousarray(draws[..., points].transpose(1, 2, 0))
            mean[:, points] = part.mean(2)
            sd[:, points] = part.std(2, ddof=1)
            lower[:, points], upper[:, points] = np.quantile(part, tails(level), axis=2)
            deviations = np.abs(part - mean[:, points, None]) / sd[:, points, None].clip(TINY)
            largest = np.maximum(largest, deviations.max((0, 1)))
        summaries.append((mean, sd, lower, upper))
    multiplier = np.quantile(largest, level)
    return [
        Estimate(
            mean=mean,
            sd=sd,
            lower=lower,
            upper=upper,
            band_lower=np.minimum(mean - multiplier * sd, lower),
            band_upper=np.maximum(mean + multiplier * sd, upper),
        )
        for mean, sd, lower, upper in summaries
    ]


def stride_for(cost_of_one: float, budget: float) -> int:
    """How many neighbouring draws share one draw of the scales, where a factorisation for each would be slow."""
    affordable = (stride for stride in STRIDES if cost_of_one * N_DRAWS / stride <= budget)
    return next(affordable, STRIDES[-1])


def students(mean: np.ndarray, spread: np.ndarray, dof: float, multiplier: float, level: float) -> Estimate:
    """With Student's interval, and a band of `multiplier` standard errors. `spread` is the standard error."""
    from scipy.special import stdtrit

    interval = spread * stdtrit(dof, (1 + level) / 2)
    return Estimate.about(mean, sd=spread * sd_of_t(dof), interval=interval, band=spread * multiplier)


def sd_of_t(dof: float) -> float:
    dof = max(dof, FEWEST_DOF_WITH_AN_SD)
    return float(np.sqrt(dof / (dof - 2)))
