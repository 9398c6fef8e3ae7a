"""Choosing the numbers of splines and of factors for sparse curves, by Akaike's criterion."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from funcreg.models.components.latent import Factors, Seen, first_guess, fitted, latents_of
from funcreg.models.components.layout import Layout

MOST_FACTORS = 6  # of a level: a few points a curve tell no more
FACTORS_FOR_CHOOSING = 3  # while the functions are chosen
PATIENCE = 2  # larger sets of functions that are no better, before the search stops
ROUGHLY = 0.1  # the tolerance of the log likelihood in choosing a model
CLOSELY = 0.005  # and in the jackknife, whose refits differ little
CLEAR_GAIN = 1.5  # standard errors
LEAST_SPARE = 1 / 3  # of the points: so many tell the covariance, even if each curve's factors could match them all
POINTS_A_COEFFICIENT = 2  # spare ones, at least: with fewer, the likelihood runs off towards no noise


@dataclass(frozen=True, kw_only=True)
class _Tried:
    factors: Factors
    log_likelihood: np.ndarray  # units
    penalty: float  # Akaike's, with the correction for small samples

    def beats(self, smaller: "_Tried") -> bool:
        """The gain must also exceed its standard error, so that a few odd curves get no detail of their own."""
        gains = self.log_likelihood - smaller.log_likelihood
        return bool(gains.sum() > self.penalty - smaller.penalty + CLEAR_GAIN * np.sqrt(len(gains)) * gains.std())


def best_functions(candidates: Iterable[Seen], layout: Layout) -> int:
    """The position of the best, among the same curves in ever larger sets of functions."""
    tried: list[_Tried] = []
    best = 0
    for position, seen in enumerate(candidates):
        tried.append(_tried(seen, _start(seen, layout, FACTORS_FOR_CHOOSING)))
        if tried[position].beats(tried[best]):
            best = position
        elif position - best >= PATIENCE:
            break
    return best


def best_factors(seen: Seen, layout: Layout) -> tuple[Factors, tuple[int, int]]:
    """The fit, and the number of real factors of each level. It has one more of each, for all the lesser modes."""
    fullest = _tried(seen, _start(seen, layout, MOST_FACTORS))
    best = fullest
    for one_fewer in ((0, 1), (1, 0)):  # within, and then between
        while min(ranks := np.subtract(best.factors.ranks, one_fewer)) >= 0:
            smaller = _tried(seen, best.factors.cut_to(*ranks))
            if best.beats(smaller):
                break
            best = smaller
    n_real = best.factors.ranks
    ranks = np.minimum(np.add(n_real, 1), fullest.factors.ranks)
    return fitted(seen, fullest.factors.cut_to(*ranks), CLOSELY), n_real


def _start(seen: Seen, layout: Layout, most: int) -> Factors:
    """With as many factors as the points can bear, and at least one."""
    between_dof = round(layout.between_dof.sum())
    within_dof = round(layout.within_dof.sum())
    for rank in range(min(most, len(seen.penalty) - 1), 0, -1):
        factors = first_guess(seen, (min(rank, between_dof), min(rank, within_dof)))
        if _spare_points(seen, factors) >= POINTS_A_COEFFICIENT * factors.n_free:
            break
    return factors


def _spare_points(seen: Seen, factors: Factors) -> float:
    """Beyond those that the units' and the curves' own factors take up."""
    n_points = seen.counts.sum()
    n_latents = len(seen.unit_effects) * factors.ranks[0] + len(seen.unit) * factors.ranks[1]
    return float(max(n_points - n_latents, LEAST_SPARE * n_points))


def _tried(seen: Seen, start: Factors) -> _Tried:
    factors = fitted(seen, start, ROUGHLY)
    n_spare = _spare_points(seen, factors)
    return _Tried(
        factors=factors,
        log_likelihood=latents_of(seen, factors).log_likelihood,
        penalty=factors.n_free * n_spare / max(n_spare - factors.n_free - 1, 1),
    )
