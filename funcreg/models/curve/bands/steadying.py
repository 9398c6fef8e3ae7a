"""Steadying an estimated variance: raising its dips towards its average along the axis.

    steadied = max(s^2, (1 - w) s^2 + w smooth(s^2)),   w = 8 / (8 + dof)

With few units, the variance is small at some point by chance alone, and a band's multiplier would have to allow for
that everywhere. Smoothing fills those dips, and the maximum keeps a true narrow peak.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.numerics.kernels import kernel_root

NEIGHBOURS_WORTH = 8  # degrees of freedom
NEIGHBOURHOOD = 0.3  # the sd of the Gaussian average, as a share of the axis


@dataclass(frozen=True)
class Steadying:
    t: np.ndarray  # points, on the unit axis
    cyclic: bool

    def __call__(self, variance: np.ndarray, dof: float) -> np.ndarray:
        """`variance` has the points last."""
        root, averaging = (factor.astype(variance.dtype) for factor in self._factors)
        smooth = (variance.reshape(-1, len(self.t)) @ root.T @ averaging).reshape(variance.shape)
        # In place, since every simulated study comes through here.
        dip = np.maximum(np.subtract(smooth, variance, out=smooth), 0, out=smooth)
        dip *= float(NEIGHBOURS_WORTH / (NEIGHBOURS_WORTH + dof))
        return np.add(dip, variance, out=dip)

    @cached_property
    def _factors(self) -> tuple[np.ndarray, np.ndarray]:
        """The Gaussian weights have a rank of under ten, so no points x points array is made."""
        root = kernel_root(self.t, NEIGHBOURHOOD, self.cyclic)
        return root, root / (root.sum(1) @ root)
