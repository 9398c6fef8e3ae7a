"""A feature of single curves, estimated for each of a fit's terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError, counted, listing
from funcreg.formula.subset import design_among
from funcreg.journal import Journal
from funcreg.models.curve.one_number import term_intervals
from funcreg.results.features import TIMES, Feature, Window, check_feature, name_of_feature
from funcreg.results.per_curve.cycles import whole_cycles_past
from funcreg.results.per_curve.measuring import measurable_channels, measured

if TYPE_CHECKING:
    from funcreg.results.curve_fit import CurveFit

LEAST_SHOWN = 0.5  # of the curves: fewer no longer stand for the study


@dataclass(frozen=True, kw_only=True)
class PerCurve:
    feature: str
    channel: str
    values: np.ndarray  # curves, NaN where a gap hides the feature
    intervals: np.ndarray  # the fit's terms x (mean, lower, upper)


def check_features(features: Sequence[Feature], curves: Trajectories) -> None:
    """What can be refused before a fit is waited for."""
    for feature in features:
        check_feature(feature)
        measurable_channels(curves)


def analysed(
    fit: "CurveFit",
    features: Sequence[Feature],
    journal: Journal,
    between: Window | None = None,
    channel: str | None = None,
) -> list[PerCurve]:
    check_features(features, fit.trajectories)
    if features and fit.provenance.prior_only:
        raise InputError("Features of single curves come from the data, which --prior-only leaves out.")
    return [
        _of_one_channel(fit, feature, position, between, journal)
        for feature in dict.fromkeys(features)
        for position in measurable_channels(fit.trajectories, channel)
    ]


def per_curve_table(results: list[PerCurve], terms: list[str]) -> pd.DataFrame:
    rows = [
        (term, own.feature, own.channel, *interval, np.isnan(own.values).sum())
        for own in results
        for term, interval in zip(terms, own.intervals)
    ]
    return pd.DataFrame(rows, columns=["term", "feature", "channel", "mean", "lower", "upper", "n_left_out"])


def _of_one_channel(
    fit: "CurveFit", feature: Feature, channel: int, between: Window | None, journal: Journal
) -> PerCurve:
    curves = fit.trajectories
    name = curves.channels[channel]
    values = measured(feature, curves, channel, between, fit.design, journal)
    is_hidden = np.isnan(values)
    faults = "long gaps, or no change," if feature in TIMES else "long gaps"
    hidden = f"{counted(is_hidden.sum(), 'curve')} with {faults} in '{name}'"
    intervals = _intervals(fit, values)
    if intervals is None and is_hidden.any():
        raise InputError(
            f"Without the {hidden}, too few are left to analyse the {name_of_feature(feature)} of single curves. "
            "Give fit.per_curve a window that the curves cover, with between=(start, end)."
        )
    if intervals is None:
        raise InputError("Some condition has too few subjects to show how a feature of single curves varies.")
    if is_hidden.any():
        journal.warn(
            f"Left out of the features of single curves: {hidden} ({listing(fit.labels['source'][is_hidden])})."
        )
    if curves.period and feature in TIMES:
        is_mean = np.array([term.kind == "mean" for term in fit.reported])
        intervals[is_mean] -= whole_cycles_past(intervals[is_mean, :1], curves.t[0], curves.period)
    return PerCurve(feature=name_of_feature(feature), channel=name, values=values, intervals=intervals)


def _intervals(fit: "CurveFit", values: np.ndarray) -> np.ndarray | None:
    """Terms x (mean, lower, upper), or None if too few curves have a value."""
    is_shown = ~np.isnan(values)
    among = design_among(fit.design, is_shown) if is_shown.mean() >= LEAST_SHOWN else None
    if among is None:
        return None
    design, standardiser = among
    weights = np.array([term.weights for term in fit.reported]) @ standardiser
    return term_intervals(values[is_shown], design, weights, fit.provenance.level)
