"""Simulated studies of one group: each one's error in every contrast, and the variances that it would estimate.

Everything is in single precision, with each channel of unit size.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from funcreg.models.curve.bands.sample import Sample
from funcreg.numerics.linear import TINY, column_space, evenly, scatter_root

# How many units the kernel is worth beside the residuals. Without it, few units span too few shapes.
KERNEL_WORTH_IN_NORMAL = 2
KERNEL_WORTH_IN_RESAMPLED = 1
FEWEST_DOF = 1
POOL_SIZE = 100  # curves that one batch of studies is made from
MOST_DRAWN = 100  # degrees of freedom: more would narrow a band by under 1%
MOST_CORRELATED_POINTS = 32
SINGLE_ROUNDING = 1e-5
TINY_SINGLE = 1e-30


@dataclass(frozen=True)
class Studies:
    """Each is studies x channels x points."""

    error: np.ndarray
    classical: np.ndarray  # the variance if all units vary alike
    sandwich: np.ndarray | None  # and from each one's own residual; None where that is the same


class Population:
    """The units of one group, as several contrasts see them."""

    def __init__(self, samples: list[Sample]) -> None:
        self.samples = samples
        self.is_lone = np.any([sample.is_lone for sample in samples], axis=0)
        sizes = np.array([sample.size for sample in samples])
        # Units x contrasts x channels x points.
        residuals = np.stack([sample.residuals[~self.is_lone] for sample in samples], axis=1) / sizes
        self.residuals = residuals.astype(np.float32)
        self.sd = np.sqrt((self.residuals**2).mean(0))
        self.weights = np.array([sample.weights for sample in samples], np.float32)  # contrasts x units
        self.dof = max(min(sample.dof for sample in samples), FEWEST_DOF)
        # The kernel's curves are as correlated across channels and contrasts as the residuals are, over all points.
        some = residuals[..., evenly(residuals.shape[-1], MOST_CORRELATED_POINTS)]
        root = scatter_root(np.moveaxis(some, -1, 1).reshape(-1, sizes.size))
        root = root[np.abs(root).max(1) > SINGLE_ROUNDING * np.abs(root).max()]
        self.mixing = (root / np.linalg.norm(root, axis=0).clip(TINY)).T.astype(np.float32)

    def normal(self, n_studies: int, rng: np.random.Generator) -> list[Studies]:
        """Units are normal curves. A study's variance is then independent of its error."""
        # Contrasts share their random numbers, in as few dimensions as their weights span together.
        loadings = self.weights @ column_space(self.weights.T, SINGLE_ROUNDING)
        pool = self._normal_pool(rng)
        fields = [_mixtures(pool, n_studies, rng) for _ in loadings.T]
        squares = pool**2
        drawn = rng.integers(POOL_SIZE, size=(n_studies, min(math.ceil(self.dof), MOST_DRAWN)))
        chance = rng.random((n_studies, 1))
        of_classical = _averaging(drawn, self.dof, chance)
        studies = []
        for number, (sample, weights) in enumerate(zip(self.samples, self.weights)):
            error = sum(loading * field[:, number] for loading, field in zip(loadings[number], fields))
            # `excess` is itself poorly estimated, so the simulated variance goes without it, which widens the band.
            classical = _times(of_classical, squares[:, number] * (weights @ weights / sample.excess))
            sandwich = None
            if not sample.weighs_units_alike:
                shown = weights[~self.is_lone]
                sandwich = _times(_averaging(drawn, sample.sandwich_dof, chance), squares[:, number] * (shown @ shown))
            studies.append(Studies(np.asarray(error), classical, sandwich))
        return studies

    def resampled(self, n_studies: int, rng: np.random.Generator, growth: float = 1) -> list[Studies]:
        """The bootstrap-t: observed units are drawn with replacement, which allows for skew and heavy tails.

        A planned study has `growth` times as many.
        """
        pool = self._noisy_copies(rng)
        n_copies = len(pool) // len(self.residuals)
        n_drawn = round(growth * len(self.residuals))
        lone, others = self._drawn(n_studies, n_drawn, n_copies, rng)
        counts = _counts(others, len(pool))
        studies = []
        for number, sample in enumerate(self.samples):
            curves = pool[:, number]
            weights = self.weights[number] / growth
            own = weights[~self.is_lone]
            terms = np.tile(own, n_copies)[:, None, None] * curves
            terms -= terms.mean(0)
            error = _times(counts, terms)
            absorbed = error**2
            squares = _times(counts, curves**2) - absorbed / max(growth * (own @ own), TINY_SINGLE)
            classical = np.maximum(squares, 0, out=squares)
            classical *= growth * (weights @ weights) / max(growth * sample.n_shown - 1, 1)
            sandwich = None
            if not sample.weighs_units_alike:
                sandwich = (n_drawn * _times(counts, terms**2) - absorbed).clip(0) / max(n_drawn - 1, 1)
            for weight, stand_ins in zip(weights[self.is_lone], lone.T):
                error += weight * curves[stand_ins]
            studies.append(Studies(error, classical, sandwich))
        return studies

    def one_study(self, growth: float, rng: np.random.Generator) -> list[Sample]:
        """A resampled study in full, with `growth` times the units, none of them lone."""
        pool = self._noisy_copies(rng)
        n = len(self.residuals)
        drawn = rng.integers(len(pool), size=round(growth * n))
        residuals = pool[drawn] - pool[drawn].mean(0)
        group = object()
        return [
            replace(
                sample.grown(growth),
                group=group,
                residuals=residuals[:, number] * sample.size,
                weights=sample.weights[drawn % n] / growth,
                is_lone=np.zeros(len(drawn), bool),
            )
            for number, sample in enumerate(self.samples)
        ]

    def _noisy_copies(self, rng: np.random.Generator) -> np.ndarray:
        """The pool of a smoothed bootstrap: copies of the residuals, mixed with kernel curves of the same variance."""
        n = len(self.residuals)
        n_copies = math.ceil(POOL_SIZE / n)
        noise = self._kernel_curves(n * n_copies, rng)
        return self._with_kernel(np.tile(self.residuals, (n_copies, 1, 1, 1)), noise, KERNEL_WORTH_IN_RESAMPLED)

    def _drawn(
        self, n_studies: int, n_drawn: int, n_copies: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each study's lone and other units, among the copies. Units that it leaves out stand in for the lone ones."""
        n = len(self.residuals)
        n_lone = self.is_lone.sum()
        n_left_out = min(n_lone, n // 2)
        first = rng.integers(n, size=(n_studies, 1))
        lone = (first + np.arange(n_lone) % max(n_left_out, 1)) % n
        others = (first + rng.integers(n_left_out, n, size=(n_studies, n_drawn))) % n
        lone += n * rng.integers(n_copies, size=lone.shape)
        others += n * rng.integers(n_copies, size=others.shape)
        return lone, others

    def _with_kernel(self, curves: np.ndarray, kernel_curves: np.ndarray, worth: float) -> np.ndarray:
        share = worth / (worth + self.dof)
        return float(np.sqrt(1 - share)) * curves + float(np.sqrt(share)) * kernel_curves

    def _normal_pool(self, rng: np.random.Generator) -> np.ndarray:
        """With exactly the residuals' variance, so that its finite size adds no error."""
        own = _mixtures(self.residuals, POOL_SIZE, rng)
        pool = self._with_kernel(own, self._kernel_curves(POOL_SIZE, rng), KERNEL_WORTH_IN_NORMAL)
        return pool * (self.sd / np.sqrt((pool**2).mean(0)).clip(TINY_SINGLE))

    def _kernel_curves(self, n_curves: int, rng: np.random.Generator) -> np.ndarray:
        """With the residuals' variance at each point."""
        kernel = self.samples[0].kernel
        normals = self.mixing @ rng.standard_normal((n_curves, self.mixing.shape[1], kernel.n_normals), np.float32)
        return kernel.standard_curves(normals).reshape(n_curves, *self.sd.shape) * self.sd


def _mixtures(curves: np.ndarray, n_mixtures: int, rng: np.random.Generator) -> np.ndarray:
    """Normal curves with the covariance of these."""
    return _times(rng.standard_normal((n_mixtures, len(curves)), np.float32) / float(np.sqrt(len(curves))), curves)


def _averaging(drawn: np.ndarray, dof: float, chance: np.ndarray) -> np.ndarray:
    """Studies x pool: the weights that average a study's first `dof` draws. A fraction is rounded by chance."""
    n_used = np.floor(min(dof, drawn.shape[1]) + chance).clip(max=drawn.shape[1])
    return _counts(drawn, POOL_SIZE, (np.arange(drawn.shape[1]) < n_used) / n_used)


def _counts(drawn: np.ndarray, pool_size: int, weights: np.ndarray | None = None) -> np.ndarray:
    """Studies x pool: how often each study drew each curve."""
    cells = drawn + pool_size * np.arange(len(drawn))[:, None]
    counts = np.bincount(cells.ravel(), None if weights is None else weights.ravel(), len(drawn) * pool_size)
    return counts.reshape(len(drawn), pool_size).astype(np.float32)


def _times(matrix: np.ndarray, curves: np.ndarray) -> np.ndarray:
    return (matrix @ curves.reshape(len(curves), -1)).reshape(len(matrix), *curves.shape[1:])
