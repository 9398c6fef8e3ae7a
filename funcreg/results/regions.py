"""The stretches of the axis where a band says something."""

import numpy as np

from funcreg.models.estimate import Estimate

COLUMNS = ["term", "channel", "start", "end", "kind", "peak_t", "peak"]


def regions_of(
    term: str, estimate: Estimate, channels: list[str], t: np.ndarray, equivalent_within: float | None
) -> list[tuple[object, ...]]:
    """Rows of regions.csv. The peak is where the mean is furthest from zero."""
    rows: list[tuple[object, ...]] = []
    for channel, mean, low, high in zip(channels, estimate.mean, estimate.band_lower, estimate.band_upper):
        kinds = {"above": low > 0, "below": high < 0}
        if equivalent_within is not None:
            kinds["equivalent"] = (low > -equivalent_within) & (high < equivalent_within)
        found = sorted((start, stop, kind) for kind, holds in kinds.items() for start, stop in runs(holds))
        for start, stop, kind in found:
            peak = start + np.abs(mean[start:stop]).argmax()
            rows.append((term, channel, t[start], t[stop - 1], kind, t[peak], mean[peak]))
    return rows


def runs(holds: np.ndarray) -> list[tuple[int, int]]:
    """The start and stop of each stretch of True."""
    edges = np.flatnonzero(np.diff(np.r_[False, holds, False]))
    return list(zip(edges[::2].tolist(), edges[1::2].tolist()))
