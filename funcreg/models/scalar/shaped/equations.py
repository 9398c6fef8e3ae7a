"""The mixed model's equations, for several linear predictors and a likelihood's shape."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from funcreg.families.shaped import Derivatives, ShapePrior
from funcreg.models.scalar.mixed.equations import Design, Products
from funcreg.models.scalar.mixed.layout import Layout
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
    """The columns of a layout on the training rows, in every free linear predictor."""

    layout: Layout
    rows: Rows

    @cached_property
    def design(self) -> Design:
        return self.layout.design(self.rows)

    def eta(self, shared: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Rows x free x draws, from draws x shared and draws x levels x own."""
        design = self.design
        n_rows, n_own = design.own.shape
        size = self.layout.n_free * len(shared)
        eta = design.shared @ shared[:, self.layout.n_shape :].T.reshape(-1, size)
        by_level = own.transpose(1, 2, 0).reshape(own.shape[1], n_own, size)
        for column in range(n_own):
            eta += design.own[:, [column]] * by_level[design.level, column]
        return eta.reshape(n_rows, self.layout.n_free, -1)

    def products(self, sites: Sites) -> Products:
        """The quadratic of the sites, carried over from the linear predictors to the coefficients."""
        from scipy.sparse import csr_array

        S = self.design.shared
        Z = self.design.own
        n_rows, n_own = Z.shape
        n_levels = len(self.design.members)
        n_free = self.layout.n_free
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
