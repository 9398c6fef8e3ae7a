"""How many spreads wide a band must be to hold whole curves.

Two simulations each give the distribution of the largest |error| / spread over all points, channels and contrasts of
a family: one with normal errors, and one that resamples the units, which answers to skew. The band takes the larger
quantile.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from funcreg.models.curve.adaptive.contrasts import Error
from funcreg.models.curve.adaptive.simulations import NormalErrors, Resampling, Source, Totals, source_of

N_SIMULATIONS = 4000
SMALLEST_BATCH = 250
LARGEST_BATCH = 1000
BATCH_VALUES = 500_000
THIN = 1 / 3  # of the most degrees of freedom in its family
# As the sandwich's variance goes from this to that many times the classical one, the model's loses its credit.
TRUSTED_RATIO = 0.8
DISTRUSTED_RATIO = 1.2
MOSTLY_ONE_SIGN = 0.9
LEAST_VARIANCE = 1e-12  # in squared spreads


@dataclass(frozen=True)
class _Quantiles:
    of_sandwich: float  # the multiplier for the sandwich's standard error alone
    of_larger: float  # and for the larger of it and the model's


def band_multipliers(family: list[Error], level: float, rng: np.random.Generator) -> np.ndarray:
    """One multiplier for a family. Contrasts that rest on very few units get another, so as not to widen the rest."""
    dofs = np.array([sum(share.sandwich_dof for share in error.shares) for error in family])
    is_thin = dofs < THIN * dofs.max()
    multipliers = np.empty(len(family))
    for part in (is_thin, ~is_thin):
        if part.any():
            share_of_risk = (1 - level) * part.mean()
            multipliers[part] = _multiplier(list(compress(family, part)), 1 - share_of_risk, rng)
    return multipliers


def _multiplier(family: list[Error], level: float, rng: np.random.Generator) -> float:
    sources = [
        [source_of(number, share, error.spread) for share in error.shares] for number, error in enumerate(family)
    ]
    by_group: dict[int, list[Source]] = defaultdict(list)
    for own in sources:
        for source in own:
            by_group[id(source.share.group)].append(source)
    if not by_group:
        return 0.0
    n_values = family[0].spread.size
    batch = int(np.clip(BATCH_VALUES // n_values, SMALLEST_BATCH, LARGEST_BATCH))
    shape = (len(family), batch, n_values)
    normal = _quantiles([NormalErrors(own) for own in by_group.values()], shape, level, rng)
    resampled = _quantiles([Resampling(own) for own in by_group.values()], shape, level, rng)
    credit = min(_credit(error, own) for error, own in zip(family, sources))
    return float(max(credit * normal.of_larger + (1 - credit) * normal.of_sandwich, resampled.of_larger))


def _quantiles(
    groups: Sequence[NormalErrors | Resampling], shape: tuple[int, int, int], level: float, rng: np.random.Generator
) -> _Quantiles:
    largest = []
    for _ in range(int(np.ceil(N_SIMULATIONS / shape[1]))):
        totals = Totals(*np.zeros((3, *shape), np.float32))
        for group in groups:
            group.add(totals, rng)
        # All in place, since this is most of a fit's time.
        squares = np.square(totals.error, out=totals.error)
        sandwich = np.maximum(totals.sandwich, LEAST_VARIANCE, out=totals.sandwich)
        larger = np.maximum(totals.model, sandwich, out=totals.model)
        largest.append([np.divide(squares, variance, out=variance).max((0, 2)) for variance in (sandwich, larger)])
    return _Quantiles(*np.sqrt(np.quantile(np.hstack(largest), level, axis=1)))


def _credit(error: Error, sources: list[Source]) -> float:
    """How far the normal simulation may count on the model's variance to keep the spread from being too small.

    Not at all for a mean, which needs the slack against skew. Wholly for a difference, where skew largely cancels.
    For a slope between units, as far as the influential ones vary no more than the others.
    """
    if error.is_of_a_mean:
        return 0.0
    if not any(_is_slope_between_units(source) for source in sources):
        return 1.0
    sandwich = np.sum([(source.contributions**2).sum(0) for source in sources], axis=0)
    classical = np.sum([_classical_variance(source) for source in sources], axis=0)
    ratio = np.mean((sandwich + LEAST_VARIANCE) / (classical + LEAST_VARIANCE))
    return float(np.interp(ratio, [TRUSTED_RATIO, DISTRUSTED_RATIO], [1, 0]))


def _is_slope_between_units(source: Source) -> bool:
    """Its weights are uneven, and of both signs. Units that merely have more curves than others weigh the same way."""
    weights = source.share.spread_over[:, 0]
    return not source.weighs_units_alike and abs(weights.sum()) < MOSTLY_ONE_SIGN * np.abs(weights).sum()


def _classical_variance(source: Source) -> np.ndarray:
    return source.squares.sum(0) * source.share.dof / len(source.share.group.units)
