"""The words for a regression's predictors, in sentences and in figures."""

from funcreg.curves.dataset import with_unit
from funcreg.curves.names import UNNAMED_CHANNEL, split_unit
from funcreg.curves.steps.step import Step
from funcreg.errors import counted, listing
from funcreg.families.response import Response
from funcreg.formula.terms import Term
from funcreg.models.scalar.fields import Field
from funcreg.models.scalar.lags.histories import Lagging
from funcreg.models.scalar.measurements import HEADERS
from funcreg.models.scalar.recorded import RecordedField
from funcreg.report.sentences import unit_of
from funcreg.results.scalar_fit import ScalarFit

PRIOR_SHARES = (0.8, 0.5)  # the middle parts of a prior that are told. Its 95% can be a hundred times as wide


def curve_label(field: Field) -> str:
    name, unit = _name_and_unit(field)
    steps = [step.name for step in _formula_steps(field) if step.name not in name]
    after = f", after {listing(steps)}" if steps else ""
    return with_unit("value" if name == UNNAMED_CHANNEL else name, unit) + after


def coefficient_label(field: Field, response: Response) -> str:
    if field.measure in HEADERS:
        return field.value_label or "estimated signal"
    return effect_label(field, response.family.effect_in_words(response.name), is_integral=field.measure == "curves")


def effect_label(field: Field, outcome: str, is_integral: bool) -> str:
    """The coefficient of an integral is per unit of the axis too."""
    name, unit = _name_and_unit(field)
    units = [unit, unit_of(field.axis_label).strip() if is_integral else ""]
    words = f"effect of {'the curve' if name == UNNAMED_CHANNEL else name} on {outcome}"
    return f"{words}, per {' and per '.join(filter(None, units))}" if any(units) else words


def term_title(term: Term, field: Field) -> str:
    """The groups and classes that a coefficient curve is for; empty if it is for all."""
    pairs = {effect.variable: f"{effect.high} − {effect.low}" for effect in term.effects if effect.high is not None}
    group = {field.group.factor: field.group.level} if field.group else {}
    return "; ".join(f"{variable}: {level}" for variable, level in (group | term.given | pairs).items())


def averaging_in_words(fit: ScalarFit) -> list[str]:
    n_replicates = fit.preparation.n_replicates
    if n_replicates is None:
        return []
    return [
        f"The {n_replicates:,} recorded rows were replicates of {counted(fit.provenance.n_curves, 'sample')}, "
        "and the curves of each sample were averaged into one row."
    ]


def group_directions(term: Term) -> tuple[str, str]:
    """What it means for the difference of two groups' coefficient curves to lie above zero, and below."""
    _, pair = term.effects
    groups = f"for {pair.variable}={pair.high} than for {pair.low}"
    return f"the coefficient is higher {groups}", f"the coefficient is lower {groups}"


def predictors_in_words(fit: ScalarFit) -> list[str]:
    """Sentences for the methods paragraph."""
    lagging = fit.preparation.lagging
    sentences = _lags_in_words(lagging) if lagging else []
    for field in fit.predictors.fields:
        if group := field.group:
            sentences.append(
                f"Each level of {group.factor} had its own coefficient curve for {group.of}, with its own smoothness."
            )
            if group.centre.any():
                sentences.append(
                    f"The intercept and the coefficients of {group.factor} hold at the mean of {group.of}."
                )
    return list(dict.fromkeys(sentences))


def _name_and_unit(field: Field) -> tuple[str, str]:
    """No unit is given where a step in the formula may have changed it."""
    label = field.value_label or with_unit(field.shared_name, field.unit)
    name, unit = split_unit(label)
    if not label.startswith(f"{name} "):  # as in snv(x)
        return label, ""
    return name, "" if _formula_steps(field) else unit


def _formula_steps(field: Field) -> list[Step]:
    return field.steps if isinstance(field, RecordedField) else []


def _lags_in_words(lagging: Lagging) -> list[str]:
    sentences = [
        f"The filter of {own.column} had a coefficient for each lag from {own.first} to {own.last} steps."
        for own in lagging.lags
    ]
    if lagging.step:
        sentences.append(f"A step was {lagging.step:.4g} in {lagging.clock}.")
    across = f"No lag reached from one {' or '.join(lagging.keys)} into another, and rows" if lagging.keys else "Rows"
    return [*sentences, f"{across} without a full history were left out."]
