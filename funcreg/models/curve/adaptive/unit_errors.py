"""The adaptive model's picture of how units vary, and what that makes of a contrast's error.

Given the scales, a group's covariance has the posterior mean-like centre C = (delta Omega (x) S + R'R) / (delta + nu).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.models.curve.smoothing import orthonormal
from funcreg.numerics.kernels import kernel_root
from funcreg.numerics.linear import RANK_TOLERANCE, TINY, chunks, column_space, members, scatter_root
from funcreg.numerics.splines import SplineBasis

VARIANCE_FLOOR = 1e-4  # of the residuals' variance
MOST_SIMULATED_UNITS = 300
FEWEST_OBSERVED = 0.5  # units, which keeps the widening for a gap finite


@dataclass(frozen=True)
class Group:
    """Units that share a covariance."""

    units: np.ndarray
    basis: np.ndarray  # units x rank: orthonormal, spanning their between-unit design

    @property
    def nu(self) -> int:
        return len(self.units) - self.basis.shape[1]

    @cached_property
    def leverage(self) -> np.ndarray:
        return (self.basis**2).sum(1)

    @cached_property
    def inflation(self) -> np.ndarray:
        """What restores each residual's variance: 1 / sqrt(1 - leverage), and 0 for a unit that is fitted exactly."""
        freedom = 1 - self.leverage
        return np.where(freedom > RANK_TOLERANCE, 1 / np.sqrt(freedom.clip(RANK_TOLERANCE)), 0)

    @cached_property
    def few(self) -> np.ndarray:
        """The positions of the units that stand for a large group in simulations."""
        if len(self.units) <= MOST_SIMULATED_UNITS:
            return np.arange(len(self.units))
        return np.sort(np.random.default_rng(0).choice(len(self.units), MOST_SIMULATED_UNITS, replace=False))

    @property
    def few_scale(self) -> float:
        """What makes the squares of those few sum to about the whole group's."""
        return np.sqrt(len(self.units) / len(self.few))

    def sandwich_dof(self, weights: np.ndarray) -> float:
        """Bell and McCaffrey's degrees of freedom for the sandwich variance of a weighted sum of these units.

        With a the squared inflated weights and H the hat matrix, they are tr(M)^2 / tr(M^2), M = diag(a) (I - H).
        """
        a = (weights * self.inflation) ** 2
        trace = (a * (1 - self.leverage)).sum()
        trace_of_square = (a**2 * (1 - 2 * self.leverage)).sum() + (((self.basis.T * a) @ self.basis) ** 2).sum()
        return float(np.clip(trace**2 / max(trace_of_square, TINY), 1, self.nu))


def groups_of(between_rows: np.ndarray, group: np.ndarray) -> list[Group]:
    return [Group(units, column_space(between_rows[units])) for units in members(group)]


@dataclass(frozen=True)
class Centre:
    """A root of the kernel S after smoothing:  S = root' root + white^2 I."""

    root: np.ndarray  # rank x points
    white: float

    @property
    def n_normals(self) -> int:
        return len(self.root) + (self.root.shape[1] if self.white else 0)

    @property
    def variance(self) -> np.ndarray:
        return (self.root**2).sum(0) + self.white**2

    def curves(self, normals: np.ndarray) -> np.ndarray:
        flat = normals.reshape(-1, self.n_normals)
        rank = len(self.root)
        curves = flat[:, :rank] @ self.root.astype(normals.dtype)
        if self.white:
            curves += self.white * flat[:, rank:]
        return curves.reshape(*normals.shape[:-1], -1)


@dataclass(frozen=True, kw_only=True)
class Share:
    """One group's part in one contrast. Its unit weights are `spread_over` times `within`."""

    group: Group
    spread_over: np.ndarray  # units x parts, orthonormal
    within: np.ndarray  # parts x within columns
    widening: np.ndarray | float = 1.0  # channels x points, for gaps

    @property
    def sandwich_dof(self) -> float:
        return self.group.sandwich_dof(self.spread_over[:, 0])


