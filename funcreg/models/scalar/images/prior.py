"""The prior of an image's coefficients: how far they stay alike, down and across, and whether they gather in one spot.

These are put at their posterior mode, by steps along a ladder of lengths.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from funcreg.families.family import Family
from funcreg.journal import Journal
from funcreg.models.scalar.fields import Field
from funcreg.models.scalar.images.evidence import LinearModel
from funcreg.models.scalar.images.field import SHORTEST_LENGTH, ImageField, usual_length
from funcreg.models.scalar.predictors import Predictors, Rows
from funcreg.numerics.domains.image import MOST_PATTERNS, Image, Spot
from funcreg.numerics.linear import TINY

RUNG = 2**0.25  # the ratio of neighbouring lengths
LOG_LENGTH_SD = 1.0  # of their prior, about the usual length
LOG_RATIO_SD = 0.5  # of the one over the other
# In the log posterior.
CLEAR_FALL = 10  # after which shorter lengths are not tried
WORTHWHILE = 0.3  # the gain of a step
COST_OF_A_SPOT = 6  # for its four numbers, which were read from the same data
# In rungs: of the length down, the length across, and the spot's widths.
LENGTH_MOVES = ((1, 1, 0), (-1, -1, 0), (2, 0, 0), (-2, 0, 0), (0, 2, 0), (0, -2, 0))
SPOT_MOVES = ((1, 1, 0), (-1, -1, 0), (0, 0, 1), (0, 0, -1))
NARROWEST_SPOT = 1.0  # pixels

Rungs = tuple[int, ...]


def with_likeliest_prior(
    predictors: Predictors, rows: Rows, y: np.ndarray, family: Family, journal: Journal
) -> Predictors:
    """Where each group has its own image of coefficients, they share the prior's shape."""
    first = predictors.fields[0].domain
    assert isinstance(first, Image)
    model = LinearModel(rows, y, family)
    even = _Ladder(model, first.shape, spot=None)
    best = _climbed(_scanned(even), even.log_posterior, LENGTH_MOVES)
    domain = even.domain_at(best)

    coefficients = domain.curves(model.under(domain).steps.reshape(len(predictors.fields), -1))
    spotted = _Ladder(model, first.shape, _spot_of(coefficients.reshape(-1, *first.shape)))
    rival = _climbed(best, spotted.log_posterior, SPOT_MOVES)
    if spotted.log_posterior(rival) > even.log_posterior(best) + COST_OF_A_SPOT:
        domain = spotted.domain_at(rival)
    if domain.lacks_detail:
        journal.warn(
            f"The coefficients may have finer detail than the {MOST_PATTERNS:,} smoothest patterns, which are all that "
            "is fitted, and the band does not allow for it. Crop the images to the part that matters."
        )
    fields: list[Field] = []
    for field, detail in zip(predictors.fields, model.details(domain)):
        assert isinstance(field, ImageField)
        fields.append(replace(field, domain=domain, detail=detail))
    return replace(predictors, fields=fields)


class _Ladder:
    def __init__(self, model: LinearModel, shape: tuple[int, int], spot: Spot | None) -> None:
        self.model = model
        self.shape = shape
        self.spot = spot
        self.log_posterior = cache(self._log_posterior)

    def domain_at(self, rungs: Rungs) -> Image:
        down, across, widening = (RUNG**rung for rung in rungs)
        domain = Image.of(self.shape, (SHORTEST_LENGTH * down, SHORTEST_LENGTH * across))
        if self.spot is None:
            return domain
        height, width = (max(widening * own, NARROWEST_SPOT) for own in self.spot.widths)
        return replace(domain, spot=replace(self.spot, widths=(height, width)))

    def _log_posterior(self, rungs: Rungs) -> float:
        if min(rungs[:2]) < 0:
            return -np.inf
        domain = self.domain_at(rungs)
        down, across = np.log(np.array(domain.lengths) / usual_length(self.shape))
        log_prior = -0.5 * (((down + across) / 2 / LOG_LENGTH_SD) ** 2 + ((down - across) / LOG_RATIO_SD) ** 2)
        return float(log_prior) + self.model.under(domain).log_evidence


def _scanned(ladder: _Ladder) -> Rungs:
    """The best of equal lengths, from the longest down, since short ones cost most."""
    top = int(np.log(max(ladder.shape) / SHORTEST_LENGTH) / np.log(RUNG))
    best = (top, top, 0)
    for rung in range(top, -1, -2):
        here = (rung, rung, 0)
        best = max(best, here, key=ladder.log_posterior)
        if ladder.log_posterior(here) < ladder.log_posterior(best) - CLEAR_FALL or ladder.domain_at(here).lacks_detail:
            break
    # Fine detail on a smooth ground has a mode of its own, beyond that fall.
    shortest = (0, 0, 0)
    return best if ladder.domain_at(shortest).lacks_detail else max(best, shortest, key=ladder.log_posterior)


def _climbed(start: Rungs, log_posterior: Callable[[Rungs], float], moves: tuple[Rungs, ...]) -> Rungs:
    here = start
    while True:
        beside = [tuple(rung + step for rung, step in zip(here, move)) for move in moves]
        best = max(beside, key=log_posterior)
        if log_posterior(best) < log_posterior(here) + WORTHWHILE:
            return here
        here = best


def _spot_of(images: np.ndarray) -> Spot:
    """From the moments of their fourth power, in which noise counts for little and a bell is half as wide."""
    mass = ((images / max(np.abs(images).max(), TINY)) ** 4).sum(0) + TINY
    places = np.indices(mass.shape).reshape(2, -1)
    row, column = np.average(places, axis=1, weights=mass.ravel())
    height, width = 2 * np.sqrt(np.average((places - [[row], [column]]) ** 2, axis=1, weights=mass.ravel()))
    return Spot(centre=(float(row), float(column)), widths=(float(height), float(width)))
