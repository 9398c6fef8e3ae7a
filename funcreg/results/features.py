"""Numbers that describe a curve, worked out for each draw."""

from collections.abc import Callable

import numpy as np

from funcreg.errors import InputError, not_found

Feature = str | Callable[[np.ndarray, np.ndarray], float]

FEATURES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "peak": lambda t, draws: draws.max(1),
    "peak_time": lambda t, draws: t[draws.argmax(1)],
    "trough": lambda t, draws: draws.min(1),
    "trough_time": lambda t, draws: t[draws.argmin(1)],
    "range": lambda t, draws: np.ptp(draws, axis=1),
    "area": lambda t, draws: np.asarray(np.trapezoid(draws, t)),
}


def feature_draws(
    feature: Feature, t: np.ndarray, draws: np.ndarray, between: tuple[float, float] | None
) -> np.ndarray:
    if between is not None:
        start, end = between
        if not t[0] <= start < end <= t[-1]:
            raise InputError(f"`between` is {between}, but must be a start and a later end from {t[0]:g} to {t[-1]:g}.")
        part = np.r_[start, t[(t > start) & (t < end)], end]
        draws = np.array([np.interp(part, t, curve) for curve in draws])
        t = part
    if callable(feature):
        return np.array([feature(t, curve) for curve in draws])
    if feature not in FEATURES:
        raise not_found("feature", feature, FEATURES)
    return FEATURES[feature](t, draws)
