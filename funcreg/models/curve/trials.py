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
from funcreg.journal import Journal
from funcreg.models.curve.gaps import fill_gaps
from funcreg.numerics.linear import RANK_TOLERANCE, TINY, chunks, evenly, members, scatter_root

N_SIMULATIONS = 2000
MOST_TRIALS = 500  # that a spread is learned from
FEWEST_OWN_TRIALS = 20  # for a condition to have a spread of its own
FEWEST_DOF = 2


@dataclass(frozen=True, kw_only=True)
class Scatter:
    variance: np.ndarray  # channels x points
    dof: float
    normal_maxima: np.ndarray  # simulations: the largest standardised value of a normal curve with this covariance
    own_maxima: np.ndarray  # trials: the same of each trial, against the variance of the others

    def multiplier(self, level: float) -> float:
        from scipy.special import ndtr, stdtrit

        students = stdtrit(self.dof, ndtr(np.quantile(self.normal_maxima, level)))
        return float(max(students, np.quantile(self.own_maxima, level)))


@dataclass(frozen=True, kw_only=True)
class Trials:
    residuals: np.ndarray  # curves x channels x points
    unit: np.ndarray  # curves: the subject
    rows: np.ndarray  # curves x a subject's own effects
    cell: np.ndarray  # curves: the condition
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
        flat = deviations[chosen].reshape(len(chosen), -1)
        squares = flat**2
        variance = squares.mean(0)
        of_others = (squares.sum(0) - squares) / max(len(flat) - 1, 1)
        root = scatter_root(flat / np.sqrt(len(flat) * variance.clip(TINY)))
        normals = np.random.default_rng(self.seed).standard_normal((N_SIMULATIONS, len(root)))
        normal_maxima = [np.abs(normals[rows] @ root).max(1) for rows in chunks(N_SIMULATIONS, root.shape[1])]
        n_subjects = len(np.unique(self.unit[curves[chosen]]))
        return Scatter(
            variance=variance.reshape(deviations.shape[1:]),
            dof=max(len(chosen) - n_subjects, FEWEST_DOF),
            normal_maxima=np.concatenate(normal_maxima),
            own_maxima=np.sqrt(squares / of_others.clip(TINY)).max(1),
        )


def filled_curves(trajectories: Trajectories, design: Design) -> np.ndarray:
    return fill_gaps(trajectories, design, Journal(quiet=True))[0]


def values_as_if_new(design: Design) -> Values:
    """The fitted curves' covariates as any new rows are coded: no number is centred on its subject's own mean."""
    return design.values_at(covariates_alone(design.training))


def around_subjects(design: Design) -> list[Stratum]:
    """Groupings such as sites, each level of which holds whole subjects."""
    return [stratum for stratum in design.strata[1:] if is_nested(design.subjects.unit, stratum.unit)]


def within_subjects(design: Design) -> list[Stratum]:
    """Groupings such as items and sessions, of which a subject meets several levels."""
    return [stratum for stratum in design.strata[1:] if not is_nested(design.subjects.unit, stratum.unit)]
