"""The scales of the squared-exponential kernel, which both models for curves have Stan sample."""

import numpy as np

from funcreg.engine.priors import Prior

# A length scale under this many of the shorter steps cannot be told from white noise, which gives two modes.
SHORTEST_LENGTH_SCALE = 0.7
SHORTER_STEPS = 0.1  # a quantile


def default_priors(spread: float, span: float) -> dict[str, Prior]:
    """For curves of this spread, on an axis of this length."""
    return {
        "alpha": Prior.around(spread, log_sd=1),
        "rho": Prior.around(span * np.exp(-2), log_sd=1),
        "sigma": Prior.around(spread * np.exp(-3), log_sd=2),
    }


def rho_floor(steps: np.ndarray, is_stated: bool) -> float:
    """The least length scale, from the steps between the points that Stan sees. A prior of the user's has none."""
    if is_stated or not len(steps):
        return 0.0
    return SHORTEST_LENGTH_SCALE * float(np.quantile(steps, SHORTER_STEPS))


def kernel_scales(draws: dict[str, np.ndarray], floor: float) -> np.ndarray:
    """Draws x (alpha, rho, sigma, the rest), from Stan's own parameters."""
    log_total, log_excess, log_ratio, *rest = draws.values()
    log_alpha = log_total - 0.5 * np.logaddexp(0, 2 * log_ratio)
    scales = np.exp(np.hstack([log_alpha, log_excess, log_alpha + log_ratio, *rest]))
    scales[:, 1] += floor
    return scales
