"""Room in an image's band for detail that its smooth prior cannot follow.

An edge is spread over the pixels beside it, so the band is widened, most where the coefficients slope. A small spot is
made too low, so the band also takes in a fit with one narrow bump at each pixel, on each side facing away from zero.
"""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.models.estimate import Estimate
from funcreg.numerics.domains import Image
from funcreg.numerics.linear import TINY

# These are about the least with which simulated bands held sharp edges and second spots: see benchmarks/images.py.
LEAST_WIDENING = 1.3
EDGE_SIZE = 0.3  # the sd of what is missed at an edge, over the fitted change in one length scale
EDGE_ERRORS = 0.5  # of a bump's error: a larger miss would have shown in the data
BUMP_ERRORS = 0.7  # few pixels hold a bump, so its error needs less than the whole image's multiplier


@dataclass(frozen=True, kw_only=True)
class Detail:
    """For each pixel, in posterior sds of its coefficient, so that it serves any family."""

    blurred: np.ndarray  # the coefficient's error, with the room for edges
    shift: np.ndarray  # of the coefficient, by the bump
    spread: np.ndarray  # the room for the error of that shift

    @staticmethod
    def of(domain: Image, mean: np.ndarray, sd: np.ndarray, shift: np.ndarray, error: np.ndarray) -> "Detail":
        """From a fit's mean and sd, and the shift by each bump with its error."""
        padded = np.pad(mean.reshape(domain.shape), 1, mode="edge")
        down, across = (length * slope[1:-1, 1:-1] for length, slope in zip(domain.lengths, np.gradient(padded)))
        edge = EDGE_SIZE * np.hypot(down, across).ravel()
        unseen = EDGE_ERRORS * error
        missed = edge * unseen / np.hypot(edge, unseen).clip(TINY)
        return Detail(blurred=np.hypot(LEAST_WIDENING, missed / sd), shift=shift / sd, spread=BUMP_ERRORS * error / sd)

    @staticmethod
    def of_difference(high: "Detail", low: "Detail", high_sd: np.ndarray, low_sd: np.ndarray) -> "Detail":
        """Between two groups, whose rows are separate."""
        sd = np.hypot(high_sd, low_sd).clip(TINY)
        return Detail(
            blurred=np.hypot(high.blurred * high_sd, low.blurred * low_sd) / sd,
            shift=(high.shift * high_sd - low.shift * low_sd) / sd,
            spread=np.hypot(high.spread * high_sd, low.spread * low_sd) / sd,
        )

    def widened(self, estimate: Estimate) -> Estimate:
        """Only `blurred` bears on where the band excludes zero."""
        mean = estimate.mean
        lower = mean - self.blurred * (mean - estimate.band_lower)
        upper = mean + self.blurred * (estimate.band_upper - mean)
        bumped = mean + self.shift * estimate.sd
        reach = estimate.half_width * np.hypot(self.blurred, self.spread)
        return replace(
            estimate,
            band_lower=np.where(lower > 0, lower, np.minimum(lower, bumped - reach)),
            band_upper=np.where(upper < 0, upper, np.maximum(upper, bumped + reach)),
        )
