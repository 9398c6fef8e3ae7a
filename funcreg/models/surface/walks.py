"""The prior of a surface along its predictor's axis:  beta(., t) = tau sigma(t) L u(t),  with u standard normal.

L makes white noise, a random walk of order 1 or 2 about a straight line, or curves that vary as the predictor's own do.
It is scaled so that tau is the prior's ratio of signal to noise.
"""

from dataclasses import dataclass

import numpy as np

from funcreg.models.scalar.fields import Field
from funcreg.numerics.linear import row_length, scatter_root

Order = int | str
WALK_ORDERS = (2, 1, 0)  # the smoothest first
# The walks cannot drop weak principal components and leave strong ones unshrunk, as a regression on components does.
COMPONENTS = "components"
ORDERS: tuple[Order, ...] = (*WALK_ORDERS, COMPONENTS)
MOST_DIRECTIONS = 500
WEAKEST_DIRECTION = 1e-6  # of the strongest: its square is lost in rounding


@dataclass(frozen=True, kw_only=True)
class Walk:
    root: np.ndarray  # points x steps: L
    shapes: np.ndarray  # points x directions: L V, where A L = U D V'
    scores: np.ndarray  # rows x directions: A L V


def walk_of(field: Field, A: np.ndarray, order: Order) -> Walk:
    root = scatter_root(A / field.domain.weights).T if order == COMPONENTS else _root(field, order)
    root /= row_length(A @ root)
    left, strength, right = np.linalg.svd(A @ root, full_matrices=False)
    kept = np.flatnonzero(strength > WEAKEST_DIRECTION * strength[0])[:MOST_DIRECTIONS]
    return Walk(root=root, shapes=root @ right[kept].T, scores=left[:, kept] * strength[kept])


def _root(field: Field, order: Order) -> np.ndarray:
    """L before it is scaled. A first-order walk is a cumulative sum, centred and given a mean square of 1."""
    shares = field.domain.shares
    if order == 0:
        return np.diag(shares**-0.5)
    if order == 2:
        walk = field.domain.curves(np.eye(field.domain.n_steps)).T
    else:
        walk = np.tri(len(shares)) * np.sqrt(shares)
        walk -= shares @ walk
        walk /= np.sqrt(shares @ (walk**2).sum(1))
    return np.c_[field.lines, walk]
