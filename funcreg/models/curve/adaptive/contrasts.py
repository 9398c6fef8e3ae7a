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
from funcreg.numerics.linear import TINY, TINY_SD
from funcreg.numerics.splines import SplineBasis

MOST_DOF = 1e6  # Student's t is normal long before
WEIGHT_ROUNDING = 1e-6


@dataclass(frozen=True, kw_only=True)
class Error:
    shares: list[Share]
    spread: np.ndarray  # channels x points: the larger of the model's and the sandwich's standard errors
    model_spread: np.ndarray  # channels x points
    dof: float  # of the model's
    is_of_a_mean: bool  # and of no comparison


@dataclass(frozen=True, kw_only=True)
class Contrasts:
    coefficients: np.ndarray  # design columns x channels x points: least squares, before smoothing
    constant: np.ndarray  # design columns: the coefficients that add 1 to every curve, or zeros if none do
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
        shares = self._shares(weights)
        model, sandwich = self._summed(shares)
        least = self.rounding[:, None] * np.abs(weights).sum() + TINY_SD
        # Satterthwaite's rule, with each share of the variance averaged over the curve.
        portions = np.array([(share.variances[0] / model.clip(TINY)).mean() for share in shares])
        dofs = np.array([share.dof for share in shares])
        dof = portions.sum() ** 2 / (portions**2 / dofs).sum() if portions.any() else np.inf
        return Error(
            shares=shares,
            spread=np.sqrt(np.maximum(model, sandwich)).clip(least),
            model_spread=np.sqrt(model).clip(least),
            dof=min(dof, MOST_DOF),
            is_of_a_mean=abs(weights @ self.constant) > WEIGHT_ROUNDING * np.abs(weights).sum(),
        )

    def raw_curve(self, weights: np.ndarray) -> RawCurve:
        error = self.error(weights)
        contributions = [
            share.contributions(share.parts(share.group.few), share.group.few) * share.group.few_scale
            for share in error.shares
        ]
        return RawCurve(
            mean=self.mean(weights),
            error=error.spread,
            contributions=np.vstack(contributions),
            dof=max(sum(share.nu for share in error.shares), 1),
        )

    def _shares(self, weights: np.ndarray) -> list[Share]:
        first, *others = (shares_of(errors, weights) for errors in self.errors)
        shares = list(first)
        for own in others:
            counted_already = np.minimum(self._noise_variance * (weights @ weights), self._summed(first).max(0))
            kept = (1 - counted_already / self._summed(own).max(0).clip(TINY)).clip(0)
            shares += [replace(share, widening=share.widening * np.sqrt(kept)) for share in own]
        return shares

    def _summed(self, shares: list[Share]) -> np.ndarray:
        return sum((share.variances for share in shares), np.zeros((2, *self.coefficients.shape[1:])))

    @cached_property
    def _noise_variance(self) -> np.ndarray:
        return (self.errors[0].smooth(self.noise) ** 2).sum(0)
