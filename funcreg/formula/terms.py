"""A reported curve, and the ways to write its name."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import permutations, product

import numpy as np

from funcreg.errors import not_found


@dataclass(frozen=True)
class Effect:
    """The difference between two levels of a variable; with no levels, its slope."""

    variable: str
    high: str | None = None
    low: str | None = None

    @property
    def is_slope(self) -> bool:
        return self.high is None

    def spellings(self) -> list[tuple["Effect", int]]:
        """A difference can be written with its levels in either order, which changes its sign."""
        if self.is_slope:
            return [(self, 1)]
        return [(self, 1), (Effect(self.variable, high=self.low, low=self.high), -1)]


@dataclass(frozen=True, kw_only=True)
class Term:
    """Terms of one family share a band multiplier."""

    name: str
    kind: str  # mean, difference, slope or coefficient
    family: str
    # On the design's columns, where curves are the response.
    weights: np.ndarray = field(default_factory=lambda: np.empty(0))
    effects: tuple[Effect, ...] = ()
    given: dict[str, str] = field(default_factory=dict)  # the level at which each other variable is held
    parts: tuple[tuple["Term", float], ...] = ()  # of a contrast: the terms that it sums, with their weights

    def spellings(self) -> Iterator[tuple[str, int]]:
        """Every way to write the name, with the sign that it gives the curve."""
        yield self.name, 1
        for choice in product(*(effect.spellings() for effect in self.effects)):
            effects = [effect for effect, _ in choice]
            sign = int(np.prod([own for _, own in choice]))
            for ordered, given in product(permutations(effects), permutations(self.given.items())):
                yield name_of(ordered, dict(given)), sign


def name_of(effects: Iterable[Effect], given: dict[str, str]) -> str:
    slopes = ":".join(effect.variable for effect in effects if effect.is_slope)
    differences = [f"{effect.variable}: {effect.high} - {effect.low}" for effect in effects if not effect.is_slope]
    levels = ", ".join(f"{variable}={level}" for variable, level in given.items())
    return " | ".join(part for part in (slopes, *differences, levels) if part)


def find_term(name: str, terms: list[Term]) -> tuple[Term, int]:
    """The term of this name, and the sign that this way of writing it gives."""
    own_name_first = sorted(terms, key=lambda term: term.name != name)
    for term in own_name_first:
        for spelling, sign in term.spellings():
            if spelling == name:
                return term, sign
    raise not_found("term", name, [term.name for term in terms])
