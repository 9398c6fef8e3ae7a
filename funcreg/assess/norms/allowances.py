"""What a patient's curve varies by, beyond the band for a new subject.

That band is for a subject like the norm's own: averaged over as many trials, from the same sites, and with a known mean
of each covariate. Each way in which a patient is not adds an allowance, as Cochran and Cox add half-widths:

    half-width^2 = band^2 + trials^2 + sites^2 + own means^2
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.curves.dataset import covariates_alone
from funcreg.errors import InputError
from funcreg.formula.design import Design
from funcreg.formula.groupings.grouping import is_nested
from funcreg.formula.strata import Stratum
from funcreg.journal import Journal
from funcreg.models.curve.gaps import fill_gaps
from funcreg.models.estimate import Estimate
from funcreg.numerics.linear import RANK_TOLERANCE, TINY, chunks, evenly, means_by, members, scatter_root
from funcreg.results.curve_fit import CurveFit

N_SIMULATIONS = 2000
MOST_TRIALS = 500  # that a spread is learned from
FEWEST_OWN_TRIALS = 20  # for a condition to have a spread of its own
FEWEST_DOF = 2


@dataclass(frozen=True, kw_only=True)
class _Scatter:
    """How single trials scatter about their subject's own curve."""

    variance: np.ndarray  # channels x points
    dof: float
    normal_maxima: np.ndarray  # simulations: the largest standardised value of a normal curve with this covariance
    own_maxima: np.ndarray  # trials: the same of each trial, against the variance of the others

    def multiplier(self, level: float) -> float:
        from scipy.special import ndtr, stdtrit

        students = stdtrit(self.dof, ndtr(np.quantile(self.normal_maxima, level)))
        return float(max(students, np.quantile(self.own_maxima, level)))


