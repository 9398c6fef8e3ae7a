"""What each level of a grouping has of its own: an intercept, and a slope for all that varies within the levels."""

from dataclasses import dataclass

import numpy as np

from funcreg.models.scalar.effects import EffectColumns
from funcreg.models.scalar.levels import UNKNOWN_LEVEL, Levels
from funcreg.models.scalar.mixed.scales import Scale
from funcreg.models.scalar.model import Regression
from funcreg.models.scalar.shapes import leading_shapes
from funcreg.numerics.linear import RANK_TOLERANCE, means_by, row_length

VARYING = 0.03  # of a predictor's spread: with less of it within the levels, an intercept does a slope's work
# A level's own curve has up to so many shapes. They fall into sets, from smooth to rough, that each have a scale.
MOST_SHAPES = 24
FEWEST_SHAPES = 2
SET_STARTS = (4, 11)
# The shapes of all levels together. The largest grouping costs memory for these, and any other their cube in time.
MOST_IN_THE_LARGEST = 5000
MOST_IN_ANOTHER = 400


@dataclass(frozen=True, kw_only=True)
class Part:
    """Columns that share a scale."""

    name: str  # of that scale
    term: str | None  # None for the intercept
    is_curve: bool
    columns: np.ndarray


@dataclass(frozen=True, kw_only=True)
class RandomTerms:
    levels: Levels
    level: np.ndarray  # rows: one with no label has a level to itself, after the labelled ones
    columns: EffectColumns
    parts: list[Part]

    @property
    def n_levels(self) -> int:
        return int(self.level.max()) + 1

    @property
    def n_columns(self) -> int:
        return len(self.columns.constant)

    @property
    def size(self) -> int:
        return self.n_levels * self.n_columns

    def curve_columns(self) -> list[np.ndarray]:
        """For each field in which the levels have a curve of their own."""
        fields = dict.fromkeys(part.name for part in self.parts if part.is_curve)
        return [np.concatenate([part.columns for part in self.parts if part.name == name]) for name in fields]

    def scales(self, unit: float) -> list[Scale]:
        """Of each part, with its default prior."""
        return [Scale.of_variation(part.name, unit, may_be_zero=part.term is not None) for part in self.parts]

    def in_words(self) -> str:
        slopes = {part.term: part.is_curve for part in self.parts if part.term}
        owned = [f"a {'coefficient curve' if is_curve else 'slope'} for {term}" for term, is_curve in slopes.items()]
        listed = " and ".join(["a random intercept", *owned])
        return f"Each of the {self.n_levels:,} levels of '{self.levels.name}' had {listed}."


def random_terms_of(regression: Regression, n_etas: int = 1) -> list[RandomTerms]:
    """A level has these terms in each of `n_etas` linear predictors."""
    numbers = range(len(regression.predictors.groupings))
    whole = [_terms(regression, number, MOST_IN_THE_LARGEST // n_etas**2) for number in numbers]
    largest = largest_of(whole)
    most = MOST_IN_ANOTHER // n_etas
    return [whole[number] if number == largest else _terms(regression, number, most) for number in numbers]


def largest_of(groupings: list[RandomTerms]) -> int | None:
    return max(range(len(groupings)), key=lambda number: groupings[number].size, default=None)


def _terms(regression: Regression, number: int, most_in_all: int) -> RandomTerms:
    """Slopes are centred, and scaled so that a scale is how far it moves a typical row."""
    rows = regression.rows
    predictors = regression.predictors
    levels = predictors.groupings[number]
    level = rows.levels[number].copy()
    is_unlabelled = level == UNKNOWN_LEVEL
    level[is_unlabelled] = len(levels.labels) + np.arange(is_unlabelled.sum())

    name = "subject_sd" if number == 0 else f"group_sd[{levels.name}]"
    parts = [Part(name=name, term=None, is_curve=False, columns=np.array([0]))]
    sources = [rows.fixed, *rows.observations]
    placed = []  # for each further part, the number of its source and the weights on that source's columns

    def add(term: str, source: int, weights: np.ndarray) -> None:
        columns = parts[-1].columns[-1] + 1 + np.arange(weights.shape[1])
        parts.append(Part(name=f"slope_sd[{levels.name}: {term}]", term=term, is_curve=source > 0, columns=columns))
        placed.append((source, weights))

    owners = np.array(predictors.coding.owners())
    varies = np.array([_varies_within(level, column[:, None]) for column in rows.fixed.T], bool)
    for term in dict.fromkeys(owners[varies].tolist()):
        is_own = varies & (owners == term)
        add(term, 0, np.eye(len(owners))[:, is_own] / (rows.fixed[:, is_own].std(0) * np.sqrt(is_own.sum())))

    fields = [
        (source, field) for source, field in enumerate(predictors.fields, 1) if _varies_within(level, sources[source])
    ]
    for source, field in fields:
        centred = sources[source] - sources[source].mean(0)
        n_shapes = int(np.clip(most_in_all // ((level.max() + 1) * len(fields)), FEWEST_SHAPES, MOST_SHAPES))
        shapes = leading_shapes(field, centred, n_shapes)
        sets = [own for own in np.split(shapes, SET_STARTS, axis=1) if own.size]
        for own in sets:
            add(field.name, source, own / (row_length(centred @ own) * np.sqrt(len(sets))))
    return RandomTerms(levels=levels, level=level, columns=_columns(sources, parts, placed), parts=parts)


def _varies_within(level: np.ndarray, values: np.ndarray) -> bool:
    within = row_length(values - means_by(level, values)[level])
    return within > max(VARYING * row_length(values - values.mean(0)), RANK_TOLERANCE * row_length(values))


def _columns(sources: list[np.ndarray], parts: list[Part], placed: list[tuple[int, np.ndarray]]) -> EffectColumns:
    n_columns = parts[-1].columns[-1] + 1
    on_sources = [np.zeros((source.shape[1], n_columns)) for source in sources]
    for part, (source, weights) in zip(parts[1:], placed):
        on_sources[source][:, part.columns] = weights
    constant = np.eye(n_columns)[0] - sum(source.mean(0) @ own for source, own in zip(sources, on_sources))
    return EffectColumns(constant=constant, on_fixed=on_sources[0], on_fields=on_sources[1:])
