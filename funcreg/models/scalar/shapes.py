"""The shapes in which a level's own coefficient curve may depart from the population's."""

import numpy as np

from funcreg.models.scalar.fields import Field
from funcreg.numerics.domains import Image

MOST_COSINES = 100
N_EQUAL_COSINES = 4  # beyond about so many, each one's size falls as 1 / frequency, as in a first-order walk
FAINT = 1e-3  # of the strongest shape: a weaker one is left out


def leading_shapes(field: Field, centred: np.ndarray, most: int) -> np.ndarray:
    """Points x shapes: smooth ones that these centred rows of A measure best, the strongest first."""
    domain = field.domain
    if isinstance(domain, Image):
        smooth = domain.curves(np.eye(min(domain.n_steps, MOST_COSINES), domain.n_steps)).T
    else:
        smooth = _cosines(domain.shares)
    measured = centred @ smooth
    squares, directions = np.linalg.eigh(measured.T @ measured)
    kept = np.flatnonzero(squares > FAINT**2 * squares.max())[::-1][:most]
    return smooth @ directions[:, kept]


def _cosines(shares: np.ndarray) -> np.ndarray:
    position = shares.cumsum() - shares / 2
    frequency = np.arange(min(len(position), MOST_COSINES))
    return np.cos(np.pi * np.outer(position, frequency)) / np.hypot(N_EQUAL_COSINES, frequency)
