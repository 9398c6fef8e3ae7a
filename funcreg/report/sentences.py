"""A result in words: a sentence for each term, and the text that a command prints."""

import re
import textwrap
from typing import Any

import numpy as np
import pandas as pd

from funcreg.curves.names import split_unit
from funcreg.errors import counted, listing
from funcreg.formula.terms import Term
from funcreg.results.curve_fit import CurveFit
from funcreg.results.fit import Fit
from funcreg.results.scalar_fit import ScalarFit

MOST_PRINTED = 40


def number(value: float, error: float | None = None) -> str:
    """Three significant digits, or as many as tell apart values that differ by `error`."""
    digits = 3
    if error and value and np.isfinite(error):
        digits = int(np.clip(np.floor(np.log10(abs(value))) - np.floor(np.log10(abs(error))) + 2, 3, 12))
    text = f"{value:.{digits}g}"
    return f"{float(text):.0f}" if "e+" in text and abs(value) < 1e9 else text


def place(t: float) -> str:
    """A point on the axis."""
    return f"{t:.3g}" if abs(t) < 1 else f"{t:.4g}" if abs(t) < 100 else f"{t:.6g}" if abs(t) < 1e4 else f"{t:.12g}"


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def heading(fit: Fit) -> str:
    record = fit.record
    size = counted(record.n_curves, "row" if record.kind == "scalar-on-function" else "curve")
    size += f" from {counted(record.n_units, 'subject')}" if record.subject else ""
    formula = str(record.formula).replace("`", "")
    if record.kind == "mean":
        return f"The {'prior for the ' * record.prior_only}mean of {size}"
    return f"{formula}, on {size}" if record.kind == "scalar-on-function" else f"Curves on {formula}: {size}"


def answers(fit: Fit) -> list[tuple[str, str]]:
    """Each term with its sentence. Where there are effects, the means behind them are left to the figures."""
    effects, regions = [term for term in fit.reported if term.kind != "mean"], fit.regions()
    if fit.record.prior_only:
        return [
            (term.name, f"The prior has a standard deviation of about {number(fit.estimate(term).sd.mean())}.")
            for term in fit.reported
        ]
    if not effects:
        return [(term.name, _mean_sentence(fit, term)) for term in fit.reported]
    return [(term.name, _effect_sentence(fit, term, regions[regions["term"] == term.name])) for term in effects]


def further_facts(fit: Fit) -> list[str]:
    summary = fit.summary
    if isinstance(fit, CurveFit):
        return [
            f"{row.measure.capitalize()}{'' if row.condition == 'all' else f' for {row.condition}'}: "
            f"mean {number(row.mean)}, sd {number(row.sd)}, from {number(row.min)} to {number(row.max)}."
            for row in fit.durations().itertuples()
        ]
    if fit.record.prior_only:
        return []
    loo = summary["loo"]
    facts = [
        f"The data determine {counted(count, 'direction')} of beta for {name}."
        for name, count in summary["directions"].items()
    ]
    if summary["event"] is not None:
        facts.append(f"Effects are on the log odds that {summary['response']} is '{summary['event']}'.")
    elif summary["family"] == "poisson":
        facts.append(f"Effects are on the log rate of {summary['response']}.")
    covariates = (
        readable(fit.parameters())
        .set_index("name")
        .drop(index=[*summary["priors"], "sigma", "intercept"], errors="ignore")
    )
    facts[:0] = [
        f"The coefficient of {name} is {row['mean']} "
        f"({percent(fit.record.level)} interval {row['lower']} to {row['upper']})."
        for name, row in covariates.head(12).iterrows()
    ]
    return [*facts, f"Leave-one-out score (elpd): {loo['elpd']:.1f}, standard error {loo['se']:.1f}; higher is better."]


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """A table of regions or parameters with its numbers rounded for reading."""
    has_one_channel = "channel" in table and set(table["channel"]) <= {"x"}
    shown = table.drop(columns="channel") if has_one_channel else table.copy()
    for column in table.select_dtypes("number"):
        if column in ("mean", "lower", "upper"):
            shown[column] = [number(value, sd) for value, sd in zip(table[column], table["sd"])]
        else:
            style = {"rhat": "{:.3f}".format, "ess": "{:.0f}".format, "sd": number, "peak": number}.get(column, place)
            shown[column] = table[column].map(style, na_action="ignore").astype(object).fillna("")
    return shown


def as_text(fit: Fit) -> str:
    sentences, regions = [f"[{term}] {sentence}" for term, sentence in answers(fit)], fit.regions()
    if len(sentences) > MOST_PRINTED:
        sentences[MOST_PRINTED:] = [f"{len(sentences) - MOST_PRINTED} more terms are in curves.csv and the report."]
    parts = [
        heading(fit),
        "\n".join(textwrap.fill(line, 110, subsequent_indent="  ") for line in sentences + further_facts(fit)),
    ]
    if len(regions):
        parts.append(readable(regions).to_string(index=False, max_rows=MOST_PRINTED))
    if not isinstance(fit, CurveFit) or fit.outcome.model == "kernel":
        parts.append(readable(fit.parameters()).to_string(index=False, max_rows=MOST_PRINTED))
    return "\n\n".join([*parts, fit.outcome.verdict.sentence])


