"""Where each term of a mixed model stands among the columns of its equations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.models.scalar.columns import Columns
from funcreg.models.scalar.field_columns import FieldColumns
from funcreg.models.scalar.mixed.equations import Design, Products, Solution
from funcreg.models.scalar.mixed.random_terms import RandomTerms, largest_of
from funcreg.models.scalar.mixed.scales import Information
from funcreg.models.scalar.predictors import Rows
from funcreg.numerics.domains import Image
from funcreg.numerics.linear import RANK_TOLERANCE, split_columns

MOST_DIRECTIONS = 300  # of a field; weaker ones keep their prior


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The largest grouping has the own columns. The shared ones are the fixed columns, each field's directions, and
    then each lesser grouping, level by level.

    The shared coefficients are those of the likelihood's shape, and then each shared column's in every free linear
    predictor. The own ones are each own column's in every free linear predictor. With one linear predictor and no
    shape, coefficients and columns are the same.

    Arrays of `sds` hold the scale of each field, and then of each part of each grouping.
    """

    columns: Columns
    fixed_sd: np.ndarray  # fixed columns: of their prior
    directions: list[np.ndarray]  # for each field: directions x steps, orthonormal
    groupings: list[RandomTerms]
    n_free: int = 1  # linear predictors
    n_shape: int = 0  # the likelihood's own parameters, whose prior is standard normal

    @cached_property
    def largest(self) -> int | None:
        """The number of the grouping that has the own columns."""
        return largest_of(self.groupings)

    @property
    def n_fixed(self) -> int:
        """The shared coefficients before the fields'."""
        return self.n_shape + len(self.fixed_sd) * self.n_free

    @property
    def n_population(self) -> int:
        """The shared coefficients before the lesser groupings'."""
        return self.n_fixed + sum(map(len, self.directions)) * self.n_free

    @property
    def all_directions(self) -> np.ndarray:
        """Of all fields together: directions x steps."""
        from scipy.linalg import block_diag

        return block_diag(*self.directions)

    @cached_property
    def field_places(self) -> list[np.ndarray]:
        """Of each field's coefficients, among the shared ones."""
        ends = np.cumsum([len(own) * self.n_free for own in self.directions])
        return np.split(np.arange(self.n_fixed, self.n_population), ends[:-1])

    @cached_property
    def lesser_places(self) -> dict[int, np.ndarray]:
        """Of each lesser grouping's coefficients, by its number: levels x columns x free."""
        places = {}
        first = self.n_population
        for number, terms in enumerate(self.groupings):
            if number != self.largest:
                size = terms.size * self.n_free
                places[number] = np.arange(first, first + size).reshape(terms.n_levels, terms.n_columns, self.n_free)
                first += size
        return places

    def design(self, rows: Rows) -> Design:
        n_rows = len(rows.offset)
        shared = [self.columns.fixed, *(walk @ own.T for walk, own in zip(self.columns.walks, self.directions))]
        for number in self.lesser_places:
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
        """Of the shared coefficients, and of the own ones."""
        of_groupings = [own[0] for own in self.column_sds(sds[None])]
        of_fields = [np.full(len(own), sd) for own, sd in zip(self.directions, sds)]
        of_lesser = [np.tile(of_groupings[number], len(places)) for number, places in self.lesser_places.items()]
        shared = np.concatenate([self.fixed_sd, *of_fields, *of_lesser])
        own = np.empty(0) if self.largest is None else of_groupings[self.largest]
        return np.r_[np.ones(self.n_shape), shared.repeat(self.n_free)], own.repeat(self.n_free)

    def solve(self, products: Products, sds: np.ndarray) -> Solution:
        shared_sd, own_sd = self.prior_sds(sds)
        return Solution(products, np.diag(shared_sd**-2.0), own_sd)

    def population_products(self, solution: Solution, sds: np.ndarray) -> np.ndarray:
        """Of the population's coefficients and the response, with every grouping integrated out (Schur complement)."""
        products = solution.remaining
        lesser = slice(self.n_population, len(products) - 1)
        kept = np.r_[: self.n_population, len(products) - 1]
        shared_sd, _ = self.prior_sds(sds)
        across = products[lesser, kept]
        precision = products[lesser, lesser] + np.diag(shared_sd[lesser] ** -2.0)
        return products[np.ix_(kept, kept)] - across.T @ np.linalg.solve(precision, across)

    def information(self, solution: Solution, sds: np.ndarray) -> list[Information]:
        """On each of the scales, which all linear predictors share."""
        shared_sd, _ = self.prior_sds(sds)
        found = [solution.shared_information(places, shared_sd) for places in self.field_places]
        for number, terms in enumerate(self.groupings):
            for part in terms.parts:
                if number == self.largest:
                    found.append(solution.own_information(self._own_places(part.columns).ravel()))
                else:
                    places = self.lesser_places[number][:, part.columns]
                    found.append(solution.shared_information(places.ravel(), shared_sd))
        return found

    def standardised_effects(
        self, solution: Solution, sds: np.ndarray, number: int, columns: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For some columns of one grouping: each level's mean of u, and its I - Cov(u).

        A level counts once for each free linear predictor.
        """
        if number == self.largest:
            by_predictor = self._own_places(columns).T
            means = [solution.own_mean[:, places] for places in by_predictor]
            return np.vstack(means), np.vstack([solution.own_determined(places) for places in by_predictor])
        shared_sd, _ = self.prior_sds(sds)
        places = self.lesser_places[number][:, columns].mT.reshape(-1, len(columns))
        return (solution.shared_mean / shared_sd)[places], solution.shared_determined(places, shared_sd)

    def _own_places(self, columns: np.ndarray) -> np.ndarray:
        """Of the coefficients of these own columns: columns x free."""
        return columns[:, None] * self.n_free + np.arange(self.n_free)


def strongest_directions(field: FieldColumns, most: int = MOST_DIRECTIONS) -> np.ndarray:
    """Directions x steps, orthonormal. An image keeps all that are measured, since they are its patterns."""
    walk = field.walk
    is_image = isinstance(field.field.domain, Image)
    if is_image and len(walk) > walk.shape[1]:  # it has only the patterns that matter
        return np.eye(walk.shape[1])
    _, strength, directions = np.linalg.svd(walk, full_matrices=False)
    n_measured = max((strength > RANK_TOLERANCE * strength[0]).sum(), 1)
    return directions[: n_measured if is_image else min(n_measured, most)]
