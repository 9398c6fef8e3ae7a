"""The kernel model's coefficients given its scales:  a ~ Normal(P^-1 b, P^-1), with P and b as in stan/kernel.stan."""

import numpy as np

from funcreg.formula.design import Design
from funcreg.models.curve.kernel.series import Batch
from funcreg.models.estimate import stride_for
from funcreg.numerics.linear import RANK_TOLERANCE, chunks

FACTORISING_BUDGET = 3e7  # operations, for all draws together


def draw_coefficients(
    batches: list[Batch], scales: np.ndarray, prior_sd: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    size = prior_sd.shape[1]
    cost = sum(batch.n_rows * (batch.n_points + size) ** 2 for batch in batches) + size**3
    memory = sum(batch.table.size + batch.place.size * batch.n_points for batch in batches) + size**2
    stride = stride_for(cost, FACTORISING_BUDGET)
    scales = scales[::stride]
    prior_sd = prior_sd[::stride]
    draws = rng.standard_normal((len(scales), size, stride))
    for held in chunks(len(scales), memory):
        precision, moment = _normal_equations(batches, scales[held], prior_sd[held])
        root = np.linalg.cholesky(precision)
        draws[held] = np.linalg.solve(root.mT, draws[held] + np.linalg.solve(root, moment))
    return draws.mT.reshape(-1, size)


def influence_of(batches: list[Batch], scales: np.ndarray, prior_sd: np.ndarray, design: Design) -> np.ndarray:
    """Each unit's pull on the coefficients, enlarged for what the fit has absorbed of its residuals."""
    (precision,), (moment,) = _normal_equations(batches, scales[None], prior_sd[None])
    covariance = np.linalg.inv(precision)
    scores = np.zeros((design.n_units, len(precision)))
    for batch in batches:
        (white,) = batch.whitened(scales[None])
        X = white[..., :-1]
        residuals = white[..., -1:] - X @ (covariance @ moment)
        # Leave-one-curve-out residuals: (I - H_i)^-1 r_i.
        freed = np.linalg.solve(np.eye(batch.n_points) * (1 + RANK_TOLERANCE) - X @ covariance @ X.mT, residuals)
        np.add.at(scores, design.unit[batch.curves], (X.mT @ freed)[..., 0])
    has_trials = design.n_units < len(design.unit)
    n_absorbed = design.between_rows.shape[1] if has_trials else 0
    return scores @ covariance * np.sqrt(design.n_units / (design.n_units - n_absorbed))


def _normal_equations(batches: list[Batch], scales: np.ndarray, prior_sd: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """P and b, for each draw of the scales."""
    size = prior_sd.shape[1]
    products = np.zeros((len(scales), size + 1, size + 1))
    for batch in batches:
        white = batch.whitened(scales).reshape(len(scales), -1, size + 1)
        products += white.mT @ white
    return products[:, :-1, :-1] + np.eye(size) / prior_sd[:, None] ** 2, products[:, :-1, -1:]
