"""A feature of each single curve, where the curve can show it."""

from dataclasses import replace

import numpy as np

from funcreg.curves.names import resolve
from funcreg.curves.timing import axis_of
from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError, counted
from funcreg.formula.design import Design
from funcreg.journal import Journal
from funcreg.models.curve.gaps import fill_gaps
from funcreg.numerics.quadrature import trapezoid_weights
from funcreg.results.features import TIMES, Feature, Window, checked_window, cut_to, feature_values, name_of_feature
from funcreg.results.per_curve.cycles import arc_of, gathered, two_cycles
from funcreg.results.per_curve.unaligning import recorded_times, stretched_for

# Shares of the window. A curve that lacks more would show the mean's feature, from which it is filled, and not its own.
LONGEST_GAP = 0.1
MOST_MISSING = 0.5
MOST_AT_AN_END = 0.2  # of the curves: with more, the times tell of the window and not of the curves


def measurable_channels(curves: Trajectories, channel: str | None = None) -> list[int]:
    """The positions of the channel that is named, or of all that have features."""
    if curves.is_sparse:
        raise InputError(
            "The curves are sparse: a single one has too few points to show its own peak, area or range. Leave out "
            "--per-curve; fit.feature(term, feature) gives these for a mean curve."
        )
    positions = list(range(curves.n_measured))
    if channel is not None:
        positions = [curves.channels.index(resolve(str(channel), curves.channels, "channel"))]
    if not positions or positions[0] >= curves.n_measured:
        raise InputError("The timing is not measured, and has no features. peak_time gives when a curve's peak came.")
    positions = [position for position in positions if position >= curves.n_rotation_channels]
    if not positions:
        raise InputError(
            "A rotation has no peak, area or range: its channels are turns away from the mean rotation. For features "
            "of single curves, fit the angle that you mean as a channel of its own."
        )
    return positions


def measured(
    feature: Feature, curves: Trajectories, channel: int, between: Window | None, design: Design, journal: Journal
) -> np.ndarray:
    """One value for each curve, or NaN where a gap hides it. A flat curve has no time of its peak."""
    name = curves.channels[channel]
    own = replace(curves, values=curves.values[:, [channel]], channels=[name])
    _refuse_holes(feature, own, between)
    filled, is_missing = fill_gaps(own, design, Journal(quiet=True))
    t, in_window = _in_window(own, stretched_for(feature, filled[:, 0], curves), between)
    is_shown = np.ones(len(filled), bool)
    if is_missing is not None:
        _, missing = _in_window(own, is_missing[:, 0].astype(float), between)
        is_shown = _has_only_short_gaps(t, missing > 0)

    values = np.full(len(filled), np.nan)
    values[is_shown] = _finite(feature_values(feature, t, in_window[is_shown], omitted=curves.omitted), feature)
    if feature not in TIMES:
        return values
    is_shown &= np.ptp(in_window, axis=1) > 0
    values[~is_shown] = np.nan
    if not is_shown.any():
        return values
    what = f"{feature} of '{name}'"
    times = values[is_shown]
    if curves.has_timing:
        times = recorded_times(feature, t, in_window[is_shown], curves.values[is_shown, -1], axis_of(curves))
    if curves.period and between is None:
        times = _gathered_times(times, design.cell[is_shown], curves.period, what)
    else:
        _warn_of_ends(values[is_shown], t, what, journal)
    values[is_shown] = times
    return values


def _in_window(curves: Trajectories, values: np.ndarray, between: Window | None) -> tuple[np.ndarray, np.ndarray]:
    """A whole cycle includes the step from its last point back to its first."""
    t = curves.t
    period = curves.period
    if period and between is not None:
        return cut_to(arc_of(between, t, period), *two_cycles(t, values, period))
    if period and curves.continuity.is_closed:
        return cut_to((t[0], t[0] + period), *two_cycles(t, values, period))
    return cut_to(between, t, values)


def _refuse_holes(feature: Feature, curves: Trajectories, between: Window | None) -> None:
    """A peak is that of what was seen, but an area needs the whole window, and any window needs its ends."""
    t = curves.t
    period = curves.period
    holes = list(curves.continuity.holes)
    start, end = (t[0], t[-1]) if between is None else checked_window(between)
    if period and between is not None:
        start, end = arc_of(between, t, period)
        closing = [] if curves.continuity.is_closed else [(t[-1], t[0] + period)]
        holes += closing + [(low + period, high + period) for low, high in holes]
    for low, high in holes:
        hides_an_end = low < start < high or low < end < high
        hides_area = feature == "area" and start < high and low < end and (low, high) not in curves.omitted
        if hides_an_end or hides_area:
            raise InputError(
                f"No curve was seen between {low:g} and {high:g}, so the {name_of_feature(feature)} is unknown. "
                "Give fit.per_curve a window on one side of that, with between=(start, end)."
            )


def _has_only_short_gaps(t: np.ndarray, is_missing: np.ndarray) -> np.ndarray:
    """For each curve. `is_missing` is curves x points."""
    shares = trapezoid_weights(t) / np.ptp(t)
    missing_so_far = (is_missing * shares).cumsum(1)
    at_last_value = np.maximum.accumulate(np.where(is_missing, 0, missing_so_far), axis=1)
    longest_gap = (missing_so_far - at_last_value).max(1)
    return (longest_gap <= LONGEST_GAP) & (missing_so_far[:, -1] <= MOST_MISSING)


def _finite(values: np.ndarray, feature: Feature) -> np.ndarray:
    if values.ndim != 1 or values.dtype.kind not in "biuf" or not np.isfinite(values).all():
        raise InputError(f"The function '{name_of_feature(feature)}' must give one finite number for every curve.")
    return values


def _gathered_times(times: np.ndarray, cell: np.ndarray, period: float, what: str) -> np.ndarray:
    moved = gathered(times, cell, period)
    if moved is None:
        raise InputError(
            f"The single curves' {what} is spread all round the cycle, so it has no mean. Give fit.per_curve a "
            "window that holds one peak or trough, with between=(start, end)."
        )
    return moved


def _warn_of_ends(times: np.ndarray, t: np.ndarray, what: str, journal: Journal) -> None:
    is_at_an_end = np.isin(times, t[[0, -1]])
    if is_at_an_end.mean() > MOST_AT_AN_END:
        journal.warn(
            f"In {is_at_an_end.sum():,} of {counted(len(times), 'curve')} the {what} is at an end, {t[0]:g} or "
            f"{t[-1]:g}. Those curves may be flat, or turn outside that range."
        )
