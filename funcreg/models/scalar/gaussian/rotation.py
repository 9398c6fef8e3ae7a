"""A Gaussian regression rotated into the few directions that stan/regression.stan sees."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from funcreg.errors import InputError
from funcreg.models.scalar.blocks import (
    Blocks,
    refuse_uninformative,
    row_length,
)
from funcreg.models.scalar.predictors import Predictors, Rows
from funcreg.numerics.linear import column_space, project_out, root_mean_square

TAU_LOG_SD = 4.0
LINE_PRIOR_WIDTH = 10
NOISE_FLOOR = 1e-6
FEWEST_COUPLED, MOST_COUPLED, MOST_COUPLED_IN_ALL = 10, 32, 48
MOST_FURTHER_SETS, FURTHER_SET_SIZE = 8, 28


@dataclass(frozen=True)
class Rotated:
    """The regression with intercept and covariates projected out, in units of `y_scale`."""

    fixed_basis: np.ndarray  # rows x columns
    basis: np.ndarray  # rows x directions: the measured lines, and then what else the random columns reach
    n_lines: int  # of those directions
    y: np.ndarray  # rows
    columns: np.ndarray  # directions x random columns, each field's scaled to unit row length
    lines: np.ndarray  # directions x lines, each times its prior sd
    y_scale: float
    walk_scales: list[float]  # for each field, what turns a step of its columns into one of beta
    line_sds: list[float]

    @property
    def n_unreached(self) -> int:
        return len(self.y) - self.fixed_basis.shape[1] - self.basis.shape[1]

    @property
    def unreached_squares(self) -> float:
        return float((project_out(self.basis, self.y) ** 2).sum()) if self.n_unreached > 0 else 0.0


def rotate(y: np.ndarray, rows: Rows, predictors: Predictors, noise_sd: float) -> Rotated:
    fixed_basis = np.linalg.qr(rows.fixed)[0]
    remaining = project_out(fixed_basis, y)
    size = root_mean_square(remaining)
    if not size > 1e-13 * root_mean_square(y):
        raise InputError("The covariates determine the response exactly, so the curves have nothing to explain.")
    walks, lines, walk_lengths, line_sds = [], [], [], []
    for field, observation in zip(predictors.fields, rows.observations):
        A = project_out(fixed_basis, observation)
        refuse_uninformative(field, A, observation)
        walk, line = field.walk.observe(A), A @ field.lines
        line_sds.append(LINE_PRIOR_WIDTH * size / max(row_length(walk, line), 1e-9 * row_length(A)))
        walk_lengths.append(max(row_length(walk), 1e-9 * row_length(A)))
        walks.append(walk / walk_lengths[-1])
        lines.append(line * line_sds[-1])
    left, strength, _ = np.linalg.svd(np.hstack(lines), full_matrices=False)
    line_basis = left[:, strength > 1e-6 * size * np.sqrt(len(y))]
    y_scale = max(root_mean_square(project_out(line_basis, remaining)), 1e-6 * size, noise_sd)

    subjects = project_out(fixed_basis, (rows.subject[:, None] == np.arange(len(predictors.subjects))).astype(float))
    columns = np.hstack([*walks, subjects])
    left, strength, _ = np.linalg.svd(project_out(line_basis, columns), full_matrices=False)
    n_free = len(y) - fixed_basis.shape[1] - line_basis.shape[1]
    basis = np.c_[line_basis, left[:, strength > 1e-9 * np.sqrt(len(y))][:, :n_free]]
    return Rotated(
        fixed_basis, basis, line_basis.shape[1], remaining / y_scale, basis.T @ columns,
        basis.T @ np.hstack(lines) / y_scale, y_scale, [y_scale / length for length in walk_lengths], line_sds,
    )  # fmt: skip


def stan_data(
    rotated: Rotated, blocks: Blocks, field_sizes: list[int], known_sd: float | None
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Stan's data and start. It sees nothing along the lines, so adding a line to beta changes no scale."""
    columns, y = rotated.columns[rotated.n_lines :], rotated.y @ rotated.basis[:, rotated.n_lines :]
    tau, sigma = _rough_scales((columns**2).sum(1), y, rotated, known_sd)
    sets: list[int] = []
    if len(blocks.sizes) > 1 and len(y):
        rotation, sets = _coupled_first(columns, field_sizes, tau / sigma)
        columns, y = rotation.T @ columns, y @ rotation
    n_coupled, parts = sum(sets), np.split(columns, np.cumsum(sets, dtype=int))[:-1]
    data = {
        "n_blocks": len(blocks.sizes),
        "n_tau": blocks.n_tau,
        "n_windows": blocks.n_windows,
        "loading": blocks.loading,
        "n_sets": len(sets),
        "set_size": sets,
        "n_pairs": sum(size**2 for size in sets),
        "gram": np.vstack([blocks.grams(part) for part in parts or [columns[:0]]]),
        "y_coupled": y[:n_coupled],
        "n_separate": len(y) - n_coupled,
        "power": blocks.powers(columns[n_coupled:]),
        "y_separate": y[n_coupled:],
        "n_unreached": max(rotated.n_unreached, 0),
        "unreached_squares": rotated.unreached_squares,
        "n_sigma": int(known_sd is None),
        "known_variance": (known_sd or NOISE_FLOOR) ** 2,
    }
    start = {
        "log_tau": np.full(blocks.n_tau, np.log(tau)),
        "window": np.zeros(blocks.n_windows),
        "log_sigma": np.full(int(known_sd is None), np.log(sigma)),
    }
    return data, start