def assessment_text(summary: dict[str, Any]) -> str:
    if summary["kind"] == "calibration":
        low, high = summary["interval"]
        promised = 1 - summary["level"]
        verdict = "The bands claim too much on these data." if low > promised else "That is in keeping with it."
        return (
            f"With '{summary['term']}' shuffled, a difference was claimed in "
            f"{percent(summary['false_positive_rate'])} of {counted(summary['repeats'], 'fit')} "
            f"(95% interval {percent(low)} to {percent(high)}).\n"
            f"The bands promise at most {percent(promised)}. {verdict}"
        )
    name, score = ("log loss", "log_loss") if summary["family"] == "bernoulli" else ("root mean square error", "rmse")
    lines = [
        f"{summary['formula']}, in {summary['folds']} folds",
        f"Held-out {name}: {number(summary[score])}, against {number(summary['baseline'])} for predicting the mean.",
    ]
    if summary["coverage"] is None:
        right, commoner = percent(summary["accuracy"]), percent(summary["baseline_accuracy"])
        return "\n".join(
            [*lines, f"The more probable outcome was right in {right} of rows; the commoner in {commoner}."]
        )
    return "\n".join(
        [*lines, f"{percent(summary['level'])} intervals held {percent(summary['coverage'])} of the rows."]
    )


def _labels(fit: Fit, term: Term) -> tuple[dict[str, str], str]:
    """Each channel's name with its unit, and the axis' unit with a space before it."""
    if isinstance(fit, CurveFit):
        labels, axis = (
            dict(zip(fit.trajectories.channels, fit.trajectories.channel_labels)),
            fit.trajectories.axis_label,
        )
    else:
        assert isinstance(fit, ScalarFit)
        field = fit.predictors.fields[fit.terms.index(term.name)]
        labels, axis = {field.function: field.function}, field.axis_label
    return labels, f" {split_unit(axis)[1].partition(' since')[0]}".rstrip()


def _mean_sentence(fit: Fit, term: Term) -> str:
    estimate, t, (labels, unit), parts = fit.estimate(term), fit.axes(term)[1], _labels(fit, term), []
    is_rotation = isinstance(fit, CurveFit) and fit.trajectories.rotation_centre is not None
    if isinstance(fit, CurveFit) and is_rotation:
        widest = number(fit.rotations(term.name)["band_angle"].max())
        parts.append(f"The mean rotation is known to within {widest} degrees at all times.")
    for channel, label in list(enumerate(labels.values()))[3 * is_rotation : 12]:
        mean, width = estimate.mean[channel], (estimate.band_upper - estimate.mean)[channel]
        low, high = (f"{number(mean[at], width[at])} at {place(t[at])}{unit}" for at in (mean.argmin(), mean.argmax()))
        parts.append(
            f"The mean of {label} runs from a low of {low} to a high of {high}, "
            f"with a {percent(fit.record.level)} band of ±{number(width.mean())} on average."
        )
    return " ".join(parts)


def _directions(fit: Fit, term: Term) -> tuple[str, str]:
    """What it means for a term to lie above zero, and below."""
    if len(term.effects) == 1 and len(term.effects[0]) == 3:
        _, high, low = term.effects[0]
        return f"{high} is higher than {low}", f"{high} is lower than {low}"
    if len(term.effects) == 1:
        return f"the curves rise with {term.effects[0][0]}", f"the curves fall with {term.effects[0][0]}"
    if isinstance(fit, ScalarFit) and fit.predictors.fields[0].measure == "curves":
        outcome = fit.response.variable.name
        outcome = outcome if fit.response.event is None else f"chance that {outcome} is '{fit.response.event}'"
        return f"more {term.name} predicts a higher {outcome}", f"more {term.name} predicts a lower {outcome}"
    return "above zero", "below zero"


def _effect_sentence(fit: Fit, term: Term, regions: pd.DataFrame) -> str:
    (labels, unit), clauses = _labels(fit, term), []
    where = {channel: f"in {label} " * (len(labels) > 1) for channel, label in labels.items()}
    per_unit = f" for each unit of {term.effects[0][0]}" if term.kind == "slope" else ""
    margin = f"any effect is smaller than {fit.record.equivalent_within or 0:g}{per_unit}"
    for kind, words in zip(("above", "below", "equivalent"), (*_directions(fit, term), margin)):
        spans = [
            where[row.channel]
            + (f"at {place(row.end)}" if row.start == row.end else f"between {place(row.start)} and {place(row.end)}")
            + unit
            for row in regions[regions["kind"] == kind].itertuples()
        ]
        clauses += [f"{words} {listing(spans, 4)}"] * bool(spans)
    clear = regions[regions["kind"] != "equivalent"]
    if clear.empty:
        widest = number(np.abs([fit.estimate(term).band_lower, fit.estimate(term).band_upper]).max())
        allowed = f"allows effects up to {widest}{per_unit}"
        clauses.insert(0, f"the {percent(fit.record.level)} band includes zero everywhere, and {allowed}")
    else:
        peak = clear.loc[clear["peak"].abs().idxmax()]
        on = f" on {labels[peak['channel']]}" * (
            term.kind != "coefficient" and peak["channel"] != "x" or len(labels) > 1
        )
        clauses.append(f"the largest effect{on} is {number(peak['peak'])}{per_unit} at {place(peak['peak_t'])}{unit}")
    # A level's name keeps its own case.
    return re.sub(r"^(the|more|above|below) ", lambda found: found[0].capitalize(), "; ".join(clauses) + ".")
