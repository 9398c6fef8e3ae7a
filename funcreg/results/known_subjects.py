"""Predictions for a subject whose own curves are in the fit.

At each point, a subject's own least squares u has the variance tau^2 + h s^2, of which h s^2 is noise:

    own mean = population mean + u tau^2 / (tau^2 + h s^2)

Over subjects, shrinking adds no error, so the band keeps the width of u's own, which holds however poorly tau is known.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from funcreg.curves.names import SUBJECT, special
from funcreg.errors import InputError
from funcreg.formula.groupings.grouping import labels_of
from funcreg.formula.groupings.in_new_rows import grouping_columns, subject_columns
from funcreg.formula.terms import Term
from funcreg.journal import Journal
from funcreg.models.curve.gaps import filled_curves
from funcreg.models.curve.trials import Trials, steadying_along, values_as_if_new, within_subjects
from funcreg.models.estimate import Estimate
from funcreg.numerics.linear import RANK_TOLERANCE, TINY, members
from funcreg.results.curve_fit import CurveFit

UNKNOWN = -1
ROW_ROUNDING = 1e-6
FEWEST_OBSERVED = 1e-3  # trials, which keeps the noise finite in a gap


@dataclass(frozen=True, kw_only=True)
class _OwnFit:
    """One subject's least squares, at some settings. Both are channels x points."""

    offset: np.ndarray  # u
    leverage: np.ndarray  # h


class KnownSubjects:
    def __init__(self, fit: CurveFit) -> None:
        self.fit = fit
        self.design = fit.design

    def units_in(self, new: pd.DataFrame, stated: str | None, journal: Journal) -> np.ndarray:
        """For each row, the fitted subject that it names, or UNKNOWN."""
        fitted = self.fit.labels
        subjects = self.design.subjects
        name = subjects.name or next(iter(special(fitted.columns, (*SUBJECT, "id"))), None)
        columns = subject_columns(name, fitted, new, stated)
        nobody = np.full(len(new), UNKNOWN)
        if name is None or not columns or self.fit.provenance.prior_only:
            return nobody
        units = pd.Series(subjects.unit).groupby(labels_of(grouping_columns(name, fitted), fitted).to_numpy())
        # A label that stood for several people names none of them.
        unit_by_label = units.first()[units.nunique() == 1]
        found = labels_of(columns, new).map(unit_by_label).fillna(UNKNOWN).to_numpy(int)
        if (found == UNKNOWN).all():
            return nobody
        has_one_curve_each = subjects.n_units == len(subjects.unit)
        # Dense curves need repeats to tell a subject from a trial. Sparse ones are completed, which needs one each.
        if has_one_curve_each != self.fit.trajectories.is_sparse:
            journal.warn(f"This fit cannot tell a '{name}' from a trial, so every row is predicted as a new subject.")
            return nobody
        if not self.fit.has_normal_curves:
            raise InputError(
                f"A fit of rates or probabilities has no curve for each '{name}', so it cannot predict a fitted one. "
                "Use --subject none to predict a new one, or refit with --family gaussian."
            )
        journal.note(
            f"Rows that name a fitted '{name}' are predicted from their own curves; --subject none stops that."
        )
        return found

    def predicted(
        self, unit: int, term: Term, within_row: np.ndarray, mean: Estimate, new_subject: Estimate
    ) -> list[Estimate]:
        """The subject's own mean curve, and one further trial of theirs."""
        if self.fit.trajectories.is_sparse:
            return self._from_sparse_points(unit, term)
        cell = self.design.cell_at(term.weights)
        trials = self._trials
        fits = self._own_fits(trials, within_row)
        has_own_effects = trials.are_repeated and unit in fits
        if not has_own_effects:
            trials = self._trials_about_one_offset
            fits = self._own_fits(trials, np.ones(1))
        scatter = trials.scatter(cell)
        noise = scatter.variance
        between = np.mean([own.offset**2 - noise * own.leverage.min() for own in fits.values()], axis=0).clip(0)
        own = fits[unit]
        kept = between / (between + noise * own.leverage).clip(TINY)  # the share of u that shrinking keeps
        centre = mean.mean + kept * own.offset

        widths = _widths(new_subject)
        if has_own_effects:
            of_own = np.hypot(self._trial_widths(trials, cell) * np.sqrt(own.leverage), (1 - kept) * _widths(mean))
            widths = np.minimum(widths, of_own)
        of_a_trial = np.hypot(widths, self._trial_widths(self._trials, cell)) if self._trials.are_repeated else widths
        return [
            Estimate.about(centre, sd=sd, interval=interval, band=band) for sd, interval, band in (widths, of_a_trial)
        ]

    def _from_sparse_points(self, unit: int, term: Term) -> list[Estimate]:
        fit = self.fit
        curves = fit.trajectories
        own = np.flatnonzero(self.design.subjects.unit == unit)
        (residuals,) = curves.values[own] - fit.fitted_values(own)
        (t,) = curves.on_unit_axis(curves.times[own])
        return fit.posterior.rest_of_curve(term, t, residuals, fit.provenance.level, fit.provenance.seed)

    def _own_fits(self, trials: Trials, within_row: np.ndarray) -> dict[int, _OwnFit]:
        """Of each subject whose curves show these settings."""
        strata = within_subjects(self.design)
        fits = {}
        for unit, curves in enumerate(members(trials.unit)):
            weights = within_row @ np.linalg.pinv(trials.rows[curves], rtol=RANK_TOLERANCE)
            if not np.allclose(weights @ trials.rows[curves], within_row, atol=ROW_ROUNDING):
                continue
            # Trials of one session or item may share all their noise.
            by_level = [np.bincount(stratum.unit[curves], weights) for stratum in strata]
            leverage = max(own @ own for own in [weights, *by_level])
            is_seen = ~np.isnan(self.fit.trajectories.values[curves])
            seen_share = np.tensordot(weights**2, is_seen, 1) / (weights @ weights)
            offset = np.tensordot(weights, trials.residuals[curves], 1)
            fits[unit] = _OwnFit(offset=offset, leverage=leverage / seen_share.clip(FEWEST_OBSERVED))
        return fits

    def _trial_widths(self, trials: Trials, cell: int) -> np.ndarray:
        return trials.scatter(cell).widths(self.fit.provenance.level)

    @cached_property
    def _trials(self) -> Trials:
        fit = self.fit
        design = self.design
        n_curves = len(design.rows)
        values = values_as_if_new(design)
        means = fit.posterior.mean(design.coding.rows(values, n_curves))
        return Trials(
            residuals=filled_curves(fit.trajectories, design) - means,
            unit=design.subjects.unit,
            rows=design.subjects.coding.rows(values, n_curves),
            cell=design.cell,
            steadying=steadying_along(fit.trajectories),
            seed=fit.provenance.seed,
        )

    @cached_property
    def _trials_about_one_offset(self) -> Trials:
        return replace(self._trials, rows=np.ones((len(self.design.rows), 1)))


def _widths(estimate: Estimate) -> np.ndarray:
    """The sd, and the half-widths of the interval and of the band."""
    return np.array([estimate.sd, estimate.upper - estimate.mean, estimate.half_width])
