"""Recorded movement as channels on a common axis, ready to be a response."""

from dataclasses import dataclass, field

import numpy as np

from funcreg.curves.dataset import Dataset, with_unit
from funcreg.curves.names import resolve
from funcreg.curves.resampling import coverage_of, folded
from funcreg.curves.steps import angles, rotations
from funcreg.curves.steps.alignment import normalised, on_one_axis, sparse, without_unobserved_times
from funcreg.curves.steps.cycles import check_closure, check_period, crest
from funcreg.errors import InputError, counted, listing
from funcreg.journal import Journal
from funcreg.limits import check_size
from funcreg.options.curves import PreparationOptions


@dataclass(frozen=True)
class Trajectories:
    t: np.ndarray  # points: the axis of the results
    values: np.ndarray  # curves x channels x points, NaN in the gaps
    channels: list[str]
    axis_label: str
    channel_labels: list[str]
    own_t: np.ndarray | None = None  # curves x points: for sparse curves, the times of `values`
    period: float | None = None
    rotation_centre: np.ndarray | None = None  # points x 4; the first three channels are then rotation vectors
    extents: dict[str, np.ndarray] = field(default_factory=dict)  # each curve's duration or length, if normalised
    origin: float = 0.0  # of a cycle: where the unit axis, and so the first knot, lies

    @property
    def times(self) -> np.ndarray:
        """The time of each value, curves x points."""
        return np.broadcast_to(self.t if self.own_t is None else self.own_t, self.values[:, 0].shape)

    @property
    def span(self) -> float:
        return self.period or float(self.t[-1] - self.t[0])

    def on_unit_axis(self, t: np.ndarray) -> np.ndarray:
        return ((t - self.origin) / self.span).round(12) % 1 if self.period else (t - self.t[0]) / self.span


def without_empty_curves(dataset: Dataset, journal: Journal, names: list[str] | None = None) -> Dataset:
    is_empty = np.all([np.isnan(dataset.series[name].values).all(1) for name in names or dataset.series], axis=0)
    if is_empty.all():
        raise InputError(f"{dataset.source}: the curves are empty; they hold no values.")
    if not is_empty.any():
        return dataset
    journal.warn(
        f"Left out {counted(is_empty.sum(), 'curve')} with no values: {dataset.labels(np.flatnonzero(is_empty))}."
    )
    return dataset.take(np.flatnonzero(~is_empty))


def trajectories_of(dataset: Dataset, options: PreparationOptions, journal: Journal) -> Trajectories:
    channels = _ordered_channels(dataset, options)
    first = dataset.series[channels[0]]
    t, values = first.t, _stacked(dataset, channels)
    is_normalised, n_rotation = options.normalise in ("time", "distance"), 4 * (options.rotation == "quaternion")
    period = 1.0 if is_normalised and options.period else options.period
    coverage = coverage_of(t, values)
    if period and not is_normalised and coverage.fits_only_when_folded(period):
        t, values = folded(t, values, period)
        coverage = coverage_of(t, values)
        journal.note(f"The curves start at different times, which are taken modulo the period of {period:g}.")
    is_sparse = coverage.is_sparse and not is_normalised
    if n_rotation:
        values = np.concatenate([rotations.with_continuous_sign(values[:, :4], dataset), values[:, 4:]], axis=1)
    wrapping = _wrapping_channels(t, values[:, n_rotation:], channels[n_rotation:], is_sparse, options, journal)
    positions, turn = [channels.index(name) for name in wrapping], angles.FULL_TURN.get(options.angle or "", 0)
    recorded, values = values, values.copy() if wrapping else values
    for channel in positions:
        values[:, channel] = angles.continuous(values[:, channel], turn)

    extents: dict[str, np.ndarray] = {}
    own_t = None
    if is_normalised:
        t, values, extents = normalised(first, values, coverage, n_rotation, dataset, options, journal)
    elif is_sparse:
        t, own_t, values = sparse(t, values, n_rotation, dataset)
        journal.note(f"The curves are sparse: the median one has {np.median(coverage.n_points):g} points.")
    else:
        t, values = on_one_axis(t, values, coverage, dataset, options, journal)
    if own_t is None:
        t, values = without_unobserved_times(t, values, journal)
    _check_axis(t, period, dataset)

    for channel in positions:
        values[:, channel] = angles.on_one_branch(values[:, channel], own_t, turn, np.nanmin(recorded[:, channel]))
    labels, centre = [with_unit(name, dataset.series[name].unit) for name in channels], None
    if n_rotation:
        vectors, centre = rotations.about_the_mean(values[:, :4], dataset)
        values, channels = np.concatenate([vectors, values[:, 4:]], axis=1), channels[1:]
        labels = [f"turn about {axis} (degrees)" for axis in "xyz"] + labels[4:]
    if period and own_t is None:
        check_closure(t, values, period, journal)
    origin = crest(t, values, period) if period and own_t is None else t[0]
    axis_label = f"share of the {options.normalise}" if is_normalised else first.axis_label
    return Trajectories(t, values, channels, axis_label, labels, own_t, period, centre, extents, origin)


