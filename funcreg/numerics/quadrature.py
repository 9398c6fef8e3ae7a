"""Rows of the observation matrix A: integrals of a piecewise linear beta, on the real axis."""

import numpy as np

POINT_WIDTH = 1e-7  # in steps of the grid: the average over a narrower interval would be mostly rounding error
N_NODES = 5  # in each cell: exact to rounding when a cell is under a tenth of a cycle


def trapezoid_weights(t: np.ndarray, period: float | None = None) -> np.ndarray:
    """Weights that sum to the length of an ascending axis, or to its period."""
    closing = period - (t[-1] - t[0]) if period else 0
    steps = np.r_[closing, np.diff(t), closing]
    return (steps[:-1] + steps[1:]) / 2


def point_rows(grid: np.ndarray, t: np.ndarray) -> np.ndarray:
    """beta(t)."""
    position = np.interp(t, grid, np.arange(len(grid)))
    return (1 - np.abs(position[:, None] - np.arange(len(grid)))).clip(0)


def interval_rows(grid: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The average of beta from start to end."""
    steps = np.diff(grid)

    def area_below(t: np.ndarray) -> np.ndarray:
        covered = ((t[:, None] - grid[:-1]) / steps).clip(0, 1)
        to_the_right = steps * covered**2 / 2
        return np.pad(steps * covered - to_the_right, ((0, 0), (0, 1))) + np.pad(to_the_right, ((0, 0), (1, 0)))

    is_point = end - start < POINT_WIDTH * steps.min()
    averages = (area_below(end) - area_below(start)) / np.where(is_point, 1, end - start)[:, None]
    return np.where(is_point[:, None], point_rows(grid, start), averages)


def fourier_rows(grid: np.ndarray, frequency: np.ndarray, phase: np.ndarray) -> np.ndarray:
    """The integral of beta(t) cos(2 pi frequency t + phase), on an even grid, by Gauss-Legendre quadrature."""
    step = grid[1] - grid[0]
    rows = np.zeros((len(frequency), len(grid)))
    for node, weight in zip(*np.polynomial.legendre.leggauss(N_NODES)):
        share = (node + 1) / 2
        wave = np.cos(2 * np.pi * np.outer(frequency, grid[:-1] + share * step) + phase[:, None]) * weight * step / 2
        rows[:, :-1] += (1 - share) * wave
        rows[:, 1:] += share * wave
    return rows