@dataclass(frozen=True, kw_only=True)
class UnitErrors:
    t: np.ndarray  # points, on the unit axis
    cyclic: bool
    basis: SplineBasis | None
    between_rows: np.ndarray  # units x between columns
    group: np.ndarray  # units
    residuals: np.ndarray  # units x within columns x channels x points, about each group's own least squares
    channel_root: np.ndarray  # within columns x channels x rank: a root of Omega
    scales: np.ndarray  # draws x 4: alpha, rho, sigma, delta, for residuals whitened by Omega on the unit axis
    observed: np.ndarray | None  # units x channels x points: the share that is no gap
    variance_floor: float = VARIANCE_FLOOR

    @cached_property
    def groups(self) -> list[Group]:
        return groups_of(self.between_rows, self.group)

    @cached_property
    def projector(self) -> np.ndarray | None:
        return None if self.basis is None else orthonormal(self.basis, self.t)

    @cached_property
    def delta(self) -> float:
        return float(np.median(self.scales[:, 3]))

    @cached_property
    def centre(self) -> Centre:
        alpha, rho, sigma, _ = np.median(self.scales, axis=0)
        root = alpha * kernel_root(self.t, rho, self.cyclic)
        white = float(np.sqrt(sigma**2 + self.variance_floor))
        if self.projector is None:
            return Centre(root, white)
        stacked = np.vstack([root @ self.projector, white * np.eye(self.projector.shape[1])])
        return Centre(scatter_root(stacked) @ self.projector.T, white=0.0)

    def smooth(self, curves: np.ndarray) -> np.ndarray:
        if self.projector is None:
            return curves
        return (curves.reshape(-1, len(self.t)) @ self.projector @ self.projector.T).reshape(curves.shape)

    def unit_weights(self, weights: np.ndarray) -> np.ndarray:
        """The weight of each unit's channels in a contrast. The between-unit columns are orthonormal."""
        return self.between_rows @ weights / len(self.between_rows)

    def shares(self, weights: np.ndarray) -> list[Share]:
        unit_weights = self.unit_weights(weights)
        shares = []
        for group in self.groups:
            left, size, right = np.linalg.svd(unit_weights[group.units], full_matrices=False)
            kept = size > RANK_TOLERANCE * np.linalg.norm(unit_weights)
            if kept.any():
                within = size[kept, None] * right[kept]
                widening = self._widening(group, ((left * size) ** 2).sum(1))
                shares.append(Share(group=group, spread_over=left[:, kept], within=within, widening=widening))
        return shares

    def parts(self, share: Share, positions: np.ndarray | slice) -> np.ndarray:
        """Some units' smoothed residuals in each part of a share: parts x units x channels x points."""
        residuals = self.residuals[share.group.units[positions]]
        return self.smooth(np.tensordot(share.within, residuals, (1, 1))) * share.widening

    def contributions(self, share: Share, parts: np.ndarray, positions: np.ndarray | slice) -> np.ndarray:
        """Each unit's leverage-corrected term in the contrast's error: units x channels x points."""
        weights = share.spread_over[positions] * share.group.inflation[positions, None]
        return np.einsum("ur,ruck->uck", weights, parts)

    def prior_variance(self, share: Share) -> np.ndarray:
        """The kernel's part of a share's variance under C."""
        by_channel = (np.tensordot(share.within, self.channel_root, 1) ** 2).sum((0, 2))
        variance = np.outer(by_channel, self.centre.variance) * share.widening**2
        return variance * self.delta / (self.delta + share.group.nu)

    def variances(self, shares: list[Share]) -> tuple[np.ndarray, np.ndarray]:
        """The model's variance and the sandwich's, each shares x channels x points."""
        model, sandwich = np.zeros((2, len(shares), *self.residuals.shape[2:]))
        for number, share in enumerate(shares):
            model[number] = self.prior_variance(share)
            for positions in chunks(len(share.group.units), self.residuals[0].size):
                parts = self.parts(share, positions)
                model[number] += (parts**2).sum((0, 1)) / (self.delta + share.group.nu)
                sandwich[number] += (self.contributions(share, parts, positions) ** 2).sum(0)
        return model, sandwich

    def _widening(self, group: Group, weights: np.ndarray) -> np.ndarray | float:
        """n / n observed, with each unit counted by its weight in the contrast."""
        if self.observed is None:
            return 1.0
        seen = sum(
            np.tensordot(weights[rows], self.observed[group.units[rows]], 1)
            for rows in chunks(len(weights), self.observed[0].size)
        )
        return 1 / np.clip(seen / weights.sum(), FEWEST_OBSERVED / len(weights), 1)