def _ordered_channels(dataset: Dataset, options: PreparationOptions) -> list[str]:
    """The channels, with any quaternion first."""
    names = list(dataset.series)
    quaternion = rotations.quaternion_columns(names)
    if options.rotation == "quaternion":
        if quaternion is None:
            raise InputError(f"{dataset.source}: --rotation needs the columns w, x, y, z, not {listing(names)}.")
        return [*quaternion, *(name for name in names if name not in quaternion)]
    suspects = list(quaternion or (names if len(names) == 4 else ()))
    if suspects and options.rotation is None and rotations.has_unit_length(_stacked(dataset, suspects)):
        raise InputError(
            f"{dataset.source}: {listing(suspects)} form a unit quaternion, which cannot be averaged as four numbers. "
            "Use --rotation quaternion with the columns named w, x, y, z, or --rotation none if they are no rotation."
        )
    return names


def _stacked(dataset: Dataset, channels: list[str]) -> np.ndarray:
    series = [dataset.series[name] for name in channels]
    if not all(np.array_equal(part.t, series[0].t, equal_nan=True) for part in series):
        raise InputError(f"{dataset.source}: {listing(channels)} lie on different axes. Choose one with --value.")
    for name, part in zip(channels, series):
        if np.isnan(part.values).all():
            raise InputError(f"{dataset.source}: '{name}' holds no values. Choose the others with --value.")
    check_size(len(dataset), series[0].values.shape[1], len(series))
    return series[0].values[:, None] if len(series) == 1 else np.stack([part.values for part in series], axis=1)


def _wrapping_channels(
    t: np.ndarray,
    values: np.ndarray,
    channels: list[str],
    is_sparse: bool,
    options: PreparationOptions,
    journal: Journal,
) -> list[str]:
    """The channels to unwrap. Without --angle there are none, and one that plainly wraps is refused."""
    if options.angle in angles.FULL_TURN and channels:
        stated = [resolve(name, channels, "channel") for name in options.angle_channel]
        chosen = stated or angles.angle_channels(values, channels, str(options.angle), is_sparse)
        journal.note(f"Unwrapped as angles in {options.angle}: {listing(chosen)}.")
        return chosen
    if options.angle_channel:
        raise InputError("--angle-channel needs --angle degrees or --angle radians.")
    for name, curves in zip(channels, values[:2000].swapaxes(0, 1)) if options.angle is None else ():
        seen = ~np.isnan(curves)
        # Sparse points show a jump only when they are pooled in order of time.
        pooled = (
            curves[seen][np.argsort(np.broadcast_to(t, values[:, 0].shape)[:2000][seen])][None] if is_sparse else curves
        )
        if unit := angles.apparent_wrap(pooled):
            raise InputError(
                f"The values of '{name}' jump by a full turn, like an angle that wraps, and cannot be averaged as "
                f"they are. Use --angle {unit}, or --angle none if they are no angle."
            )
    return []


def _check_axis(t: np.ndarray, period: float | None, dataset: Dataset) -> None:
    if len(t) < 4:
        raise InputError(f"{dataset.source}: the curves have {counted(len(t), 'time point')}, and need at least 4.")
    check_period(t, period)
