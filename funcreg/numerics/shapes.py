"""The shape of a curve: what is left without its level, size and noise. Arrays are curves x channels x points."""

import numpy as np

from funcreg.numerics.linear import TINY

FLAT = 1e-10  # of a curve's level: a smaller standard deviation is rounding error
SMOOTHING_WIDTHS = 0.5 * 1.6 ** np.arange(12)  # standard deviations of a Gaussian average, in points
WIDEST_SMOOTHING = 0.04  # of the points: more would blur the features that are to be aligned
KERNEL_REACH = 3  # standard deviations


def centred(values: np.ndarray, is_seen: np.ndarray) -> np.ndarray:
    """Less each curve's mean over the points that were seen, and zero at the others."""
    if is_seen.all():
        return values - values.mean(-1, keepdims=True)
    level = dot(values, is_seen) / is_seen.sum(-1, keepdims=True).clip(1)
    return (values - level) * is_seen


def dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Along the points, which stay as an axis of length one."""
    return np.einsum("...p,...p->...", left, right)[..., None]


def scale_of(deviations: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """The multiple of a shape that is nearest each curve. One that is upside down is no match, and gets 0."""
    return (dot(deviations, shape) / dot(shape, shape).clip(TINY)).clip(0)


def standardised(values: np.ndarray) -> np.ndarray:
    """Each channel of each curve with mean 0 and variance 1, so that units do not count. A flat one is 0."""
    is_seen = ~np.isnan(values)
    filled = np.nan_to_num(values)
    deviations = centred(filled, is_seen)
    sd = np.sqrt(dot(deviations, deviations) / is_seen.sum(-1, keepdims=True).clip(1))
    varies = sd > FLAT * np.abs(filled).max(-1, keepdims=True)
    return np.where(is_seen, deviations / np.where(varies, sd, np.inf), np.nan)


def smoothing_widths(shapes: np.ndarray, is_cyclic: bool) -> np.ndarray:
    """For each channel, the width that best predicts a point from its neighbours; or 0, where the narrowest does."""
    widest = max(WIDEST_SMOOTHING * shapes.shape[2], SMOOTHING_WIDTHS[1])
    chosen = np.zeros(shapes.shape[1])
    for channel, own in enumerate(shapes.swapaxes(0, 1)):
        least_error = np.inf
        for width in SMOOTHING_WIDTHS[widest >= SMOOTHING_WIDTHS]:
            kernel = _kernel(width)
            kernel[len(kernel) // 2] = 0
            error = np.nansum((own - _averaged(own, kernel, is_cyclic)) ** 2)
            if error >= least_error:
                break
            least_error = error
            chosen[channel] = width
    return np.where(chosen > SMOOTHING_WIDTHS[0], chosen, 0)


def shapes_of(values: np.ndarray, widths: np.ndarray, is_cyclic: bool) -> np.ndarray:
    shapes = standardised(values)
    for channel in np.flatnonzero(widths):
        shapes[:, channel] = _averaged(shapes[:, channel], _kernel(widths[channel]), is_cyclic)
    return standardised(shapes) if widths.any() else shapes


def _kernel(width: float) -> np.ndarray:
    reach = np.ceil(KERNEL_REACH * width)
    return np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)


def _averaged(curves: np.ndarray, kernel: np.ndarray, is_cyclic: bool) -> np.ndarray:
    """A moving average of the points that were seen. Gaps stay gaps."""
    from scipy.ndimage import convolve1d

    is_seen = ~np.isnan(curves)
    mode = "wrap" if is_cyclic else "constant"
    total = convolve1d(np.nan_to_num(curves), kernel, mode=mode)
    weight = convolve1d(is_seen.astype(float), kernel, mode=mode)
    return np.where(is_seen, total / weight.clip(TINY), np.nan)
