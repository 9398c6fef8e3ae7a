"""The random coefficients of a scalar regression, in blocks that each have one scale."""

from dataclasses import dataclass

import numpy as np

from funcreg.engine.priors import Prior, parse_priors, with_defaults
from funcreg.errors import InputError
from funcreg.models.estimate import stride_for
from funcreg.models.scalar.fields import Field
from funcreg.numerics.linear import chunks

N_WINDOWS = 12
WINDOW_LOG_SD = 2.0


@dataclass(frozen=True)
class Blocks:
    """Columns are the steps of each field's walk, field after field, and then any subjects' effects."""

    sizes: list[int]  # the columns of each block, in order
    loading: np.ndarray  # blocks x (taus + windows): log scale = loading @ [log tau, window]
    n_tau: int

    @staticmethod
    def of(fields: list[Field], is_local: bool, n_subjects: int = 0) -> "Blocks":
        sizes, owners = list[int](), list[int]()
        for number, field in enumerate(fields):
            window = np.linspace(0, N_WINDOWS - 1e-9, len(field.t)).astype(int) * is_local
            counts = np.unique(window, return_counts=True)[1].tolist()
            sizes, owners = sizes + counts, owners + [number] * len(counts)
        n_windows = len(sizes) * is_local
        if n_subjects:
            sizes, owners = [*sizes, n_subjects], [*owners, len(fields)]
        n_tau = owners[-1] + 1
        return Blocks(sizes, np.c_[np.eye(n_tau)[owners], WINDOW_LOG_SD * np.eye(len(sizes), n_windows)], n_tau)

    @property
    def n_windows(self) -> int:
        return self.loading.shape[1] - self.n_tau

    def split(self, rows: np.ndarray) -> list[np.ndarray]:
        return np.split(rows, np.cumsum(self.sizes)[:-1], axis=1)

    def grams(self, rows: np.ndarray) -> np.ndarray:
        """F_b F_b', flattened: directions^2 x blocks."""
        return np.column_stack([(part @ part.T).ravel() for part in self.split(rows)])

    def powers(self, rows: np.ndarray) -> np.ndarray:
        """The diagonal of F_b F_b': directions x blocks."""
        return np.column_stack([(part**2).sum(1) for part in self.split(rows)])

    def scales(self, draws: dict[str, np.ndarray]) -> np.ndarray:
        """Draws x blocks."""
        return np.exp(np.hstack([draws["log_tau"][:, : self.n_tau], draws["window"]]) @ self.loading.T)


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
    size = len(rows)
    stride = stride_for(size**3, budget=5e8)
    scales, noise_sd = scales[::stride], noise_sd[::stride]
    grams = np.array([part @ part.T for part in np.split(rows, np.cumsum(sizes)[:-1], axis=1)])
    steps = np.empty((len(scales), stride, rows.shape[1]))
    for held in chunks(len(scales), size**2 + steps[0].size):
        sd, noise = np.repeat(scales[held], sizes, axis=1)[:, None], noise_sd[held, None, None]
        prior = sd * rng.standard_normal(steps[held].shape)
        misfit = observed.reshape(len(scales), stride, size)[held] - np.tensordot(prior, rows.T, 1)
        misfit -= noise * rng.standard_normal(misfit.shape)
        covariance, balance = balanced(np.tensordot(scales[held] ** 2, grams, 1) + noise**2 * np.eye(size))
        pull = np.linalg.solve(covariance, (misfit * balance[:, None]).mT).mT * balance[:, None]
        steps[held] = prior + sd**2 * np.tensordot(pull, rows, 1)
    return steps.reshape(-1, rows.shape[1])


def balanced(covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Covariances scaled to a unit diagonal, since theirs spans many powers of ten; and the factors that did it."""
    balance = np.diagonal(covariances, axis1=1, axis2=2) ** -0.5
    return covariances * balance[:, :, None] * balance[:, None] + 1e-13 * np.eye(balance.shape[1]), balance


def row_length(*matrices: np.ndarray) -> float:
    """The root mean square length of the rows of these matrices, side by side."""
    return float(np.sqrt(sum(np.einsum("ij,ij->", matrix, matrix) for matrix in matrices) / len(matrices[0])))


def refuse_uninformative(field: Field, remaining: np.ndarray, whole: np.ndarray) -> None:
    if not row_length(remaining) > 1e-11 * row_length(whole):
        raise InputError(
            f"The curves of '{field.function}' are identical, or are determined by the covariates, so they can "
            "predict nothing. Check the file, or take them out of the formula."
        )


def tau_names(fields: list[Field]) -> list[str]:
    return [f"tau[{field.name}]" for field in fields] if len(fields) > 1 else ["tau"]


def scalar_priors(written: tuple[str, ...], defaults: dict[str, Prior]) -> dict[str, Prior]:
    """The user's priors over the defaults. Where there are several fields, `tau` stands for them all."""
    chosen = parse_priors(written)
    if "tau" in chosen and "tau" not in defaults:
        chosen = dict.fromkeys((name for name in defaults if name.startswith("tau[")), chosen.pop("tau")) | chosen
    return with_defaults(chosen, defaults)
