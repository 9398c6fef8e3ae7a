"""Noise that was white as recorded, until a filter or an interpolation made neighbours alike."""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.curves.aligned import recorded_channels
from funcreg.curves.steps.align import Align
from funcreg.curves.steps.common_axis import CommonAxis
from funcreg.curves.steps.common_rate import CommonRate
from funcreg.curves.steps.derivative import Derivative
from funcreg.curves.steps.labels import Relabel
from funcreg.curves.steps.lowpass import LowPass
from funcreg.curves.steps.normalise import Normalise
from funcreg.curves.steps.step import Context, Step, replay
from funcreg.curves.steps.where import Where
from funcreg.curves.trajectories import Trajectories, as_recorded
from funcreg.journal import Journal
from funcreg.models.components.noise import WINDOW, Noise, noise_variance
from funcreg.models.curve.study import CurveStudy
from funcreg.numerics.linear import TINY

FILTERS = (LowPass, Derivative)
INTERPOLATIONS = (CommonRate, Normalise, Align)
MOST_RECORDINGS = 100  # enough to tell the size of their noise
N_SIMULATED = 600  # curves of noise: their own chance is then slight beside a study's
MOST_SIMULATED_VALUES = 10_000_000  # so large curves get fewer
OCTAVES = (8, 12, 16, 24, 32, 48, 64, 96, 128)  # the first cosine of each: slower waves are shape, even if all alike
FLAT = 1.4  # the power in the first half of an octave over that in the second: a random walk has 2
SPREAD = 0.6  # of an octave's directions, that its power must fill: a sharp peak has a flat spectrum too, but few


@dataclass(frozen=True)
class Simulated(Noise):
    """What the steps made of simulated white noise."""

    sample: np.ndarray  # curves x points, whose squares sum to the variance

    def root(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self.sample.T


@dataclass(frozen=True)
class Stationary(Noise):
    """Noise whose correlations are the same all along the axis, though its variance need not be."""

    spectrum: np.ndarray  # cosines, with a mean of 1

    def root(self, vectors: np.ndarray) -> np.ndarray:
        from scipy.fft import dct

        return np.asarray(dct(super().root(vectors), norm="ortho") * np.sqrt(self.spectrum))


@dataclass(frozen=True, kw_only=True)
class NoiseFinder:
    is_smoothed: bool
    simulated: dict[int, Simulated]  # by channel

    @property
    def dof(self) -> float:
        return min((len(noise.sample) for noise in self.simulated.values()), default=np.inf)

    def noise_of(self, channel: int, residuals: np.ndarray, dof: float, t: np.ndarray) -> Noise:
        if channel in self.simulated:
            return self.simulated[channel]
        from_spectrum = _from_flat_spectrum(residuals, dof) if self.is_smoothed else None
        return from_spectrum or Noise(noise_variance(residuals, dof, t))


def noise_finder(study: CurveStudy, order: np.ndarray, rng: np.random.Generator, journal: Journal) -> NoiseFinder:
    """The noise is simulated where the steps can be replayed on the recordings, and else read from the spectrum.

    Cycles and saved alignments have left their recordings behind, and an alignment is too slow to repeat.
    """
    kinds = {type(step) for step in study.steps if _smooths(step)}
    is_smoothed = bool(kinds)
    has_recordings = study.dataset.series and not study.dataset.aligned and not study.trajectories.n_rotation_channels
    is_aligned_unfiltered = Align in kinds and kinds.isdisjoint(FILTERS)
    if is_smoothed and has_recordings and not is_aligned_unfiltered:
        return NoiseFinder(is_smoothed=True, simulated=_simulated(study, order[:MOST_RECORDINGS], rng))
    if LowPass in kinds:
        journal.note("Noise that the filter has let through may count as variation here, and make small modes.")
    return NoiseFinder(is_smoothed=is_smoothed, simulated={})


def _smooths(step: Step) -> bool:
    return step.resamples if isinstance(step, CommonAxis) else isinstance(step, FILTERS + INTERPOLATIONS)


def _simulated(study: CurveStudy, rows: np.ndarray, rng: np.random.Generator) -> dict[int, Simulated]:
    """What the steps make of further white noise, as large as that in the recordings."""
    dataset = study.dataset.take(rows)
    context = Context(dataset, Journal(quiet=True))
    steps = [step for step in study.steps if not isinstance(step, Where | Align | Relabel)]
    first = next(position for position, step in enumerate(steps) if _smooths(step))
    recorded = replay(steps[:first], as_recorded(dataset, recorded_channels(study.trajectories, study.steps)), context)
    sd = _white_sd(recorded)
    plain = replay(steps[first:], recorded, context).values
    changes = []
    n_curves = min(N_SIMULATED, MOST_SIMULATED_VALUES / max(sd[0].size, plain[0].size))
    for _ in range(int(np.ceil(n_curves / len(rows)))):
        noisier = replace(recorded, values=recorded.values + sd * rng.standard_normal(sd.shape))
        changes.append(replay(steps[first:], noisier, context).values - plain)
    sample = np.concatenate(changes)
    sample = np.nan_to_num(sample) / np.sqrt((~np.isnan(sample)).sum(0).clip(1))
    return {channel: Simulated((own**2).sum(0), own) for channel, own in enumerate(sample.swapaxes(0, 1))}


def _white_sd(curves: Trajectories) -> np.ndarray:
    """Of each value. On a shared axis, the sharp turns of the mean are no noise."""
    values = curves.values
    is_seen = ~np.isnan(values)
    share_free = 1.0
    if curves.stamps.ndim == 1 and is_seen.all():
        values = values - values.mean(0)
        share_free = 1 - 1 / len(values)
    variance = np.zeros(values.shape)
    for row, channel in np.ndindex(values.shape[:2]):
        seen = is_seen[row, channel]
        variance[row, channel, seen] = noise_variance(
            values[row, channel, seen][None], share_free, curves.times[row, seen]
        )
    return np.sqrt(variance)


def _from_flat_spectrum(residuals: np.ndarray, dof: float) -> Stationary | None:
    """Smoothing leaves the slow waves of noise as they were. So the first flat octave gives the power of all below."""
    from scipy.fft import dct, idct
    from scipy.ndimage import uniform_filter1d

    n_points = residuals.shape[1]
    waves = dct(residuals, norm="ortho")
    start = next((own for own in OCTAVES if 2 * own <= n_points and _is_noise(waves[:, own : 2 * own], dof)), None)
    if start is None:
        return None
    power = (waves**2).sum(0) / dof
    level = power[start : start + start // 2].mean()
    spectrum = np.r_[np.full(start, level), uniform_filter1d(power[start:], WINDOW).clip(0, level)]
    waves[:, :start] = 0
    profile = uniform_filter1d((idct(waves, norm="ortho") ** 2).sum(0), 2 * n_points // start).clip(0)
    return Stationary(profile / profile.mean() * spectrum.mean(), spectrum / spectrum.mean())


def _is_noise(octave: np.ndarray, dof: float) -> bool:
    """`octave` is curves x cosines. The sum of the squared covariances is taken less what chance adds to it."""
    products = octave.T @ octave
    lower, upper = (half.sum() for half in np.split(np.diag(products), 2))
    total = lower + upper
    concentration = ((products / max(total, TINY)) ** 2).sum() - 1 / dof
    return bool(total > TINY and lower <= FLAT * upper and concentration * SPREAD * len(products) <= 1)
