"""What the rule for bands needs to know of one group of independent units."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from funcreg.models.curve.bands.steadying import Steadying
from funcreg.numerics.kernels import Kernel
from funcreg.numerics.linear import RANK_TOLERANCE, TINY, TINY_SD

SAME_DOF = 0.01


@dataclass(frozen=True, kw_only=True)
class Sample:
    """Its part in the error of one contrast is  widening * sum of weight * deviation  over its units."""

    group: object  # samples of the same units have the same one
    residuals: np.ndarray  # units x channels x points, each enlarged to make up for its leverage
    weights: np.ndarray  # units
    is_lone: np.ndarray  # units: those that are fitted exactly, and so show nothing of their deviation
    dof: float  # of the classical variance
    sandwich_dof: float
    kernel: Kernel
    steadying: Steadying
    widening: np.ndarray | float = 1.0  # channels x points

    @property
    def weighs_units_alike(self) -> bool:
        """The sandwich variance is then the classical one."""
        return self.sandwich_dof > self.dof - SAME_DOF

    @cached_property
    def variance(self) -> np.ndarray:
        """Of one unit: channels x points."""
        return (self.residuals**2).sum(0) / max(self.n_shown, 1)

    @cached_property
    def n_shown(self) -> int:
        """The units with residuals: not the lone ones, nor those that lack the conditions that are compared."""
        sizes = np.abs(self.residuals).max((1, 2))
        return int((sizes > RANK_TOLERANCE * sizes.max()).sum())

    @cached_property
    def size(self) -> np.ndarray:
        """Channels x 1: the typical sd. Simulations divide by it, as channels may differ beyond single precision."""
        return np.sqrt(self.variance.mean(1, keepdims=True)).clip(TINY_SD)

    @cached_property
    def excess(self) -> float:
        """The factor on the classical variance where units of more weight vary more, as when spread grows with dose.

        Each unit's variance is read off the regression of the residuals' sizes on the weights.
        """
        if self.weighs_units_alike:
            return 1.0
        sizes = np.sqrt(((self.residuals[~self.is_lone] / self.size) ** 2).mean((1, 2)))
        weights = self.weights[~self.is_lone]
        line = np.c_[np.ones(len(weights)), weights]
        variances = (line @ np.linalg.lstsq(line, sizes)[0]).clip(0) ** 2
        return float(max(weights**2 @ variances / max(weights @ weights * variances.mean(), TINY), 1))

    def with_a_new_unit(self) -> "Sample":
        """The error is one further unit's deviation, and these units only tell how large that may be."""
        return replace(
            self,
            residuals=np.concatenate([self.residuals, np.zeros_like(self.residuals[:1])]),
            weights=np.r_[np.zeros(len(self.weights)), 1],
            is_lone=np.r_[self.is_lone, True],
            sandwich_dof=self.dof,
        )

    def grown(self, growth: float) -> "Sample":
        """With the degrees of freedom that `growth` times the units would have."""
        dof = max(self.dof + (growth - 1) * self.n_shown, 1)
        return replace(self, dof=dof, sandwich_dof=max(self.sandwich_dof * dof / self.dof, 1))
