"""The mixed model's equations, for several linear predictors and a likelihood's shape.

The shared coefficients are the shape's, and then each shared column's in every free linear predictor. The own ones
are each own column's in every free linear predictor.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from funcreg.families.shaped import Derivatives, ShapePrior
from funcreg.models.scalar.mixed.equations import Design, Products, Solution
from funcreg.models.scalar.mixed.layout import Layout
from funcreg.models.scalar.mixed.scales import Information
from funcreg.models.scalar.predictors import Rows


@dataclass(frozen=True, kw_only=True)
class Sites:
    """The log likelihood as a quadratic in the free linear predictors and the standardised shape.

    A pull is its slope at zero.
    """

    information: np.ndarray  # rows x free x free
    across: np.ndarray  # rows x free x shape
    pull: np.ndarray  # rows x free
    shape_information: np.ndarray  # shape x shape
    shape_pull: np.ndarray  # shape

    @staticmethod
    def about(eta: np.ndarray, z: np.ndarray, found: Derivatives, contrasts: np.ndarray, prior: ShapePrior) -> "Sites":
        """From the derivatives at `eta`, which is rows x free, and at the standardised shape `z`."""
        information = contrasts @ found.information @ contrasts.T
        across = contrasts @ found.across @ prior.root
        shape_information = prior.root.T @ found.shape_information @ prior.root
        return Sites(
            information=information,
            across=across,
            pull=found.slope @ contrasts.T + np.einsum("ikl,il->ik", information, eta) + across @ z,
            shape_information=shape_information,
            shape_pull=found.shape_slope @ prior.root + shape_information @ z + np.einsum("iks,ik->s", across, eta),
        )


@dataclass(frozen=True, kw_only=True)
class Equations:
    layout: Layout
    rows: Rows
    n_free: int
    n_shape: int

    @cached_property
    def design(self) -> Design:
        return self.layout.design(self.rows)

    @property
    def n_fixed(self) -> int:
        """The shared coefficients before the fields'."""
        return self.n_shape + len(self.layout.fixed_sd) * self.n_free

    @property
    def n_population(self) -> int:
        return self.n_shape + self.layout.n_population * self.n_free

    def own_places(self, columns: np.ndarray) -> np.ndarray:
        """Of the coefficients of these columns: with a last axis for the free linear predictors."""
        return columns[..., None] * self.n_free + np.arange(self.n_free)

    def shared_places(self, columns: np.ndarray) -> np.ndarray:
        return self.n_shape + self.own_places(columns)

    def prior_sds(self, sds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the shared coefficients, and of the own ones."""
        shared, own = self.layout.prior_sds(sds)
        return np.r_[np.ones(self.n_shape), shared.repeat(self.n_free)], own.repeat(self.n_free)

    def eta(self, shared: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Rows x free x draws, from draws x shared and draws x levels x own."""
        design = self.design
        n_rows, n_own = design.own.shape
        size = self.n_free * len(shared)
        eta = design.shared @ shared[:, self.n_shape :].T.reshape(-1, size)
        by_level = own.transpose(1, 2, 0).reshape(own.shape[1], n_own, size)
        for column in range(n_own):
            eta += design.own[:, [column]] * by_level[design.level, column]
        return eta.reshape(n_rows, self.n_free, -1)

    def products(self, sites: Sites) -> Products:
        from scipy.sparse import csr_array

        S = self.design.shared
        Z = self.design.own
        n_rows, n_own = Z.shape
        n_levels = len(self.design.members)
        n_free = self.n_free
        places = (np.arange(n_rows).repeat(n_own), (self.design.level[:, None] * n_own + np.arange(n_own)).ravel())
        by_level = csr_array((Z.ravel(), places), shape=(n_rows, n_levels * n_own)).T

        def times_columns(values: np.ndarray) -> np.ndarray:
            """The shared columns', and then each level's own."""
            return np.vstack([S.T @ values, by_level @ values])

        both = np.c_[S, Z]
        inner = np.empty((S.shape[1] + n_levels * n_own, n_free, both.shape[1], n_free))
        for first, second in combinations_with_replacement(range(n_free), 2):
            weighted = times_columns(sites.information[:, first, second, None] * both)
            inner[:, first, :, second] = inner[:, second, :, first] = weighted
        inner = inner.reshape(len(inner) * n_free, -1)
        outer = times_columns(np.dstack([sites.across, sites.pull]).reshape(n_rows, -1)).reshape(len(inner), -1)

        n_weights = S.shape[1] * n_free
        whole = np.c_[outer[:, :-1], inner[:, :n_weights], outer[:, -1]]
        of_shape = np.c_[sites.shape_information, outer[:n_weights, :-1].T, sites.shape_pull]
        shared = np.vstack([of_shape, whole[:n_weights]])
        return Products(
            shared=np.vstack([shared, np.r_[shared[:, -1], 0]]),
            across=whole[n_weights:].reshape(n_levels, n_own * n_free, whole.shape[1]),
            own=inner[n_weights:, n_weights:].reshape(n_levels, n_own * n_free, n_own * n_free),
        )

    def solve(self, products: Products, sds: np.ndarray) -> Solution:
        shared_sd, own_sd = self.prior_sds(sds)
        return Solution(products, np.diag(shared_sd**-2.0), own_sd)

    def information(self, solution: Solution, sds: np.ndarray) -> list[Information]:
        """On each of the scales, which all linear predictors share."""
        shared_sd, _ = self.prior_sds(sds)
        of_fields, of_lesser = self.layout.places

        def on_shared(columns: np.ndarray) -> Information:
            return solution.shared_information(self.shared_places(columns).ravel(), shared_sd)

        found = [on_shared(columns) for columns in of_fields]
        for number, terms in enumerate(self.layout.groupings):
            for part in terms.parts:
                if number == self.layout.largest:
                    found.append(solution.own_information(self.own_places(part.columns).ravel()))
                else:
                    found.append(on_shared(of_lesser[number][:, part.columns]))
        return found

    def standardised_effects(
        self, solution: Solution, sds: np.ndarray, number: int, columns: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """As in `Layout`, where a level counts once for each free linear predictor."""
        if number == self.layout.largest:
            places = self.own_places(columns).T
            means = [solution.own_mean[:, own] for own in places]
            return np.vstack(means), np.vstack([solution.own_determined(own) for own in places])
        shared_sd, _ = self.prior_sds(sds)
        places = self.shared_places(self.layout.places[1][number][:, columns]).mT.reshape(-1, len(columns))
        return (solution.shared_mean / shared_sd)[places], solution.shared_determined(places, shared_sd)
