"""What a patient's curve varies by, beyond the band for a new subject.

That band is for a subject like the norm's own: averaged over as many trials, from the same sites, and with a known mean
of each covariate. Each way in which a patient is not adds an allowance, as Cochran and Cox add half-widths:

    half-width^2 = band^2 + trials^2 + sites^2 + own means^2
"""

from functools import cached_property

import numpy as np

from funcreg.errors import InputError
from funcreg.formula.design import Design
from funcreg.formula.groupings.grouping import is_nested
from funcreg.formula.strata import Stratum
from funcreg.models.curve.gaps import filled_curves
from funcreg.models.curve.trials import Trials, steadying_along, values_as_if_new, within_subjects
from funcreg.models.estimate import Estimate
from funcreg.numerics.linear import TINY, means_by, members
from funcreg.results.curve_fit import CurveFit


class Allowances:
    """Each is a squared half-width, channels x points."""

    def __init__(self, norm: CurveFit) -> None:
        self.norm = norm
        self.design = norm.design

    def for_trials(self, within_row: np.ndarray, cell: int, n_trials: np.ndarray, level: float) -> np.ndarray:
        """The variance between trials, times 1 / n less the share of it that the band holds already."""
        subjects = self.design.subjects
        if not self._trials.are_repeated:
            return np.zeros(n_trials.shape)
        held = 0.0
        # The band leaves out what items add, and of sessions it holds less than of trials.
        if not within_subjects(self.design):
            typical_gram = subjects.rows.T @ subjects.rows / subjects.n_units
            held = within_row @ np.linalg.pinv(typical_gram) @ within_row
        *_, band = self._trials.scatter(cell).widths(level)
        return band**2 * (1 / n_trials - held).clip(0)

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
        rows = design.coding.rows(values_as_if_new(design), len(design.rows))
        as_patients = self._residuals + self.norm.posterior.mean(design.rows - rows)
        return (as_patients**2 - self._residuals**2).mean(0).clip(0)

    @cached_property
    def _residuals(self) -> np.ndarray:
        return filled_curves(self.norm.trajectories, self.design) - self.norm.posterior.mean(self.design.rows)

    @cached_property
    def _trials(self) -> Trials:
        subjects = self.design.subjects
        return Trials(
            residuals=self._residuals,
            unit=subjects.unit,
            rows=subjects.rows,
            cell=self.design.cell,
            steadying=steadying_along(self.norm.trajectories),
            seed=self.norm.provenance.seed,
        )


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
