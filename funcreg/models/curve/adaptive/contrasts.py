"""A contrast of the adaptive model's coefficients, with its standard error.

Each crossed grouping's variance includes that of the noise, which must count once:

    V = V_first + sum over the others of (V_other - V_noise),   and never less than any of them alone
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from funcreg.models.curve.adaptive.shares import Share, shares_of
from funcreg.models.curve.adaptive.unit_errors import UnitErrors
from funcreg.models.curve.smoothing import RawCurve
from funcreg.models.estimate import MOST_DOF
from funcreg.numerics.linear import TINY, TINY_SD
from funcreg.numerics.splines import SplineBasis

CLASSICAL = 0  # positions on the first axis of a pair of variances
SANDWICH = 1


@dataclass(frozen=True)
class Error:
    """Of one contrast. Its arrays are channels x points."""

    shares: list[Share]
    least: np.ndarray  # the rounding error

    @cached_property
    def spread(self) -> np.ndarray:
        """The larger of the classical and the sandwich standard error."""
        return self.standard_errors.max(0)

    @cached_property
    def dof(self) -> float:
        """Of the classical variance."""
        return self._satterthwaite(CLASSICAL, [share.nu for share in self.shares])

    @cached_property
    def sandwich_dof(self) -> float:
        return self._satterthwaite(SANDWICH, [share.sandwich_dof for share in self.shares])

    @cached_property
    def standard_errors(self) -> np.ndarray:
        """The classical one and the sandwich's."""
        return np.sqrt(_summed(self.shares, self.least.shape)).clip(self.least)

    def _satterthwaite(self, kind: int, dofs: list[float]) -> float:
        """(sum v)^2 / sum(v^2 / dof), with each share v of the variance averaged over the curve."""
        total = self.standard_errors[kind] ** 2
        portions = np.array([(share.reported_variances[kind] / total.clip(TINY)).mean() for share in self.shares])
        if portions.sum() < TINY_SD:
            return MOST_DOF
        portions /= portions.sum()
        return float(min(1 / (portions**2 / np.maximum(dofs, 1)).sum(), MOST_DOF))


@dataclass(frozen=True, kw_only=True)
class Contrasts:
    coefficients: np.ndarray  # design columns x channels x points: least squares, before smoothing
    errors: list[UnitErrors]  # of each independent grouping, the one with the fewest units first
    noise: np.ndarray  # rows x channels x points: its squares sum to V_noise, for a contrast of length 1
    rounding: np.ndarray  # channels: the size below which a difference is rounding error

    def smoothed_by(self, basis: SplineBasis | None) -> "Contrasts":
        return replace(self, errors=[replace(errors, basis=basis) for errors in self.errors])

    def mean(self, weights: np.ndarray) -> np.ndarray:
        raw = np.tensordot(weights, self.coefficients, 1)
        # The level comes off first, so that a large one costs no precision.
        level = raw.mean(-1, keepdims=True)
        return level + self.errors[0].smooth(raw - level)

    def error(self, weights: np.ndarray) -> Error:
        least = self.rounding[:, None] * np.abs(weights).sum() + TINY_SD
        return Error(self._shares(weights), np.broadcast_to(least, self.coefficients.shape[1:]))

    def raw_curve(self, weights: np.ndarray) -> RawCurve:
        error = self.error(weights)
        samples = [share.sample for share in error.shares]
        return RawCurve(
            mean=self.mean(weights),
            error=error.spread,
            contributions=np.vstack([own.weights[:, None, None] * own.residuals * own.widening for own in samples]),
            dof=max(sum(share.nu for share in error.shares), 1),
        )

    def _shares(self, weights: np.ndarray) -> list[Share]:
        shape = self.coefficients.shape[1:]
        first, *others = (shares_of(errors, weights) for errors in self.errors)
        shares = list(first)
        for own in others:
            counted_already = np.minimum(self._noise_variance * (weights @ weights), _summed(first, shape).max(0))
            kept = (1 - counted_already / _summed(own, shape).max(0).clip(TINY)).clip(0)
            shares += [replace(share, widening=share.widening * np.sqrt(kept)) for share in own]
        return shares

    @cached_property
    def _noise_variance(self) -> np.ndarray:
        return (self.errors[0].smooth(self.noise) ** 2).sum(0)


def _summed(shares: list[Share], shape: tuple[int, ...]) -> np.ndarray:
    return sum((share.reported_variances for share in shares), np.zeros((2, *shape)))
