"""The kernel model's posterior: any contrast with its band, its draws, and a new curve."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.formula.terms import Term
from funcreg.models.curve.model import CurvePosterior, generator_for
from funcreg.models.curve.smoothing import orthonormal, outside
from funcreg.models.estimate import Estimate, posterior_estimates
from funcreg.numerics.kernels import kernel_root
from funcreg.numerics.linear import TINY
from funcreg.numerics.splines import LADDER, SplineBasis

DETAIL_ALLOWANCE = 0.75  # empirical: the share of what a coarser basis misses that a sparse band allows for
COARSER = 3  # times fewer functions
NORMAL_KURTOSIS = 3
FEWEST_DOF = 2


@dataclass(frozen=True, kw_only=True)
class KernelPosterior(CurvePosterior):
    new_unit_is_one_curve = True
    basis: SplineBasis
    t: np.ndarray  # points, on the unit axis
    coefficients: np.ndarray  # draws x design columns x channels x splines
    scales: np.ndarray  # draws x channels x 3: alpha and sigma in the user's units, and rho on the unit axis
    # For each independent grouping, units x design columns x channels x splines: their scatter is its sandwich.
    influences: list[np.ndarray]
    overlap: np.ndarray | None  # the same of the single curves, which each of crossed groupings includes
    most_dof: float  # of the sandwich
    detail_allowance: float  # zero for dense curves

    @cached_property
    def _splines(self) -> np.ndarray:
        return self.basis.at(self.t).T

    def mean(self, weights: np.ndarray) -> np.ndarray:
        return np.tensordot(weights, self.coefficients.mean(0), 1) @ self._splines

    def draws(self, term: Term, estimate: Estimate, seed: int) -> np.ndarray:
        draws = self._curves(self.coefficients, term)
        return draws if not self.influences else _scaled(draws, estimate.sd / draws.std(0, ddof=1).clip(TINY))

    def estimates(self, family: list[Term], level: float, seed: int) -> list[Estimate]:
        estimates = posterior_estimates([self._widened_draws(term) for term in family], level)
        if not self.influences:
            return estimates
        influences = np.concatenate(self.influences)
        return [
            _with_students_quantiles(estimate, self._curves(influences, term), self.most_dof, level)
            for term, estimate in zip(family, estimates)
        ]

    def new_unit(self, mean: Term, within_row: np.ndarray, group: int, level: float, seed: int) -> Estimate:
        rng = generator_for(mean, seed)
        draws = self._widened_draws(mean)
        for channel, (alpha, rho, sigma) in enumerate(self.scales.transpose(1, 2, 0)):
            root = kernel_root(self.t, np.median(rho), self.basis.cyclic)
            draws[:, channel] += alpha[:, None] * (rng.standard_normal((len(draws), len(root))) @ root)
            draws[:, channel] += sigma[:, None] * rng.standard_normal(draws[:, channel].shape)
        return posterior_estimates([draws], level)[0]

    def rest_of_curve(self, mean: Term, t: np.ndarray, seen: np.ndarray, level: float, seed: int) -> list[Estimate]:
        """Matheron's rule:  f | r = f + K(., t) (K(t, t) + sigma^2 I)^-1 (r - f(t) - noise),  for a prior draw f."""
        rng = generator_for(mean, seed)
        draws = self._widened_draws(mean)
        noise = self.scales[:, :, 2, None] * rng.standard_normal(draws.shape)
        for channel, (alpha, rho, sigma) in enumerate(self.scales.transpose(1, 2, 0)):
            is_seen = ~np.isnan(seen[channel])
            root = kernel_root(np.r_[self.t, t[is_seen]], np.median(rho), self.basis.cyclic)
            on_axis, at_seen = np.split(root, [len(self.t)], axis=1)
            noise_ratio = np.median(sigma / alpha) ** 2
            gain = np.linalg.solve(at_seen.T @ at_seen + noise_ratio * np.eye(is_seen.sum()), at_seen.T @ on_axis)
            normals = alpha[:, None] * rng.standard_normal((len(draws), len(root)))
            simulated = normals @ at_seen + sigma[:, None] * rng.standard_normal((len(draws), is_seen.sum()))
            draws[:, channel] += normals @ on_axis + (seen[channel, is_seen] - simulated) @ gain
        return [posterior_estimates([own], level)[0] for own in (draws, draws + noise)]

    def _curves(self, coefficients: np.ndarray, term: Term) -> np.ndarray:
        return np.tensordot(np.tensordot(coefficients, term.weights, (1, 0)), self._splines, 1)

    def _widened_draws(self, term: Term) -> np.ndarray:
        """Draws x channels x points, widened where the model is known to be too sure."""
        draws = self._curves(self.coefficients, term)
        if not self.influences:
            return draws
        sd = draws.std(0).clip(TINY)
        return _scaled(draws, np.hypot(np.maximum(sd, self._sandwich(term)), self._unresolved(draws.mean(0))) / sd)

    def _sandwich(self, term: Term) -> np.ndarray:
        variances = np.array([(self._curves(influence, term) ** 2).sum(0) for influence in self.influences])
        overlap = 0 if self.overlap is None else (self._curves(self.overlap, term) ** 2).sum(0)
        return np.sqrt(np.maximum(variances.sum(0) - (len(variances) - 1) * overlap, variances.max(0)))

    def _unresolved(self, mean: np.ndarray) -> np.ndarray:
        """An allowance for detail finer than the basis: most of what, nearby, a coarser basis would miss."""
        if not self.detail_allowance:
            return np.zeros(mean.shape)
        size = max(self.basis.size // COARSER, min(LADDER[0], self.basis.size))
        coarser = SplineBasis.of_size(size, self.t, self.basis.cyclic, self.basis.holes)
        missed = np.abs(outside(orthonormal(coarser, self.t), mean))
        is_near = np.abs(self.t[:, None] - self.t) <= 1 / self.basis.size
        return self.detail_allowance * np.where(is_near, missed[:, None], 0).max(2)


def _scaled(draws: np.ndarray, factor: np.ndarray) -> np.ndarray:
    mean = draws.mean(0)
    return mean + (draws - mean) * factor


def _with_students_quantiles(estimate: Estimate, influences: np.ndarray, most_dof: float, level: float) -> Estimate:
    """The sandwich is itself estimated. Its degrees of freedom are Satterthwaite's, from the units' influences."""
    from scipy.special import ndtr, stdtrit

    sd = estimate.sd.clip(TINY)
    squares = (influences / sd) ** 2
    n_effective = NORMAL_KURTOSIS * squares.sum(0) ** 2 / (squares**2).sum(0).clip(TINY)
    dof = np.median(n_effective).clip(FEWEST_DOF, most_dof)
    normal_multiplier = np.median(estimate.half_width / sd)
    interval, band = stdtrit(dof, [(1 + level) / 2, ndtr(normal_multiplier)])
    return Estimate.about(estimate.mean, sd=estimate.sd, interval=interval * estimate.sd, band=band * estimate.sd)
