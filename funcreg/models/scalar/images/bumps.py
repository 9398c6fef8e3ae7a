"""How far a pixel's coefficient moves if the linear model gets one more column, for a narrow bump at that pixel.

The bump's height has a prior as wide as the image's peak is high.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.models.scalar.images.detail import Detail
from funcreg.numerics.domains.image import Image, bells
from funcreg.numerics.linear import TINY

# A bump's sd, in length scales. The prior follows a wider one.
USUAL_WIDTH = 0.3
NARROWER_WIDTHS = (0.15, 0.05)  # their errors are large, so they count only where they stand out of the noise
STANDS_OUT = 1.5  # errors; one that does so by chance only widens the band at its pixel


@dataclass(frozen=True, kw_only=True)
class _Bumps:
    """One for each pixel."""

    shift: np.ndarray  # of the coefficient there
    error: np.ndarray  # of that shift
    z: np.ndarray  # the size of the shift, in errors


@dataclass(frozen=True, kw_only=True)
class SmoothFit:
    """Of one field, with beta = Z u. Given the noise, u has the covariance noise R R', and W holds all fields' A Z."""

    domain: Image
    images: np.ndarray  # rows x pixels: A
    residuals: np.ndarray  # rows
    noise: float  # a variance
    mean: np.ndarray  # pixels
    patterns: np.ndarray  # steps x pixels: (Z R)'
    overlap: np.ndarray  # steps x pixels: (W R)' A

    def detail(self) -> Detail:
        usual = self._bumps(USUAL_WIDTH)
        shift = usual.shift
        error = usual.error
        to_beat = np.maximum(usual.z, STANDS_OUT)
        for narrower in map(self._bumps, NARROWER_WIDTHS):
            is_better = narrower.z > to_beat
            shift = np.where(is_better, narrower.shift, shift)
            error = np.where(is_better, narrower.error, error)
            to_beat = np.maximum(to_beat, narrower.z)
        return Detail.of(self.domain, self.mean, np.sqrt(self._variance), shift, error)

    @cached_property
    def _variance(self) -> np.ndarray:
        return (self.noise * (self.patterns**2).sum(0)).clip(TINY)

    def _bumps(self, width: float) -> _Bumps:
        """The patterns take over R (W R)' A b of a bump b, and only the rest informs its height."""
        columns = self._times_bumps(self.images, width)
        overlap = self._times_bumps(self.overlap, width)
        information = ((columns**2).sum(0) - (overlap**2).sum(0)).clip(0) / self.noise
        height_variance = 1 / (information + 1 / (self.mean**2 + self._variance).max())
        height = height_variance * (self.residuals @ columns) / self.noise
        height_sd = np.sqrt(height_variance)
        left = 1 - (self.patterns * overlap).sum(0)  # of a bump of height 1, at its own pixel
        return _Bumps(shift=left * height, error=np.abs(left) * height_sd, z=np.abs(height) / height_sd)

    def _times_bumps(self, rows: np.ndarray, width: float) -> np.ndarray:
        """Rows x pixels: each row times the bump at each pixel."""
        down, across = (
            bells(n_pixels, width * length) for n_pixels, length in zip(self.domain.shape, self.domain.lengths)
        )
        return (down @ rows.reshape(-1, *self.domain.shape) @ across).reshape(rows.shape)
