"""How many standard errors wide a band must be to hold whole curves.

Whole studies are simulated, with the standard error worked out anew in each: once with normal units, and once with
resampled ones. The multiplier is the larger of the two quantiles of the largest |error| / standard error.
"""

import math
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from funcreg.models.curve.bands.sample import Sample
from funcreg.models.curve.bands.simulations import Population, Studies
from funcreg.numerics.linear import TINY, TINY_SD

MOST_STUDIES = 4000
FEWEST_STUDIES = 500
FEWEST_IN_THE_TAIL = 25  # studies beyond the quantile
SIMULATED_VALUES = 200_000  # for each contrast: the largest of many points varies less, and needs fewer studies
SMALLEST_BATCH = 50
LARGEST_BATCH = 500
BATCH_VALUES = 100_000  # that stay in the processor's cache
LEAST_VARIANCE = 1e-12  # of a channel's mean one

Simulation = Callable[[Population, int, np.random.Generator], list[Studies]]


def band_multipliers(family: list[list[Sample]], level: float, rng: np.random.Generator) -> np.ndarray:
    """For each contrast, given as the samples that add to its error. Their bands hold together."""
    n_values = family[0][0].residuals[0].size
    return multipliers_from(largest_errors(family, studies_for(level, n_values), rng), level)


def studies_for(level: float, n_values: int) -> int:
    """How many studies to simulate, for curves of this many values."""
    needed = round(FEWEST_IN_THE_TAIL / (1 - level))
    affordable = max(SIMULATED_VALUES // n_values, FEWEST_STUDIES)
    return affordable if needed <= affordable < MOST_STUDIES else MOST_STUDIES


def largest_errors(family: list[list[Sample]], n_studies: int, rng: np.random.Generator) -> np.ndarray:
    """(Normal, resampled) x contrasts x studies, in standard errors."""
    by_group: dict[int, dict[int, Sample]] = defaultdict(dict)
    for contrast, samples in enumerate(family):
        for sample in samples:
            if sample.variance.any():
                by_group[id(sample.group)][contrast] = sample
    if not by_group:
        return np.zeros((2, len(family), n_studies))
    groups = [(list(samples), Population(list(samples.values()))) for samples in by_group.values()]
    sizes = [size_of(samples) for samples in family]
    simulations = (Population.normal, Population.resampled)
    return np.array([_largest_errors(simulate, groups, sizes, n_studies, rng) for simulate in simulations])


def multipliers_from(largest: np.ndarray, level: float) -> np.ndarray:
    return np.max([_quantiles(own, level) for own in largest], axis=0)


def size_of(samples: list[Sample]) -> np.ndarray:
    """Channels x 1: about the standard error of the contrast that they add to."""
    return np.sqrt(sum(sample.size**2 * (sample.weights**2).sum() for sample in samples)).clip(TINY_SD)


def error_and_variance(parts: list[tuple[Sample, Studies]], size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of one contrast in each study, in units of `size`. The variance is found as the real study's is."""
    has_a_sandwich = any(studies.sandwich is not None for _, studies in parts)
    error = np.zeros_like(parts[0][1].error)
    classical = np.full_like(error, LEAST_VARIANCE)
    sandwich = np.zeros_like(error) if has_a_sandwich else None
    for sample, studies in parts:
        scale = (sample.widening * sample.size / size).astype(np.float32)
        error += scale * studies.error
        own = sample.steadying(studies.classical, sample.dof) * scale**2
        classical += own
        if sandwich is not None:
            sandwich += own if studies.sandwich is None else sample.steadying(studies.sandwich, sample.dof) * scale**2
    return error, classical if sandwich is None else np.maximum(classical, sandwich)


def _largest_errors(
    simulate: Simulation,
    groups: list[tuple[list[int], Population]],
    sizes: list[np.ndarray],
    n_studies: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Contrasts x studies, in standard errors."""
    batch = int(np.clip(BATCH_VALUES // groups[0][1].sd[0].size, SMALLEST_BATCH, LARGEST_BATCH))
    largest = np.zeros((len(sizes), math.ceil(n_studies / batch), batch))
    for number in range(largest.shape[1]):
        parts = defaultdict(list)
        for contrasts, population in groups:
            for contrast, sample, studies in zip(contrasts, population.samples, simulate(population, batch, rng)):
                parts[contrast].append((sample, studies))
        for contrast, own in parts.items():
            error, variance = error_and_variance(own, sizes[contrast])
            largest[contrast, number] = np.divide(np.square(error, out=error), variance, out=error).max((1, 2))
    return np.sqrt(largest.reshape(len(sizes), -1))


def _quantiles(largest: np.ndarray, level: float) -> np.ndarray:
    """Each contrast's own quantile, times what makes them hold together. One with few units widens no other."""
    own = np.quantile(largest, level, axis=1)
    return own * np.quantile((largest / own.clip(TINY)[:, None]).max(0), level)
