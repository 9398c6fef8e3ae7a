"""How curves cover their axis, and their interpolation onto another axis."""

from dataclasses import dataclass

import numpy as np

MOST_INSPECTED_CURVES = 200
# A curve can be interpolated if it has this many points, or fewer that are about evenly spaced.
MANY_POINTS = 30
ENOUGH_EVEN_POINTS = 12
EVEN_ENOUGH = 2.5  # the longest step, over the usual one
# A curve stops short if it lacks more than this share of the axis, and more than one step.
NEGLIGIBLE_SHORTFALL = 0.02
JUST_OVER_ONE = 1.01
SHORT_CURVES_SHARE = 0.5  # from this share on, curves differ in span; fewer short ones have gaps at their ends
PERIOD_ROUNDING = 1e-9  # of a period
# A step is a hole if it is this many times as long as most, and this share of the whole curve.
HOLE_RATIO = 3.5
HOLE_SHARE = 0.03
MOST_STEPS = 0.75  # the quantile of the steps that a hole is compared with
SAME_TICK = 1e-6  # of a step
CUBIC = 3


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """How each curve covers the axis."""

    start: np.ndarray  # curves
    end: np.ndarray  # curves
    n_points: np.ndarray  # curves
    n_pooled: int  # distinct times over all curves
    longest_step: float  # of the median curve
    usual_step: float

    @property
    def is_sparse(self) -> bool:
        n_points = np.median(self.n_points)
        is_even = self.longest_step <= EVEN_ENOUGH * self.usual_step
        can_interpolate = n_points >= MANY_POINTS or (n_points >= ENOUGH_EVEN_POINTS and is_even)
        return bool(n_points < self.n_pooled / 2 and not can_interpolate)

    @property
    def spans_differ(self) -> bool:
        return bool(self.stops_short.mean() >= SHORT_CURVES_SHARE)

    @property
    def stops_short(self) -> np.ndarray:
        """For each curve, whether it starts late or ends early."""
        low = self.start.min()
        high = self.end.max()
        shortfall = np.maximum(self.start - low, high - self.end)
        return shortfall > max(NEGLIGIBLE_SHORTFALL * (high - low), JUST_OVER_ONE * self.longest_step)

    def fits_only_when_folded(self, period: float) -> bool:
        """Each curve lies within one period, but they start at different times."""
        whole_span = self.end.max() - self.start.min()
        return bool((self.end - self.start).max() <= period < whole_span * (1 - PERIOD_ROUNDING))


def coverage_of(t: np.ndarray, values: np.ndarray) -> Coverage:
    """`t` is points or curves x points, and `values` curves x channels x points."""
    seen = ~np.isnan(values).all(1)
    times = np.broadcast_to(t, seen.shape)
    rows = np.arange(len(seen))
    some = rows[:: max(1, len(rows) // MOST_INSPECTED_CURVES)]
    steps = [np.diff(times[row, seen[row]]) for row in some if seen[row].sum() > 1] or [np.zeros(1)]
    return Coverage(
        start=times[rows, seen.argmax(1)],
        end=times[rows, -1 - seen[:, ::-1].argmax(1)],
        n_points=seen.sum(1),
        n_pooled=int(seen.any(0).sum()) if t.ndim == 1 else len(np.unique(t[seen])),
        longest_step=float(np.median([own.max() for own in steps])),
        usual_step=float(np.median([np.median(own) for own in steps])),
    )


def resample(
    t: np.ndarray, positions: np.ndarray, values: np.ndarray, grid: np.ndarray, reach: float, degree: int | None = None
) -> np.ndarray:
    """Curves observed at times `t`, which lie at `positions` on the new axis, on `grid`.

    `values` is curves x channels x points. A hole in the times stays a gap, and a curve is held constant for at most
    `reach` beyond its ends. The interpolant is PCHIP, which never overshoots; or, with a `degree`, the interpolating
    spline, which follows a peak between two samples.
    """
    result = np.full((*values.shape[:2], len(grid)), np.nan)
    t = np.broadcast_to(t, values[:, 0].shape)
    positions = np.broadcast_to(positions, t.shape)
    for row, channel in np.ndindex(values.shape[:2]):
        seen = ~np.isnan(values[row, channel])
        result[row, channel] = _resampled(
            t[row, seen], positions[row, seen], values[row, channel, seen], grid, reach=reach, degree=degree
        )
    return result


def read_between_samples(own_t: np.ndarray, values: np.ndarray, t: np.ndarray) -> np.ndarray:
    """One channel at other times, by a cubic spline. A gap stays one, up to the samples on either side of it."""
    is_stamped = ~np.isnan(own_t)
    own_t = own_t[is_stamped]
    values = values[is_stamped]
    reach = SAME_TICK * np.median(np.diff(own_t))
    smooth = resample(own_t, own_t, values[None, None], t, reach, degree=CUBIC)[0, 0]
    is_beside_a_gap = np.interp(t, own_t, np.isnan(values)) > SAME_TICK
    return np.where(is_beside_a_gap, np.nan, smooth)


def _resampled(
    t: np.ndarray, positions: np.ndarray, values: np.ndarray, grid: np.ndarray, reach: float, degree: int | None
) -> np.ndarray:
    from scipy.interpolate import PchipInterpolator, make_interp_spline

    result = np.full(len(grid), np.nan)
    # A pause covers no distance, and gives several samples at one position.
    known, first = np.unique(positions, return_index=True)
    if len(known) < 2:
        return result
    inside = (grid >= known[0] - reach) & (grid <= known[-1] + reach)
    steps = np.diff(t)
    is_hole = (steps > HOLE_RATIO * np.quantile(steps, MOST_STEPS)) & (steps > HOLE_SHARE * steps.sum())
    for low, high in zip(positions[:-1][is_hole], positions[1:][is_hole]):
        inside &= (grid <= low) | (grid >= high)
    if degree is None or len(known) <= degree:
        interpolant = PchipInterpolator(known, values[first])
    else:
        interpolant = make_interp_spline(known, values[first], k=degree)
    result[inside] = interpolant(grid[inside].clip(known[0], known[-1]))
    return result
