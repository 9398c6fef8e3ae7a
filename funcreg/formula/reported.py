"""The curves that people report from a design: level means, differences, slopes and their interactions."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from funcreg.curves.dataset import covariates_alone
from funcreg.formula.design import Design
from funcreg.formula.terms import Effect, Term, name_of
from funcreg.formula.variables import Values, Variable
from funcreg.limits import check_limit

SPLINE_QUANTILES = (0.1, 0.5, 0.9)  # at which a spline's covariate is reported
LABEL_DIGITS = range(4, 13)  # significant ones; numbers that differ only beyond them differ by rounding

Levels = dict[str, Values]  # for each variable, the value of each level; nothing for a plain number


@dataclass(frozen=True)
class _End:
    """An effect is the weighted sum of the mean at two values of its variable."""

    value: np.ndarray
    weight: float


def terms_of(design: Design) -> list[Term]:
    levels = {variable.name: levels_of(variable, design) for variable in design.variables}
    terms = []
    for names in _interactions(design):
        for changing in _subsets(names):
            held = [name for name in names if name not in changing]
            if not all(levels[name] for name in held):
                continue
            for term in _family(changing, held, levels, design):
                terms.append(term)
                check_limit("reported terms", len(terms), "Use fewer levels or interactions.")
    if not any(term.kind == "mean" for term in terms):
        terms.insert(0, Term(name="mean", kind="mean", family="mean", weights=design.weights_at({})))
    return terms


def _subsets(names: tuple[str, ...] | list[str]) -> list[tuple[str, ...]]:
    """The smallest first, from the empty one to the whole."""
    return [part for size in range(len(names) + 1) for part in combinations(names, size)]


def _interactions(design: Design) -> list[tuple[str, ...]]:
    """The formula's terms and all that they contain, each once, the simplest first."""
    distinct = {frozenset(part): part for term in design.terms for part in _subsets(term) if part}
    return sorted(distinct.values(), key=len)


def _family(changing: tuple[str, ...], held: list[str], levels: Levels, design: Design) -> Iterator[Term]:
    """The effects of the changing variables, at each combination of the held ones' levels."""
    slopes = [name for name in changing if not levels[name]]
    factors = [name for name in changing if levels[name]]
    kind = "slope" if slopes else "difference" if factors else "mean"
    choices = [[Effect(name)] for name in slopes]
    choices += [[Effect(name, high, low) for low, high in combinations(levels[name], 2)] for name in factors]
    family = " | ".join([":".join(slopes + factors), *held])
    for setting in product(*(levels[name] for name in held)):
        given = dict(zip(held, setting))
        for effects in product(*choices):
            name = name_of(effects, given)
            weights = _weights(effects, given, levels, design)
            # Every mean has a band of its own.
            own_family = family if effects else name
            yield Term(name=name, kind=kind, family=own_family, weights=weights, effects=effects, given=given)


def _weights(effects: tuple[Effect, ...], given: dict[str, str], levels: Levels, design: Design) -> np.ndarray:
    held = {name: levels[name][level] for name, level in given.items()}
    weights = np.zeros(design.rows.shape[1])
    for corner in product(*(_ends(effect, levels, design) for effect in effects)):
        settings = held | {effect.variable: end.value for effect, end in zip(effects, corner)}
        weights += np.prod([end.weight for end in corner]) * design.weights_at(settings)
    return weights


def _ends(effect: Effect, levels: Levels, design: Design) -> list[_End]:
    name = effect.variable
    if not effect.is_slope:
        return [_End(levels[name][str(effect.high)], 1), _End(levels[name][str(effect.low)], -1)]
    # The model is linear in it, so any step serves; one of the covariate's own size keeps the precision.
    typical = design.typical[name]
    step = float(np.abs(typical).max() + np.abs(design.origins.get(name, 0)).max()) or 1.0
    return [_End(typical + step, 1 / step), _End(typical, -1 / step)]


def levels_of(variable: Variable, design: Design, label_digits: range = LABEL_DIGITS) -> Values:
    """A factor's levels, or a spline's values at its reported quantiles. A plain number has none."""
    if variable.levels:
        return dict(zip(variable.levels, np.eye(len(variable.levels))[:, None]))
    is_spline = design.typical[variable.name].shape[1] > 1
    if not is_spline:
        return {}
    column = variable.columns[0]
    ranked = design.training.sort_values(column)
    ranks = (np.array(SPLINE_QUANTILES) * (len(ranked) - 1)).round().astype(int)
    chosen = ranked.iloc[ranks].reset_index(drop=True)
    values = design.values_at(covariates_alone(chosen))[variable.name]
    return dict(zip(_distinct_labels(chosen[column].tolist(), label_digits), values[:, None]))


def levels_of_saved(variable: Variable, design: Design) -> Values:
    """By every name that a fit's terms may use: those saved in format 1 have the fewest digits, distinct or not."""
    levels = levels_of(variable, design)
    for label, value in levels_of(variable, design, LABEL_DIGITS[:1]).items():
        levels.setdefault(label, value)
    return levels


def _distinct_labels(numbers: list[float], label_digits: range) -> list[str]:
    """With as many digits as tell the numbers apart: to four, 2019.7 and 2020.3 would be one level."""
    for digits in label_digits:
        labels = [f"{number:.{digits}g}" for number in numbers]
        if len(set(labels)) == len(set(numbers)):
            break
    return labels
