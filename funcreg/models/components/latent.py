"""Curves that were seen only in part, as a factor model in a few functions F, fitted by maximum likelihood.

    y = F (M x + B a + W b) + noise,   with standard normal a for each unit, and b for each curve

The algorithm is EM with parameter expansion: each round also fits, and folds back, the mean and covariance of a and b.
"""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.models.components.modes import eigen
from funcreg.numerics.linear import means_by, sums_by

MOST_ROUNDS = 300
LEAST_NOISE = 1e-6  # a variance, where the values have one of about 1
FIRST_NOISE = 0.3
LEAST_FIRST_VARIANCE = 1e-4  # a factor that starts at zero stays there


@dataclass(frozen=True, kw_only=True)
class Seen:
    """The curves' sufficient statistics. Each *set* of functions has its own points, and its own noise."""

    grams: np.ndarray  # curves x functions x functions: F'F over the points seen
    moments: np.ndarray  # curves x functions: F'y
    squares: np.ndarray  # curves x sets: y'y
    counts: np.ndarray  # curves x sets: the points seen
    in_set: np.ndarray  # functions x sets, 0 or 1
    penalty: np.ndarray  # functions x functions: a weak prior precision, for what no curve shows
    unit: np.ndarray  # curves
    effects: np.ndarray  # curves x columns: x
    unit_effects: np.ndarray  # units x columns: those of x that are constant in each unit

    def take(self, is_kept: np.ndarray) -> "Seen":
        units, unit = np.unique(self.unit[is_kept], return_inverse=True)
        return replace(
            self,
            grams=self.grams[is_kept],
            moments=self.moments[is_kept],
            squares=self.squares[is_kept],
            counts=self.counts[is_kept],
            unit=unit,
            effects=self.effects[is_kept],
            unit_effects=self.unit_effects[units],
        )


