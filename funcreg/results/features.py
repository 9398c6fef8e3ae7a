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
    inside = np.ones(len(t), bool) if between is None else (t >= between[0]) & (t <= between[1])
    if not inside.any():
        raise InputError(f"No time point lies between {between}: the axis runs from {t[0]:g} to {t[-1]:g}.")
    if callable(feature):
        return np.array([feature(t[inside], curve) for curve in draws[:, inside]])
    if feature not in FEATURES:
        raise not_found("feature", feature, FEATURES)
    return FEATURES[feature](t[inside], draws[:, inside])
