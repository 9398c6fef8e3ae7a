"""Curves resampled at equal shares of their duration, or of their path."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from funcreg.curves.dataset import Dataset, with_unit
from funcreg.curves.resampling import resample
from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.trajectories import FEWEST_POINTS, Trajectories
from funcreg.journal import Journal
from funcreg.limits import check_size
from funcreg.numerics.linear import evenly
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions

# Shares of its duration that a path may lack.
LONGEST_GAP = 0.25
LONGEST_END_GAP = 0.05
FEW_POINTS = 8  # with no more than this, a long step is no gap
END_ROUNDING = 1e-9
DURATION_DIGITS = 9  # more than any clock gives, and fewer than the difference of two stamps keeps

# The number of points, where it is not stated.
MOST_OVERSAMPLING = 2  # of the median curve, so that one long curve does not swell all the others
FEW_ENOUGH_POINTS = 201
ROUND_SIZES = (101, 201, 501, 1001, 2001, 5001)
MOST_PROBED_CURVES = 50
NEGLIGIBLE_ERROR = 0.01  # of the mean's range
BEYOND_NOISE = 4  # standard errors


@dataclass(frozen=True)
class Normalise(OptionStep):
    name = "normalise"
    by: str  # time or distance
    n_points: int = 0
    counts_in_percent: bool = False  # as cycles are, by custom

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        if not options.is_normalised:
            return None
        return cls(options.normalise or "time", int(options.points or 0), counts_in_percent=bool(options.cut))

    def learn(self, curves: Trajectories, context: Context) -> Self:
        n_points = self.n_points or self._enough_points(curves, context)
        check_size(len(curves.values), n_points, len(curves.channels))
        return replace(self, n_points=n_points)

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        start, end = ends_of(curves, context)
        shares = (curves.stamps - start[:, None]) / (end - start)[:, None]
        extents = {with_unit("duration", curves.axis_unit): _without_rounding_error(end - start)}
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
        return f"Each curve was resampled at {self.n_points} equal steps in its share of the {self.by}."

    def state(self) -> State:
        return {"by": self.by, "n_points": self.n_points}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "by", str), entry(state, "n_points", int))

    def _enough_points(self, curves: Trajectories, context: Context) -> int:
        """About as many as were recorded; or, of many, the fewest that keep the shape of the mean."""
        lengths = curves.coverage.n_points
        recorded = max(int(min(lengths.max(), MOST_OVERSAMPLING * np.median(lengths))), FEWEST_POINTS)
        if self.counts_in_percent:
            recorded = next((size for size in ROUND_SIZES if size >= recorded), recorded)
        elif recorded <= FEW_ENOUGH_POINTS:
            return recorded
        some = evenly(len(lengths), MOST_PROBED_CURVES)
        quietly = Context(context.dataset.take(some), Journal(quiet=True))
        probes = replace(self, n_points=recorded).apply(curves.take(some), quietly).values
        enough = (size for size in ROUND_SIZES if size < recorded and _keeps_the_shape(probes, size))
        return next(enough, recorded)


def _without_rounding_error(durations: np.ndarray) -> np.ndarray:
    """Equal durations differ in their last digits where the curves start at different times."""
    return durations.round(DURATION_DIGITS - int(np.log10(durations.min())))


def _keeps_the_shape(values: np.ndarray, n_points: int) -> bool:
    """Whether straight lines between so many points miss the curves' mean by little, or by no more than noise."""
    from scipy.interpolate import make_interp_spline

    fine = np.linspace(0, 1, values.shape[2])
    coarse = np.linspace(0, 1, n_points)
    thinned = make_interp_spline(fine, values, k=1, axis=2, check_finite=False)(coarse)
    errors = np.ma.masked_invalid(make_interp_spline(coarse, thinned, k=1, axis=2, check_finite=False)(fine) - values)
    swing = np.ma.masked_invalid(values).mean(0).ptp(axis=1, keepdims=True)
    allowed = NEGLIGIBLE_ERROR * swing + BEYOND_NOISE * errors.std(0, ddof=1) / np.sqrt(errors.count(0).clip(1))
    return not (np.abs(errors.mean(0)) > allowed).filled(False).any()


def ends_of(curves: Trajectories, context: Context) -> tuple[np.ndarray, np.ndarray]:
    """When each curve starts and ends."""
    coverage = curves.coverage
    # Stamps that are the same for every curve say nothing of its length: the empty cells are then padding.
    if curves.spans is not None and (curves.stamps.ndim == 2 or np.ptp(curves.spans, axis=0).any()):
        start, end = curves.spans.T
    else:
        start = coverage.start
        end = coverage.end
        if curves.stamps.ndim == 1 and coverage.n_points.min() < len(curves.stamps):
            context.journal.note("Each curve is taken to last from its first value to its last.")
    if (start == end).any():
        raise context.dataset.error("one point has no duration to normalise. Remove it.", (start == end).argmax())
    return start, end


def _path(curves: Trajectories) -> np.ndarray:
    """The positions, if there are any; or else the quaternion, scaled so that its path is the angle in degrees."""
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
