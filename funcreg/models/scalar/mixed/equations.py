"""Henderson's mixed model equations of  response = S a + Z b[level] + noise,  with normal priors on a and b.

The largest grouping has the columns Z, and is eliminated level by level. S holds all the other columns.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.models.scalar.mixed.scales import Information
from funcreg.numerics.linear import members

JITTER = 1e-12  # of the diagonal, so that rounding cannot make a precision indefinite


@dataclass(frozen=True, kw_only=True)
class Design:
    shared: np.ndarray  # S: rows x shared columns
    own: np.ndarray  # Z: rows x own columns
    level: np.ndarray  # rows

    @cached_property
    def members(self) -> list[np.ndarray]:
        return members(self.level)

    def products(self, response: np.ndarray, weights: np.ndarray) -> "Products":
        root = np.sqrt(weights)[:, None]
        shared = root * np.c_[self.shared, response]
        own = root * self.own
        return Products(
            shared=shared.T @ shared,
            across=np.array([own[rows].T @ shared[rows] for rows in self.members]),
            own=np.array([own[rows].T @ own[rows] for rows in self.members]),
        )


@dataclass(frozen=True, kw_only=True)
class Products:
    """Weighted by the rows' precision. The response stands last among the shared columns."""

    shared: np.ndarray  # (shared + 1) x (shared + 1)
    across: np.ndarray  # levels x own x (shared + 1)
    own: np.ndarray  # levels x own x own

    def times(self, factor: float) -> "Products":
        return Products(shared=factor * self.shared, across=factor * self.across, own=factor * self.own)


class Solution:
    """The posterior of a, and of u = b / own_sd, given the prior precision of a."""

    def __init__(self, products: Products, prior_precision: np.ndarray, own_sd: np.ndarray) -> None:
        from scipy.linalg import cho_solve, cholesky

        # For each level, R R' = I + sd Z'WZ sd, and then  R'u | a ~ Normal(pull [-a, 1], I).
        own_precision = np.eye(len(own_sd)) + products.own * np.outer(own_sd, own_sd)
        self._own_inverse = np.linalg.inv(np.linalg.cholesky(own_precision))
        self._pull = (self._own_inverse * own_sd) @ products.across
        self._own_sd = own_sd
        stacked = self._pull.reshape(-1, len(products.shared))
        self.remaining = products.shared - stacked.T @ stacked  # the shared products, with b integrated out
        precision = self.remaining[:-1, :-1] + prior_precision
        precision += JITTER * np.diag(np.diag(products.shared)[:-1] + np.diag(prior_precision))
        self._root = cholesky(precision, lower=True, check_finite=False)
        self.shared_mean = cho_solve((self._root, True), self.remaining[:-1, -1], check_finite=False)

    @cached_property
    def own_mean(self) -> np.ndarray:
        """Of u: levels x own."""
        return np.einsum("lji,lj->li", self._own_inverse, self._pull @ np.r_[-self.shared_mean, 1])

    def draws(self, n_draws: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Of a, draws x shared; and of b, draws x levels x own."""
        from scipy.linalg import solve_triangular

        noise = rng.standard_normal((len(self._root), n_draws))
        shared = self.shared_mean[:, None] + solve_triangular(self._root, noise, trans="T", lower=True)
        rotated = self._pull @ np.vstack([-shared, np.ones(n_draws)])
        own = self._own_inverse.mT @ (rotated + rng.standard_normal(rotated.shape))
        return shared.T, self._own_sd * own.transpose(2, 0, 1)

    def fitted(self, design: Design) -> tuple[np.ndarray, np.ndarray]:
        """Each row's posterior mean and variance of S a + Z b."""
        own = design.own * self._own_sd
        mean = design.shared @ self.shared_mean + (own * self.own_mean[design.level]).sum(1)
        through_shared = design.shared @ self._shared_spread
        variance = np.empty(len(own))
        for rows, inverse, spread in zip(design.members, self._own_inverse, self._own_spread):
            variance[rows] = ((own[rows] @ inverse.T) ** 2).sum(1)
            through_shared[rows] -= own[rows] @ spread
        return mean, variance + (through_shared**2).sum(1)

    def shared_determined(self, columns: np.ndarray, sd: np.ndarray) -> np.ndarray:
        """I - Cov(a / sd) within each row of `columns`, which is levels x some: levels x some x some."""
        spread = self._shared_spread[columns] / sd[columns][..., None]
        return np.eye(columns.shape[1]) - spread @ spread.mT

    def own_determined(self, columns: np.ndarray) -> np.ndarray:
        """I - Cov(u) within each level, for some own columns: levels x some x some."""
        spread = self._own_spread[:, columns]
        return self._determined_given_shared(columns) - spread @ spread.mT

    def shared_information(self, columns: np.ndarray, sd: np.ndarray) -> Information:
        (determined,) = self.shared_determined(columns[None], sd)
        return Information(
            squares=((self.shared_mean[columns] / sd[columns]) ** 2).sum(),
            determined=np.trace(determined),
            concentration=(determined**2).sum(),
        )

    def own_information(self, columns: np.ndarray) -> Information:
        """Over all levels, L = D - U U', where D has a block for each level and U is the spread that a adds."""
        D = self._determined_given_shared(columns)
        U = self._own_spread[:, columns]
        stacked = U.reshape(-1, U.shape[2])
        gram = stacked @ stacked.T if len(stacked) < stacked.shape[1] else stacked.T @ stacked
        return Information(
            squares=(self.own_mean[:, columns] ** 2).sum(),
            determined=np.einsum("lii->", D) - (U**2).sum(),
            concentration=(D**2).sum() - 2 * (U * (D @ U)).sum() + (gram**2).sum(),
        )

    def _determined_given_shared(self, columns: np.ndarray) -> np.ndarray:
        inverse = self._own_inverse[:, :, columns]
        return np.eye(len(columns)) - inverse.mT @ inverse

    @cached_property
    def _shared_spread(self) -> np.ndarray:
        """A root of the covariance of a: shared x shared."""
        from scipy.linalg import solve_triangular

        return solve_triangular(self._root, np.eye(len(self._root)), lower=True, check_finite=False).T

    @cached_property
    def _own_spread(self) -> np.ndarray:
        """How u falls with each column of that root: levels x own x shared."""
        on_shared = self._own_inverse.mT @ self._pull[:, :, :-1]
        n_shared = len(self._root)
        return (on_shared.reshape(-1, n_shared) @ self._shared_spread).reshape(on_shared.shape)
