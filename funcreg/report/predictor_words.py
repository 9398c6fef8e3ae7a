"""The words for predictors that are more than one curve with one coefficient curve."""

from funcreg.formula.terms import Term
from funcreg.models.scalar.predictors import Predictors


def group_directions(term: Term) -> tuple[str, str]:
    """What it means for the difference of two groups' coefficient curves to lie above zero, and below."""
    _, pair = term.effects
    groups = f"for {pair.variable}={pair.high} than for {pair.low}"
    return f"the coefficient is higher {groups}", f"the coefficient is lower {groups}"


def predictors_in_words(predictors: Predictors) -> list[str]:
    """Sentences for the methods paragraph."""
    sentences = []
    for field in predictors.fields:
        if group := field.group:
            sentences.append(
                f"Each level of {group.factor} had its own coefficient curve for {group.of}, with its own smoothness."
            )
            if group.centre.any():
                sentences.append(
                    f"The intercept and the coefficients of {group.factor} hold at the mean of {group.of}."
                )
    return list(dict.fromkeys(sentences))
