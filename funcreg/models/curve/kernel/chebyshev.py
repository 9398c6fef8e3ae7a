"""The kernel likelihood's sums over all curves, as Chebyshev series in the two parameters that they depend on.

With S = alpha^2 C, the sums of T' C^-1 T and of log|C| depend only on the length scale and on sigma / alpha. They are
smooth in both, so a few dozen exact evaluations serve for the many thousand that the sampler needs.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander2d

from funcreg.models.curve.kernel.series import Batch

N_TERMS = 9  # in each parameter
BOX_MARGIN = 1.6  # times the reach of the draws that place the box: about 5.5 standard deviations


@dataclass(frozen=True, kw_only=True)
class Box:
    """A range of places. A place is (log_excess, log_ratio), as in stan/kernel.stan."""

    centre: np.ndarray
    half_width: np.ndarray

    @staticmethod
    def around(places: np.ndarray) -> "Box":
        middle = np.median(places, axis=0)
        low = middle - BOX_MARGIN * (middle - places.min(0))
        high = middle + BOX_MARGIN * (places.max(0) - middle)
        return Box(centre=(low + high) / 2, half_width=(high - low) / 2)

    def holds(self, places: np.ndarray) -> bool:
        return bool((np.abs(places - self.centre) < self.half_width).all())


@dataclass(frozen=True, kw_only=True)
class ChebyshevSums:
    box: Box
    weights: np.ndarray  # terms x sums

    @staticmethod
    def of(batches: list[Batch], box: Box, rho_floor: float) -> "ChebyshevSums":
        nodes = np.array([(first, second) for first in chebpts1(N_TERMS) for second in chebpts1(N_TERMS)])
        sums = exact_sums(batches, box.centre + box.half_width * nodes, rho_floor)
        return ChebyshevSums(box=box, weights=np.linalg.solve(_polynomials(nodes), sums))

    def at(self, places: np.ndarray) -> np.ndarray:
        return _polynomials((places - self.box.centre) / self.box.half_width) @ self.weights

    def stan_data(self) -> dict[str, object]:
        return {
            "n_terms": N_TERMS,
            "box_centre": self.box.centre,
            "box_half_width": self.box.half_width,
            "chebyshev_weights": self.weights.T,
        }


def exact_sums(batches: list[Batch], places: np.ndarray, rho_floor: float) -> np.ndarray:
    """For each place, the upper triangle of the products and then half the log determinant, at alpha = 1."""
    triangle = np.triu_indices(batches[0].table.shape[2])
    sums = np.zeros((len(places), len(triangle[0]) + 1))
    for row, (log_excess, log_ratio) in enumerate(places):
        scales = np.array([1, rho_floor + np.exp(log_excess), np.exp(log_ratio)])
        for batch in batches:
            products, half_log_determinant = batch.sums(scales)
            sums[row] += np.r_[products[triangle], half_log_determinant]
    return sums


def log_likelihood(sums: np.ndarray, alpha: float, prior_sd: np.ndarray) -> float:
    """-(log|C| + y' S^-1 y + log|P| - b' P^-1 b) / 2: the terms of stan/kernel.stan that one row of sums enters.

    The series is judged by this, since errors in single sums may cancel in it or be magnified.
    """
    size = len(prior_sd) + 1
    rows, columns = np.triu_indices(size)
    products = np.empty((size, size))
    products[rows, columns] = products[columns, rows] = sums[:-1] / alpha**2
    P = products[:-1, :-1] + np.diag(prior_sd**-2.0)
    b = products[:-1, -1]
    return float(-sums[-1] - (products[-1, -1] + np.linalg.slogdet(P).logabsdet - b @ np.linalg.solve(P, b)) / 2)


def _polynomials(x: np.ndarray) -> np.ndarray:
    """Places x terms, for places between -1 and 1."""
    return chebvander2d(x[:, 0], x[:, 1], [N_TERMS - 1, N_TERMS - 1])
