"""The error of a contrast of the coefficients, as samples for the rule for bands.

It has two parts. Each independent unit adds its weighted residual curves, which keeps their correlation along the
axis and within the unit. And shrinking biases the surfaces, by as much as it does surfaces drawn from the prior.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.formula.groupings.grouping import cells_of
from funcreg.models.curve.bands.sample import Sample
from funcreg.models.curve.bands.steadying import Steadying
from funcreg.models.surface.estimator import Estimator
from funcreg.models.surface.misses import Misses
from funcreg.models.surface.sharing import Sharing
from funcreg.models.surface.units import Units
from funcreg.numerics.kernels import Kernel, kernel_root
from funcreg.numerics.linear import RANK_TOLERANCE, TINY, TINY_SD, evenly, first_of_each, members, sums_by

N_WEIGHED = 6  # channels, and points, from which each unit's weight is found
N_SIMULATED_MISSES = 100
CORRELATIONS = (0.05, 0.99999)  # of neighbouring points: the range that gives a usable kernel
LEAST_WHITE = 0.01  # in the kernel, whose root may not reach every point of a long and rough curve


@dataclass(frozen=True, kw_only=True)
class Sources:
    """All that errors are worked out from."""

    t: np.ndarray  # points, on the unit axis
    estimator: Estimator
    sharing: Sharing
    units: list[Units]  # of each independent grouping
    noise: np.ndarray  # points: the variance that no grouping explains
    widening: np.ndarray  # points: what a standard error is multiplied by, for the gaps there
    misses: Misses

    @cached_property
    def steadying(self) -> Steadying:
        return Steadying(self.t, cyclic=False)


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """Each channel is a weighted sum of coefficients: one channel for a curve, and one for each s of a surface."""

    on_columns: np.ndarray  # channels x columns of the estimator
    on_slopes: np.ndarray  # channels x slopes
    missed: np.ndarray  # draws x channels
    projector: np.ndarray | None  # points x splines, orthonormal
    points: np.ndarray  # for each point, the one whose estimate it takes

    def smooth(self, curves: np.ndarray) -> np.ndarray:
        curves = curves[..., self.points]
        return curves if self.projector is None else curves @ self.projector @ self.projector.T


@dataclass(frozen=True, kw_only=True)
class Part:
    """An independent part of the error. Its arrays end in channels x points."""

    sample: Sample
    variance: np.ndarray
    terms: np.ndarray  # of each unit or draw: their squares sum to about the variance
    stream: tuple[int, ...]  # of random numbers, which is the same for the same units


@dataclass(frozen=True, kw_only=True)
class _Weights:
    """Of units in a contrast."""

    shares: np.ndarray  # units x some cells: of the variance there, if V is right
    freedom: np.ndarray  # units: 1 less the leverage


@dataclass(frozen=True)
class Error:
    sources: Sources
    contrast: Contrast

    def parts(self, channels: np.ndarray | slice) -> list[Part]:
        """Each crossed grouping's variance includes the noise, which must count once."""
        parts = self._of_units(0, channels, kept=1)
        of_first = sum(part.variance for part in parts)
        for grouping in range(1, len(self.sources.units)):
            whole = sum(part.variance for part in self._of_units(grouping, channels, kept=1))
            counted_already = np.minimum(self._noise_variance(channels), of_first)
            parts += self._of_units(grouping, channels, kept=(1 - counted_already / np.maximum(whole, TINY)).clip(0))
        if len(self.contrast.missed):
            parts.append(self._of_misses(channels))
        return parts

    @cached_property
    def _on_rows(self) -> np.ndarray:
        """Channels x rows."""
        return self.contrast.on_columns @ self.sources.estimator.weights

    def _on_slopes(self, channels: np.ndarray | slice) -> np.ndarray:
        """Slopes x channels x points: a slope's error also leaks into the other coefficients."""
        own = self.contrast
        return own.on_slopes[channels].T[:, :, None] - own.on_columns[channels] @ self.sources.estimator.leak

    def _noise_variance(self, channels: np.ndarray | slice) -> np.ndarray:
        of_slopes = (self.sources.estimator.slope_weights**2).sum(1)[:, None] * self._on_slopes(channels) ** 2
        return ((self._on_rows[channels] ** 2).sum(1)[:, None] + of_slopes.sum(0)) * self.sources.noise

    def _of_units(self, grouping: int, channels: np.ndarray | slice, kept: np.ndarray | float) -> list[Part]:
        """One part for each group of units that shows any error. `kept` is the share of the variance that counts."""
        sources = self.sources
        terms = self._terms_of(sources.units[grouping], channels)
        widening = sources.widening * np.sqrt(kept)
        parts = []
        for group in sources.units[grouping].groups:
            sample = self._sample_of(grouping, group, terms[group], widening)
            if sample is None:
                continue
            classical = sample.weights @ sample.weights * sample.variance
            sandwich = (terms[group] ** 2).sum(0)
            variance = sources.steadying(np.array([classical, sandwich]), sample.dof).max(0) * widening**2
            stream = (1 + grouping, group[0])
            parts.append(Part(sample=sample, variance=variance, terms=terms[group] * widening, stream=stream))
        return parts

    def _terms_of(self, units: Units, channels: np.ndarray | slice) -> np.ndarray:
        """Units x channels x points: what each one's residuals add to the contrast."""
        on_rows = self._on_rows[channels]
        terms = np.array([on_rows[:, rows] @ units.residuals[rows] for rows in members(units.unit)])
        for loading, weights in zip(self._on_slopes(channels), self.sources.estimator.slope_weights):
            terms += loading * sums_by(units.unit, weights * units.residuals)[:, None]
        return self.contrast.smooth(terms)

    def _sample_of(self, grouping: int, group: np.ndarray, terms: np.ndarray, widening: np.ndarray) -> Sample | None:
        """From the terms of a group's units, or None if each has no weight or is fitted exactly."""
        weights = self._weights[grouping]
        is_lone = self.sources.units[grouping].is_lone[group]
        shares = weights.shares[group]
        sizes = np.sqrt(shares.mean(1))
        is_shown = (sizes > RANK_TOLERANCE) & ~is_lone
        if not is_shown.any():
            return None
        dof = max(weights.freedom[group][is_shown].sum(), 1)
        # Weights that differ from cell to cell cost degrees of freedom, even if all units vary alike.
        evenness = _evenness(shares[is_shown] / sizes[is_shown, None] ** 2)
        return Sample(
            group=group,
            residuals=terms / np.where(is_shown, sizes, np.inf)[:, None, None],
            weights=sizes,
            is_lone=is_lone,
            dof=max(dof * evenness, 1),
            sandwich_dof=max(dof * min(_evenness(shares[is_shown]), evenness), 1),
            kernel=self._kernels[grouping],
            steadying=self.sources.steadying,
            widening=widening,
        )

    def _of_misses(self, channels: np.ndarray | slice) -> Part:
        misses = self.sources.misses
        missed = self.contrast.missed[:, channels, None]
        for loading, on_slope in zip(self._on_slopes(channels), misses.on_slopes.swapaxes(0, 1)):
            missed = missed + (loading * on_slope[:, None])[..., self.contrast.points]
        curves = self.contrast.smooth(misses.curves)
        some = slice(N_SIMULATED_MISSES)
        errors = missed[some] * curves[some, None]
        sample = Sample(
            group=misses,
            residuals=errors,
            weights=np.full(len(errors), len(errors) ** -0.5),
            is_lone=np.zeros(len(errors), bool),
            dof=len(errors),
            sandwich_dof=len(errors),
            kernel=self._kernels[0],
            steadying=self.sources.steadying,
        )
        variance = (missed**2).mean(0) * (curves**2).mean(0)
        return Part(sample=sample, variance=variance, terms=errors / np.sqrt(len(errors)), stream=(0, 0))

    @cached_property
    def _kernels(self) -> list[Kernel]:
        return [kernel_like(self.contrast.smooth(units.residuals), self.sources.t) for units in self.sources.units]

    @cached_property
    def _weights(self) -> list[_Weights]:
        estimator = self.sources.estimator
        channels = evenly(len(self._on_rows), N_WEIGHED)
        points = self.contrast.points[evenly(len(self.sources.t), N_WEIGHED)]
        by_slopes = np.einsum(
            "gkt,git->ikt", self._on_slopes(channels)[..., points], estimator.slope_weights[..., points]
        )
        on_rows = (self._on_rows[channels].T[:, :, None] + by_slopes).reshape(len(by_slopes), -1)
        return [_weights_of(units.unit, on_rows, self.sources) for units in self.sources.units]


