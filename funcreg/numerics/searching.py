"""A grid search for each curve's broadest movement, since Gauss-Newton steps would stop at the nearest bump."""

from dataclasses import dataclass

import numpy as np

from funcreg.numerics.linear import TINY
from funcreg.numerics.shapes import dot
from funcreg.numerics.warps import Warps, way_back

N_STEPS = 30  # each way, to the usual reach
USUAL_REACH = 0.25  # of the axis: as far as a warp with fixed ends can go
LONGEST_SHIFT = 0.5  # of the axis, which on a cycle is all round
COST_OF_DISTANCE = 0.2  # in correlation, at the usual reach and beyond, so that of two like matches the nearer wins
CLEARLY_BETTER = 0.1  # in correlation


@dataclass(frozen=True, kw_only=True)
class Found:
    weights: np.ndarray  # curves x functions, of which only the first is used
    correlation: np.ndarray  # curves: with the template, turned over if that is clearly better
    is_upside_down: np.ndarray  # curves
    is_at_the_edge: np.ndarray  # curves: of the search, so that the best match may lie beyond it


class Search:
    def __init__(self, warps: Warps) -> None:
        axis = warps.axis
        self.axis = axis
        usual = LONGEST_SHIFT if axis.period else USUAL_REACH
        longest = LONGEST_SHIFT if warps.half_waves[0] == 0 else USUAL_REACH
        n_steps = round(N_STEPS * longest / usual)
        reach = np.arange(-n_steps, n_steps + 1) / N_STEPS
        self.costs = COST_OF_DISTANCE * np.minimum(reach**2, 1)
        self.candidates = np.zeros((len(reach), len(warps.functions)))
        self.candidates[:, 0] = reach * usual * axis.span
        undone = np.array([axis.t + way_back(delay, axis) for delay in warps.delays(self.candidates)])
        self.step, self.share = axis.located(undone)  # candidates x points

    def best(self, shapes: np.ndarray, template: np.ndarray) -> Found:
        correlations = self._correlations(shapes, template)
        curves = np.arange(len(shapes))
        best = (correlations - self.costs).argmax(1)
        best_turned = (-correlations - self.costs).argmax(1)
        upright = correlations[curves, best]
        turned = -correlations[curves, best_turned]
        further_cost = (self.costs[best_turned] - self.costs[best]).clip(0)
        is_upside_down = turned - further_cost > upright + CLEARLY_BETTER
        return Found(
            weights=self.candidates[best],
            correlation=np.where(is_upside_down, turned, upright),
            is_upside_down=is_upside_down,
            is_at_the_edge=((best == 0) | (best == len(self.costs) - 1)) & (self.axis.period is None),
        )

    def _correlations(self, shapes: np.ndarray, template: np.ndarray) -> np.ndarray:
        """Curves x candidates, with the template as a curve with that delay would have recorded it."""
        rises = np.roll(template, -1, axis=1) - template
        is_missing = np.isnan(shapes)
        is_seen = (~is_missing).astype(float)
        seen = np.where(is_missing, 0, shapes)
        correlations = np.zeros((len(shapes), len(self.candidates)))
        importance = template.var(1) / template.var(1).sum().clip(TINY)
        for channel, weight in enumerate(importance):
            own = seen[:, channel]
            mask = is_seen[:, channel]
            trial = (template[channel, self.step] + self.share * rises[channel, self.step]).T
            scatter = mask @ trial**2 - (mask @ trial) ** 2 / mask.sum(1, keepdims=True).clip(1)
            correlations += weight * (own @ trial) / np.sqrt((dot(own, own) * scatter).clip(TINY))
        return correlations
