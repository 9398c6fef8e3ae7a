"""Numbers that describe a curve, be it a draw of an estimate or a recorded curve."""

from collections.abc import Callable

import numpy as np

from funcreg.curves.holes import Continuity, Hole
from funcreg.errors import InputError, not_found
from funcreg.journal import Journal
from funcreg.options.declaring import is_finite

Feature = str | Callable[[np.ndarray, np.ndarray], float]
Window = tuple[float, float]

FEATURES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "peak": lambda t, curves: curves.max(1),
    "peak_time": lambda t, curves: t[curves.argmax(1)],
    "trough": lambda t, curves: curves.min(1),
    "trough_time": lambda t, curves: t[curves.argmin(1)],
    "range": lambda t, curves: np.ptp(curves, axis=1),
    "area": lambda t, curves: np.asarray(np.trapezoid(curves, t)),
}
TIMES = ("peak_time", "trough_time")


def feature_values(
    feature: Feature, t: np.ndarray, curves: np.ndarray, between: Window | None = None, omitted: tuple[Hole, ...] = ()
) -> np.ndarray:
    """One value for each row of `curves`. What lies in the `omitted` holes counts for nothing."""
    check_feature(feature)
    t, curves = cut_to(between, t, curves)
    if omitted:
        pieces = Continuity(omitted).pieces(t)
        if not pieces:
            raise InputError(f"`between` is {between}, which lies between the windows that were fitted.")
        if feature == "area":
            return np.sum([FEATURES[feature](t[piece], curves[:, piece]) for piece in pieces], axis=0)
        points = np.r_[tuple(pieces)]
        t = t[points]
        curves = curves[:, points]
    if callable(feature):
        return np.array([feature(t, curve) for curve in curves])
    return FEATURES[feature](t, curves)


def check_feature(feature: Feature) -> None:
    if not callable(feature) and str(feature) not in FEATURES:
        raise not_found("feature", str(feature), FEATURES)


def name_of_feature(feature: Feature) -> str:
    if isinstance(feature, str):
        return feature
    name = getattr(feature, "__name__", "")
    return name if name.isidentifier() else "feature"


def feature_of_a_mean(term: str, feature: Feature | None, journal: Journal) -> Feature:
    """The feature in a call of `fit.feature`, with a warning that the peak of a mean is not the mean of the peaks."""
    if feature is None:
        name = term if str(term) in FEATURES else "peak"
        raise InputError(
            f'Say which you mean: fit.per_curve("{name}") is the mean of each single curve\'s {name}, and '
            f'fit.feature(term, "{name}") is the {name} of a term\'s mean curve.'
        )
    check_feature(feature)
    # The area under the mean is the mean of the areas.
    if feature != "area":
        name = name_of_feature(feature)
        argument = name if callable(feature) else f'"{name}"'
        journal.warn(
            f"fit.feature gives the {name} of the mean curve, or of a difference or slope between mean curves. "
            f"For the mean of each single curve's {name}, use fit.per_curve({argument})."
        )
    return feature


def checked_window(between: Window) -> Window:
    if not (np.iterable(between) and len(between) == 2 and all(map(is_finite, between))):
        raise InputError(f"`between` is {between!r}, but must be two numbers: a start and an end.")
    start, end = between
    return float(start), float(end)


def cut_to(between: Window | None, t: np.ndarray, curves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The axis and the curves within a window, whose ends are interpolated."""
    if between is None:
        return t, curves
    start, end = checked_window(between)
    if not t[0] <= start < end <= t[-1]:
        raise InputError(f"`between` is {between}, but must be a start and a later end from {t[0]:g} to {t[-1]:g}.")
    part = np.r_[start, t[(t > start) & (t < end)], end]
    return part, np.array([np.interp(part, t, curve) for curve in curves])
