"""How well a prior on an image suits the data, under a linear model of the response.

A link changes the size of a pattern far more than its shape, so this serves any family.
"""

from dataclasses import dataclass

import numpy as np

from funcreg.families.family import Family
from funcreg.models.scalar.images.bumps import SmoothFit
from funcreg.models.scalar.images.detail import Detail
from funcreg.models.scalar.predictors import Rows
from funcreg.models.scalar.quick_fit import EXACT_FIT
from funcreg.numerics.domains import Image
from funcreg.numerics.linear import TINY, TINY_SD, column_space, means_by, of_unit_size, project_out

LOG_SIGNALS = np.arange(-10, 20, 0.05)  # of the signal's variance over the noise's, in a typical row


@dataclass(frozen=True, kw_only=True)
class LinearFit:
    """y ~ Normal(0, noise (I + ratio W W')), at the likeliest ratio and noise."""

    log_evidence: float  # up to a constant
    steps: np.ndarray  # the posterior mean of the coefficients of W
    ratio: float
    noise: float  # a variance

    @staticmethod
    def of(y: np.ndarray, walk: np.ndarray, n_free: int) -> "LinearFit":
        is_wide = walk.shape[1] > len(walk)
        squares, directions = np.linalg.eigh(walk @ walk.T if is_wide else walk.T @ walk)
        squares = squares.clip(0)
        along = y @ directions if is_wide else y @ walk @ directions
        pulls = along**2 * squares if is_wide else along**2
        ratios = np.exp(LOG_SIGNALS)[:, None] * len(y) / max(squares.sum(), TINY_SD)
        gains = ratios / (1 + ratios * squares)
        unexplained = (y @ y - gains @ pulls).clip(EXACT_FIT * (y @ y) + TINY)
        log_evidence = -0.5 * (n_free * np.log(unexplained) + np.log1p(ratios * squares).sum(1))
        best = log_evidence.argmax()
        solved = directions @ (gains[best] * along)
        return LinearFit(
            log_evidence=float(log_evidence[best]),
            steps=solved @ walk if is_wide else solved,
            ratio=float(ratios[best, 0]),
            noise=float(unexplained[best] / max(n_free, 1)),
        )


class LinearModel:
    """The response and each field's images, less what the covariates and the first grouping's levels explain."""

    def __init__(self, rows: Rows, y: np.ndarray, family: Family) -> None:
        straightened = family.straightened(y, y)
        response = y if straightened is None else straightened.values
        free = np.c_[rows.fixed, rows.offset, np.ones(len(y))]
        arrays = [of_unit_size(free), response, *rows.observations]
        if rows.levels:
            level = np.unique(rows.levels[0], return_inverse=True)[1]
            arrays = [own - means_by(level, own)[level] for own in arrays]
        basis = column_space(arrays[0])
        self._y, *self._images = (project_out(basis, own) for own in arrays[1:])
        self._n_free = len(y) - basis.shape[1]

    def under(self, domain: Image) -> LinearFit:
        return LinearFit.of(self._y, self._walk(domain), self._n_free)

    def details(self, domain: Image) -> list[Detail]:
        """For each field."""
        walk = self._walk(domain)
        fit = LinearFit.of(self._y, walk, self._n_free)
        squares, directions = np.linalg.eigh(walk.T @ walk)
        root = directions / np.sqrt(squares.clip(0) + 1 / fit.ratio)
        residuals = self._y - walk @ fit.steps
        whitened = walk @ root
        n_fields = len(self._images)
        return [
            SmoothFit(
                domain=domain,
                images=A,
                residuals=residuals,
                noise=fit.noise,
                mean=domain.curves(steps[None])[0],
                patterns=domain.curves(own_root.T),
                overlap=whitened.T @ A,
            ).detail()
            for A, steps, own_root in zip(self._images, np.split(fit.steps, n_fields), np.split(root, n_fields))
        ]

    def _walk(self, domain: Image) -> np.ndarray:
        return np.hstack([domain.observe(A) for A in self._images])
