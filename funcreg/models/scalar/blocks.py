"""The random coefficients of a scalar regression, in blocks that each have one scale."""

from dataclasses import dataclass

import numpy as np

from funcreg.models.estimate import stride_for
from funcreg.numerics.domains import Domain
from funcreg.numerics.linear import chunks, split_columns

N_WINDOWS = 12
WINDOW_LOG_SD = 2.0  # of a window's step size about tau
FACTORISING_BUDGET = 5e8  # operations, for all draws together
JITTER = 1e-13  # on a unit diagonal, so that rounding cannot make a covariance indefinite
FIELD_JITTER = 1e-9  # the variance that stan/glm.stan and stan/shaped.stan add to each direction of a coupled field


@dataclass(frozen=True)
class Blocks:
    """Columns are the steps of each field's walk, field after field. F_b is the columns of block b in some rows F."""

    sizes: list[int]  # the columns of each block, in order
    loading: np.ndarray  # blocks x (taus + windows): log scale = loading @ [log tau, window]
    n_tau: int

    @staticmethod
    def of(domains: list[Domain], is_local: bool) -> "Blocks":
        by_tau = [domain.window_sizes(N_WINDOWS if is_local else 1) for domain in domains]
        n_windows = sum(map(len, by_tau)) if is_local else 0
        sizes = [size for own in by_tau for size in own]
        on_tau = np.repeat(np.eye(len(by_tau)), [len(own) for own in by_tau], axis=0)
        on_window = WINDOW_LOG_SD * np.eye(len(sizes), n_windows)
        return Blocks(sizes, np.c_[on_tau, on_window], n_tau=len(by_tau))

    @property
    def n_windows(self) -> int:
        return self.loading.shape[1] - self.n_tau

    @property
    def is_coupled(self) -> bool:
        """With several scales, no one rotation makes the directions independent at all their values."""
        return len(self.sizes) > 1

    def scales_data(self) -> dict[str, object]:
        """How Stan's parameters make up each block's scale."""
        return {"n_blocks": len(self.sizes), "n_tau": self.n_tau, "n_windows": self.n_windows, "loading": self.loading}

    def field_data(self, directions: np.ndarray, score: np.ndarray) -> dict[str, object]:
        """For the field of stan/glm.stan and stan/shaped.stan, which is `directions` times the steps."""
        return self.scales_data() | {
            "n_directions": len(directions),
            "coupled": self.is_coupled,
            "gram": self.grams(directions) if self.is_coupled else self.powers(directions),
            "score": score,
        }

    def steps_given_field(
        self, directions: np.ndarray, draws: dict[str, np.ndarray], rng: np.random.Generator
    ) -> np.ndarray:
        """Draws x steps, one for each of Stan's draws of that field and its scales."""
        jitter_sd = np.full(len(draws["field"]), FIELD_JITTER**0.5)
        return draw_steps(directions, self.sizes, self.scales(draws), draws["field"], jitter_sd, rng)

    def grams(self, rows: np.ndarray) -> np.ndarray:
        """F_b F_b', flattened: directions^2 x blocks."""
        return block_grams(rows, self.sizes).reshape(len(self.sizes), -1).T

    def powers(self, rows: np.ndarray) -> np.ndarray:
        """The diagonal of F_b F_b': directions x blocks."""
        return np.column_stack([(part**2).sum(1) for part in split_columns(rows, self.sizes)])

    def scales(self, draws: dict[str, np.ndarray]) -> np.ndarray:
        """Draws x blocks."""
        return np.exp(np.hstack([draws["log_tau"][:, : self.n_tau], draws["window"]]) @ self.loading.T)


def block_grams(rows: np.ndarray, sizes: list[int]) -> np.ndarray:
    """F_b F_b': blocks x directions x directions."""
    return np.array([part @ part.T for part in split_columns(rows, sizes)])


def draw_steps(
    rows: np.ndarray,
    sizes: list[int],
    scales: np.ndarray,
    observed: np.ndarray,
    noise_sd: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Exact draws of u, given that u_b ~ Normal(0, scale_b^2) and that rows @ u + noise = observed.

    Matheron's rule corrects a draw from the prior:  u + D F' (F D F' + noise^2 I)^-1 (observed - F u - e).
    `scales` is draws x blocks, and `observed` draws x directions.
    """
    n_directions, n_steps = rows.shape
    stride = stride_for(n_directions**3, FACTORISING_BUDGET)
    scales = scales[::stride]
    noise_sd = noise_sd[::stride]
    observed = observed.reshape(len(scales), stride, n_directions)
    grams = block_grams(rows, sizes)
    steps = np.empty((len(scales), stride, n_steps))
    for held in chunks(len(scales), n_directions**2 + stride * n_steps):
        sd = np.repeat(scales[held], sizes, axis=1)[:, None]
        noise = noise_sd[held, None, None]
        prior = sd * rng.standard_normal(steps[held].shape)
        misfit = observed[held] - np.tensordot(prior, rows.T, 1)
        misfit -= noise * rng.standard_normal(misfit.shape)
        covariance, balance = balanced(np.tensordot(scales[held] ** 2, grams, 1) + noise**2 * np.eye(n_directions))
        pull = np.linalg.solve(covariance, (misfit * balance[:, None]).mT).mT * balance[:, None]
        steps[held] = prior + sd**2 * np.tensordot(pull, rows, 1)
    return steps.reshape(-1, n_steps)


def balanced(covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Covariances scaled to a unit diagonal, since theirs spans many powers of ten; and the factors that did it."""
    balance = np.diagonal(covariances, axis1=1, axis2=2) ** -0.5
    return covariances * balance[:, :, None] * balance[:, None] + JITTER * np.eye(balance.shape[1]), balance


def whitening(covariance: np.ndarray, further_jitter: float = 0) -> np.ndarray:
    """R, with R'R the inverse of a covariance. That stays positive definite where scales span many powers of ten."""
    (scaled,), (balance,) = balanced(covariance[None])
    return np.linalg.inv(np.linalg.cholesky(scaled + further_jitter * np.eye(len(scaled)))) * balance
