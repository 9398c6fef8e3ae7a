"""The stretches of the axis where a band says something."""

from typing import NamedTuple

import numpy as np

from funcreg.curves.holes import UNBROKEN, Continuity
from funcreg.curves.runs import true_runs
from funcreg.models.estimate import Estimate


class Region(NamedTuple):
    """A row of regions.csv. The peak is where the mean is furthest from zero.

    A region that runs through the end of a cycle has its end before its start.
    """

    term: str
    channel: str
    start: float
    end: float
    kind: str
    peak_t: float
    peak: float
    peak_lower: float  # the band there
    peak_upper: float
    effect_size: float = np.nan  # the peak, in standard deviations between subjects


class Stretch(NamedTuple):
    start: int  # positions on the axis, as in a slice
    stop: int
    kind: str  # above, below or equivalent


def regions_of(
    term: str,
    estimate: Estimate,
    channels: list[str],
    t: np.ndarray,
    margin: float | None = None,
    continuity: Continuity = UNBROKEN,
    can_show: np.ndarray | None = None,
) -> list[Region]:
    regions = []
    for number, (channel, mean) in enumerate(zip(channels, estimate.mean)):
        stretches = stretches_of(estimate, number, margin, continuity.pieces(t), can_show)
        if continuity.is_closed:
            stretches = _joined_at_the_origin(stretches, len(t))
        for start, stop, kind in stretches:
            points = np.arange(start, stop) % len(t)
            peak = points[np.abs(mean[points]).argmax()]
            regions.append(
                Region(
                    term=term,
                    channel=channel,
                    start=t[points[0]],
                    end=t[points[-1]],
                    kind=kind,
                    peak_t=t[peak],
                    peak=mean[peak],
                    peak_lower=estimate.band_lower[number, peak],
                    peak_upper=estimate.band_upper[number, peak],
                )
            )
    return regions


def stretches_of(
    estimate: Estimate, channel: int, margin: float | None, pieces: list[slice], can_show: np.ndarray | None = None
) -> list[Stretch]:
    """Where a band excludes zero, or lies within the margin about it. Each lies in one piece of the axis.

    `can_show` is channels x points: no effect is claimed at the others.
    """
    low = estimate.band_lower[channel]
    high = estimate.band_upper[channel]
    kinds = {"above": low > 0, "below": high < 0}
    if can_show is not None:
        kinds = {kind: holds & can_show[channel] for kind, holds in kinds.items()}
    if margin is not None:
        kinds["equivalent"] = (low > -margin) & (high < margin)
    stretches = []
    for kind, holds in kinds.items():
        for piece in pieces:
            runs = (piece.start + true_runs(holds[piece])).tolist()
            stretches += [Stretch(start, stop, kind) for start, stop in runs]
    return sorted(stretches)


def _joined_at_the_origin(stretches: list[Stretch], n_points: int) -> list[Stretch]:
    """On a cycle, a stretch that reaches the end goes on with the one at the start, and so stops beyond the axis."""
    opening = {own.kind: own for own in stretches if own.start == 0}
    joined = list(stretches)
    for own in stretches:
        if own.start > 0 and own.stop == n_points and own.kind in opening:
            joined[joined.index(own)] = Stretch(own.start, n_points + opening[own.kind].stop, own.kind)
            joined.remove(opening[own.kind])
    return joined
