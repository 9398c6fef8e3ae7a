"""Units that share a covariance, and how much of their residuals the fit absorbs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.numerics.linear import column_space, members

MOST_SIMULATED_UNITS = 300
INFLUENTIAL = 10  # times the mean leverage
DOF_ROUNDING = 1e-6


@dataclass(frozen=True, kw_only=True)
class Group:
    units: np.ndarray
    basis: np.ndarray  # units x effects x rank: orthonormal, spanning their design
    shown: np.ndarray  # effects x effects: the sum of the projectors on the effects that each unit's curves show

    @cached_property
    def freedom(self) -> np.ndarray:
        """Effects x effects: the residuals' scatter has this many degrees of freedom, in each direction."""
        return self.shown - np.tensordot(self.basis, self.basis, ((0, 2), (0, 2)))

    @cached_property
    def nu(self) -> int:
        """The most degrees of freedom in any direction."""
        return max(int(np.ceil(np.linalg.eigvalsh(self.freedom)[-1] - DOF_ROUNDING)), 1)

    @cached_property
    def _is_influential(self) -> np.ndarray:
        leverage = (self.basis**2).sum(2).mean(1)
        # They take at most half the places in a simulation.
        highest = np.sort(leverage)[-MOST_SIMULATED_UNITS // 2 :]
        return leverage > max(INFLUENTIAL * leverage.mean(), highest[0])

    @cached_property
    def few(self) -> np.ndarray:
        """The positions of units that stand for a large group in simulations: the influential ones, and others."""
        chance = np.random.default_rng(0).random(len(self.units))
        return np.sort(np.argsort(np.where(self._is_influential, 0, chance))[:MOST_SIMULATED_UNITS])

    @cached_property
    def few_scale(self) -> np.ndarray:
        """What makes the squares of those few sum to about the whole group's."""
        is_ordinary = ~self._is_influential
        return np.where(is_ordinary[self.few], np.sqrt(is_ordinary.sum() / is_ordinary[self.few].sum()), 1)


def groups_of(influence: np.ndarray, aliased: np.ndarray, present: np.ndarray | None, group: np.ndarray) -> list[Group]:
    """Each group has its own fit of the design, and of any aliased columns. Both are units x effects x columns."""
    columns = np.concatenate([influence, aliased], axis=2)
    columns /= np.linalg.norm(columns, axis=(0, 1))
    _, n_effects, n_columns = columns.shape
    groups = []
    for units in members(group):
        basis = column_space(columns[units].reshape(-1, n_columns)).reshape(len(units), n_effects, -1)
        shown = len(units) * np.eye(n_effects) if present is None else present[units].sum(0)
        groups.append(Group(units=units, basis=basis, shown=shown))
    return groups
