"""Angles that wrap."""

import numpy as np

FULL_TURN = {"degrees": 360.0, "radians": 2 * np.pi}


def unwrapped(values: np.ndarray, turn: float, is_sparse: bool) -> np.ndarray:
    """Angles (curves x points, on one axis unless sparse) made continuous in time and brought to one branch."""
    if is_sparse:
        # Too few points to follow a curve round, so every value goes to the branch of the overall mean.
        return _nearest(values, _circular_mean(values.ravel(), turn), turn)
    reference = np.unwrap(_circular_mean(values, turn), period=turn)
    deviations = _nearest(values, reference, turn) - reference
    for curve in deviations:
        seen = ~np.isnan(curve)
        curve[seen] = np.unwrap(curve[seen], period=turn)
        if seen.any():
            curve -= turn * np.round(curve[seen].mean() / turn)
    # The mean starts within half a turn of zero, or in the first turn if no value is negative.
    return reference + deviations + turn * (reference[0] < 0 <= np.nanmin(values))


def continuous(values: np.ndarray, turn: float) -> np.ndarray:
    """Each curve unwrapped by itself, so that it can be interpolated."""
    result = values.copy()
    for curve in result:
        seen = ~np.isnan(curve)
        curve[seen] = np.unwrap(curve[seen], period=turn)
    return result


def apparent_wrap(values: np.ndarray) -> str | None:
    """The unit in which these curves x points plainly jump by a full turn, along time or between curves."""
    span = np.fmax.reduce(values, axis=None) - np.fmin.reduce(values, axis=None)
    for unit, turn in FULL_TURN.items():
        if 0.85 * turn < span <= 1.001 * turn:
            for steps in (np.abs(np.diff(values, axis=1)), np.diff(np.sort(values, axis=0), axis=0)):
                steps = steps[~np.isnan(steps)] / turn
                n_jumps, n_middling = (steps > 0.8).sum(), ((steps > 0.3) & (steps <= 0.8)).sum()
                if n_jumps > 4 * n_middling and n_jumps < 0.5 * len(steps):
                    return unit
    return None


def _circular_mean(values: np.ndarray, turn: float) -> np.ndarray:
    return np.angle(np.nansum(np.exp(2j * np.pi * values / turn), axis=0)) * turn / (2 * np.pi)


def _nearest(values: np.ndarray, reference: np.ndarray, turn: float) -> np.ndarray:
    return values - turn * np.round((values - reference) / turn)
