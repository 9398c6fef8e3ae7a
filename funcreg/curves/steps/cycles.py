"""A cyclic axis."""

import numpy as np

from funcreg.errors import InputError
from funcreg.journal import Journal


def crest(t: np.ndarray, values: np.ndarray, period: float) -> float:
    """The time nearest the top of the mean's first harmonic, which moves with the data when the origin is shifted."""
    mean, wave = np.nanmean(values[:2000, 0], axis=0), np.exp(2j * np.pi * t / period)
    return float(t[(wave * np.conj(np.nansum((mean - np.nanmean(mean)) * wave))).real.argmax()])


def check_closure(t: np.ndarray, values: np.ndarray, period: float, journal: Journal) -> None:
    mean = np.nanmean(values[:2000], axis=0)
    largest_slope = np.abs(np.diff(mean) / np.diff(t)).max(1)
    room = max(period - (t[-1] - t[0]), np.diff(t).max())
    if (np.abs(mean[:, -1] - mean[:, 0]) > 3 * largest_slope * room + 1e-9 * np.abs(mean).max(1)).any():
        journal.warn("The mean ends far from where it starts, so these curves may not be cycles. Check --period.")


def check_period(t: np.ndarray, period: float | None) -> None:
    if period and t[-1] - t[0] > period * (1 + 1e-9):
        raise InputError(
            f"--period is {period:g}, but the axis runs from {t[0]:g} to {t[-1]:g}. Give the length of a whole cycle, "
            "and make each cycle a curve of its own."
        )
