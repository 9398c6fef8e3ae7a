"""Trials within subjects as one curve of several channels for each subject.

With W_i subject i's within-subject design, the working covariance is V_i = s^2 I + W_i G W_i', one G and s for all
time points. It weights across trials and never across time. With F_i the generalised least-squares fit and
Lambda_i = W_i' V_i^-1 W_i, the subject's channels are

    F_i + inv(mean of Lambda_j over j != i) W_i' V_i^-1 (Y_i - W_i F_i)

In a balanced design these are the subject's own least squares.
"""

from dataclasses import dataclass

import numpy as np

from funcreg.errors import InputError
from funcreg.formula.design import Design
from funcreg.numerics.linear import RANK_TOLERANCE, evenly, members, project_out

EM_STEPS = 40
MOST_POINTS = 32  # that the working covariance is learned from
LEAST_VARIANCE = 1e-6  # of the residuals'
ROUNDING = 1e-12  # of the largest value
LARGE_DESIGN = 30  # columns, from which planning a product of three arrays pays


@dataclass(frozen=True)
class _WorkingCovariance:
    G: np.ndarray  # within x within columns
    noise: float  # s^2

    def weighted(self, grams: np.ndarray, moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Lambda_i and W_i' V_i^-1 Y_i, from W_i' W_i and W_i' Y_i."""
        damping = np.linalg.inv(self.noise * np.eye(len(self.G)) + grams @ self.G)
        return damping @ grams, damping @ moments


def unit_channels(values: np.ndarray, design: Design) -> np.ndarray:
    """Units x within columns x channels x points, from curves x channels x points."""
    if design.n_units == len(values):
        is_in_order = (np.diff(design.unit) > 0).all()
        return (values if is_in_order else values[np.argsort(design.unit)])[:, None]
    X = design.between_rows
    W = design.within_rows
    n_units = design.n_units
    flat = values.reshape(len(values), -1)
    # The level comes off first, so that a large one costs no precision.
    has_constant = design.within_names or "intercept" in design.between.names
    level = flat.mean(0) if has_constant else np.zeros(flat.shape[1])
    curves = members(design.unit)
    grams = np.array([W[rows].T @ W[rows] for rows in curves])
    moments = np.array([W[rows].T @ (flat[rows] - level) for rows in curves])
    if np.linalg.matrix_rank(grams.sum(0) - grams, rtol=RANK_TOLERANCE).min() < W.shape[1]:
        raise InputError(
            "There are too few subjects in some condition: one alone has it, so its variation between subjects is "
            "unknown. Leave that condition out, or add subjects."
        )

    information, pull = _working_covariance(values, design, curves, grams).weighted(grams, moments)
    fit = _generalised_fit(X, information, pull)
    others = (information.sum(0) - information) / (n_units - 1)
    deviations = np.linalg.solve(others, pull - information @ fit)
    channels = fit + project_out(X / np.sqrt(n_units), deviations.reshape(n_units, -1)).reshape(fit.shape)
    channels[:, 0] += level
    return channels.reshape(n_units, W.shape[1], *values.shape[1:])


def _generalised_fit(X: np.ndarray, information: np.ndarray, pull: np.ndarray) -> np.ndarray:
    """F_i for each unit, from Lambda_i and W_i' V_i^-1 Y_i."""
    size = X.shape[1] * information.shape[1]
    normal = np.einsum("ua,ub,ujk->ajbk", X, X, information, optimize=size > LARGE_DESIGN).reshape(size, size)
    coefficients = np.linalg.solve(normal, np.tensordot(X.T, pull, 1).reshape(size, -1))
    return np.tensordot(X, coefficients.reshape(X.shape[1], *pull.shape[1:]), 1)


def _working_covariance(
    values: np.ndarray, design: Design, curves: list[np.ndarray], grams: np.ndarray
) -> _WorkingCovariance:
    """G by EM, and s^2 from the trials' scatter about each subject's own least squares."""
    W = design.within_rows
    residuals = _standardised_residuals(values[:, :, evenly(values.shape[2], MOST_POINTS)], design.rows)
    n_values = residuals.shape[1]
    moments = np.array([W[own].T @ residuals[own] for own in curves])
    n_spare = len(W) - np.linalg.matrix_rank(grams, rtol=RANK_TOLERANCE).sum()
    scatter = (residuals**2).sum() - (moments * (np.linalg.pinv(grams, rtol=RANK_TOLERANCE) @ moments)).sum()
    noise = max(scatter / (n_spare * n_values) if n_spare else 0, LEAST_VARIANCE)

    identity = np.eye(W.shape[1])
    G = identity / len(identity)
    for _ in range(EM_STEPS):
        information, pull = _WorkingCovariance(G, noise).weighted(grams, moments)
        effects = G @ (pull - information @ _generalised_fit(design.between_rows, information, pull))
        G = (effects @ effects.mT / n_values + G - G @ information @ G).mean(0)
        G = (G + G.T) / 2 + LEAST_VARIANCE * identity
    return _WorkingCovariance(G, noise)


def _standardised_residuals(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Curves x values, about ordinary least squares. Each channel has unit size, or is zero if it is constant."""
    residuals = values - np.tensordot(rows, np.tensordot(np.linalg.pinv(rows), values, 1), 1)
    size = np.sqrt((residuals**2).mean((0, 2), keepdims=True))
    varies = size > ROUNDING * np.abs(values).max((0, 2), keepdims=True)
    return (residuals / np.where(varies, size, np.inf)).reshape(len(values), -1)