def _rough_scales(power: np.ndarray, y: np.ndarray, rotated: Rotated, known_sd: float | None) -> tuple[float, float]:
    """The best tau and sigma on a coarse grid, with one tau for everything, so that Stan starts by the main mode."""
    log_tau = np.arange(-6, 14, 0.5)[:, None]
    log_sigma = np.log([known_sd]) if known_sd else np.arange(-14, 1, 0.25)
    density = -0.5 * (log_tau / TAU_LOG_SD) ** 2 + log_sigma - np.exp(log_sigma)
    density -= max(rotated.n_unreached, 0) * log_sigma + rotated.unreached_squares / 2 * np.exp(-2 * log_sigma)
    for row, variance in zip(density, np.exp(2 * log_tau)):
        total = variance * power + np.exp(2 * log_sigma)[:, None] + NOISE_FLOOR**2
        row -= 0.5 * (np.log(total) + y**2 / total).sum(1)
    best_tau, best_sigma = np.unravel_index(density.argmax(), density.shape)
    return float(np.exp(log_tau[best_tau, 0])), float(np.exp(log_sigma[best_sigma]))


def _coupled_first(columns: np.ndarray, field_sizes: list[int], signal_to_noise: float) -> tuple[np.ndarray, list[int]]:
    """A rotation that puts first the sets of directions whose whole covariance Stan keeps, and their sizes."""
    *fields, subjects = np.split(columns, np.cumsum(field_sizes), axis=1)
    most = max(FEWEST_COUPLED, min(MOST_COUPLED, MOST_COUPLED_IN_ALL // (len(fields) * (1 + bool(subjects.size)))))
    leading = []
    for field in fields:
        power, directions = np.linalg.eigh(field @ field.T)
        n_strong = (power * signal_to_noise**2 > 0.01).sum() if not subjects.size else most
        leading.append(directions[:, -int(np.clip(n_strong, FEWEST_COUPLED, most)) :])
    if subjects.size:
        # Splitting each into its parts between and within subjects keeps the subjects' covariance in the set.
        between = column_space(subjects)
        leading += [between @ (between.T @ directions) for directions in leading]
    coupled = column_space(np.hstack(leading), 1e-6)
    rest = np.linalg.qr(coupled, mode="complete")[0][:, coupled.shape[1] :]
    others = rest.T @ columns
    # Variances alone do not say where on the axis a signal lies, so strong directions that are left get further sets.
    directions = np.linalg.eigh(others @ others.T)[1]
    of_fields = ((directions.T @ others[:, : sum(field_sizes)]) ** 2).sum(1)
    order = np.argsort(-of_fields)
    n_strong = min(int((of_fields * signal_to_noise**2 > 0.3).sum()), MOST_FURTHER_SETS * FURTHER_SET_SIZE)
    further = np.array_split(order[:n_strong], -(-n_strong // FURTHER_SET_SIZE)) if n_strong > 4 else []
    return np.c_[coupled, rest @ directions[:, order]], [coupled.shape[1], *map(len, further)]
