"""Curves as numbers of events in bins of the axis, and the weight of each curve."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.formula.design import Design
from funcreg.formula.groupings.grouping import cells_of
from funcreg.numerics.linear import TINY, means_by, sums_by

# A fit factorises a matrix with a row for each coefficient: one for each bin and each column of the design.
MOST_COEFFICIENTS = 1600
MOST_BINS = 500
FEWEST_BINS = 16


@dataclass(frozen=True, kw_only=True)
class Tallies:
    """Of one channel."""

    events: np.ndarray  # curves x bins
    exposure: np.ndarray  # curves x bins: the number of values seen
    weight: np.ndarray  # curves
    rows: np.ndarray  # the design's distinct rows x columns
    row: np.ndarray  # curves: which is each one's

    @cached_property
    def events_by_row(self) -> np.ndarray:
        return sums_by(self.row, self.weight[:, None] * self.events)

    @cached_property
    def exposure_by_row(self) -> np.ndarray:
        return sums_by(self.row, self.weight[:, None] * self.exposure)

    def pooled(self) -> "Tallies":
        """With one mean for all curves."""
        return replace(self, rows=np.ones((1, 1)), row=np.zeros_like(self.row))


def bins_of(trajectories: Trajectories, n_columns: int) -> np.ndarray:
    """Points: the bin of each. It is the point alone where that can be afforded, and never spans a hole in the axis."""
    t = trajectories.t
    most = np.clip(MOST_COEFFICIENTS // n_columns, FEWEST_BINS, MOST_BINS)
    opens_a_bin = np.zeros(len(t), bool)
    for piece in trajectories.continuity.pieces(t):
        opens_a_bin[piece][:: int(np.ceil(len(t) / most))] = True
    return opens_a_bin.cumsum() - 1


def binned(trajectories: Trajectories, channel: int, bin_of_point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The events and the exposure, each curves x bins. A gap adds to neither."""
    values = trajectories.values[:, channel]
    curve, point = np.nonzero(~np.isnan(values))
    seen = values[curve, point]
    if trajectories.is_sparse:
        t = trajectories.t
        point = np.searchsorted((t[1:] + t[:-1]) / 2, trajectories.times[curve, point])
    shape = (len(values), bin_of_point[-1] + 1)
    place = np.ravel_multi_index((curve, bin_of_point[point]), shape)
    events = np.bincount(place, seen, shape[0] * shape[1])
    exposure = np.bincount(place, minlength=len(events))
    return events.reshape(shape), exposure.reshape(shape).astype(float)


def curve_weights(events: np.ndarray, exposure: np.ndarray, design: Design) -> np.ndarray:
    """1 / (1 + (m - 1) r), for one of a subject's m trials in a condition, whose levels have the correlation r.

    The more subjects differ, the more equally they count, however many trials each has.
    """
    block = cells_of([design.subjects.unit, design.cell], len(events))
    n_trials = np.bincount(block)
    if np.ptp(n_trials) == 0:
        return np.ones(len(events))
    level = events.sum(1) / exposure.sum(1).clip(1)
    residuals = level - design.rows @ (design.rows.T @ level) / len(level)
    block_means = means_by(block, residuals)
    within = ((residuals - block_means[block]) ** 2).sum() / (len(block) - len(n_trials))
    between = max(np.mean(block_means**2 - within / n_trials), 0)
    correlation = between / max(between + within, TINY)
    weight = 1 / (1 + (n_trials[block] - 1) * correlation)
    # So scaled, they sum to the number of equally weighted curves that would be as precise.
    return weight * weight.sum() / (weight @ weight)
