"""A contrast of the adaptive model's coefficients, with its standard error."""

from dataclasses import dataclass

import numpy as np

from funcreg.models.curve.adaptive.unit_errors import Share, UnitErrors
from funcreg.models.curve.smoothing import RawCurve
from funcreg.numerics.linear import TINY, TINY_SD

MOST_DOF = 1e6  # Student's t is normal long before


@dataclass(frozen=True, kw_only=True)
class Error:
    shares: list[Share]
    spread: np.ndarray  # channels x points: the larger of the model's and the sandwich's standard errors
    model_spread: np.ndarray  # channels x points
    dof: float  # of the model's


@dataclass(frozen=True, kw_only=True)
class Contrasts:
    coefficients: np.ndarray  # between x within columns x channels x points: least squares, before smoothing
    errors: UnitErrors
    rounding: np.ndarray  # channels: the size below which a difference is rounding error

    def mean(self, weights: np.ndarray) -> np.ndarray:
        raw = np.tensordot(weights, self.coefficients, 2)
        # The level comes off first, so that a large one costs no precision.
        level = raw.mean(-1, keepdims=True)
        return level + self.errors.smooth(raw - level)

    def error(self, weights: np.ndarray) -> Error:
        shares = self.errors.shares(weights)
        model, sandwich = self.errors.variances(shares)
        least = self.rounding[:, None] * np.abs(weights).sum() + TINY_SD
        # Satterthwaite's rule, with each group's share of the variance averaged over the curve.
        portions = (model / model.sum(0).clip(TINY)).mean((1, 2))
        dofs = np.array([self.errors.delta + share.group.nu for share in shares])
        dof = portions.sum() ** 2 / (portions**2 / dofs).sum() if portions.any() else np.inf
        return Error(
            shares=shares,
            spread=np.sqrt(np.maximum(model.sum(0), sandwich.sum(0))).clip(least),
            model_spread=np.sqrt(model.sum(0)).clip(least),
            dof=min(dof, MOST_DOF),
        )

    def raw_curve(self, weights: np.ndarray) -> RawCurve:
        error = self.error(weights)
        contributions = []
        for share in error.shares:
            few = share.group.few
            own = self.errors.contributions(share, self.errors.parts(share, few), few)
            contributions.append(own * share.group.few_scale)
        return RawCurve(
            mean=self.mean(weights),
            error=error.spread,
            contributions=np.vstack(contributions),
            dof=sum(share.group.nu for share in error.shares),
        )
