"""Features of single curves, as a table for reading and as sentences of the methods paragraph."""

import numpy as np
import pandas as pd

from funcreg.curves.names import UNNAMED_CHANNEL, split_unit
from funcreg.curves.trajectories import Trajectories
from funcreg.curves.units import without_origin
from funcreg.errors import listing
from funcreg.formula.terms import Term
from funcreg.report.axis_words import axis_words
from funcreg.report.numbers import number, percent
from funcreg.report.page import Section
from funcreg.report.sentences import per_unit_in_words
from funcreg.results.curve_fit import CurveFit
from funcreg.results.features import TIMES
from funcreg.results.per_curve.analysis import PerCurve
from funcreg.results.per_curve.measuring import LONGEST_GAP, MOST_MISSING


def per_curve_sections(fit: CurveFit) -> list[Section]:
    if not fit.curve_features:
        return []
    words = (
        "Each feature is taken from every single curve, and then averaged and compared: a mean of peaks is not the "
        f"peak of the mean curve. Each {percent(fit.provenance.level)} interval holds its own row."
    )
    if _has_times(fit):
        words += f" Times are on the axis '{fit.trajectories.axis_label}'."
    return [Section(title="Features of single curves", words=words, table=_readable(fit))]


def per_curve_methods(fit: CurveFit) -> list[str]:
    if not fit.curve_features:
        return []
    curves = fit.trajectories
    names = listing(dict.fromkeys(own.feature.replace("_", " ") for own in fit.curve_features))
    design = "the same terms, groupings and random slopes" if fit.design.groupings else "the same terms"
    sentences = [
        f"Features ({names}) were taken from each single curve, unsmoothed, and analysed by least squares with "
        f"{design}. Their {percent(fit.provenance.level)} intervals are the wider of the model's and the sandwich t "
        "interval on Satterthwaite's degrees of freedom, and are not adjusted for their number."
    ]
    if np.isnan(curves.values).any():
        sentences.append(
            f"A curve with a gap of over {percent(LONGEST_GAP)} of the axis, or {percent(MOST_MISSING)} in all, gave "
            "no features; shorter gaps were filled."
        )
    if curves.is_cyclic and _has_times(fit):
        sentences.append("Times on the cycle were unwrapped about each condition's circular mean.")
    if curves.n_rotation_channels:
        sentences.append("No features were taken from the rotations.")
    return sentences


def feature_unit(curves: Trajectories, own: PerCurve, is_change: bool) -> str:
    """Words stand in for a unit that the data do not give, where the feature's is not simply the channel's."""
    value_unit = split_unit(curves.channel_labels[curves.channels.index(own.channel)])[1]
    axis_unit = split_unit(curves.axis_label)[1]
    along = axis_unit or axis_words(curves.axis_label)
    if own.feature in TIMES:
        return without_origin(along) if is_change else along
    if own.feature != "area":
        return value_unit
    times = "·" if value_unit.isalpha() and axis_unit.isalpha() else " × "
    return f"{value_unit or 'value'}{times}{without_origin(along)}"


def _has_times(fit: CurveFit) -> bool:
    return any(own.feature in TIMES for own in fit.curve_features)


def _unit_of_row(fit: CurveFit, own: PerCurve, term: Term) -> str:
    unit = feature_unit(fit.trajectories, own, is_change=term.kind != "mean")
    return unit and unit + per_unit_in_words(term)


def _readable(fit: CurveFit) -> pd.DataFrame:
    table = fit.per_curve()
    units = [_unit_of_row(fit, own, term) for own in fit.curve_features for term in fit.reported]
    if any(units):
        table.insert(list(table).index("upper") + 1, "unit", units)
    shown = table.drop(columns="channel") if set(table["channel"]) == {UNNAMED_CHANNEL} else table.copy()
    if not table["n_left_out"].any():
        shown = shown.drop(columns="n_left_out")
    half_widths = table["upper"] - table["mean"]
    for column in ("mean", "lower", "upper"):
        shown[column] = [number(value, error) for value, error in zip(table[column], half_widths)]
    return shown
