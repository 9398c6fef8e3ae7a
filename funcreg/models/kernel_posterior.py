"""The kernel model's posterior: any contrast with its band, its draws, and a new curve."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.matrices.kernels import kernel_root
from funcreg.matrices.splines import SplineBasis
from funcreg.models.estimate import Estimate, posterior_estimates


@dataclass(frozen=True)
class KernelPosterior:
    t: np.ndarray  # points, on the unit axis
    basis: SplineBasis
    coefficients: np.ndarray  # draws x design columns x channels x splines
    scales: np.ndarray  # draws x channels x 3: alpha and sigma in the user's units, and rho on the unit axis
    influence: np.ndarray | None  # rows x design columns x channels x splines: a root of the sandwich covariance
    dof: float  # of the sandwich

    @cached_property
    def _splines(self) -> np.ndarray:
        return self.basis.at(self.t).T

    def mean(self, weights: np.ndarray) -> np.ndarray:
        """`weights` is between x within columns, or a stack of such."""
        return np.tensordot(weights.reshape(*weights.shape[:-2], -1), self.coefficients.mean(0), 1) @ self._splines

    def draws(self, weights: np.ndarray, seed: int = 0) -> np.ndarray:
        """Draws x channels x points, widened to the sandwich's standard error wherever that is larger."""
        draws = self._curves(self.coefficients, weights)
        if self.influence is None:
            return draws
        sandwich = np.sqrt((self._curves(self.influence, weights) ** 2).sum(0))
        mean = draws.mean(0)
        return mean + (draws - mean) * np.maximum(1, sandwich / draws.std(0).clip(1e-300))

    def estimates(self, family: list[np.ndarray], level: float, rng: np.random.Generator) -> list[Estimate]:
        from scipy.special import ndtr, stdtrit

        estimates = posterior_estimates([self.draws(weights) for weights in family], level)
        if self.influence is None:
            return estimates
        # The sandwich is itself estimated, so normal quantiles become Student's.
        widened = []
        for estimate in estimates:
            normal = np.median((estimate.band_upper - estimate.mean) / estimate.sd.clip(1e-300))
            interval, band = stdtrit(self.dof, [(1 + level) / 2, ndtr(normal)])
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
