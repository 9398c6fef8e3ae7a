"""Trials within subjects as one curve of several channels for each subject.

With W_i subject i's within-subject design, the working covariance is V_i = s^2 I + W_i G W_i', one G and s for all
time points. It weights across trials and never across time. With F_i the generalised least-squares fit and
Lambda_i = W_i' V_i^-1 W_i, the subject's channels are

    F_i + inv(mean of Lambda_j over j != i) W_i' V_i^-1 (Y_i - W_i F_i)

In a balanced design these are the subject's own least squares.
"""

import numpy as np

from funcreg.errors import InputError
from funcreg.formula.design import Design
from funcreg.numerics.linear import evenly, members, project_out

EM_STEPS = 40


def unit_channels(values: np.ndarray, design: Design) -> np.ndarray:
    """Units x within columns x channels x points, from curves x channels x points."""
    if design.n_units == len(values):
        is_in_order = (np.diff(design.unit) > 0).all()
        return (values if is_in_order else values[np.argsort(design.unit)])[:, None]
    X, W, n = design.between_rows, design.within_rows, design.n_units
    flat = values.reshape(len(values), -1)
    # The level comes off first, so that a large one costs no precision.
    level = flat.mean(0) if design.within_names or "intercept" in design.between.names else np.zeros(flat.shape[1])
    curves = members(design.unit)
    grams = np.array([W[rows].T @ W[rows] for rows in curves])
    moments = np.array([W[rows].T @ (flat[rows] - level) for rows in curves])

    G, noise = _working_covariance(values, design, curves, grams)
    damping = np.linalg.inv(noise * np.eye(len(G)) + grams @ G)
    information, pull = damping @ grams, damping @ moments
    fit = _generalised_fit(X, information, pull)
    others = (information.sum(0) - information) / (n - 1)
    if np.linalg.matrix_rank(grams.sum(0) - grams, rtol=1e-9).min() < len(G):
        raise InputError(
            "There are too few subjects in some condition: one alone has it, so its variation between subjects is "
            "unknown. Leave that condition out, or add subjects."
        )
    deviations = np.linalg.solve(others, pull - information @ fit)
    channels = fit + project_out(X / np.sqrt(n), deviations.reshape(n, -1)).reshape(fit.shape)
    channels[:, 0] += level
    return channels.reshape(n, len(G), *values.shape[1:])


def _generalised_fit(X: np.ndarray, information: np.ndarray, pull: np.ndarray) -> np.ndarray:
    """F_i for each unit, from Lambda_i and W_i' V_i^-1 Y_i."""
    size = X.shape[1] * information.shape[1]
    normal = np.einsum("ua,ub,ujk->ajbk", X, X, information, optimize=size > 30).reshape(size, size)
    coefficients = np.linalg.solve(normal, np.tensordot(X.T, pull, 1).reshape(size, -1))
    return np.tensordot(X, coefficients.reshape(X.shape[1], *pull.shape[1:]), 1)


def _working_covariance(
    values: np.ndarray, design: Design, curves: list[np.ndarray], grams: np.ndarray
) -> tuple[np.ndarray, float]:
    """G by EM, and s^2 from the trials' scatter about each subject's own least squares."""
    W, rows = design.within_rows, design.rows
    thinned = values[:, :, evenly(values.shape[2], 32)]
    residuals = thinned - np.tensordot(rows, np.tensordot(np.linalg.pinv(rows), thinned, 1), 1)
    size = np.sqrt((residuals**2).mean((0, 2), keepdims=True))
    residuals = (residuals / np.where(size > 1e-12 * np.abs(thinned).max((0, 2), keepdims=True), size, np.inf)).reshape(
        len(W), -1
    )
    moments = np.array([W[own].T @ residuals[own] for own in curves])
    n_spare = len(W) - np.linalg.matrix_rank(grams, rtol=1e-9).sum()
    scatter = (residuals**2).sum() - (moments * (np.linalg.pinv(grams, rtol=1e-9) @ moments)).sum()
    noise = max(scatter / (n_spare * residuals.shape[1]) if n_spare else 0, 1e-6)

    identity = np.eye(W.shape[1])
    G = identity / len(identity)
    for _ in range(EM_STEPS):
        damping = np.linalg.inv(noise * identity + grams @ G)
        information, pull = damping @ grams, damping @ moments
        effects = G @ (pull - information @ _generalised_fit(design.between_rows, information, pull))
        G = (effects @ effects.mT / residuals.shape[1] + G - G @ information @ G).mean(0)
        G = (G + G.T) / 2 + 1e-6 * identity
    return G, noise
