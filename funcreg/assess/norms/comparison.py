"""Each patient's curve beside the norm's limits, and the tables that say who leaves them, and where."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from funcreg.assess.assessment import Assessment
from funcreg.assess.norms.cases import Case, cases_of
from funcreg.assess.norms.limits import Limits, at_times
from funcreg.assess.norms.new_curves import NewCurves
from funcreg.curves.holes import UNBROKEN
from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError, listing
from funcreg.journal import Journal
from funcreg.models.estimate import Estimate
from funcreg.numerics.linear import TINY
from funcreg.results.curve_fit import CurveFit
from funcreg.results.curve_predictions import values_of_each_row
from funcreg.results.fit import Fit
from funcreg.results.regions import regions_of
from funcreg.results.result import NamedTables
from funcreg.results.tables import beside_labels

REGION_COLUMNS = ["compared_as", "channel", "start", "end", "kind", "peak_t", "peak", "beyond"]
NEARLY_WHOLE = 0.9  # of the axis: a channel that has less may well leave the norm unseen


@dataclass(frozen=True, kw_only=True)
class Judged:
    """A case beside the norm. The curves are channels x points, and `observed` is NaN in its gaps."""

    case: Case
    t: np.ndarray
    observed: np.ndarray
    mean: np.ndarray
    half_width: np.ndarray

    @cached_property
    def reach(self) -> float:
        """The largest distance from the mean, where 1 is the limit."""
        return float(np.nanmax(np.abs(self.observed - self.mean) / self.half_width.clip(TINY)))

    @property
    def is_outside(self) -> bool:
        return self.reach > 1

    def seen_in_part(self, channels: list[str]) -> str:
        """The channels with long gaps, as in "heel at 20% of the points"; empty if there are none."""
        shares = (~np.isnan(self.observed)).mean(1)
        partial = [f"{name} at {share:.0%}" for name, share in zip(channels, shares) if share < NEARLY_WHOLE]
        return f"{listing(partial)} of the points" if partial else ""

    @property
    def is_beyond(self) -> np.ndarray:
        return np.abs(self.observed - self.mean) > self.half_width


class Comparison(Assessment):
    folder_kind = "comparison"
    table_name = "comparison"

    def __init__(self, norm: CurveFit, new: NewCurves, judged: list[Judged], journal: Journal) -> None:
        self.norm = norm
        self.new = new
        self.judged = judged
        is_unfamiliar = norm.lies_outside(new.dataset)
        if is_unfamiliar.any():
            journal.warn(
                "The norm is extrapolated for covariates beyond its own range, in: "
                f"{new.dataset.labels(np.flatnonzero(is_unfamiliar))}."
            )
        channels = norm.trajectories.channels
        seen_in_part = [(own.case.name, own.seen_in_part(channels)) for own in judged]
        partial = [f"{name} has {seen}" for name, seen in seen_in_part if seen]
        if partial:
            journal.warn(f"A gap is not judged, and may hide a departure from the norm: {listing(partial)}.")
        provenance = norm.provenance
        figures = {
            "source": new.dataset.source,
            "n_curves": len(new.dataset),
            "n_patients": len({own.case.patient for own in judged}),
            "n_outside": len({own.case.patient for own in judged if own.is_outside}),
            "level": provenance.level,
            "norm": {name: getattr(provenance, name) for name in ("source", "formula", "n_curves", "groupings")},
        }
        super().__init__(figures, self._table(is_unfamiliar), norm.posterior.account.verdict.converged, journal)

    def regions(self) -> pd.DataFrame:
        """Where each case leaves the limits. `peak` is its distance from the norm's mean, `beyond` from the limit."""
        rows = []
        regions = []
        for own in self.judged:
            found = self.regions_of(own)
            rows += [own.case.rows[0]] * len(found)
            regions += found
        covariates = self.new.dataset.covariates
        n_values = covariates.groupby(self._case_of_each_curve).nunique(dropna=False)
        shared = [name for name in covariates if n_values[name].max() == 1]
        results = pd.DataFrame(regions, columns=REGION_COLUMNS)
        return beside_labels(covariates[shared].iloc[rows], dict(results.items()))

    def curves(self) -> pd.DataFrame:
        """Each case's curve, with the norm's mean and limits for it."""
        channels = self.norm.trajectories.channels
        tables = [
            pd.DataFrame(
                {
                    "compared_as": own.case.name,
                    "channel": np.repeat(channels, len(own.t)),
                    "t": np.tile(own.t, len(channels)),
                    "observed": own.observed.ravel(),
                    "mean": own.mean.ravel(),
                    "band_lower": (own.mean - own.half_width).ravel(),
                    "band_upper": (own.mean + own.half_width).ravel(),
                }
            )
            for own in self.judged
        ]
        return pd.concat(tables, ignore_index=True)

    def each_table(self) -> NamedTables:
        yield from super().each_table()
        yield "regions", self.regions()
        yield "curves", self.curves()

    def regions_of(self, judged: Judged) -> list[dict[str, object]]:
        fitted = self.norm.trajectories
        band = judged.half_width
        distance = Estimate.about(judged.observed - judged.mean, sd=band, interval=band, band=band)
        continuity = UNBROKEN if fitted.is_sparse else fitted.continuity
        found = []
        for region in regions_of(judged.case.name, distance, fitted.channels, judged.t, continuity=continuity):
            limit = band[fitted.channels.index(region.channel), np.searchsorted(judged.t, region.peak_t)]
            beyond = region.peak - np.copysign(limit, region.peak)
            found.append(region._asdict() | {"compared_as": region.term, "beyond": beyond})
        return found

    @cached_property
    def _case_of_each_curve(self) -> np.ndarray:
        case = np.empty(len(self.new.dataset), int)
        for number, own in enumerate(self.judged):
            case[own.case.rows] = number
        return case

    def _table(self, is_unfamiliar: np.ndarray) -> pd.DataFrame:
        of_each_curve = [self.judged[number] for number in self._case_of_each_curve]
        results = {
            "source": [str(place) for place in self.new.dataset.places],
            "compared_as": [own.case.name for own in of_each_curve],
            "n_trials": [len(own.case.rows) for own in of_each_curve],
            "reach": [own.reach for own in of_each_curve],
            "outside": [own.is_outside for own in of_each_curve],
            "unfamiliar": is_unfamiliar,
        }
        return beside_labels(self.new.dataset.covariates, results)


