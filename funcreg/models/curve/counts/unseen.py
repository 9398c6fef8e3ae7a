"""What a mean's band must allow for where events, or among values of 0 and 1 the zeros, are rare.

Errors on the link's scale shrink with the rate, so they miss two things. A rate may be exactly zero. And where events
come in bouts, n units may happen to include none of the few who have a bout there: at z standard errors, those can be
a share 1 - exp(-z^2 / 2n) of all.
"""

from dataclasses import dataclass

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.formula.design import Design
from funcreg.formula.groupings.grouping import cells_of
from funcreg.models.curve.counts.tallies import binned
from funcreg.models.curve.counts.walk import Likelihood
from funcreg.numerics.linear import sums_by

# Of the estimate: where a band on the cube root's scale reaches this, a symmetric one would reach zero.
VAGUE = (2 / 3) ** 3
STRONGER = 2  # times those that were seen: a sample that missed the bouts also understates them


@dataclass(frozen=True, kw_only=True)
class Unseen:
    has_events: np.ndarray  # distinct rows of the design x points
    has_non_events: np.ndarray  # the same: a value below the largest that is possible
    bout: float  # how much an event raises its unit's mean in the next bin, where events are rare

    @staticmethod
    def of(
        likelihood: Likelihood, coefficients: np.ndarray, design: Design, trajectories: Trajectories, channel: int
    ) -> "Unseen":
        events, exposure = binned(trajectories, channel, np.arange(len(trajectories.t)))
        row = likelihood.tallies.row
        return Unseen(
            has_events=sums_by(row, events) > 0,
            has_non_events=sums_by(row, events) < sums_by(row, exposure) * likelihood.link.largest,
            bout=_bout(likelihood, coefficients, design),
        )

    def widened(
        self, band: np.ndarray, mean: np.ndarray, rows: np.ndarray, missed_share: float, largest: float
    ) -> np.ndarray:
        """The band, 2 x points, of a mean that rests on these rows. `largest` is the greatest possible value."""
        lower, upper = band
        reach = missed_share * min(STRONGER * self.bout, largest)
        upper = np.maximum(upper, mean + reach * (1 - mean / largest))
        lower = np.minimum(lower, mean - reach * mean / largest)
        may_be_never = ~self.has_events[rows].any(0) & (lower < VAGUE * mean)
        may_be_always = ~self.has_non_events[rows].any(0) & (largest - upper < VAGUE * (largest - mean))
        return np.array([np.where(may_be_never, 0, lower), np.where(may_be_always, largest, upper)]).clip(0, largest)


def _bout(likelihood: Likelihood, coefficients: np.ndarray, design: Design) -> float:
    """The covariance of a unit's neighbouring means in one condition, over the variance of a single value."""
    tallies = likelihood.tallies
    mean = likelihood.link.mean(tallies.rows @ coefficients.T)[tallies.row]
    variance = likelihood.link.variance(mean)
    is_rare = variance <= variance.mean()
    block = cells_of([design.independent_strata[0].unit, design.cell], len(mean))
    residuals = sums_by(block, is_rare * (tallies.events - tallies.exposure * mean))
    scales = sums_by(block, is_rare * tallies.exposure * np.sqrt(variance))
    covariance = (residuals[:, 1:] * residuals[:, :-1]).sum()
    # Half an event that lasted is added, since no events at all cannot show that they would be brief.
    return float((max(covariance, 0) + 0.5) / ((scales[:, 1:] * scales[:, :-1]).sum() + 1))
