"""Rows of the observation matrix A: integrals of a piecewise linear beta, on the real axis."""

import numpy as np


def trapezoid_weights(t: np.ndarray, period: float | None = None) -> np.ndarray:
    """Weights that sum to the length of an ascending axis, or to its period."""
    closing = period - (t[-1] - t[0]) if period else 0
    steps = np.r_[closing, np.diff(t), closing]
    return (steps[:-1] + steps[1:]) / 2


def point_rows(grid: np.ndarray, t: np.ndarray) -> np.ndarray:
    """beta(t), on an even grid."""
    return (1 - np.abs(t[:, None] - grid) / (grid[1] - grid[0])).clip(0)


def interval_rows(grid: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The average of beta from start to end, on an even grid."""
    step = grid[1] - grid[0]

    def area_below(t: np.ndarray) -> np.ndarray:
        x = ((t[:, None] - grid) / step).clip(-1, 1)
        return step * (x - x * np.abs(x) / 2)

    is_point = end - start < 1e-7 * step
    averages = (area_below(end) - area_below(start)) / np.where(is_point, 1, end - start)[:, None]
    return np.where(is_point[:, None], point_rows(grid, start), averages)


def fourier_rows(grid: np.ndarray, frequency: np.ndarray, phase: np.ndarray) -> np.ndarray:
    """The integral of beta(t) cos(2 pi frequency t + phase), on an even grid.

    Five Gauss-Legendre nodes a cell are exact to rounding when a cell is under a tenth of a cycle.
    """
    step = grid[1] - grid[0]
    rows = np.zeros((len(frequency), len(grid)))
    for node, weight in zip(*np.polynomial.legendre.leggauss(5)):
        share = (node + 1) / 2
        wave = np.cos(2 * np.pi * np.outer(frequency, grid[:-1] + share * step) + phase[:, None]) * weight * step / 2
        rows[:, :-1] += (1 - share) * wave
        rows[:, 1:] += share * wave
    return rows
