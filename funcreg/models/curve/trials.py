"""How single trials scatter about their subject's own curve."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from funcreg.curves.dataset import covariates_alone
from funcreg.curves.trajectories import Trajectories
from funcreg.formula.design import Design
from funcreg.formula.groupings.grouping import is_nested
from funcreg.formula.strata import Stratum
from funcreg.formula.variables import Values
from funcreg.models.curve.bands.multipliers import band_multipliers
from funcreg.models.curve.bands.sample import Sample
from funcreg.models.curve.bands.steadying import Steadying
from funcreg.numerics.kernels import Kernel
from funcreg.numerics.linear import RANK_TOLERANCE, evenly, members

MOST_TRIALS = 300  # that a spread is learned from
FEWEST_OWN_TRIALS = 20  # for a condition to have a spread of its own
FEWEST_DOF = 2


@dataclass(frozen=True, kw_only=True)
class Scatter:
    sample: Sample
    seed: int
    _multipliers: dict[float, float] = field(default_factory=dict, init=False)

    @property
    def variance(self) -> np.ndarray:
        """Channels x points."""
        return self.sample.variance

    def widths(self, level: float) -> np.ndarray:
        """3 x channels x points, for one further trial: its sd, and the half-widths of its interval and of its band."""
        from scipy.special import stdtrit

        sample = self.sample
        if level not in self._multipliers:
            rng = np.random.default_rng(self.seed)
            (self._multipliers[level],) = band_multipliers([[sample.with_a_new_unit()]], level, rng)
        multipliers = [1, stdtrit(sample.dof, (1 + level) / 2), self._multipliers[level]]
        return np.multiply.outer(multipliers, np.sqrt(sample.steadying(sample.variance, sample.dof)))


@dataclass(frozen=True, kw_only=True)
class Trials:
    residuals: np.ndarray  # curves x channels x points
    unit: np.ndarray  # curves: the subject
    rows: np.ndarray  # curves x a subject's own effects
    cell: np.ndarray  # curves: the condition
    steadying: Steadying
    seed: int
    _scatters: dict[int, Scatter] = field(default_factory=dict, init=False)

    @property
    def are_repeated(self) -> bool:
        """Whether anything is left once each subject has its own effects."""
        return len(self._deviations[0]) > 0

    def scatter(self, cell: int) -> Scatter:
        if cell not in self._scatters:
            self._scatters[cell] = self._learned(cell)
        return self._scatters[cell]

    @cached_property
    def _deviations(self) -> tuple[np.ndarray, np.ndarray]:
        """The curves that their subject's own least squares does not fit exactly, and their residuals about it."""
        curves = [np.empty(0, int)]
        deviations = [self.residuals[:0]]
        for own in members(self.unit):
            if len(own) == 1:
                continue
            rows = self.rows[own]
            # I - H, with each row then divided by sqrt(1 - leverage).
            remover = np.eye(len(own)) - rows @ np.linalg.pinv(rows, rtol=RANK_TOLERANCE)
            freedom = remover.diagonal()
            is_free = freedom > RANK_TOLERANCE
            restoring = remover[is_free] / np.sqrt(freedom[is_free, None])
            curves.append(own[is_free])
            deviations.append(np.tensordot(restoring, self.residuals[own], 1))
        return np.concatenate(curves), np.concatenate(deviations)

    def _learned(self, cell: int) -> Scatter:
        curves, deviations = self._deviations
        chosen = np.flatnonzero(self.cell[curves] == cell)
        if len(chosen) < FEWEST_OWN_TRIALS:
            chosen = np.arange(len(curves))
        chosen = chosen[evenly(len(chosen), MOST_TRIALS)]
        dof = max(len(chosen) - len(np.unique(self.unit[curves[chosen]])), FEWEST_DOF)
        sample = Sample(
            group=self,
            residuals=deviations[chosen],
            weights=np.zeros(len(chosen)),
            is_lone=np.zeros(len(chosen), bool),
            dof=dof,
            sandwich_dof=dof,
            # No model describes the trials, and white noise errs on the wide side.
            kernel=Kernel(np.empty((0, deviations.shape[-1])), white=1.0),
            steadying=self.steadying,
        )
        return Scatter(sample=sample, seed=self.seed)


def steadying_along(trajectories: Trajectories) -> Steadying:
    return Steadying(trajectories.on_unit_axis(trajectories.t), trajectories.is_cyclic)


def values_as_if_new(design: Design) -> Values:
    """The fitted curves' covariates as any new rows are coded: no number is centred on its subject's own mean."""
    return design.values_at(covariates_alone(design.training))


def around_subjects(design: Design) -> list[Stratum]:
    """Groupings such as sites, each level of which holds whole subjects."""
    return [stratum for stratum in design.strata[1:] if is_nested(design.subjects.unit, stratum.unit)]


def within_subjects(design: Design) -> list[Stratum]:
    """Groupings such as items and sessions, of which a subject meets several levels."""
    return [stratum for stratum in design.strata[1:] if not is_nested(design.subjects.unit, stratum.unit)]
