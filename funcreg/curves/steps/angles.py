"""Angles that wrap."""

import numpy as np

from funcreg.errors import InputError, listing

FULL_TURN = {"degrees": 360.0, "radians": 2 * np.pi}


def angle_channels(values: np.ndarray, channels: list[str], unit: str, is_sparse: bool) -> list[str]:
    """All these channels (curves x channels x points), once it is plausible that they are angles in this unit."""
    turn = FULL_TURN[unit]
    is_within_a_turn = np.nanmax(values, axis=(0, 2)) - np.nanmin(values, axis=(0, 2)) <= 1.001 * turn
    if is_within_a_turn.any() and not is_within_a_turn.all():
        beyond = listing(name for name, within in zip(channels, is_within_a_turn) if not within)
        raise InputError(
            f"{beyond} spans more than a full turn while other channels do not, so it may be no angle. "
            "Name the channels that are angles with --angle-channel."
        )
    for name, channel in zip(channels, values.swapaxes(0, 1)):
        steps = np.abs(_nearest(np.diff(channel), 0, turn))
        if not is_sparse and (steps > turn / 4).sum() > 0.2 * np.isfinite(steps).sum():
            raise InputError(f"'{name}' changes too fast from point to point to be an angle in {unit}. Check --angle.")
    return channels


def continuous(values: np.ndarray, turn: float) -> np.ndarray:
    """Each curve unwrapped by itself, so that it can be interpolated."""
    result = values.copy()
    for curve in result:
        seen = ~np.isnan(curve)
        curve[seen] = np.unwrap(curve[seen], period=turn)
    return result


def on_one_branch(values: np.ndarray, own_t: np.ndarray | None, turn: float, least_recorded: float) -> np.ndarray:
    """Angles (curves x points) that are continuous in time, and as near to each other as whole turns allow.

    Their mean starts within half a turn of zero, or in the first turn if no recorded value is negative.
    """
    result, start = _dense_branch(values, turn) if own_t is None else _sparse_branch(values, own_t, turn)
    return result - turn * np.floor(start / turn + 0.5 * (least_recorded < 0))


def _dense_branch(values: np.ndarray, turn: float) -> tuple[np.ndarray, float]:
    # Following the most complete curve carries the others across their gaps.
    guide = continuous(values[[np.isnan(values).sum(1).argmin()]], turn)[0]
    seen = np.flatnonzero(~np.isnan(guide))
    guide = np.interp(np.arange(len(guide)), seen, guide[seen])
    deviations = continuous(values - guide, turn)
    offsets = np.ma.masked_invalid(deviations).mean(1).filled(0)
    # The circle is cut where the curves lie furthest apart.
    around = np.sort(offsets % turn)
    widest = np.diff(around, append=around[0] + turn).argmax()
    middle = (around[widest] + np.append(around[1:], around[0] + turn)[widest] + turn) / 2
    result = guide + deviations + (_nearest(offsets, middle, turn) - offsets)[:, None]
    return result, np.nanmean(result[:, 0])


def _sparse_branch(values: np.ndarray, t: np.ndarray, turn: float) -> tuple[np.ndarray, float]:
    """Too few points cannot follow a curve round, so each goes to the branch of the pooled points near it in time."""
    seen = ~np.isnan(values)
    order = np.argsort(t[seen], kind="stable")
    pooled = np.convolve(np.exp(2j * np.pi * values[seen][order] / turn), np.ones(max(seen.sum() // 10, 1)), "same")
    guide = np.unwrap(np.angle(pooled)) * turn / (2 * np.pi)
    return _nearest(values, np.interp(t, t[seen][order], guide), turn), guide[0]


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


def _nearest(values: np.ndarray, reference: np.ndarray | float, turn: float) -> np.ndarray:
    return values - turn * np.round((values - reference) / turn)
