"""How far from the norm's mean an ordinary patient's curve may lie."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.assess.norms.allowances import Allowances, refuse_unknown_scatter
from funcreg.assess.norms.cases import Case
from funcreg.assess.norms.new_curves import NewCurves
from funcreg.formula.groupings.grouping import labels_of
from funcreg.formula.groupings.in_new_rows import columns_given, grouping_columns
from funcreg.formula.strata import Stratum
from funcreg.formula.terms import Term
from funcreg.formula.variables import Values
from funcreg.journal import Journal
from funcreg.models.curve.trials import around_subjects, within_subjects
from funcreg.models.estimate import Estimate
from funcreg.numerics.linear import TINY, evenly
from funcreg.results.curve_fit import CurveFit

MOST_CHECKED_CURVES = 1000


@dataclass(frozen=True, kw_only=True)
class _Band:
    term: Term
    within_row: np.ndarray  # the subject's own effects that these settings bring in
    new_subject: Estimate


class Limits:
    def __init__(self, norm: CurveFit, new: NewCurves, journal: Journal) -> None:
        if not norm.posterior.new_unit_is_one_curve:
            refuse_unknown_scatter(norm.design)
        self.norm = norm
        self.new = new
        self.journal = journal
        self.allowances = Allowances(norm)
        self._bands: dict[tuple[bytes, float], _Band] = {}
        self._means: dict[bytes, Estimate] = {}

    def half_width(self, case: Case, settings: Values) -> np.ndarray:
        """Channels x the norm's points. `settings` is one row."""
        norm = self.norm
        level = 1 - (1 - norm.provenance.level) / case.n_of_patient
        band = self._band(settings, level)
        if norm.posterior.new_unit_is_one_curve:
            return band.new_subject.half_width * self._stretch
        cell = norm.design.cell_at(band.term.weights)
        square = band.new_subject.half_width**2
        square += self.allowances.for_trials(band.within_row, cell, self._n_independent_trials(case), level)
        square += self.allowances.for_own_means(band.new_subject)
        for sites in around_subjects(norm.design):
            if self._is_from_a_new_level(case, sites):
                square += self.allowances.for_a_new_site(sites, band.new_subject, self._mean(band.term))
        return np.sqrt(square)

    def _band(self, settings: Values, level: float) -> _Band:
        design = self.norm.design
        weights = design.weights_at(settings)
        key = (weights.tobytes(), level)
        if key not in self._bands:
            term = Term(name="", kind="mean", family="prediction", weights=weights)
            (within_row,) = design.subjects.coding.rows(settings)
            seed = self.norm.provenance.seed
            new_subject = self.norm.posterior.new_unit(term, within_row, design.group_at(settings), level, seed)
            self._bands[key] = _Band(term=term, within_row=within_row, new_subject=new_subject)
        return self._bands[key]

    def _mean(self, term: Term) -> Estimate:
        key = term.weights.tobytes()
        if key not in self._means:
            provenance = self.norm.provenance
            (self._means[key],) = self.norm.posterior.estimates([term], provenance.level, provenance.seed)
        return self._means[key]

    def _n_independent_trials(self, case: Case) -> np.ndarray:
        """Channels x points. Trials of one item or session count once, and so do those that do not say."""
        n_trials = (~np.isnan(self.new.trajectories.values[case.rows])).sum(0).astype(float)
        for stratum in within_subjects(self.norm.design):
            labels = self._labels(case, stratum)
            if labels:
                shares = np.unique(labels, return_counts=True)[1] / len(labels)
                n_trials = np.minimum(n_trials, 1 / (shares @ shares))
            elif len(case.rows) > 1:
                self.journal.note(f"With no '{stratum.name}' given, a patient's trials are taken to share one.")
                n_trials = np.minimum(n_trials, 1)
        return n_trials.clip(1)

    def _is_from_a_new_level(self, case: Case, sites: Stratum) -> bool:
        labels = self._labels(case, sites)
        known = labels_of(grouping_columns(str(sites.name), self.norm.labels), self.norm.labels)
        is_new = not labels or not set(labels) <= set(known.unique())
        if is_new:
            self.journal.note(
                f"The limits are wider for a patient whose '{sites.name}' is not given, or is not one of the norm's "
                f"{sites.n_units}."
            )
        return is_new

    def _labels(self, case: Case, stratum: Stratum) -> list[str]:
        """Each trial's level of a grouping; none if any trial lacks it."""
        columns = columns_given(str(stratum.name), self.norm.labels, self.new.dataset.covariates)
        if not columns:
            return []
        labels = labels_of(columns, self.new.dataset.covariates.iloc[case.rows])
        return labels.tolist() if labels.notna().all() else []

    @cached_property
    def _stretch(self) -> float:
        """A kernel has one spread all along the axis, so its band is widened until it holds the norm's own curves."""
        norm = self.norm
        own = norm.trajectories
        level = norm.provenance.level
        curves = evenly(len(own.values), MOST_CHECKED_CURVES)
        half_width = self._band(norm.design.typical, level).new_subject.half_width.clip(TINY)
        distances = np.abs(own.values[curves] - norm.fitted_values(curves))
        reach = [
            np.nanmax(distance / at_times(own.times[curve], own.t, half_width))
            for curve, distance in zip(curves, distances)
        ]
        return max(float(np.quantile(reach, level, method="higher")), 1.0)


def at_times(times: np.ndarray, t: np.ndarray, curve: np.ndarray) -> np.ndarray:
    """Channels x times, from channels x the points `t`."""
    return np.array([np.interp(times, t, channel) for channel in curve])