class Allowances:
    """Each is a squared half-width, channels x points."""

    def __init__(self, norm: CurveFit) -> None:
        self.norm = norm
        self.design = norm.design
        self._scatters: dict[int, _Scatter] = {}

    def for_trials(self, within_row: np.ndarray, cell: int, n_trials: np.ndarray, level: float) -> np.ndarray:
        """The variance between trials, times 1 / n less the share of it that the band holds already."""
        subjects = self.design.subjects
        if not self._trials[0].size:
            return np.zeros(n_trials.shape)
        held = 0.0
        # The band leaves out what items add, and of sessions it holds less than of trials.
        if not within_subjects(self.design):
            typical_gram = subjects.rows.T @ subjects.rows / subjects.n_units
            held = within_row @ np.linalg.pinv(typical_gram) @ within_row
        if cell not in self._scatters:
            self._scatters[cell] = self._scatter(cell)
        scatter = self._scatters[cell]
        return scatter.multiplier(level) ** 2 * scatter.variance * (1 / n_trials - held).clip(0)

    def for_a_new_site(self, sites: Stratum, band: Estimate, mean: Estimate) -> np.ndarray:
        """The band holds the sites' variance, but as if it were known from all subjects, and not from few sites."""
        from scipy.special import stdtrit

        dof = max(sites.n_units - sites.n_between, 1)
        variance = (means_by(sites.unit, self._residuals.reshape(len(sites.unit), -1)) ** 2).sum(0) / dof
        whole_over_pointwise = np.median(mean.half_width / (mean.upper - mean.mean).clip(TINY))
        of_few = whole_over_pointwise * stdtrit(dof, (1 + self.norm.provenance.level) / 2)
        return variance.reshape(band.mean.shape) * max(of_few**2 - _multiplier_of(band) ** 2, 0)

    def for_own_means(self, band: Estimate) -> np.ndarray:
        return _multiplier_of(band) ** 2 * self._variance_without_own_means

    @cached_property
    def _variance_without_own_means(self) -> np.ndarray:
        """What the norm's residuals gain if a number that varies within subjects is used as it is for a patient."""
        design = self.design
        if not design.origins:
            return np.zeros(self.norm.trajectories.values.shape[1:])
        rows = design.coding.rows(design.values_at(covariates_alone(design.training)), len(design.rows))
        as_patients = self._residuals + self.norm.posterior.mean(design.rows - rows)
        return (as_patients**2 - self._residuals**2).mean(0).clip(0)

    @cached_property
    def _residuals(self) -> np.ndarray:
        filled, _ = fill_gaps(self.norm.trajectories, self.design, Journal(quiet=True))
        return filled - self.norm.posterior.mean(self.design.rows)

    @cached_property
    def _trials(self) -> tuple[np.ndarray, np.ndarray]:
        """The curves that their subject's own least squares does not fit exactly, and their residuals about it."""
        subjects = self.design.subjects
        if subjects.name is None:
            return np.empty(0, int), np.empty(0)
        curves = []
        deviations = []
        for own in members(subjects.unit):
            rows = subjects.rows[own]
            remover = np.eye(len(own)) - rows @ np.linalg.pinv(rows, rtol=RANK_TOLERANCE)
            freedom = remover.diagonal()
            is_free = freedom > RANK_TOLERANCE
            restoring = remover[is_free] / np.sqrt(freedom[is_free, None])
            curves.append(own[is_free])
            deviations.append(np.tensordot(restoring, self._residuals[own], 1))
        return np.concatenate(curves), np.concatenate(deviations)

    def _scatter(self, cell: int) -> _Scatter:
        curves, deviations = self._trials
        chosen = np.flatnonzero(self.design.cell[curves] == cell)
        if len(chosen) < FEWEST_OWN_TRIALS:
            chosen = np.arange(len(curves))
        chosen = chosen[evenly(len(chosen), MOST_TRIALS)]
        flat = deviations[chosen].reshape(len(chosen), -1)
        squares = flat**2
        variance = squares.mean(0)
        of_others = (squares.sum(0) - squares) / max(len(flat) - 1, 1)
        root = scatter_root(flat / np.sqrt(len(flat) * variance.clip(TINY)))
        normals = np.random.default_rng(self.norm.provenance.seed).standard_normal((N_SIMULATIONS, len(root)))
        normal_maxima = [np.abs(normals[rows] @ root).max(1) for rows in chunks(N_SIMULATIONS, root.shape[1])]
        n_subjects = len(np.unique(self.design.subjects.unit[curves[chosen]]))
        return _Scatter(
            variance=variance.reshape(deviations.shape[1:]),
            dof=max(len(chosen) - n_subjects, FEWEST_DOF),
            normal_maxima=np.concatenate(normal_maxima),
            own_maxima=np.sqrt(squares / of_others.clip(TINY)).max(1),
        )


def around_subjects(design: Design) -> list[Stratum]:
    """Groupings such as sites, each level of which holds whole subjects."""
    return [stratum for stratum in design.strata[1:] if is_nested(design.subjects.unit, stratum.unit)]


def within_subjects(design: Design) -> list[Stratum]:
    """Groupings such as items and sessions, of which a subject meets several levels."""
    return [stratum for stratum in design.strata[1:] if not is_nested(design.subjects.unit, stratum.unit)]


def refuse_unknown_scatter(design: Design) -> None:
    """What a crossed grouping adds is read off the differences between one subject's trials in one condition."""
    subjects = design.subjects
    for stratum in within_subjects(design):
        if is_nested(stratum.unit, subjects.unit):
            continue
        n_levels = [len(np.unique(stratum.unit[own])) for own in members(subjects.unit)]
        if np.median(n_levels) <= subjects.rows.shape[1]:
            raise InputError(
                f"The norm's subjects each met too few levels of '{stratum.name}' to tell what one adds to a single "
                "patient's curve. Refit the norm with --random none, which counts it among the subjects' differences."
            )


def _multiplier_of(band: Estimate) -> float:
    return float(np.median(band.half_width / band.sd.clip(TINY)))
