"""Curves resampled at equal shares of their duration, or of their path."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from funcreg.curves.dataset import Dataset, with_unit
from funcreg.curves.resampling import resample
from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.trajectories import FEWEST_POINTS, Trajectories
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions

# Shares of its duration that a path may lack.
LONGEST_GAP = 0.25
LONGEST_END_GAP = 0.05
FEW_POINTS = 8  # with no more than this, a long step is no gap
END_ROUNDING = 1e-9


@dataclass(frozen=True)
class Normalise(OptionStep):
    name = "normalise"
    by: str  # time or distance
    n_points: int = 0

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        return cls(str(options.normalise)) if options.is_normalised else None

    def learn(self, curves: Trajectories, context: Context) -> Self:
        return replace(self, n_points=max(int(curves.coverage.n_points.max()), FEWEST_POINTS))

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        start, end = ends_of(curves, context)
        shares = (curves.stamps - start[:, None]) / (end - start)[:, None]
        extents = {with_unit("duration", curves.axis_unit): end - start}
        if self.by == "distance":
            shares, extents["path length"] = _shares_of_distance(_path(curves), shares, context.dataset)
        grid = np.linspace(0, 1, self.n_points)
        context.journal.note(f"Each curve is resampled at {self.n_points} equal shares of its {self.by}.")
        return replace(
            curves,
            stamps=grid,
            values=resample(curves.stamps, shares, curves.values, grid, END_ROUNDING),
            axis_label=f"share of the {self.by}",
            axis_unit="",
            spans=None,
            extents=extents,
        )

    def in_words(self) -> str:
        return f"Each curve was first resampled at {self.n_points} equal steps in its share of the {self.by}."

    def state(self) -> State:
        return {"by": self.by, "n_points": self.n_points}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "by", str), entry(state, "n_points", int))


def ends_of(curves: Trajectories, context: Context) -> tuple[np.ndarray, np.ndarray]:
    """When each curve starts and ends."""
    coverage = curves.coverage
    # Stamps that are the same for every curve say nothing of its length: the empty cells are then padding.
    if curves.spans is not None and np.ptp(curves.spans, axis=0).any():
        start, end = curves.spans.T
    else:
        start, end = coverage.start, coverage.end
        if curves.stamps.ndim == 1 and coverage.n_points.min() < len(curves.stamps):
            context.journal.note("Each curve is taken to last from its first value to its last.")
    if (start == end).any():
        raise context.dataset.error("one point has no duration to normalise. Remove it.", (start == end).argmax())
    return start, end


def _path(curves: Trajectories) -> np.ndarray:
    """Positions measure the path where there are any. A quaternion moves by half the angle, in radians."""
    positions = curves.values[:, curves.n_rotation_channels :]
    return positions if positions.size else curves.values * 2 * 180 / np.pi


def _shares_of_distance(path: np.ndarray, time_shares: np.ndarray, dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The share of its path that each curve has covered at each point, and each path's length."""
    shares = np.full(path[:, 0].shape, np.nan)
    lengths = np.zeros(len(path))
    for row, curve in enumerate(path):
        seen = np.flatnonzero(~np.isnan(curve).any(0))
        unseen = np.diff(np.r_[0, time_shares[row, seen], 1])
        lacks_an_end = max(unseen[0], unseen[-1]) > LONGEST_END_GAP
        if lacks_an_end or (unseen.max() > LONGEST_GAP and len(seen) > FEW_POINTS):
            raise dataset.error(
                "a long gap leaves the length of its path unknown. "
                "Use --normalise time, which takes gaps, or remove the curve.",
                row,
            )
        covered = np.r_[0, np.linalg.norm(np.diff(curve[:, seen]), axis=0).cumsum()]
        if covered[-1] == 0:
            raise dataset.error("the curve never moves, so it has no path. Remove it.", row)
        lengths[row] = covered[-1]
        shares[row] = np.interp(np.arange(curve.shape[1]), seen, covered / covered[-1])
    return shares, lengths
