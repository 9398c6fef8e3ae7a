"""A term's answer as a sentence, and the phrases that several kinds of result share."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from funcreg.curves.names import UNNAMED_CHANNEL, split_unit
from funcreg.curves.steps.step import Step
from funcreg.curves.units import without_origin
from funcreg.errors import listing
from funcreg.formula.terms import Term
from funcreg.models.estimate import Estimate
from funcreg.report.numbers import number, p_in_words, percent, place
from funcreg.results.fit import Fit, TermAxes

MOST_NAMED_SPANS = 4
RISK_DECIMALS = 12  # since 1 - 0.9 falls just short of 0.1


def mean_sentence(fit: Fit, term: Term, channel: int) -> str:
    axes = fit.axes(term)
    estimate = fit.estimate(term)
    mean = estimate.mean[channel]
    width = estimate.half_width[channel]

    def value_at(point: np.integer) -> str:
        return f"{number(mean[point], width[point])} at {place(axes.t[point])}{unit_of(axes.axis_label)}"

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
    per_unit = per_unit_in_words(term)
    equivalent = f"any effect is smaller than {fit.provenance.equivalent_within or 0:g}{per_unit}"
    clauses = []
    for kind, words in {"above": above, "below": below, "equivalent": equivalent}.items():
        spans = [_span(region, axes) for _, region in regions[regions["kind"] == kind].iterrows()]
        if spans:
            clauses.append(f"{words} {listing(spans, MOST_NAMED_SPANS)}")
    clear = regions[regions["kind"] != "equivalent"]
    if clear.empty:
        widest = number(largest_allowed(fit.departure(term)).max())
        band = f"the {percent(fit.provenance.level)} band"
        clauses.insert(
            0, f"{band} includes {reference_in_words(fit)} everywhere, and allows effects up to {widest}{per_unit}"
        )
    else:
        peak = with_largest_peak(clear)
        has_a_name = fit.provenance.kind != "scalar-on-function" and peak["channel"] != UNNAMED_CHANNEL
        on = f" on {_label(peak['channel'], axes)}" if has_a_name or len(axes.channels) > 1 else ""
        size = f"{number(peak['peak'])}{per_unit}"
        clauses.append(f"the largest effect{on} is {size} at {place(peak['peak_t'])}{unit_of(axes.axis_label)}")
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


def per_unit_in_words(term: Term) -> str:
    """What follows the size of a slope."""
    return f" for each unit of {term.effects[0].variable}" if term.kind == "slope" else ""


def steps_in_words(steps: Iterable[Step]) -> list[str]:
    """Sentences for the methods paragraph. What was done alike to several functions is said once."""
    return list(dict.fromkeys(step.in_words() for step in steps if step.in_words()))


def joined_clauses(clauses: list[str]) -> str:
    text = "; ".join(clauses)
    return f"{text[0].upper()}{text[1:]}."


def largest_allowed(estimate: Estimate) -> np.ndarray:
    """For each channel, the size of the largest effect within the band."""
    return np.maximum(np.abs(estimate.band_lower), np.abs(estimate.band_upper)).max(axis=1)


def with_largest_peak(regions: pd.DataFrame) -> pd.Series:
    return regions.iloc[regions["peak"].abs().argmax()]


def _span(region: pd.Series, axes: TermAxes) -> str:
    channel = f"in {_label(region['channel'], axes)} " if len(axes.channels) > 1 else ""
    end = place(region["end"]) + unit_of(axes.axis_label)
    if region["start"] == region["end"]:
        return f"{channel}at {end}"
    return f"{channel}between {place(region['start'])} and {end}"


def departure_sentence(regions: pd.DataFrame, axes: TermAxes) -> str:
    """Completes "The curve is ...", for one that leaves a norm in these regions."""
    clauses = []
    for kind, own in regions.groupby("kind"):
        spans = [_span(region, axes) for _, region in own.iterrows()]
        clauses.append(f"{kind} the norm {listing(spans, MOST_NAMED_SPANS)}")
    peak = with_largest_peak(regions)
    channel = f" in {_label(peak['channel'], axes)}" if len(axes.channels) > 1 else ""
    return (
        f"{', and '.join(clauses)}. At {place(peak['peak_t'])}{unit_of(axes.axis_label)}{channel} it lies "
        f"{number(abs(peak['peak']))} from the norm's mean, which is {number(abs(peak['beyond']))} beyond the limit."
    )


def _label(channel: str, axes: TermAxes) -> str:
    return axes.channel_labels[axes.channels.index(channel)]


def unit_of(axis_label: str) -> str:
    """With a space before it, and without the date that it counts from."""
    unit = without_origin(split_unit(axis_label)[1])
    return f" {unit}" if unit else ""
