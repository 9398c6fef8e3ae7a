"""Where each term of a mixed model stands among the columns of its equations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.models.scalar.columns import Columns
from funcreg.models.scalar.mixed.equations import Design, Solution
from funcreg.models.scalar.mixed.random_terms import RandomTerms, largest_of
from funcreg.models.scalar.mixed.scales import Information
from funcreg.models.scalar.predictors import Rows
from funcreg.numerics.domains import Domain, Image
from funcreg.numerics.linear import RANK_TOLERANCE, split_columns

MOST_DIRECTIONS = 300  # of a field; weaker ones keep their prior


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The shared columns are the fixed ones, each field's directions, and then each lesser grouping, level by level.

    Lists of `sds` hold the scale of each field, and then of each part of each grouping.
    """

    columns: Columns
    fixed_sd: np.ndarray  # fixed columns: of their prior
    directions: list[np.ndarray]  # for each field: directions x steps, orthonormal
    groupings: list[RandomTerms]

    @cached_property
    def largest(self) -> int | None:
        return largest_of(self.groupings)

    @property
    def n_population(self) -> int:
        return len(self.fixed_sd) + sum(map(len, self.directions))

    @cached_property
    def places(self) -> tuple[list[np.ndarray], dict[int, np.ndarray]]:
        """Among the shared columns: those of each field, and the levels x columns of each lesser grouping."""
        lesser = {number: terms for number, terms in enumerate(self.groupings) if number != self.largest}
        sizes = [len(self.fixed_sd), *map(len, self.directions), *(terms.size for terms in lesser.values())]
        _, *spans = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
        n_fields = len(self.directions)
        by_level = [span.reshape(terms.n_levels, -1) for span, terms in zip(spans[n_fields:], lesser.values())]
        return spans[:n_fields], dict(zip(lesser, by_level))

    def design(self, rows: Rows) -> Design:
        n_rows = len(rows.offset)
        shared = [self.columns.fixed, *(walk @ own.T for walk, own in zip(self.columns.walks, self.directions))]
        for number in self.places[1]:
            terms = self.groupings[number]
            by_level = np.zeros((n_rows, terms.n_levels, terms.n_columns))
            by_level[np.arange(n_rows), terms.level] = terms.columns.of(rows)
            shared.append(by_level.reshape(n_rows, -1))
        if self.largest is None:
            return Design(shared=np.hstack(shared), own=np.empty((n_rows, 0)), level=np.zeros(n_rows, int))
        terms = self.groupings[self.largest]
        return Design(shared=np.hstack(shared), own=terms.columns.of(rows), level=terms.level)

    def column_sds(self, sds: np.ndarray) -> list[np.ndarray]:
        """For each grouping, draws x columns, from draws x scales."""
        _, *by_grouping = split_columns(sds, [len(self.directions), *(len(own.parts) for own in self.groupings)])
        return [
            np.repeat(own, [len(part.columns) for part in terms.parts], axis=1)
            for own, terms in zip(by_grouping, self.groupings)
        ]

    def prior_sds(self, sds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the shared columns, and of the own ones."""
        of_groupings = [own[0] for own in self.column_sds(sds[None])]
        of_fields = [np.full(len(own), sd) for own, sd in zip(self.directions, sds)]
        of_lesser = [np.tile(of_groupings[number], len(place)) for number, place in self.places[1].items()]
        own = np.empty(0) if self.largest is None else of_groupings[self.largest]
        return np.concatenate([self.fixed_sd, *of_fields, *of_lesser]), own

    def information(self, solution: Solution, sds: np.ndarray) -> list[Information]:
        """On each of the scales."""
        shared_sd, _ = self.prior_sds(sds)
        of_fields, of_lesser = self.places
        found = [solution.shared_information(columns, shared_sd) for columns in of_fields]
        for number, terms in enumerate(self.groupings):
            for part in terms.parts:
                if number == self.largest:
                    found.append(solution.own_information(part.columns))
                else:
                    found.append(solution.shared_information(of_lesser[number][:, part.columns].ravel(), shared_sd))
        return found

    def standardised_effects(
        self, solution: Solution, sds: np.ndarray, number: int, columns: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For some columns of one grouping: each level's mean of u, and its I - Cov(u)."""
        if number == self.largest:
            return solution.own_mean[:, columns], solution.own_determined(columns)
        shared_sd, _ = self.prior_sds(sds)
        places = self.places[1][number][:, columns]
        return (solution.shared_mean / shared_sd)[places], solution.shared_determined(places, shared_sd)


def strongest_directions(walk: np.ndarray, domain: Domain) -> np.ndarray:
    if isinstance(domain, Image) and len(walk) > walk.shape[1]:  # it has only the patterns that matter
        return np.eye(walk.shape[1])
    _, strength, directions = np.linalg.svd(walk, full_matrices=False)
    n_measured = max((strength > RANK_TOLERANCE * strength[0]).sum(), 1)
    return directions[: n_measured if isinstance(domain, Image) else min(n_measured, MOST_DIRECTIONS)]
