"""A term's answer, as a sentence."""

import re

import numpy as np
import pandas as pd

from funcreg.curves.names import split_unit
from funcreg.errors import listing
from funcreg.formula.terms import Term
from funcreg.report.numbers import number, p_in_words, percent, place
from funcreg.results.fit import Fit, TermAxes

MOST_NAMED_SPANS = 4
RISK_DECIMALS = 12


def mean_sentence(fit: Fit, term: Term, channel: int) -> str:
    axes = fit.axes(term)
    estimate = fit.estimate(term)
    mean = estimate.mean[channel]
    width = estimate.half_width[channel]

    def value_at(point: np.integer) -> str:
        return f"{number(mean[point], width[point])} at {place(axes.t[point])}{_axis_unit(axes)}"

    return (
        f"The mean of {axes.channel_labels[channel]} runs from a low of {value_at(mean.argmin())} to a high of "
        f"{value_at(mean.argmax())}, with a {percent(fit.provenance.level)} band of ±{number(width.mean())} on average."
    )


def effect_directions(term: Term) -> tuple[str, str]:
    """What it means for a difference or slope of curves to lie above zero, and below."""
    if len(term.effects) != 1:
        return "above zero", "below zero"
    (effect,) = term.effects
    if effect.is_slope:
        return f"the curves rise with {effect.variable}", f"the curves fall with {effect.variable}"
    return f"{effect.high} is higher than {effect.low}", f"{effect.high} is lower than {effect.low}"


def effect_sentence(
    fit: Fit, term: Term, regions: pd.DataFrame, above: str, below: str, axes: TermAxes | None = None
) -> str:
    """`above` and `below` say what it means for the term to lie above zero, and below. `axes` may lack channels."""
    axes = axes or fit.axes(term)
    per_unit = f" for each unit of {term.effects[0].variable}" if term.kind == "slope" else ""
    equivalent = f"any effect is smaller than {fit.provenance.equivalent_within or 0:g}{per_unit}"
    clauses = []
    for kind, words in {"above": above, "below": below, "equivalent": equivalent}.items():
        spans = [_span(region, axes) for _, region in regions[regions["kind"] == kind].iterrows()]
        if spans:
            clauses.append(f"{words} {listing(spans, MOST_NAMED_SPANS)}")
    clear = regions[regions["kind"] != "equivalent"]
    if clear.empty:
        estimate = fit.departure(term)
        widest = number(np.abs([estimate.band_lower, estimate.band_upper]).max())
        band = f"the {percent(fit.provenance.level)} band"
        clauses.insert(
            0, f"{band} includes {reference_in_words(fit)} everywhere, and allows effects up to {widest}{per_unit}"
        )
    else:
        peak = clear.loc[clear["peak"].abs().idxmax()]
        has_a_name = fit.provenance.kind != "scalar-on-function" and peak["channel"] != "x"
        on = f" on {_label(peak['channel'], axes)}" if has_a_name or len(axes.channels) > 1 else ""
        size = f"{number(peak['peak'])}{per_unit}"
        clauses.append(f"the largest effect{on} is {size} at {place(peak['peak_t'])}{_axis_unit(axes)}")
    # A level's name keeps its own case.
    return re.sub(r"^(the|more|above|below) ", lambda found: found[0].capitalize(), "; ".join(clauses) + ".")


def whole_curve_sentence(term: str, p: float, level: float, is_placed: bool) -> str:
    result = f"Over the whole curve, {term} has {p_in_words(p)}"
    is_found = p <= round(1 - level, RISK_DECIMALS)
    if is_found and not is_placed:
        return f"{result}: there is an effect, but it is too slight at any one point for a region to place it."
    if is_placed and not is_found:
        return f"{result}: this test does not confirm its regions, so take them as borderline."
    return f"{result}."


def reference_in_words(fit: Fit) -> str:
    return f"{fit.provenance.against:g}" if fit.provenance.against else "zero"


def _span(region: pd.Series, axes: TermAxes) -> str:
    channel = f"in {_label(region['channel'], axes)} " if len(axes.channels) > 1 else ""
    if region["start"] == region["end"]:
        return f"{channel}at {place(region['end'])}{_axis_unit(axes)}"
    return f"{channel}between {place(region['start'])} and {place(region['end'])}{_axis_unit(axes)}"


def departure_sentence(regions: pd.DataFrame, axes: TermAxes) -> str:
    """Completes "The curve is ...", for one that leaves a norm in these regions."""
    clauses = []
    for kind, own in regions.groupby("kind"):
        spans = [_span(region, axes) for _, region in own.iterrows()]
        clauses.append(f"{kind} the norm {listing(spans, MOST_NAMED_SPANS)}")
    peak = regions.loc[regions["peak"].abs().idxmax()]
    channel = f" in {_label(peak['channel'], axes)}" if len(axes.channels) > 1 else ""
    return (
        f"{', and '.join(clauses)}. At {place(peak['peak_t'])}{_axis_unit(axes)}{channel} it lies "
        f"{number(abs(peak['peak']))} from the norm's mean, which is {number(abs(peak['beyond']))} beyond the limit."
    )


def _label(channel: str, axes: TermAxes) -> str:
    return axes.channel_labels[axes.channels.index(channel)]


def _axis_unit(axes: TermAxes) -> str:
    return unit_of(axes.axis_label)


def unit_of(axis_label: str) -> str:
    """With a space before it, and without the date that it counts from."""
    unit = split_unit(axis_label)[1].partition(" since")[0]
    return f" {unit}" if unit else ""
