"""Widening a band where events are rare, or where values of 0 and 1 are rarely 0.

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
        bout = _bout(likelihood, coefficients, design)
        values = trajectories.values[:, channel]
        if not (np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)).any():
            # No curve changes, so each is one observation: an event lasts throughout.
            bout = max(bout, float(np.nanmax(values)))
        return Unseen(
            has_events=sums_by(row, events) > 0,
            has_non_events=sums_by(row, events) < sums_by(row, exposure) * likelihood.link.largest,
            bout=bout,
        )

    def room(self, rows: np.ndarray, bin_of_point: np.ndarray, largest: float) -> np.ndarray:
        """2 x bins: where the values of these rows are all alike, how far another unit could lie below and above."""
        is_seen = np.array([self.has_non_events[rows].any(0), self.has_events[rows].any(0)])
        has_zeros, has_events = sums_by(bin_of_point, is_seen.T.astype(int)).T > 0
        return self._height(largest) * np.array([has_events & ~has_zeros, has_zeros & ~has_events])

    def _height(self, largest: float) -> float:
        return min(STRONGER * self.bout, largest)

    def widened(
        self, band: np.ndarray, mean: np.ndarray, rows: np.ndarray, missed_share: float, largest: float
    ) -> np.ndarray:
        """The band, 2 x points, of a mean that rests on these rows. `largest` is the greatest possible value."""
        lower, upper = band
        reach = missed_share * self._height(largest)
        upper = np.maximum(upper, mean + reach * (1 - mean / largest))
        lower = np.minimum(lower, mean - reach * mean / largest)
        may_be_never = ~self.has_events[rows].any(0) & (lower < VAGUE * mean)
        may_be_always = ~self.has_non_events[rows].any(0) & (largest - upper < VAGUE * (largest - mean))
        return np.array([np.where(may_be_never, 0, lower), np.where(may_be_always, largest, upper)]).clip(0, largest)


@dataclass(frozen=True, kw_only=True)
class UnseenUnits:
    """Where all units on one side of a difference are alike, only their number tells how many others are not."""

    difference: np.ndarray  # bins, of rates or probabilities
    room: np.ndarray  # 2 x bins: how far it would fall and rise if all units were of the other kind

    def reach(self, risk: float, units_dof: float) -> np.ndarray:
        """2 x bins. A difference of 1 reaches zero at the risk of Fisher's exact test, 2 / (n choose n/2)."""
        from scipy.special import betaln

        n_units = units_dof + 2
        log_splits = -np.log(n_units + 1) - betaln(n_units / 2 + 1, n_units / 2 + 1)
        return self.room * (1 - (risk / 2) ** (np.log(2) / log_splits))

    def averaged(self, widths: np.ndarray) -> "UnseenUnits":
        weights = widths / widths.sum()
        return UnseenUnits(difference=self.difference[None] @ weights, room=self.room[:, None] @ weights)


def _bout(likelihood: Likelihood, coefficients: np.ndarray, design: Design) -> float:
    """The covariance of a unit's neighbouring means in one condition, over the variance of a single value."""
    tallies = likelihood.tallies
    mean = likelihood.means(coefficients)
    variance = likelihood.link.variance(mean)
    is_rare = variance <= variance.mean()
    block = cells_of([design.independent_strata[0].unit, design.cell], len(mean))
    residuals = sums_by(block, is_rare * (tallies.events - tallies.exposure * mean))
    scales = sums_by(block, is_rare * tallies.exposure * np.sqrt(variance))
    covariance = (residuals[:, 1:] * residuals[:, :-1]).sum()
    # Half an event that lasted is added, since no events at all cannot show that they would be brief.
    return float((max(covariance, 0) + 0.5) / ((scales[:, 1:] * scales[:, :-1]).sum() + 1))
