"""The stretches of the axis where a band says something."""

from typing import NamedTuple

import numpy as np

from funcreg.models.estimate import Estimate


class Region(NamedTuple):
    """A row of regions.csv. The peak is where the mean is furthest from zero."""

    term: str
    channel: str
    start: float
    end: float
    kind: str
    peak_t: float
    peak: float


class Stretch(NamedTuple):
    start: int  # positions on the axis, as in a slice
    stop: int
    kind: str  # above, below or equivalent


def regions_of(term: str, estimate: Estimate, channels: list[str], t: np.ndarray, margin: float | None) -> list[Region]:
    regions = []
    for number, (channel, mean) in enumerate(zip(channels, estimate.mean)):
        for start, stop, kind in stretches_of(estimate, number, margin):
            peak = start + np.abs(mean[start:stop]).argmax()
            regions.append(
                Region(
                    term=term,
                    channel=channel,
                    start=t[start],
                    end=t[stop - 1],
                    kind=kind,
                    peak_t=t[peak],
                    peak=mean[peak],
                )
            )
    return regions


def stretches_of(estimate: Estimate, channel: int, margin: float | None) -> list[Stretch]:
    """Where a band excludes zero, or lies within the margin about it."""
    low = estimate.band_lower[channel]
    high = estimate.band_upper[channel]
    kinds = {"above": low > 0, "below": high < 0}
    if margin is not None:
        kinds["equivalent"] = (low > -margin) & (high < margin)
    stretches = []
    for kind, holds in kinds.items():
        edges = np.flatnonzero(np.diff(np.r_[False, holds, False])).tolist()
        stretches += [Stretch(start, stop, kind) for start, stop in zip(edges[::2], edges[1::2])]
    return sorted(stretches)
