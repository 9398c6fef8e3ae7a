"""One group's part in the error of one contrast."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.models.curve.adaptive.groups import Group
from funcreg.models.curve.adaptive.unit_errors import UnitErrors
from funcreg.models.curve.bands.sample import Sample
from funcreg.numerics.linear import RANK_TOLERANCE, TINY, chunks

FEWEST_OBSERVED = 0.5  # units, which keeps the widening for a gap finite


@dataclass(frozen=True, kw_only=True)
class Share:
    """The contrast's weights on the group's units x effects, as their SVD:  `spread_over` @ `within`."""

    errors: UnitErrors
    group: Group
    spread_over: np.ndarray  # units x parts, orthonormal
    within: np.ndarray  # parts x effects
    widening: np.ndarray | float = 1.0  # channels x points: for gaps, and for what another grouping counts already

    @cached_property
    def nu(self) -> float:
        """The degrees of freedom of the residuals' scatter, in the effects that matter here."""
        return max(float(np.trace(self.within @ self.group.freedom @ self.within.T) / (self.within**2).sum()), 0)

    @cached_property
    def sandwich_dof(self) -> float:
        """Bell and McCaffrey's:  tr(M)^2 / tr(M^2),  where M = diag(a) - b b' is the covariance of the units' terms."""
        squares, absorbed = self._squares_and_absorbed
        a = squares * self.inflation**2
        b = absorbed * self.inflation[:, None]
        trace = a.sum() - (b**2).sum()
        trace_of_square = a @ a - 2 * a @ (b**2).sum(1) + ((b.T @ b) ** 2).sum()
        return float(np.clip(trace**2 / max(trace_of_square, TINY), 1, max(self.nu, 1)))

    @cached_property
    def inflation(self) -> np.ndarray:
        """Units: the HC2 correction 1 / sqrt(1 - leverage), and 0 for a unit that is fitted exactly."""
        squares, absorbed = self._squares_and_absorbed
        freedom = 1 - (absorbed**2).sum(1) / squares.clip(TINY)
        return np.where(freedom > RANK_TOLERANCE, 1 / np.sqrt(freedom.clip(RANK_TOLERANCE)), 0)

    @cached_property
    def scatter(self) -> np.ndarray:
        """2 x channels x points, before widening: the residuals' sum of squares, and the sandwich variance."""
        totals = np.zeros((2, *self.errors.residuals.shape[2:]))
        for positions in chunks(len(self.group.units), self.errors.residuals[0].size):
            parts = self._parts(positions)
            totals[0] += (parts**2).sum((0, 1))
            totals[1] += (self._contributions(parts, positions) ** 2).sum(0)
        return totals

    @cached_property
    def variances(self) -> np.ndarray:
        """The classical one and the sandwich's, each channels x points."""
        squares, sandwich = self.scatter
        # Where the units leave no freedom at all, the kernel stands in.
        lacking = max(1 - self.nu, 0)
        classical = (self.sample.excess * squares + lacking * self._kernel_variance) / (self.nu + lacking)
        return np.array([classical, sandwich])

    @property
    def posterior_scale(self) -> np.ndarray:
        """The diagonal of C, which the model's draws are Student's t about."""
        delta = self.errors.delta
        return (self.scatter[0] + delta * self._kernel_variance) / (self.nu + delta) * self.widening**2

    @property
    def _kernel_variance(self) -> np.ndarray:
        by_channel = (np.tensordot(self.within, self.errors.channel_root, 1) ** 2).sum((0, 2))
        return np.outer(by_channel, self.errors.kernel.variance)

    @cached_property
    def reported_variances(self) -> np.ndarray:
        """The same two, steadied and widened."""
        return self.errors.steadying(self.variances, self.nu) * self.widening**2

    @cached_property
    def sample(self) -> Sample:
        """For the simulations of the band, with one weight and one residual curve a unit."""
        few = self.group.few
        # With one part, these are each unit's own weight and residual. A further part counts by its size.
        sizes = np.linalg.norm(self.within, axis=1) / np.linalg.norm(self.within[0])
        in_parts = self.spread_over[few] * sizes
        lengths = np.linalg.norm(in_parts, axis=1)
        weights = np.copysign(lengths, in_parts[:, 0])
        directions = np.zeros(in_parts.shape)
        directions[:, 0] = 1  # stays for a unit with no weight
        np.divide(in_parts, weights[:, None], out=directions, where=lengths[:, None] > 0)
        residuals = np.einsum("ur,ruck->uck", directions / sizes * self.inflation[few, None], self._parts(few))
        return Sample(
            group=self.group,
            residuals=residuals,
            weights=weights * self.group.few_scale,
            is_lone=self.inflation[few] == 0,
            dof=self.nu,
            sandwich_dof=self.sandwich_dof,
            kernel=self.errors.kernel,
            steadying=self.errors.steadying,
            widening=self.widening,
        )

    @cached_property
    def _squares_and_absorbed(self) -> tuple[np.ndarray, np.ndarray]:
        """Each unit's squared weight, and its weights in the group's design."""
        weights = self.spread_over @ self.within / np.linalg.norm(self.within)
        return (weights**2).sum(1), np.einsum("uj,ujr->ur", weights, self.group.basis)

    def _parts(self, positions: np.ndarray | slice) -> np.ndarray:
        """Some units' smoothed residuals in each part: parts x units x channels x points."""
        residuals = self.errors.residuals[self.group.units[positions]]
        return self.errors.smooth(np.tensordot(self.within, residuals, (1, 1)))

    def _contributions(self, parts: np.ndarray, positions: np.ndarray | slice) -> np.ndarray:
        """Each unit's leverage-corrected term in the contrast's error: units x channels x points."""
        return np.einsum("ur,ruck->uck", self.spread_over[positions] * self.inflation[positions, None], parts)


def shares_of(errors: UnitErrors, weights: np.ndarray) -> list[Share]:
    unit_weights = errors.influence @ weights
    shares = []
    for group in errors.groups:
        left, size, right = np.linalg.svd(unit_weights[group.units], full_matrices=False)
        kept = size > RANK_TOLERANCE * np.linalg.norm(unit_weights)
        if kept.any():
            within = size[kept, None] * right[kept]
            widening = _gap_widening(errors, group, ((left * size) ** 2).sum(1))
            shares.append(
                Share(errors=errors, group=group, spread_over=left[:, kept], within=within, widening=widening)
            )
    return shares


def _gap_widening(errors: UnitErrors, group: Group, weights: np.ndarray) -> np.ndarray | float:
    """n / n observed, with each unit counted by its weight in the contrast."""
    if errors.observed is None:
        return 1.0
    seen = sum(
        np.tensordot(weights[rows], errors.observed[group.units[rows]], 1)
        for rows in chunks(len(weights), errors.observed[0].size)
    )
    return 1 / np.clip(seen / weights.sum(), FEWEST_OBSERVED / len(weights), 1)
