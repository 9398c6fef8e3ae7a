"""The words for predictors that are more than one curve with one coefficient curve."""

from funcreg.formula.terms import Term
from funcreg.models.scalar.lags.histories import Lagging
from funcreg.results.scalar_fit import ScalarFit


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


def _lags_in_words(lagging: Lagging) -> list[str]:
    sentences = [
        f"The filter of {own.column} had a coefficient for each lag from {own.first} to {own.last} steps."
        for own in lagging.lags
    ]
    if lagging.step:
        sentences.append(f"A step was {lagging.step:.4g} in {lagging.clock}.")
    across = f"No lag reached from one {' or '.join(lagging.keys)} into another, and rows" if lagging.keys else "Rows"
    return [*sentences, f"{across} without a full history were left out."]
