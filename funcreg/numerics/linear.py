"""Small pieces of linear algebra that the models share."""

from collections.abc import Iterator

import numpy as np

CHUNK_VALUES = 4_000_000  # 32 MB
TINY = 1e-300  # keeps a divisor from being zero
TINY_SD = 1e-150  # the same for one that will be squared
RANK_TOLERANCE = 1e-9  # relative to the largest: a singular value below it is rounding error


def chunks(n_rows: int, row_size: int) -> Iterator[slice]:
    """Slices of rows small enough that a temporary copy of one costs little memory."""
    step = max(1, CHUNK_VALUES // max(row_size, 1))
    return (slice(first, min(first + step, n_rows)) for first in range(0, n_rows, step))


def evenly(n_items: int, most: int) -> np.ndarray:
    """The positions of at most `most` evenly spread items."""
    return np.linspace(0, n_items - 1, min(n_items, most)).round().astype(int)


def members(codes: np.ndarray) -> list[np.ndarray]:
    """For codes 0, 1, ..., the positions that hold each."""
    return np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])


def first_of_each(codes: np.ndarray) -> np.ndarray:
    """For codes 0, 1, ..., the first position that holds each."""
    return np.unique(codes, return_index=True)[1]


def sums_by(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The sum of the rows of `values` for each code 0, 1, ..., all of which occur."""
    counts = np.bincount(codes)
    return np.add.reduceat(values[np.argsort(codes, kind="stable")], counts.cumsum() - counts, axis=0)


def means_by(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean of the rows of `values` for each code 0, 1, ..., all of which occur."""
    return (sums_by(codes, values).T / np.bincount(codes)).T


def moments_by(codes: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """left' right over the rows of each code: codes x left columns x right columns."""
    return np.array([left[rows].T @ right[rows] for rows in members(codes)])


def grams_by(codes: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return sums_by(codes, columns[:, :, None] * columns[:, None])


def inverse_root(covariances: np.ndarray) -> np.ndarray:
    """The symmetric root of the pseudo-inverse, of one matrix or of a stack."""
    variances, directions = np.linalg.eigh(covariances)
    is_kept = variances > RANK_TOLERANCE * variances.max(-1, keepdims=True)
    scales = np.where(is_kept, variances.clip(TINY) ** -0.5, 0)
    return directions * scales[..., None, :] @ directions.mT


def split_columns(matrix: np.ndarray, sizes: list[int]) -> list[np.ndarray]:
    """Views of neighbouring blocks of columns."""
    return np.split(matrix, np.cumsum(sizes)[:-1], axis=1)


def row_products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Every column of `left` times every column of `right`, the right one changing fastest."""
    return (left[:, :, None] * right[:, None, :]).reshape(max(len(left), len(right)), -1)


def column_space(matrix: np.ndarray, tolerance: float = RANK_TOLERANCE) -> np.ndarray:
    """An orthonormal basis of the columns."""
    basis, strength, _ = np.linalg.svd(matrix, full_matrices=False)
    return basis[:, strength > tolerance * strength.max(initial=0)]


def project_out(basis: np.ndarray, values: np.ndarray) -> np.ndarray:
    """What is left of the columns of `values` outside an orthonormal basis."""
    return values - basis @ (basis.T @ values)


def scatter_root(rows: np.ndarray) -> np.ndarray:
    """R with R'R = rows' rows, and no more rows than columns."""
    if len(rows) <= rows.shape[1]:
        return rows
    squares, directions = np.linalg.eigh(rows.T @ rows)
    return np.sqrt(squares.clip(0))[:, None] * directions.T


def root_mean_square(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def with_unit_channels(residuals: np.ndarray, rounding: np.ndarray) -> np.ndarray:
    """Curves x channels x points, each channel over its root mean square; or zero, if that is within its `rounding`."""
    size = np.sqrt((residuals**2).mean((0, 2)))
    return residuals / np.where(size > rounding, size, np.inf)[:, None]


def row_length(*matrices: np.ndarray) -> float:
    """The root mean square length of the rows of these matrices, side by side."""
    return float(np.sqrt(sum(np.einsum("ij,ij->", matrix, matrix) for matrix in matrices) / len(matrices[0])))


def tails(level: float) -> list[float]:
    """The two quantiles that bound a central interval."""
    return [(1 - level) / 2, (1 + level) / 2]


def of_unit_size(columns: np.ndarray) -> np.ndarray:
    """Each over its largest value, so that their units do not decide which count as independent."""
    return columns / np.abs(columns).max(0).clip(TINY)


def even_probabilities(n_draws: int) -> np.ndarray:
    """The midpoints of equal shares of 0 to 1. Quantiles at them reach a distribution's tails with few draws."""
    return (np.arange(n_draws) + 0.5) / n_draws
