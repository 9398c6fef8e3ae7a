"""The curves that people report from a design: level means, differences, slopes and their interactions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations, permutations, product

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.errors import not_found
from funcreg.formula.design import Design
from funcreg.formula.variables import Values, Variable
from funcreg.limits import check_limit


@dataclass(frozen=True)
class Term:
    """A reported curve. Terms of one family share a band multiplier."""

    name: str
    kind: str  # mean, difference, slope or coefficient
    family: str
    weights: np.ndarray | None = None  # between x within columns, where curves are the response
    effects: list[list[str]] = field(default_factory=list)  # [variable, high level, low level], or [variable]
    given: list[list[str]] = field(default_factory=list)  # [variable, level]

    def spellings(self) -> Iterator[tuple[str, int]]:
        """Every way to write the name, with the sign that it gives the curve."""
        yield self.name, 1
        turns = [[(effect, 1), ([effect[0], *effect[:0:-1]], -1)][: 1 + (len(effect) > 1)] for effect in self.effects]
        for choice, given in product(product(*turns), permutations(self.given)):
            for effects in permutations(choice):
                yield _name([effect for effect, _ in effects], list(given)), int(np.prod([sign for _, sign in effects]))


def find_term(name: str, terms: list[Term]) -> tuple[Term, int]:
    for term in sorted(terms, key=lambda term: term.name != name):
        for spelling, sign in term.spellings():
            if spelling == name:
                return term, sign
    raise not_found("term", name, [term.name for term in terms])


def terms_of(design: Design) -> list[Term]:
    if not design.variables:
        return [Term("mean", "mean", "mean", design.weights_at({}))]
    levels = {variable.name: _levels(variable, design) for variable in design.variables}
    parts = (part for term in design.terms for size in range(len(term)) for part in combinations(term, size + 1))
    terms = []
    for names in sorted({frozenset(part): part for part in parts}.values(), key=len):
        for size in range(len(names) + 1):
            for changing in combinations(names, size):
                held = [name for name in names if name not in changing]
                if all(levels[name] for name in held):
                    for term in _family(changing, held, levels, design):
                        terms.append(term)
                        check_limit("reported terms", len(terms), "Use fewer levels or interactions.")
    if not any(term.kind == "mean" for term in terms):
        terms.insert(0, Term("mean", "mean", "mean", design.weights_at({})))
    return terms


def _family(changing: tuple[str, ...], held: list[str], levels: dict[str, Values], design: Design) -> Iterator[Term]:
    """The effects of the changing variables, at each combination of the held ones' levels."""
    changing = tuple(sorted(changing, key=lambda name: bool(levels[name])))
    choices = [[[name, high, low] for low, high in combinations(levels[name], 2)] or [[name]] for name in changing]
    kind = "mean" if not changing else "difference" if levels[changing[0]] else "slope"
    for setting, effects in product(product(*(levels[name] for name in held)), product(*choices)):
        given = [[name, level] for name, level in zip(held, setting)]
        fixed = {name: levels[name][level] for name, level in given}
        weights = np.zeros((len(design.between.names), len(design.within.names)))
        for corner in product(*(_ends(effect, levels, design) for effect in effects)):
            settings = fixed | {name: value for name, (value, _) in zip(changing, corner)}
            weights += np.prod([share for _, share in corner]) * design.weights_at(settings)
        name = _name(list(effects), given)
        family = " | ".join([":".join(changing), *held]) if changing else name
        yield Term(name, kind, family, weights, list(effects), given)


def _ends(effect: list[str], levels: dict[str, Values], design: Design) -> list[tuple[np.ndarray, float]]:
    """The two settings whose weighted sum is the effect."""
    name = effect[0]
    if levels[name]:
        return [(levels[name][effect[1]], 1), (levels[name][effect[2]], -1)]
    # The model is linear in it, so any step serves; one of the covariate's own size keeps the precision.
    step = float(np.abs(design.typical[name]).max() + np.abs(design.origins.get(name, 0)).max()) or 1.0
    return [(design.typical[name] + step, 1 / step), (design.typical[name], -1 / step)]


def _levels(variable: Variable, design: Design) -> Values:
    """A factor's levels; a spline's covariate at its 10th, 50th and 90th percentiles; nothing for a plain number."""
    if variable.levels:
        return dict(zip(variable.levels, np.eye(len(variable.levels))[:, None]))
    if design.typical[variable.name].shape[1] == 1:
        return {}
    ranked = design.training.sort_values(variable.columns[0])
    chosen = ranked.iloc[(np.array([0.1, 0.5, 0.9]) * (len(ranked) - 1)).round().astype(int)].reset_index(drop=True)
    values = design.values_at(Dataset("", {}, chosen, np.arange(3)))[variable.name]
    return dict(zip(pd.Series(chosen[variable.columns[0]]).map("{:.4g}".format), values[:, None]))


def _name(effects: list[list[str]], given: list[list[str]]) -> str:
    slopes = ":".join(effect[0] for effect in effects if len(effect) == 1)
    differences = [f"{effect[0]}: {effect[1]} - {effect[2]}" for effect in effects if len(effect) > 1]
    return " | ".join(filter(None, [slopes, *differences, ", ".join(f"{name}={level}" for name, level in given)]))
