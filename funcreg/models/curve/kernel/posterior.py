"""The kernel model's posterior: any contrast with its band, its draws, and a new curve."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.models.curve.smoothing import orthonormal
from funcreg.models.estimate import Estimate, posterior_estimates
from funcreg.numerics.kernels import kernel_root
from funcreg.numerics.splines import SplineBasis

UNRESOLVED_SHARE = 0.75


@dataclass(frozen=True)
class KernelPosterior:
    t: np.ndarray  # points, on the unit axis
    basis: SplineBasis
    coefficients: np.ndarray  # draws x design columns x channels x splines
    scales: np.ndarray  # draws x channels x 3: alpha and sigma in the user's units, and rho on the unit axis
    influence: np.ndarray | None  # units x design columns x channels x splines: their scatter is the sandwich
    dof: float  # of the sandwich, at most
    is_sparse: bool

    @cached_property
    def _splines(self) -> np.ndarray:
        return self.basis.at(self.t).T

    def mean(self, weights: np.ndarray) -> np.ndarray:
        """`weights` is between x within columns, or a stack of such."""
        return np.tensordot(weights.reshape(*weights.shape[:-2], -1), self.coefficients.mean(0), 1) @ self._splines

    def draws(self, weights: np.ndarray, seed: int = 0) -> np.ndarray:
        """Draws x channels x points, widened where the model is known to be too sure."""
        draws = self._curves(self.coefficients, weights)
        if self.influence is None:
            return draws
        mean, sd = draws.mean(0), draws.std(0).clip(1e-300)
        sandwich = np.sqrt((self._curves(self.influence, weights) ** 2).sum(0))
        return mean + (draws - mean) * np.hypot(np.maximum(sd, sandwich), self._unresolved(mean)) / sd

    def estimates(self, family: list[np.ndarray], level: float, rng: np.random.Generator) -> list[Estimate]:
        from scipy.special import ndtr, stdtrit

        estimates = posterior_estimates([self.draws(weights) for weights in family], level)
        if self.influence is None:
            return estimates
        # The sandwich is itself estimated, from fewer units where a few dominate: normal quantiles become Student's.
        widened = []
        for weights, estimate in zip(family, estimates):
            pulls = self._curves(self.influence, weights) / estimate.sd.clip(1e-300)
            dof = np.median(3 * (pulls**2).sum(0) ** 2 / (pulls**4).sum(0).clip(1e-300)).clip(2, self.dof)
            normal = np.median((estimate.band_upper - estimate.mean) / estimate.sd.clip(1e-300))
            interval, band = stdtrit(dof, [(1 + level) / 2, ndtr(normal)])
            widened.append(Estimate.about(estimate.mean, estimate.sd, interval * estimate.sd, band * estimate.sd))
        return widened

    def new_unit(
        self, weights: np.ndarray, within_row: np.ndarray, group: int, level: float, rng: np.random.Generator
    ) -> Estimate:
        draws = self.draws(weights)
        for channel, (alpha, rho, sigma) in enumerate(self.scales.transpose(1, 2, 0)):
            root = kernel_root(self.t, np.median(rho), self.basis.cyclic)
            draws[:, channel] += alpha[:, None] * (rng.standard_normal((len(draws), len(root))) @ root)
            draws[:, channel] += sigma[:, None] * rng.standard_normal(draws[:, channel].shape)
        return posterior_estimates([draws], level)[0]

    def _curves(self, coefficients: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.tensordot(np.tensordot(coefficients, weights.ravel(), (1, 0)), self._splines, 1)

    def _unresolved(self, mean: np.ndarray) -> np.ndarray:
        """An allowance for detail finer than the basis: most of what, nearby, a third of the basis would miss."""
        if not self.is_sparse:
            return np.zeros(mean.shape)
        coarse = orthonormal(
            SplineBasis.of_size(max(self.basis.size // 3, min(6, self.basis.size)), self.t, self.basis.cyclic), self.t
        )
        is_near = np.abs(self.t[:, None] - self.t) <= 1 / self.basis.size
        return UNRESOLVED_SHARE * (np.abs(mean - mean @ coarse @ coarse.T)[:, None] * is_near).max(2)
