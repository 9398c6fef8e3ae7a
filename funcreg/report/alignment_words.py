"""An aligned fit's answer: first how the timing differs, and then how the curves do at matching points."""

from dataclasses import replace

import numpy as np
import pandas as pd

from funcreg.curves.steps.align import Align
from funcreg.curves.timing import TIMING
from funcreg.errors import listing
from funcreg.formula.terms import Effect, Term
from funcreg.report.numbers import number, percent, place
from funcreg.report.sentences import (
    MOST_NAMED_SPANS,
    effect_sentence,
    largest_allowed,
    per_unit_in_words,
    unit_of,
    with_largest_peak,
)
from funcreg.results.curve_fit import CurveFit

NEAR = 0.03  # of the axis: regions of timing and of amplitude that lie so close may be one change of shape


def aligned_sentence(fit: CurveFit, term: Term, above: str, below: str) -> str:
    """`above` and `below` say what it means for a measured channel of the term to lie above zero, and below."""
    regions = fit.regions()
    regions = regions[regions["term"] == term.name]
    is_timing = regions["channel"] == TIMING
    sentences = [] if term.kind == "mean" else [_timing(fit, term, regions[is_timing])]
    if not is_timing.all():
        axes = fit.axes(term)
        measured = replace(axes, channels=axes.channels[:-1])
        amplitude = effect_sentence(fit, term, regions[~is_timing], above, below, axes=measured)
        sentences.append(f"Once aligned: {amplitude}")
    else:
        sentences.append(_no_amplitude(fit, term))
    if term.kind != "mean" and _coincide(regions[is_timing], regions[~is_timing], fit):
        sentences.append(
            "Timing and amplitude differ at the same places. A change of shape, such as one peak growing, can show "
            "as both, so this need not be a delay."
        )
    return " ".join(sentences)


def _is_a_shift(fit: CurveFit) -> bool:
    return any(isinstance(step, Align) and step.by == "shift" for step in fit.steps)


def _coincide(timing: pd.DataFrame, amplitude: pd.DataFrame, fit: CurveFit) -> bool:
    """A peak that grows bends the timing of its flanks, so regions that are merely near each other count too."""
    curves = fit.trajectories
    timed = curves.t[_is_in_any(timing, curves.t, 0)]
    return bool(_is_in_any(amplitude, timed, NEAR * curves.span).any())


def _is_in_any(regions: pd.DataFrame, t: np.ndarray, leeway: float) -> np.ndarray:
    is_within = np.zeros(len(t), bool)
    for start, end in regions[["start", "end"]].to_numpy():
        is_after = t >= start - leeway
        is_before = t <= end + leeway
        passes_end_of_cycle = end < start
        is_within |= (is_after | is_before) if passes_end_of_cycle else (is_after & is_before)
    return is_within


def timing_directions(effect: Effect) -> tuple[str, str]:
    """For a fit of the timing alone."""
    if effect.is_slope:
        return f"the curves come later with {effect.variable}", f"the curves come earlier with {effect.variable}"
    return f"{effect.high} comes later than {effect.low}", f"{effect.high} comes earlier than {effect.low}"


def _timing(fit: CurveFit, term: Term, regions: pd.DataFrame) -> str:
    unit = unit_of(fit.trajectories.axis_label)
    per_unit = per_unit_in_words(term)
    if regions.empty:
        allowed = number(largest_allowed(fit.departure(term))[-1])
        return f"The data show no effect on timing, though the band allows up to {allowed}{unit}{per_unit} either way."
    clauses = []
    for kind, own in regions.groupby("kind"):
        peak = with_largest_peak(own)
        least, most = sorted([abs(peak["peak_lower"]), abs(peak["peak_upper"])])
        size = f"{number(least)} to {number(most)}{unit}"
        clause = _comes(term, f"{size} {'later' if kind == 'above' else 'earlier'}") + per_unit
        if not _is_a_shift(fit):
            spans = [f"from {place(start)} to {place(end)}{unit}" for start, end in own[["start", "end"]].to_numpy()]
            clause += f" at {place(peak['peak_t'])}{unit} (clearly so {listing(spans, MOST_NAMED_SPANS)})"
        clauses.append(clause)
    return f"In timing, {'; '.join(clauses)}."


def _comes(term: Term, how: str) -> str:
    if len(term.effects) != 1:
        return f"this effect is to come {how}"
    (effect,) = term.effects
    return f"the curves come {how}" if effect.is_slope else f"{effect.high} comes {how} than {effect.low}"


def _no_amplitude(fit: CurveFit, term: Term) -> str:
    curves = fit.trajectories
    allowed = [number(size) for size in largest_allowed(fit.departure(term))[: curves.n_measured]]
    if len(allowed) > 1:
        allowed = [f"{size} in {label}" for size, label in zip(allowed, curves.channel_labels)]
    return (
        f"Once aligned, nothing is higher or lower that the data show: the {percent(fit.provenance.level)} band "
        f"includes zero everywhere, and allows up to {listing(allowed)}{per_unit_in_words(term)}."
    )