def _weights_of(unit: np.ndarray, on_rows: np.ndarray, sources: Sources) -> _Weights:
    """A unit with the weights a has the variance a'V a, and the leverage a'H a / a'a."""
    estimator = sources.estimator
    squares = sums_by(unit, on_rows**2)
    variances = squares.copy()
    for level, ratio in zip(sources.sharing.levels, sources.sharing.ratios):
        cell = cells_of([unit, level], len(unit))
        variances += ratio * sums_by(unit[first_of_each(cell)], sums_by(cell, on_rows) ** 2)
    total = variances.sum(0).clip(TINY)
    absorbed = np.array(
        [
            ((estimator.columns[rows].T @ on_rows[rows]) * (estimator.weights[:, rows] @ on_rows[rows])).sum(0)
            for rows in members(unit)
        ]
    )
    leverage = (absorbed / total).sum(1) / (squares / total).sum(1).clip(TINY)
    of_slopes = len(estimator.same) / len(squares)  # their leverage, spread evenly over the units
    return _Weights(shares=variances / total, freedom=(1 - leverage - of_slopes).clip(0, 1))


def _evenness(shares: np.ndarray) -> float:
    """Satterthwaite's effective number of units, over their number. `shares` is units x cells."""
    concentration = (shares**2).sum(0) / (shares.sum(0) ** 2).clip(TINY)
    return float(1 / (len(shares) * concentration[concentration > 0].mean()))


def kernel_like(curves: np.ndarray, t: np.ndarray) -> Kernel:
    """The one under which neighbouring points are as correlated as in these curves."""
    standard = curves / np.sqrt((curves**2).mean(0)).clip(TINY_SD)
    correlation = np.clip(np.median((standard[:, 1:] * standard[:, :-1]).mean(0)), *CORRELATIONS)
    length_scale = np.median(np.diff(t)) / np.sqrt(-2 * np.log(correlation))
    return Kernel(kernel_root(t, length_scale, cyclic=False), white=LEAST_WHITE)
