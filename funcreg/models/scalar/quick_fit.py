"""A quick ridge regression that knows of no grouping, for the questions that come before the model."""

from dataclasses import dataclass

import numpy as np

from funcreg.families.family import Family, LinkFamily
from funcreg.models.scalar.fields import Field
from funcreg.numerics.linear import (
    RANK_TOLERANCE,
    TINY,
    column_space,
    of_unit_size,
    project_out,
    root_mean_square,
    row_length,
)

LOG_RATIOS = np.arange(-8, 24, 0.5)  # of the signal's variance to the noise's, in a typical row
MOST_DIRECTIONS = 80  # of a field
FREE_WIDTH = 1e6  # a prior sd, over that of the noise, which leaves a column as good as free
N_REWEIGHTINGS = 8
LONGEST_ETA_STEP = 2  # a longer one could overshoot for good
SETTLED = 0.05  # a typical step, in errors of a row
LEAST_WEIGHT = 1e-6
EXACT_FIT = 1e-12  # the share of the squares that is rounding error


@dataclass(frozen=True, kw_only=True)
class Ridge:
    """y ~ Normal(free columns, noise (I + ratio W W')), at the likeliest ratio and noise."""

    free: np.ndarray  # rows x columns, orthonormal
    directions: np.ndarray  # rows x directions: those of W, orthonormal
    shrinkage: np.ndarray  # directions: the share of each that is fitted
    ratio: float
    noise: float  # a variance

    @staticmethod
    def fit(y: np.ndarray, free: np.ndarray, walks: np.ndarray) -> "Ridge":
        free = column_space(of_unit_size(free))
        y = project_out(free, y)
        directions, strength, _ = np.linalg.svd(project_out(free, walks), full_matrices=False)
        is_real = strength > RANK_TOLERANCE * np.linalg.norm(walks)
        directions = directions[:, is_real]
        n_free = max(len(y) - free.shape[1], 1)
        variances = 1 + np.outer(np.exp(LOG_RATIOS), strength[is_real] ** 2)  # ratios x directions
        unreached = (project_out(directions, y) ** 2).sum() + EXACT_FIT * y @ y + TINY
        noises = (unreached + ((y @ directions) ** 2 / variances).sum(1)) / n_free
        best = np.argmin(n_free * np.log(noises) + np.log(variances).sum(1))
        return Ridge(
            free=free,
            directions=directions,
            shrinkage=1 - 1 / variances[best],
            ratio=np.exp(LOG_RATIOS[best]),
            noise=noises[best],
        )

    def residuals(self, y: np.ndarray) -> np.ndarray:
        y = project_out(self.free, y)
        return y - self.directions @ (self.shrinkage * (y @ self.directions))

    def t_of(self, column: np.ndarray, y: np.ndarray) -> float:
        """The t statistic that a further free column would have; zero if the free ones hold it already."""
        left = self.residuals(column)
        information = left @ column
        if information <= EXACT_FIT * column @ column:
            return 0.0
        return float(left @ y / np.sqrt(self.noise * information))


def held_out_errors(y: np.ndarray, free: np.ndarray, walks: np.ndarray, is_kept: np.ndarray) -> np.ndarray:
    """Each row's error under a ridge fit to the other kept rows, scaled to the size of the noise."""
    ratio = Ridge.fit(y[is_kept], free[is_kept], walks[is_kept]).ratio
    free = column_space(of_unit_size(free))
    y = project_out(free, y)
    columns = np.c_[FREE_WIDTH * free, np.sqrt(ratio) * walks]
    triangle = np.linalg.qr(np.vstack([columns[is_kept], np.eye(columns.shape[1])]))[1]
    white = np.linalg.solve(triangle.T, columns.T).T
    leverage = (white**2).sum(1)
    residuals = y - white @ (y[is_kept] @ white[is_kept])
    return residuals / np.sqrt(np.where(is_kept, 1 - leverage, 1 + leverage).clip(EXACT_FIT))


def lines_and_walks(fields: list[Field], observations: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The unpenalised columns of all fields, and the leading penalised ones."""
    lines = [A @ field.lines for field, A in zip(fields, observations)]
    walks = [leading_columns(field.domain.observe(A), MOST_DIRECTIONS) for field, A in zip(fields, observations)]
    return np.hstack(lines), np.hstack([walk / max(row_length(walk), TINY) for walk in walks])


def leading_columns(walk: np.ndarray, most: int) -> np.ndarray:
    """The columns rotated onto their strongest directions, which leaves their standard normal prior as it is."""
    if walk.shape[1] > len(walk):
        squares, left = np.linalg.eigh(walk @ walk.T)
        return (left * np.sqrt(squares.clip(0)))[:, -most:]
    return walk @ np.linalg.eigh(walk.T @ walk)[1][:, -most:]


def quick_residuals(
    family: Family, y: np.ndarray, offset: np.ndarray, free: np.ndarray, walks: np.ndarray
) -> np.ndarray:
    """Through a link, they are Pearson's, after a few rounds of reweighting."""
    if not isinstance(family, LinkFamily):
        return Ridge.fit(y - offset, free, walks).residuals(y - offset)
    eta = family.level(y, offset) + offset
    for _ in range(N_REWEIGHTINGS):
        mean = family.mean(eta)
        root = np.sqrt(family.weights(mean).clip(LEAST_WEIGHT))
        response = root * (eta - offset) + (y - mean) / root
        residuals = Ridge.fit(response, root[:, None] * free, root[:, None] * walks).residuals(response)
        step = (response - residuals) / root + offset - eta
        eta = eta + step.clip(-LONGEST_ETA_STEP, LONGEST_ETA_STEP)
        if root_mean_square(root * step) < SETTLED:
            break
    mean = family.mean(eta)
    return (y - mean) / np.sqrt(family.weights(mean).clip(LEAST_WEIGHT))
