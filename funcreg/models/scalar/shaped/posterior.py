"""The posterior of a regression for classes or times, and its predictions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from funcreg.engine.verdict import N_DRAWS
from funcreg.families.family import Shape, Spread
from funcreg.families.shaped import OutcomeFamily
from funcreg.formula.terms import Effect, Term, name_of
from funcreg.models.scalar.posterior import Coefficients, ScalarPosterior, log_mean_density
from funcreg.models.scalar.predictors import Rows
from funcreg.numerics.linear import chunks, even_probabilities

MOST_PAIRED_CLASSES = 6  # with more, their pairs are too many to read
OF_PAIRS = " (pairs of classes)"  # ends the name of their family


@dataclass(frozen=True, kw_only=True)
class OutcomePosterior(ScalarPosterior):
    """`coefficients` are the first eta's. Only unordered classes have `others`: one eta for each."""

    family: OutcomeFamily
    others: list[Coefficients]
    shape: Shape

    @property
    def etas(self) -> list[Coefficients]:
        return [self.coefficients, *self.others]

    def of_eta(self, number: int) -> "OutcomePosterior":
        return replace(self, coefficients=self.etas[number], others=[])

    def for_each_class(self, terms: list[Term], response: str) -> list[Term]:
        """The terms as they are reported. The curves of all classes share a band, and so do those of all pairs."""
        if not self.others:
            return terms
        classes = self.family.classes
        pairs = list(combinations(classes, 2)) if len(classes) <= MOST_PAIRED_CLASSES else []
        reported = []
        for term in terms:
            reported += [_of_class(term, response, label) for label in classes]
            reported += [_of_pair(term, Effect(response, high=high, low=low)) for low, high in pairs]
        return reported

    def is_pair(self, term: Term) -> bool:
        return bool(self.others) and term.family.endswith(OF_PAIRS)

    def without_class(self, term: Term) -> tuple[Term, int]:
        """The plain term, with the number of this one's eta; for a pair, that of its first class."""
        if not self.others:
            return term, 0
        if self.is_pair(term):
            *effects, difference = term.effects
            family = term.family.removesuffix(OF_PAIRS)
            plain = replace(term, name=name_of(effects, {}), family=family, effects=tuple(effects))
            return plain, self.family.classes.index(str(difference.high))
        *given, (response, label) = term.given.items()
        name = term.name.removesuffix(f" | {response}={label}")
        return replace(term, name=name, given=dict(given)), self.family.classes.index(label)

    def spreads(self, rows: Rows, gap_variance: np.ndarray) -> Iterator[tuple[slice, Spread]]:
        """For some rows at a time. `gap_variance` is rows, or etas x rows."""
        from scipy.special import ndtri

        # One set of normal scores for every row, so that a prediction does not depend on the rows beside it.
        evenly_spread = np.tile(ndtri(even_probabilities(N_DRAWS)), (len(self.etas), 1, 1))
        scores = np.random.default_rng(0).permuted(evenly_spread, axis=2)
        for part in chunks(len(rows.offset), N_DRAWS * len(self.etas)):
            eta = np.array([own.eta(rows, part) for own in self.etas])
            variance = gap_variance[..., part, None] + self.coefficients.variance_of_new_levels(rows, part)
            yield part, Spread(eta=eta, sd=np.sqrt(variance), scores=scores, shape=self.shape)

    def predict(
        self, rows: Rows, gap_variance: np.ndarray, level: float, y: np.ndarray | None = None
    ) -> dict[str, np.ndarray]:
        """The family's own columns; with `y`, its log density too."""
        parts = []
        for part, spread in self.spreads(rows, gap_variance):
            predicted = self.family.predict(spread, level)
            further = dict(predicted.further)
            columns = {"predicted": further.pop("predicted")} if "predicted" in further else {}
            columns |= {self.family.predicted_name: predicted.mean, "lower": predicted.lower, "upper": predicted.upper}
            if y is not None:
                densities = self.family.new_log_density(y[part, None], spread)
                further["log_density"] = log_mean_density(densities)
            parts.append(columns | further)
        return {name: np.concatenate([columns[name] for columns in parts]) for name in parts[0]}

    def _beta(self, term: Term) -> np.ndarray:
        plain, number = self.without_class(term)
        draws = ScalarPosterior._beta(self.of_eta(number), plain)
        if self.is_pair(term):
            low = self.family.classes.index(str(term.effects[-1].low))
            return draws - ScalarPosterior._beta(self.of_eta(low), plain)
        return draws


def _of_class(term: Term, response: str, label: str) -> Term:
    return replace(term, name=f"{term.name} | {response}={label}", given=term.given | {response: label})


def _of_pair(term: Term, difference: Effect) -> Term:
    effects = (*(term.effects or [Effect(term.name)]), difference)
    return Term(name=name_of(effects, {}), kind=term.kind, family=term.family + OF_PAIRS, effects=effects)
