"""One grouping's residuals and covariance in the adaptive model.

With R a group's residuals, Omega the channels' covariance and S the kernel, its posterior covariance is centred on

    C = (delta Omega (x) S + R'R) / (delta + nu)
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.models.curve.adaptive.groups import Group, groups_of
from funcreg.models.curve.adaptive.least_squares import UnitResiduals
from funcreg.models.curve.bands.steadying import Steadying
from funcreg.models.curve.smoothing import orthonormal
from funcreg.numerics.kernels import Kernel, kernel_root
from funcreg.numerics.linear import scatter_root
from funcreg.numerics.splines import SplineBasis

VARIANCE_FLOOR = 1e-4  # of the residuals' variance


@dataclass(frozen=True, kw_only=True)
class UnitErrors:
    t: np.ndarray  # points, on the unit axis
    cyclic: bool
    basis: SplineBasis | None
    group: np.ndarray  # units
    influence: np.ndarray  # units x effects x design columns: the weight of each residual in each coefficient
    aliased: np.ndarray  # units x effects x columns: what the residuals are free of, besides the design
    present: np.ndarray | None  # units x effects x effects: projectors on what each unit shows; None if all is
    to_effects: np.ndarray  # effects x effects: from a typical unit's residuals to its own effects
    residuals: np.ndarray  # units x effects x channels x points, about each group's own least squares
    channel_root: np.ndarray  # effects x channels x rank: a root of Omega
    scales: np.ndarray  # draws x 4: alpha, rho, sigma, delta, for residuals whitened by Omega on the unit axis
    observed: np.ndarray | None  # units x channels x points: the share that is no gap
    variance_floor: float = VARIANCE_FLOOR

    @cached_property
    def groups(self) -> list[Group]:
        return groups_of(self.influence, self.aliased, self.present, self.group)

    @cached_property
    def projector(self) -> np.ndarray | None:
        return None if self.basis is None else orthonormal(self.basis, self.t)

    @cached_property
    def delta(self) -> float:
        return float(np.median(self.scales[:, 3]))

    @cached_property
    def kernel(self) -> Kernel:
        """S, after smoothing."""
        alpha, rho, sigma, _ = np.median(self.scales, axis=0)
        root = alpha * kernel_root(self.t, rho, self.cyclic)
        white = float(np.sqrt(sigma**2 + self.variance_floor))
        if self.projector is None:
            return Kernel(root, white)
        stacked = np.vstack([root @ self.projector, white * np.eye(self.projector.shape[1])])
        return Kernel(scatter_root(stacked) @ self.projector.T, white=0.0)

    @cached_property
    def steadying(self) -> Steadying:
        return Steadying(self.t, self.cyclic)

    def smooth(self, curves: np.ndarray) -> np.ndarray:
        if self.projector is None:
            return curves
        return (curves.reshape(-1, len(self.t)) @ self.projector @ self.projector.T).reshape(curves.shape)


def unit_errors(
    units: UnitResiduals,
    *,
    t: np.ndarray,
    cyclic: bool,
    channel_root: np.ndarray,
    scales: np.ndarray,
    observed: np.ndarray | None = None,
) -> UnitErrors:
    reduction = units.reduction
    return UnitErrors(
        t=t,
        cyclic=cyclic,
        basis=None,
        group=reduction.stratum.group,
        influence=reduction.influence,
        aliased=units.aliased,
        present=reduction.present,
        to_effects=reduction.to_effects,
        residuals=units.residuals,
        channel_root=channel_root,
        scales=scales,
        observed=observed,
    )
