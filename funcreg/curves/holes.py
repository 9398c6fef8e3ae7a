"""The stretches of an axis where nothing was seen. An axis that is uneven on purpose has none."""

from dataclasses import dataclass

import numpy as np

# A step is a hole if it is so many times as long as the steps on both sides, and covers such a share of the axis.
# The more of the axis it covers, the less it needs to stand out. Visits at doubling times stay below every ratio.
RATIOS_AND_SHARES = ((10, 0.0), (3.5, 0.03), (2.5, 0.15))
N_NEIGHBOURS = 8  # steps on each side: enough that a second hole among them does not hide the first
N_NEAREST = 2
NEIGHBOUR_QUANTILE = 0.75
IRREGULAR = 2  # steps whose quartiles differ by this ratio fall at random, and then a hole must be so much longer
FEWEST_POINTS_OF_A_RECORDING = 12  # with fewer, a distant first or last point is a planned visit
LEAST_SPARSE_SHARE = 0.05  # of the axis: the pooled times of sparse curves leave shorter stretches empty by chance
BETWEEN_VISITS = 0.15  # of a cluster of times: a longer step within it parts two visits
MOST_POINTS_A_VISIT = 1.1  # for each curve that attends it, on average

Hole = tuple[float, float]  # the last time seen before it, and the first after it


@dataclass(frozen=True)
class Continuity:
    """Where an axis is broken, and whether its end joins its start."""

    holes: tuple[Hole, ...] = ()
    is_closed: bool = False
    omitted: tuple[Hole, ...] = ()  # those among the holes that the user asked for

    def omitting(self, omitted: tuple[Hole, ...]) -> "Continuity":
        """With these holes too, which replace any that they overlap."""
        if not omitted:
            return self
        others = [own for own in self.holes if not any(own[0] < high and low < own[1] for low, high in omitted)]
        return Continuity(tuple(sorted([*others, *omitted])), self.is_closed, omitted)

    def pieces(self, t: np.ndarray) -> list[slice]:
        """The unbroken runs of the axis. A point inside a hole is in none."""
        starts = [0, *(int(np.searchsorted(t, high, "left")) for _, high in self.holes)]
        stops = [*(int(np.searchsorted(t, low, "right")) for low, _ in self.holes), len(t)]
        return [slice(start, stop) for start, stop in zip(starts, stops) if start < stop]


UNBROKEN = Continuity()


def continuity_of(t: np.ndarray, period: float | None = None) -> Continuity:
    holes = tuple((float(t[step]), float(t[step + 1])) for step in hole_steps(t))
    return Continuity(holes, _closes(t, period))


def continuity_of_sparse(times: np.ndarray, period: float | None) -> Continuity:
    """`times` is curves x points, padded with NaN. Times that scatter about a planned visit count as that visit."""
    pooled = np.unique(times[~np.isnan(times)])
    shortest_hole = LEAST_SPARSE_SHARE * np.ptp(pooled)
    clusters = np.split(pooled, np.flatnonzero(np.diff(pooled) > shortest_hole) + 1)
    schedule = [_schedule(cluster, times) for cluster in clusters]
    t = np.concatenate(schedule)
    ends_of_clusters = np.cumsum([len(part) for part in schedule]) - 1
    is_hole = np.isin(ends_of_clusters, hole_steps(t))
    holes = tuple((float(clusters[own][-1]), float(clusters[own + 1][0])) for own in np.flatnonzero(is_hole))
    closes_nearly = period is not None and period - np.ptp(pooled) <= shortest_hole
    return Continuity(holes, bool(closes_nearly) or _closes(t, period))


def hole_steps(t: np.ndarray) -> list[int]:
    """The positions of the steps that are holes."""
    steps = np.diff(t)
    if len(steps) < 2:
        return []
    # Only a step that stands out from the shortest near it is worth a closer look.
    padded = np.pad(steps, N_NEAREST, constant_values=np.inf)
    shortest = np.lib.stride_tricks.sliding_window_view(padded, 2 * N_NEAREST + 1).min(axis=1)
    span = float(np.ptp(t))
    candidates = np.flatnonzero(_stands_out(steps, shortest, span)).tolist()
    return [own for own in candidates if _stands_out(steps[own], _usual_step_beside(steps, own), span)]


def _usual_step_beside(steps: np.ndarray, position: int) -> float:
    before = steps[max(position - N_NEIGHBOURS, 0) : position]
    after = steps[position + 1 : position + 1 + N_NEIGHBOURS]
    if len(before) and len(after):
        return max(_long_step_among(before), _long_step_among(after))
    if len(steps) + 1 < FEWEST_POINTS_OF_A_RECORDING:
        return np.inf
    beside = np.r_[before, after]
    return max(float(beside.max()), _long_step_among(beside))


def _long_step_among(steps: np.ndarray) -> float:
    short, long = np.quantile(steps, [1 - NEIGHBOUR_QUANTILE, NEIGHBOUR_QUANTILE])
    return float(IRREGULAR * long if long > IRREGULAR * short else long)


def _stands_out(step: np.ndarray | float, usual_step: np.ndarray | float, span: float) -> np.ndarray:
    by_rule = np.array([(step > ratio * usual_step) & (step > share * span) for ratio, share in RATIOS_AND_SHARES])
    return np.asarray(by_rule.any(axis=0))


def _closes(t: np.ndarray, period: float | None) -> bool:
    """Whether the axis is a cycle, with no hole between its last point and its first."""
    if period is None or len(t) < 2:
        return False
    steps = np.diff(t)
    beside = np.r_[steps[:N_NEIGHBOURS], steps[-N_NEIGHBOURS:]]
    return not _stands_out(period - np.ptp(t), _long_step_among(beside), period)


def _schedule(cluster: np.ndarray, times: np.ndarray) -> np.ndarray:
    """A cluster of pooled times, with each visit in it as one time."""
    if _is_one_visit(cluster, times):
        return np.median(cluster, keepdims=True)
    parts = np.split(cluster, np.flatnonzero(np.diff(cluster) > BETWEEN_VISITS * np.ptp(cluster)) + 1)
    return cluster if len(parts) == 1 else np.concatenate([_schedule(part, times) for part in parts])


def _is_one_visit(cluster: np.ndarray, times: np.ndarray) -> bool:
    n_points = ((times >= cluster[0]) & (times <= cluster[-1])).sum(axis=1)
    return bool(n_points[n_points > 0].mean() <= MOST_POINTS_A_VISIT)
