"""A Butterworth filter of second order, run forwards and backwards so that it has no lag."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from funcreg.curves.excerpts import MOST_EXCERPT_POINTS, Excerpt
from funcreg.curves.names import plain
from funcreg.curves.runs import along_runs, usual_steps
from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.trajectories import Trajectories
from funcreg.curves.units import seconds_in
from funcreg.errors import InputError
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions

ORDER = 2
NYQUIST = 0.5  # cycles a sample
# One pass has the power gain 1 / (1 + w^4), so two have half the power at w = (sqrt(2) - 1)^(1/4), which is 0.802.
TWO_PASSES = (np.sqrt(2) - 1) ** (1 / (2 * ORDER))
# These are in periods of the cutoff.
PADDING = 3  # by then the filter has forgotten how it started
LONGEST_BRIDGED_GAP = 0.25
EXCERPT_LENGTH = 30

EVEN_ENOUGH = 0.01  # the range of the steps, over their mean
ONE_STEP = 1.5  # of the usual one: a shorter step is no gap
FRAMES = ("frame", "frames", "sample", "samples", "index", "item")
NOT_TIMES = (*FRAMES, "percent", "wavelength", "wavenumber")
_USE_SAVGOL = "Leave it out. To smooth a predictor, such as a spectrum, write A(savgol(x)) in the formula."
_GIVE_THE_RATE = "If the axis counts frames, give their rate with --frame-rate; if it counts ms, use --frame-rate 1000."


@dataclass(frozen=True)
class LowPass(OptionStep):
    name = "lowpass"
    takes_recordings = True
    cutoff: float  # Hz
    axis_unit: str = ""  # of the training curves, which new ones have too unless they state their own
    excerpt: Excerpt | None = field(default=None, compare=False)  # raw, and filtered

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        return cls(float(options.lowpass)) if options.lowpass else None

    def learn(self, curves: Trajectories, context: Context) -> Self:
        if curves.coverage.is_sparse:
            raise InputError("--lowpass needs recordings, and these curves are sparse. Leave it out.")
        learned = replace(self, axis_unit=curves.axis_unit)
        rate = 1 / (curves.coverage.usual_step * learned._seconds_a_unit(curves))
        assumed = "" if curves.axis_unit else " The axis states no unit, and is taken to be in seconds."
        excerpt = learned._excerpt(curves, context)
        context.journal.note(f"The curves, sampled at {rate:.4g} Hz, are filtered at {self.cutoff:g} Hz.{assumed}")
        return replace(learned, excerpt=excerpt)

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        seconds = curves.stamps * self._seconds_a_unit(curves)
        self._refuse_slow_channels(curves, context)

        def filtered(channel: np.ndarray) -> np.ndarray:
            self._refuse_slow_sampling(seconds, channel, curves.axis_unit, context)
            return along_runs(seconds, channel, self._long_gaps, self._filtered)

        values = np.stack([filtered(channel) for channel in curves.values.swapaxes(0, 1)], axis=1)
        quaternions = values[:, : curves.n_rotation_channels]
        quaternions /= np.linalg.norm(quaternions, axis=1, keepdims=True)
        return replace(curves, values=values)

    def in_words(self) -> str:
        return (
            "The recordings were low-pass filtered by a second-order Butterworth filter run forwards and backwards "
            f"(fourth order, zero lag), its cutoff corrected for the two passes to give -3 dB at {self.cutoff:g} Hz."
        )

    def state(self) -> State:
        assert self.excerpt is not None
        return {"cutoff": self.cutoff, "axis_unit": self.axis_unit, "excerpt": self.excerpt.state()}

    @classmethod
    def restored(cls, state: State) -> Self:
        excerpt = Excerpt.restored(entry(state, "excerpt", dict))
        return cls(entry(state, "cutoff", float), entry(state, "axis_unit", str), excerpt)

    def _seconds_a_unit(self, curves: Trajectories) -> float:
        unit = curves.axis_unit or self.axis_unit
        seconds = seconds_in(unit or "s")
        if seconds is None or (not curves.axis_unit and plain(curves.axis_label) in NOT_TIMES):
            counts_frames = plain(curves.axis_label) in FRAMES or plain(curves.axis_unit) in FRAMES
            remedy = _GIVE_THE_RATE if counts_frames else _USE_SAVGOL
            raise InputError(f"--lowpass is in Hz, and the axis, {curves.axis_label}, is no time. {remedy}")
        return seconds

    def _refuse_slow_channels(self, curves: Trajectories, context: Context) -> None:
        """One that was interpolated beside a faster one holds no more than before."""
        for name, series in context.dataset.series.items():
            rate = series.recorded_rate
            if name in curves.channels and self.cutoff >= rate / 2 * (1 - EVEN_ENOUGH):
                raise InputError(
                    f"'{name}' was sampled at {rate:.4g} Hz and holds nothing above {rate / 2:.4g} Hz, so it cannot "
                    f"take --lowpass {self.cutoff:g}. Lower the cutoff, or fit the faster channels apart."
                )

    def _refuse_slow_sampling(self, seconds: np.ndarray, channel: np.ndarray, unit: str, context: Context) -> None:
        is_seen = ~np.isnan(channel)
        if seconds.ndim == 1 and is_seen.all():
            is_seen = is_seen[:1]
        rates = np.nan_to_num(1 / usual_steps(np.broadcast_to(seconds, is_seen.shape), is_seen), nan=np.inf)
        slowest = rates.min()
        if self.cutoff >= slowest / 2 * (1 - EVEN_ENOUGH):
            remedy = (
                "Lower the cutoff." if unit else f"The axis states no unit, and is taken as seconds. {_GIVE_THE_RATE}"
            )
            raise context.dataset.error(
                f"sampled at {slowest:.4g} Hz, the curve holds nothing above {slowest / 2:.4g} Hz, so it cannot take "
                f"--lowpass {self.cutoff:g}. {remedy}",
                rates.argmin(),
            )

    def _long_gaps(self, t: np.ndarray) -> np.ndarray:
        steps = np.diff(t)
        if not len(steps):
            return np.empty(0, int)
        return np.flatnonzero(steps > max(LONGEST_BRIDGED_GAP / self.cutoff, ONE_STEP * np.median(steps)))

    def _filtered(self, t: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Uneven samples, and those beside a short gap, are filtered at even times and read off at their own."""
        from scipy.interpolate import make_interp_spline

        if len(t) <= ORDER:
            return values
        steps = np.diff(t)
        if np.ptp(steps) <= EVEN_ENOUGH * steps.mean():
            return butterworth(values, self.cutoff * steps.mean())
        # At twice the rate, so that every sample counts.
        even = np.linspace(t[0], t[-1], 2 * round(steps.sum() / np.median(steps)) + 1)
        at_even_times = make_interp_spline(t, values, k=1, axis=1)(even)
        filtered = butterworth(at_even_times, self.cutoff * (even[1] - even[0]))
        return np.asarray(make_interp_spline(even, filtered, axis=1)(t))

    def _excerpt(self, curves: Trajectories, context: Context) -> Excerpt:
        """Of the first curve's first channel, about its largest swing."""
        row = int((~np.isnan(curves.values[:, 0])).any(1).argmax())
        one = curves.take(np.array([row]))
        own_context = replace(context, dataset=context.dataset.take(np.array([row])))
        raw = one.values[0, 0]
        filtered = self.apply(one, own_context).values[0, 0]
        t = one.times[0]
        middle = t[np.nanargmax(np.abs(filtered - np.nanmedian(filtered)))]
        distance = np.abs(t - middle) * self._seconds_a_unit(curves)
        nearest = np.sort(np.argsort(distance)[:MOST_EXCERPT_POINTS])
        shown = nearest[distance[nearest] <= EXCERPT_LENGTH / 2 / self.cutoff]
        return Excerpt(
            recording=context.dataset.label(row),
            axis_label=curves.axis_label,
            value_label=curves.channel_labels[0],
            t=t[shown],
            values=np.array([raw[shown], filtered[shown]]),
        )


def butterworth(values: np.ndarray, cutoff: float) -> np.ndarray:
    """Curves x even points, with half the power left at `cutoff`, in cycles a sample."""
    from scipy.signal import butter, sosfiltfilt

    # A digital filter has the analogue one's gain at w = tan(pi f), so that is where the correction applies.
    of_each_pass = np.arctan(np.tan(np.pi * min(cutoff, NYQUIST)) / TWO_PASSES) / np.pi
    if of_each_pass >= NYQUIST:
        return values
    padding = min(round(PADDING / cutoff), values.shape[1] - 1)
    return np.asarray(sosfiltfilt(butter(ORDER, of_each_pass, fs=1, output="sos"), values, padlen=padding))
