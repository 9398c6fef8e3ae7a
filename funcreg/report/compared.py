"""What the standard figure compares: a term's effects, and the means that they lie between."""

import re
from dataclasses import dataclass
from itertools import groupby, product

import numpy as np

from funcreg.curves.dataset import covariates_alone
from funcreg.errors import not_found
from funcreg.formula.reported import levels_of_saved
from funcreg.formula.terms import Term, find_term
from funcreg.formula.variables import Values, Variable
from funcreg.models.estimate import Estimate
from funcreg.report.conditions import MOST_CONDITIONS, members_of
from funcreg.report.numbers import FEWEST_DIGITS
from funcreg.results.curve_fit import CurveFit

MOST_PAIRS = 4  # whose bands can be told apart in one panel; of more, those with the first level are drawn
MOST_EFFECTS = 6
DIGITS_OF_A_FLOAT = 16
SLOPE_QUANTILES = (0.1, 0.9)  # of a covariate, at which the means are drawn


@dataclass(frozen=True)
class Mean:
    name: str
    estimate: Estimate
    members: np.ndarray  # its curves; there are none at a value of a covariate


@dataclass(frozen=True)
class Departure:
    name: str
    term: Term
    estimate: Estimate


@dataclass(frozen=True, kw_only=True)
class Compared:
    means: list[Mean]
    effects: list[Departure]
    n_left_out: int = 0  # of the effects


def comparable_terms(fit: CurveFit) -> dict[str, list[Term]]:
    """The effects of each term of the formula. Factors come first, as their conditions are what people compare."""
    families = {family: list(terms) for family, terms in groupby(fit.effects, lambda term: term.family)}
    overall = [family for family, terms in families.items() if not terms[0].given]
    overall.sort(key=lambda family: families[family][0].kind == "slope")
    return {family: families[family] for family in overall}


def compared_in(fit: CurveFit, name: str | None) -> Compared:
    """`name` is a term of the formula, or any reported term."""
    if name is None:
        name = next(iter(comparable_terms(fit)), fit.reported[0].name)
    family = _family_named(fit, name)
    if family:
        chosen = _few_of(family)
        effects = [Departure(term.name, term, fit.departure(term)) for term in chosen]
        return Compared(means=_means_behind(fit, chosen), effects=effects, n_left_out=len(family) - len(chosen))
    if not any(name == spelling for term in fit.reported for spelling, _ in term.spellings()):
        raise not_found("term", name, list(dict.fromkeys([*comparable_terms(fit), *fit.terms])))
    term, sign = find_term(name, fit.reported)
    if term.kind == "mean":
        return Compared(means=_means_behind(fit, [term]), effects=[])
    estimate = fit.departure(term) if sign > 0 else fit.departure(term).negated()
    return Compared(means=_means_behind(fit, [term]), effects=[Departure(name, term, estimate)])


def _family_named(fit: CurveFit, name: str) -> list[Term]:
    """An interaction's variables may come in any order."""

    def parts(family: str) -> list[set[str]]:
        return [set(re.split(r"\s*[:*]\s*", part.replace("`", ""))) for part in family.split(" | ")]

    return [term for term in fit.effects if parts(term.family) == parts(name)]


def _few_of(family: list[Term]) -> list[Term]:
    if len(family) <= MOST_PAIRS:
        return family
    first_levels = [effect.low for effect in family[0].effects]
    return [term for term in family if [effect.low for effect in term.effects] == first_levels][:MOST_EFFECTS]


def _means_behind(fit: CurveFit, terms: list[Term]) -> list[Mean]:
    """One for each combination of the levels that the terms name."""
    named: set[tuple[str, str | None]] = {pair for term in terms for pair in term.given.items()}
    named |= {(own.variable, level) for term in terms for own in term.effects for level in (own.low, own.high)}
    choices = {}
    for variable in fit.design.variables:
        if (variable.name, None) in named:
            choices[variable.name] = _low_and_high(fit, variable)
        elif any(name == variable.name for name, _ in named):
            levels = levels_of_saved(variable, fit.design)
            choices[variable.name] = {level: levels[level] for level in levels if (variable.name, level) in named}
    settings = [dict(zip(choices, levels)) for levels in product(*choices.values())]
    return [_mean_at(fit, given, choices) for given in settings[:MOST_CONDITIONS]]


def _low_and_high(fit: CurveFit, variable: Variable) -> Values:
    """Two values of a covariate, named by as few digits as tell them apart."""
    design = fit.design
    values = design.values_at(covariates_alone(design.training))[variable.name]
    ends = np.quantile(values, SLOPE_QUANTILES, method="nearest")
    if ends[0] == ends[1]:
        ends = np.array([values.min(), values.max()])
    origin = np.ravel(design.origins.get(variable.name, 0))[0]
    for digits in range(FEWEST_DIGITS, DIGITS_OF_A_FLOAT + 1):
        levels = {f"{end + origin:.{digits}g}": np.array([[end]]) for end in ends}
        if len(levels) == len(ends) and not any("e+" in level for level in levels):
            break
    return levels


def _mean_at(fit: CurveFit, given: dict[str, str], choices: dict[str, Values]) -> Mean:
    for term in fit.reported:
        if term.kind == "mean" and term.given == given:
            return Mean(term.name, fit.estimate(term), members_of(fit, term))
    name = ", ".join(f"{variable}={level}" for variable, level in given.items())
    weights = fit.design.weights_at({variable: choices[variable][level] for variable, level in given.items()})
    term = Term(name=name, kind="mean", family=name, weights=weights)
    (estimate,) = fit.posterior.estimates([term], fit.provenance.level, fit.provenance.seed)
    return Mean(name, estimate, np.empty(0, int))