def as_a_norm(fit: Fit) -> CurveFit:
    if fit.provenance.kind == "function-on-function":
        raise InputError("A norm takes no curves as predictors. Use predict, whose band holds a whole new curve.")
    if not isinstance(fit, CurveFit):
        raise InputError("A norm is a fit of curves, and this fit has a scalar response. Use predict, or fit-mean.")
    if fit.provenance.prior_only:
        raise InputError("This fit holds the prior alone, which is no norm. Refit without --prior-only.")
    if not fit.has_normal_curves:
        raise InputError(
            "This is a fit of rates or probabilities, and single curves of events have no limits to be held against. "
            "Refit with --family gaussian, on each subject's averaged trials."
        )
    return fit


def comparison_of(norm: CurveFit, new: NewCurves, subject: str | None, journal: Journal) -> Comparison:
    values = values_of_each_row(norm.design, new.dataset)
    means = norm.posterior.mean(norm.design.coding.rows(values, len(new.dataset)))
    limits = Limits(norm, new, journal)
    judged = []
    for case in cases_of(norm, new, values, subject, journal):
        settings = {name: value[case.rows].mean(0, keepdims=True) for name, value in values.items()}
        judged.append(_judged(case, new.trajectories, means[case.rows], limits.half_width(case, settings)))
    return Comparison(norm, new, judged, journal)


def _judged(case: Case, curves: Trajectories, means: np.ndarray, half_width: np.ndarray) -> Judged:
    """`means` are the norm's for the case's curves: trials x channels x points."""
    mean = means.mean(0)
    if curves.is_sparse:
        (row,) = case.rows
        is_seen = ~np.isnan(curves.values[row]).all(0)
        t = curves.times[row, is_seen]
        return Judged(
            case=case,
            t=t,
            observed=curves.values[row][:, is_seen],
            mean=at_times(t, curves.t, mean),
            half_width=at_times(t, curves.t, half_width),
        )
    # Each trial is taken about its own mean, so that a gap in one of them makes no step in their average.
    distances = np.ma.masked_invalid(curves.values[case.rows] - means)
    observed = mean + distances.mean(0).filled(np.nan)
    return Judged(case=case, t=curves.t, observed=observed, mean=mean, half_width=half_width)