@dataclass(frozen=True, kw_only=True)
class Factors:
    mean: np.ndarray  # functions x columns: M
    between: np.ndarray  # functions x factors: B
    within: np.ndarray  # functions x factors: W
    noise: np.ndarray  # sets: variances

    @property
    def ranks(self) -> tuple[int, int]:
        return self.between.shape[1], self.within.shape[1]

    @property
    def n_free(self) -> int:
        """Coefficients, less those that only rotate the factors."""
        n_rotations = sum(rank * (rank - 1) // 2 for rank in self.ranks)
        return self.mean.size + self.between.size + self.within.size - n_rotations

    def cut_to(self, n_between: int, n_within: int) -> "Factors":
        """With only the largest factors."""
        between = _root(self.between @ self.between.T, n_between)
        return replace(self, between=between, within=_root(self.within @ self.within.T, n_within))


@dataclass(frozen=True, kw_only=True)
class Latents:
    """The distribution of a and b, given the curves. Given a too, b is normal about `within - pull (a - between)`."""

    between: np.ndarray  # units x factors: the mean of a
    between_covariance: np.ndarray  # units x factors x factors
    within: np.ndarray  # curves x factors: the mean of b
    within_covariance: np.ndarray  # curves x factors x factors, given a
    pull: np.ndarray  # curves x factors of b x factors of a
    log_likelihood: np.ndarray  # units


def first_guess(seen: Seen, ranks: tuple[int, int]) -> Factors:
    """From a shrunken fit to each curve alone."""
    precision = seen.grams + FIRST_NOISE * (seen.penalty + np.eye(len(seen.penalty)))
    own = np.linalg.solve(precision, seen.moments[:, :, None])[:, :, 0]
    mean = np.linalg.lstsq(seen.effects, own)[0].T
    own = own - seen.effects @ mean.T
    between = means_by(seen.unit, own)
    within = own - between[seen.unit]
    floor = LEAST_FIRST_VARIANCE * np.eye(len(mean))
    return Factors(
        mean=mean,
        between=_root(between.T @ between / len(between) + floor, ranks[0]),
        within=_root(within.T @ within / len(within) + floor, ranks[1]),
        noise=np.full(seen.counts.shape[1], FIRST_NOISE),
    )


def fitted(seen: Seen, factors: Factors, tolerance: float) -> Factors:
    """From these factors, until a round changes the log likelihood by less than `tolerance`."""
    latents = latents_of(seen, factors)
    for _ in range(MOST_ROUNDS):
        before = latents.log_likelihood.sum()
        factors = _maximised(seen, factors, latents)
        latents = latents_of(seen, factors)
        if abs(latents.log_likelihood.sum() - before) < tolerance:
            break
    return factors


def latents_of(seen: Seen, factors: Factors) -> Latents:
    """The E step. Each b is integrated out first, so that the cost is in proportion to the curves."""
    B = factors.between
    W = factors.within
    precision = seen.in_set @ (1 / factors.noise)
    G = seen.grams * precision
    mean = seen.effects @ factors.mean.T
    h = seen.moments * precision - times(G, mean)
    misfit = (seen.squares / factors.noise).sum(1) - (mean * (seen.moments * precision + h)).sum(1)

    within_covariance = np.linalg.inv(np.eye(W.shape[1]) + W.T @ G @ W)
    shared = W.T @ G @ B
    pull = within_covariance @ shared
    alone = times(within_covariance, h @ W)
    between_covariance = np.linalg.inv(np.eye(B.shape[1]) + sums_by(seen.unit, B.T @ G @ B - shared.mT @ pull))
    evidence = sums_by(seen.unit, h @ B - times(shared.mT, alone))
    between = times(between_covariance, evidence)

    of_curves = np.linalg.slogdet(within_covariance)[1] + (alone * (h @ W)).sum(1) - misfit
    of_curves -= seen.counts @ np.log(2 * np.pi * factors.noise)
    of_units = np.linalg.slogdet(between_covariance)[1] + (between * evidence).sum(1)
    return Latents(
        between=between,
        between_covariance=between_covariance,
        within=alone - times(pull, between[seen.unit]),
        within_covariance=within_covariance,
        pull=pull,
        log_likelihood=(sums_by(seen.unit, of_curves) + of_units) / 2,
    )


def _maximised(seen: Seen, factors: Factors, latents: Latents) -> Factors:
    """The M step: regress the curves on z = (x, a, b), with the expected z z'."""
    n_curves, n_functions = seen.moments.shape
    n_effects = seen.effects.shape[1]
    z = np.c_[seen.effects, latents.between[seen.unit], latents.within]
    n_columns = z.shape[1]
    of_a = latents.between_covariance[seen.unit]
    cross = -latents.pull @ of_a
    of_b = latents.within_covariance - cross @ latents.pull.mT
    products = z[:, :, None] * z[:, None]
    products[:, n_effects:, n_effects:] += np.block([[of_a, cross.mT], [cross, of_b]])

    # The normal equations of (M, B, W) are the sum over the curves of kron(z z', F'F).
    normal = products.reshape(n_curves, -1).T @ seen.grams.reshape(n_curves, -1)
    normal = normal.reshape(n_columns, n_columns, n_functions, n_functions).swapaxes(1, 2)
    normal = normal.reshape(n_columns * n_functions, -1)
    right = (z.T @ seen.moments).ravel()
    prior = np.kron(np.eye(n_columns), seen.penalty * (seen.in_set @ factors.noise))
    solution = np.linalg.solve(normal + prior, right)
    explained = (solution * (2 * right - normal @ solution)).reshape(n_columns, n_functions).sum(0) @ seen.in_set
    noise = (seen.squares.sum(0) - explained) / seen.counts.sum(0)
    loadings = solution.reshape(n_columns, n_functions).T
    M, B, W = np.split(loadings, [n_effects, n_effects + factors.ranks[0]], axis=1)

    a_fit, a_root = _expansion(seen.unit_effects, latents.between, latents.between_covariance)
    b_fit, b_root = _expansion(seen.effects, latents.within, of_b)
    shift = np.linalg.lstsq(seen.effects, a_fit[seen.unit] @ B.T + b_fit @ W.T)[0].T
    return Factors(mean=M + shift, between=B @ a_root, within=W @ b_root, noise=noise.clip(LEAST_NOISE))


def _expansion(effects: np.ndarray, means: np.ndarray, covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What the effects explain of some latents, and a root of the covariance of the rest."""
    explained = effects @ np.linalg.lstsq(effects, means)[0] if means.size else means
    rest = means - explained
    return explained, np.linalg.cholesky(rest.T @ rest / len(rest) + covariances.mean(0))


def times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Each matrix of a stack times its own vector."""
    return np.einsum("nij,nj->ni", matrices, vectors)


def _root(covariance: np.ndarray, rank: int) -> np.ndarray:
    variances, vectors = eigen(covariance)
    return vectors[:rank].T * np.sqrt(variances[:rank].clip(0))
