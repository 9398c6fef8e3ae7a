"""A fit with curves as the response."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset, covariates_alone
from funcreg.curves.names import resolve
from funcreg.curves.steps.step import Step, undo
from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError
from funcreg.formula.design import Design
from funcreg.formula.terms import Term
from funcreg.io.reading import Source
from funcreg.journal import Journal
from funcreg.models.curve.model import CurvePosterior
from funcreg.numerics.linear import first_of_each
from funcreg.options.declaring import is_finite
from funcreg.options.reading import ReadOptions
from funcreg.results.delays import delay_in_words
from funcreg.results.evidence import p_against, p_of_term, sd_between_subjects, tested_terms
from funcreg.results.features import Feature, Window, feature_of_a_mean
from funcreg.results.fit import Fit, TermAxes
from funcreg.results.per_curve.analysis import PerCurve, analysed, per_curve_table
from funcreg.results.result import NamedTables
from funcreg.results.tables import MOST_FITTED_ROWS, beside_labels
from funcreg.results.unknown_timing import can_show_an_effect

if TYPE_CHECKING:
    from funcreg.results.log_likelihood import LogLikelihood

SD_ROUNDING = 1e-9  # of an effect


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CurveFit(Fit):
    posterior: CurvePosterior
    trajectories: Trajectories
    steps: list[Step]  # that made them from the recorded curves
    labels: pd.DataFrame  # a row for each curve: where it stood in the source, and its covariates
    design: Design
    curve_features: list[PerCurve] = field(default_factory=list)  # those asked for with --per-curve
    told: Journal = field(default_factory=Journal)  # what its methods have warned of, so that each is said once
    p_values: dict[str, float] = field(default_factory=dict)  # filled when they are asked for
    has_normal_curves: ClassVar[bool] = True  # which norms and a known subject's predictions rest on

    @property
    def basis(self) -> pd.DataFrame | None:
        """The spline basis, a row for each time and a column for each function; None where nothing is smoothed."""
        if self.posterior.basis is None:
            return None
        t = self.trajectories.t
        return pd.DataFrame(self.posterior.basis.at(self.trajectories.on_unit_axis(t)), pd.Index(t, name="t"))

    @property
    def estimates_rates(self) -> bool:
        """Or probabilities, and not their logarithms or log odds."""
        return False

    @cached_property
    def hint_of_delay(self) -> str | None:
        return delay_in_words(self)

    def coefficients(self, term: str | None = None) -> np.ndarray:
        """A term's spline coefficients: draws x channels x basis functions."""
        if not self.has_normal_curves:
            raise InputError("A fit of rates or probabilities has no splines, so it has no spline coefficients.")
        if self.basis is None:
            raise InputError("This fit is not smoothed, so it has no spline coefficients. Fit with --knots N for some.")
        return self.draws(term) @ np.linalg.pinv(self.basis.to_numpy()).T

    def contrast(self, weights: Mapping[str, float]) -> pd.DataFrame:
        """Any weighted sum of terms, with its own band: {"speed=normal": 1, "speed=slow": -0.5, "speed=fast": -0.5}."""
        if not (isinstance(weights, Mapping) and weights and all(map(is_finite, weights.values()))):
            raise InputError('A contrast maps terms to finite numbers, as in {"speed=fast": 1, "speed=slow": -1}.')
        total = np.zeros(self.reported[0].weights.shape)
        parts = []
        for name, weight in weights.items():
            part, sign = self._find(name)
            parts.append((part, weight * sign))
            total += weight * sign * part.weights
        name = " ".join(f"{weight:+g} ({name})" for name, weight in weights.items())
        term = Term(name=name, kind="difference", family="contrast", weights=total, parts=tuple(parts))
        return self._curve_table(name, term, self._estimates([term])[0])

    def feature(
        self, term: str, feature: Feature | None = None, between: Window | None = None, channel: str | None = None
    ) -> np.ndarray:
        """Draws of a feature of a term's estimated curve: the peak of the mean. `per_curve` gives the mean of peaks."""
        return super().feature(term, feature_of_a_mean(term, feature, self.told), between, channel)

    def per_curve(
        self, feature: Feature | None = None, between: Window | None = None, channel: str | None = None
    ) -> pd.DataFrame:
        """A feature of each single curve, analysed under this fit's design: the mean of the peaks, and effects on it.

        With no arguments, the features that were asked for with `per_curve=`, as in per_curve.csv.
        """
        if feature is not None:
            return per_curve_table(analysed(self, [feature], self.told, between, channel), self.terms)
        if not self.curve_features or between is not None or channel is not None:
            raise InputError('Say which feature, as in fit.per_curve("peak").')
        return per_curve_table(self.curve_features, self.terms)

    def tests(self) -> pd.DataFrame:
        """For each term of the formula, or a mean with `against`: the p-value of no effect anywhere on the curve."""
        provenance = self.provenance
        if not self.p_values and not provenance.prior_only:
            found = self._p_of_terms()
            if provenance.against is not None:
                found["mean"] = p_against(provenance.against, self.reported[:1], self.posterior, provenance.seed)
            self.p_values.update(found)
        return pd.DataFrame(self.p_values.items(), columns=["term", "p"])

    def _p_of_terms(self) -> dict[str, float]:
        return {
            name: p_of_term(terms, self.trajectories, self.design, self.posterior, self.provenance.seed)
            for name, terms in tested_terms(self.design, self.reported).items()
        }

    def regions(self) -> pd.DataFrame:
        return self._regions.copy()

    @cached_property
    def _regions(self) -> pd.DataFrame:
        regions = super().regions()
        if regions.empty:
            return regions
        channel = pd.Index(self.trajectories.channels).get_indexer(regions["channel"])
        point = np.searchsorted(self.trajectories.t, regions["peak_t"])
        sd = sd_between_subjects(channel, point, self.trajectories, self.design, self.posterior)
        peak = self._peaks_as_recorded(regions, channel, point)
        varies = sd > SD_ROUNDING * np.abs(peak)
        return regions.assign(effect_size=peak / np.where(varies, sd, np.nan))

    def _peaks_as_recorded(self, regions: pd.DataFrame, channel: np.ndarray, point: np.ndarray) -> np.ndarray:
        """In the units of the curves themselves."""
        return regions["peak"].to_numpy()

    def rotations(self, term: str | None = None) -> pd.DataFrame:
        """A mean as a unit quaternion; a difference or slope as the turn that it adds, in the mean's own frame."""
        if not self.trajectories.n_rotation_channels:
            raise InputError("This fit holds no rotations. Fit with --rotation quaternion.")
        found, sign = self._find(term)
        estimate = self.estimate(found)
        as_recorded = undo(self.steps, sign * estimate.mean, is_mean=found.kind == "mean")
        band_angle = np.linalg.norm(estimate.half_width[: self.trajectories.n_rotation_channels], axis=0)
        quaternions = dict(zip("wxyz", as_recorded))
        return pd.DataFrame(
            {"term": term or found.name, "t": self.trajectories.t, **quaternions, "band_angle": band_angle}
        )

    def durations(self) -> pd.DataFrame:
        """What normalising hides: the curves' durations and path lengths, by condition."""
        # The sd is taken about the minimum, so that equal durations give exactly zero.
        rows = [
            (measure, condition, len(part), part.mean(), (part - part.min()).std(), part.min(), part.max())
            for measure, extents in self.trajectories.extents.items()
            for condition, part in pd.Series(extents).groupby(self.conditions(), observed=True)
        ]
        return pd.DataFrame(rows, columns=["measure", "condition", "n_curves", "mean", "sd", "min", "max"])

    def levels_of_cells(self) -> list[dict[str, str]]:
        """For each cell of the design, the level of every factor."""
        design = self.design
        first = first_of_each(design.cell)
        values = design.values_at(covariates_alone(design.training.iloc[first]))
        return [
            {own.name: own.levels[values[own.name][cell].argmax()] for own in design.variables if own.levels}
            for cell in range(len(first))
        ]

    def conditions(self) -> pd.Categorical:
        """Each curve's combination of levels."""
        names = [", ".join(f"{name}={level}" for name, level in cell.items()) for cell in self.levels_of_cells()]
        return pd.Categorical.from_codes(self.design.cell, [name or "all" for name in names])

    def fitted_values(self, curves: np.ndarray) -> np.ndarray:
        """The mean for these curves' covariates, at their own times: curves x channels x points."""
        trajectories = self.trajectories
        means = self.posterior.mean(self.design.rows[curves])
        if not trajectories.is_sparse:
            return means
        fitted = np.empty(trajectories.values[curves].shape)
        for row, channel in np.ndindex(means.shape[:2]):
            fitted[row, channel] = np.interp(trajectories.stamps[curves[row]], trajectories.t, means[row, channel])
        return fitted

    def fitted(self) -> pd.DataFrame:
        trajectories = self.trajectories
        curve, channel, point = np.nonzero(~np.isnan(trajectories.values))
        observed = trajectories.values[curve, channel, point]
        fitted = self.fitted_values(np.arange(len(self.labels)))[curve, channel, point]
        results = {
            "channel": pd.array(trajectories.channels, "str").take(channel),
            "t": trajectories.times[curve, point],
            "observed": observed,
            "fitted": fitted,
            "residual": observed - fitted,
        }
        return beside_labels(self.labels.iloc[curve], results)

    def predict(self, new: Source | Mapping[str, object] | None = None, **options: Any) -> pd.DataFrame:
        """For each row of covariates: the mean curve and a further curve, of a fitted subject if the row names one."""
        from funcreg.results.curve_predictions import predictions_of

        return predictions_of(self, new, ReadOptions.of(options))

    def axes(self, term: Term) -> TermAxes:
        return TermAxes.along(self.trajectories, can_show_an_effect(self.trajectories, self.steps))

    def each_table(self) -> NamedTables:
        if self.trajectories.values.size <= MOST_FITTED_ROWS:
            yield "fitted", self.fitted()
        yield from super().each_table()
        if len(self.tests()):
            yield "tests", self.tests()
        if self.trajectories.n_rotation_channels:
            yield "rotations", pd.concat([self.rotations(name) for name in self.terms], ignore_index=True)
        if self.trajectories.extents:
            yield "durations", self.durations()
        if self.curve_features:
            yield "per_curve", self.per_curve()

    def lies_outside(self, dataset: Dataset) -> np.ndarray:
        """Rows with a number beyond the range that was fitted."""
        outside = np.zeros(len(dataset), bool)
        for name, fitted in self.design.training.select_dtypes("number").items():
            new = dataset.covariates[resolve(name, dataset.covariates.columns)]
            outside |= ~new.between(fitted.min(), fitted.max()).to_numpy()
        return outside

    def _log_likelihood(self) -> "LogLikelihood | None":
        from funcreg.results.log_likelihood import of_curves  # which loads the kernel model

        return of_curves(self.posterior, self.trajectories, self.design)

    def _own_summary(self) -> dict[str, object]:
        basis = self.posterior.basis
        return {
            "channels": self.trajectories.channels,
            "n_points": len(self.trajectories.t),
            "knots": None if basis is None else basis.n_interior,
        }
