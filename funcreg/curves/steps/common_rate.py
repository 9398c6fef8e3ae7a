"""Curves of different sampling rates, all read at the times of the coarsest.

Interpolation cuts the peaks of a coarse curve, and beside finer curves that would pass for a difference. Read at the
same times, all curves lose the same.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from funcreg.curves.clocks import FEWEST_COARSE_CURVES, MOST_STRAY_SHARE, SAME_RATE, STRAY_STEP, Clock, Clocks
from funcreg.curves.resampling import CUBIC, resample
from funcreg.curves.steps.normalise import ends_of
from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.trajectories import FEWEST_POINTS, Trajectories
from funcreg.errors import counted, listing
from funcreg.numerics.linear import evenly
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions

MOST_CLOCKS = 20  # enough to spread the samples over all phases
MOST_PROBED_CURVES = 50
HARMLESS_BIAS = 0.25  # standard errors: it raises a false rate of 5% to under 6%
BEYOND_NOISE = 4  # of a mean error's own standard errors
NEGLIGIBLE_ERROR = 1e-4  # of the range of the values: below what instruments resolve
MOST_DOUBTFUL_SHARE = 0.5  # of the times: beyond it, too little of the curves is left
TIME_ROUNDING = 1e-6  # of a step
QUINTIC = 5


@dataclass(frozen=True)
class CommonRate(OptionStep):
    name = "common rate"
    in_shares: bool  # the clocks count shares of each curve's duration, as the curves will be normalised
    clocks: list[Clock] = field(default_factory=list)  # one for all; or several, which the curves take in turn

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self:
        return cls(in_shares=options.is_normalised)

    def learn(self, curves: Trajectories, context: Context) -> Self | None:
        is_complete = curves.stamps.ndim == 1 and not np.isnan(curves.values).any()
        if is_complete or (curves.coverage.is_sparse and not self.in_shares):
            return None
        times = self._times(curves, context)
        own = Clocks.of(times, curves.values)
        devices_differ = _rates_differ(Clocks.of(curves.times, curves.values) if self.in_shares else own)
        if self.in_shares and not devices_differ:
            own = _without_strays(own, times, curves.values, context)
        coarse = own.rows_at(own.coarse_step())
        if not len(coarse) or (not self.in_shares and not devices_differ and _is_one_clock_with_gaps(curves)):
            return None
        shared = own.shared_by(coarse)
        some = coarse[evenly(len(coarse), MOST_CLOCKS)]
        clocks = [own.unbroken(row) for row in some] if shared is None else [shared]
        if not self._is_needed(curves, times, own, clocks, devices_differ):
            return None
        _tell_thinning(len(clocks[0]), own, context)
        if shared is not None:
            clocks = [_without_doubtful_times(shared, times, curves.values, own, context)]
        return replace(self, clocks=clocks)

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        stamps, values = _read_at(self.clocks, self._times(curves, context), curves.values)
        if self.in_shares:
            start, end = ends_of(curves, context)
            stamps = start[:, None] + stamps * (end - start)[:, None]
            return replace(curves, stamps=stamps, values=values, spans=np.c_[start, end])
        if len(self.clocks) == 1:
            stamps = self.clocks[0]
        return replace(curves, stamps=stamps, values=values)

    def in_words(self) -> str:
        return "The curves were not sampled alike, so all were read at the times of the coarsest."

    def state(self) -> State:
        return {"in_shares": self.in_shares, "clocks": self.clocks}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "in_shares", bool), entry(state, "clocks", list))

    def _times(self, curves: Trajectories, context: Context) -> np.ndarray:
        if not self.in_shares:
            return curves.times
        start, end = ends_of(curves, context)
        return (curves.times - start[:, None]) / (end - start)[:, None]

    def _is_needed(
        self, curves: Trajectories, times: np.ndarray, own: Clocks, clocks: list[Clock], devices_differ: bool
    ) -> bool:
        """Always where devices differ. Where only durations or irregular stamps do, if the curves show the harm."""
        finer = own.rows_finer_than(own.coarse_step())
        if len(finer) and devices_differ:
            return True
        if not self.in_shares and len(clocks) == 1:
            n_off_the_clock = len(times) - len(own.rows_on(clocks[0]))
            if n_off_the_clock >= FEWEST_COARSE_CURVES:
                return True
        finest = _finest(finer, own)
        return len(finest) >= FEWEST_COARSE_CURVES and _thinning_shows(clocks, times[finest], curves.values[finest])


def _finest(rows: np.ndarray, own: Clocks) -> np.ndarray:
    return rows[np.argsort(own.steps[rows], kind="stable")[:MOST_PROBED_CURVES]]


def _without_strays(own: Clocks, times: np.ndarray, values: np.ndarray, context: Context) -> Clocks:
    """To read all curves as coarsely as a few very short ones would blur the answer for the sake of those few."""
    strays = own.strays()
    if len(strays) >= FEWEST_COARSE_CURVES:
        finest = _finest(own.rows_finer_than(own.steps[strays].min()), own)
        clocks = [own.unbroken(row) for row in strays[:MOST_CLOCKS]]
        if _thinning_shows(clocks, times[finest], values[finest]):
            context.journal.warn(
                f"{counted(len(strays), 'curve')} with under half the usual number of samples may lose sharp peaks, "
                f"and stay in: {context.dataset.labels(strays)}."
            )
    return own.as_fragments(strays)


def _tell_thinning(n_times: int, own: Clocks, context: Context) -> None:
    step = own.coarse_step()
    sentence = (
        f"The curves are not sampled alike, so all are read at the {n_times:,} times of the coarsest, "
        f"such as {context.dataset.label(own.rows_at(step)[0])}."
    )
    n_coarse = len(own.steps) - len(own.rows_finer_than(step / STRAY_STEP))
    if n_coarse <= MOST_STRAY_SHARE * len(own.steps):
        context.journal.warn(f"{sentence} Only {n_coarse:,} are so coarse: remove them to keep sharp peaks.")
    else:
        context.journal.note(sentence)


def _is_one_clock_with_gaps(curves: Trajectories) -> bool:
    if curves.stamps.ndim == 2:
        return False
    return bool(curves.coverage.usual_step < SAME_RATE * np.median(np.diff(curves.stamps)))


def _rates_differ(own: Clocks) -> bool:
    step = own.coarse_step()
    return len(own.rows_finer_than(step)) > 0 and own.are_even(own.rows_at(step))


def _read_at(
    clocks: list[Clock], times: np.ndarray, values: np.ndarray, degree: int = CUBIC
) -> tuple[np.ndarray, np.ndarray]:
    """The stamps and the values of curves that take these clocks in turn. Both are padded with NaN."""
    n_curves, n_channels, _ = values.shape
    n_points = max(map(len, clocks))
    stamps = np.full((n_curves, n_points), np.nan)
    read = np.full((n_curves, n_channels, n_points), np.nan)
    for number, clock in enumerate(clocks):
        rows = slice(number, None, len(clocks))
        if number < n_curves:
            reach = TIME_ROUNDING * np.median(np.diff(clock))
            stamps[rows, : len(clock)] = clock
            read[rows, :, : len(clock)] = resample(
                times[rows], times[rows], values[rows], clock, reach=reach, degree=degree
            )
    return stamps, read


def _thinning_shows(clocks: list[Clock], times: np.ndarray, values: np.ndarray) -> bool:
    """Whether the mean of these finer curves would move, had they been sampled by the coarse clocks."""
    grid = np.linspace(np.nanmin(times), np.nanmax(times), times.shape[1])
    stamps, thinned = _read_at(clocks, times, values)
    whole = np.ma.masked_invalid(resample(times, times, values, grid, reach=0))
    errors = np.ma.masked_invalid(resample(stamps, stamps, thinned, grid, reach=0)) - whole
    bias = np.abs(errors.mean(0))
    root_n = np.sqrt(len(values))
    is_real = bias > BEYOND_NOISE * errors.std(0) / root_n
    return bool(np.ma.filled(is_real & _matters(bias, whole, len(values)), False).any())


def _matters(bias: np.ndarray, values: np.ndarray, n_curves: int) -> np.ndarray:
    """Where a bias, channels x points, would show in a difference between two sets of so many curves."""
    standard_error = values.std(0) * np.sqrt(2 / n_curves)
    extent = values.max(axis=(0, 2)) - values.min(axis=(0, 2))
    return (bias > HARMLESS_BIAS * standard_error) & (bias > NEGLIGIBLE_ERROR * extent[:, None])


def _without_doubtful_times(
    clock: Clock, times: np.ndarray, values: np.ndarray, own: Clocks, context: Context
) -> Clock:
    """A curve that is little finer than the clock cannot be read on a sharp turn: there, two splines disagree."""
    cubic = np.ma.masked_invalid(_read_at([clock], times, values)[1])
    quintic = np.ma.masked_invalid(_read_at([clock], times, values, QUINTIC)[1])
    rate = np.round(np.log(own.steps) / np.log(SAME_RATE))  # curves: one number for all of about one rate
    is_doubtful = np.zeros(len(clock), bool)
    is_read_between_samples = ~np.isin(np.arange(len(values)), own.rows_on(clock))
    for own_rate in np.unique(rate[~np.isnan(rate)]):
        rows = np.flatnonzero((rate == own_rate) & is_read_between_samples)
        if len(rows) >= FEWEST_COARSE_CURVES:
            bias = np.abs((cubic[rows] - quintic[rows]).mean(0))
            is_doubtful |= np.ma.filled(_matters(bias, cubic[rows], len(rows)), False).any(0)
    if is_doubtful.mean() > MOST_DOUBTFUL_SHARE or (~is_doubtful).sum() < FEWEST_POINTS:
        raise context.dataset.error(
            "the curves are sampled at different times, and too coarsely to be read at each other's: the error of "
            "interpolation would pass for a difference. Fit the curves of each sampling rate apart."
        )
    if is_doubtful.any():
        context.journal.warn(
            f"Left out {counted(is_doubtful.sum(), 'time point')} at which the curves turn too sharply to be compared "
            f"between their sampling rates: {listing(f'{time:g}' for time in clock[is_doubtful])}."
        )
    return clock[~is_doubtful]
