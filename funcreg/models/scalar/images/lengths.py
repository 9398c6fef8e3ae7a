"""How far the coefficients of an image stay alike, down and across.

The two lengths are put at their posterior mode under a linear model of the response, in which every other unknown is
integrated out or at its best. A link changes the size of a pattern far more than its shape, so this serves any family.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from funcreg.families.family import Family
from funcreg.journal import Journal
from funcreg.models.scalar.images.field import SHORTEST_LENGTH, usual_length
from funcreg.models.scalar.predictors import Predictors, Rows
from funcreg.models.scalar.quick_fit import EXACT_FIT
from funcreg.numerics.domains import Image
from funcreg.numerics.domains.image import MOST_PATTERNS
from funcreg.numerics.linear import TINY, TINY_SD, column_space, means_by, project_out

RUNG = 2**0.25  # the lengths that are tried form a ladder, which starts from the shortest
LOG_LENGTH_SD = 1.0  # of their prior, about the usual length
LOG_RATIO_SD = 0.5  # of the one over the other
CLEAR_FALL = 10  # in the log posterior, after which shorter lengths are not tried
WORTHWHILE = 0.3  # a gain in it
LOG_SIGNALS = np.arange(-10, 20, 0.05)  # of the signal's variance over the noise's, in a typical row
MOVES = ((1, 1), (-1, -1), (2, 0), (-2, 0), (0, 2), (0, -2))  # in rungs

Rungs = tuple[int, int]


def with_likeliest_lengths(
    predictors: Predictors, rows: Rows, y: np.ndarray, family: Family, journal: Journal
) -> Predictors:
    """Where each group has its own image of coefficients, they share the lengths."""
    first = predictors.fields[0].domain
    assert isinstance(first, Image)
    shape = first.shape
    response, *images = _beyond_the_covariates(rows, y, family)

    def domain_at(rungs: Rungs) -> Image:
        return Image.of(shape, (SHORTEST_LENGTH * RUNG ** rungs[0], SHORTEST_LENGTH * RUNG ** rungs[1]))

    @cache
    def log_posterior(rungs: Rungs) -> float:
        domain = domain_at(rungs)
        down, across = np.log(np.array(domain.lengths) / usual_length(shape))
        log_prior = -0.5 * (((down + across) / 2 / LOG_LENGTH_SD) ** 2 + ((down - across) / LOG_RATIO_SD) ** 2)
        walk = np.hstack([domain.observe(A) for A in images])
        return float(log_prior) + log_evidence(response[:, 0], walk, len(y) - rows.fixed.shape[1])

    top = int(np.log(max(shape) / SHORTEST_LENGTH) / np.log(RUNG))
    best = (top, top)
    for rung in range(top, -1, -2):
        best = max(best, (rung, rung), key=log_posterior)
        if log_posterior((rung, rung)) < log_posterior(best) - CLEAR_FALL or domain_at((rung, rung)).lacks_detail:
            break
    # Fine detail on a smooth ground has a mode of its own, beyond that fall.
    if not domain_at((0, 0)).lacks_detail:
        best = max(best, (0, 0), key=log_posterior)
    domain = domain_at(_climbed(best, log_posterior))
    if domain.lacks_detail:
        journal.warn(
            f"The coefficients may have finer detail than the {MOST_PATTERNS:,} smoothest patterns, which are all that "
            "is fitted, and the band does not allow for it. Crop the images to the part that matters."
        )
    return replace(predictors, fields=[replace(field, domain=domain) for field in predictors.fields])


def log_evidence(y: np.ndarray, walk: np.ndarray, n_free: int) -> float:
    """Up to a constant, of  y ~ Normal(0, noise (I + ratio W W'))  at the likeliest ratio and noise."""
    is_wide = walk.shape[1] > len(walk)
    squares, directions = np.linalg.eigh(walk @ walk.T if is_wide else walk.T @ walk)
    squares = squares.clip(0)
    pulls = (y @ directions) ** 2 * squares if is_wide else (y @ walk @ directions) ** 2
    ratios = np.exp(LOG_SIGNALS)[:, None] * len(y) / max(squares.sum(), TINY_SD)
    unexplained = y @ y - (ratios * pulls / (1 + ratios * squares)).sum(1)
    log_noise = np.log(unexplained.clip(EXACT_FIT * (y @ y) + TINY))
    return float(-0.5 * (n_free * log_noise + np.log1p(ratios * squares).sum(1)).min())


def _climbed(start: Rungs, log_posterior: Callable[[Rungs], float]) -> Rungs:
    here = start
    while True:
        beside = [(here[0] + down, here[1] + across) for down, across in MOVES]
        best = max((rungs for rungs in beside if min(rungs) >= 0), key=log_posterior)
        if log_posterior(best) < log_posterior(here) + WORTHWHILE:
            return here
        here = best


def _beyond_the_covariates(rows: Rows, y: np.ndarray, family: Family) -> list[np.ndarray]:
    """The response as one column, and each field's images: all less what the covariates and the levels explain."""
    straightened = family.straightened(y, y)
    response = y if straightened is None else straightened.values
    free = np.c_[rows.fixed, rows.offset, np.ones(len(y))]
    arrays = [free, response[:, None], *rows.observations]
    if rows.levels:
        level = np.unique(rows.levels[0], return_inverse=True)[1]
        arrays = [own - means_by(level, own)[level] for own in arrays]
    basis = column_space(arrays[0] / np.abs(free).max(0).clip(TINY))
    return [project_out(basis, own) for own in arrays[1:]]
