"""Curves as one array of channels, which is what steps prepare and models take."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from funcreg.curves.dataset import Dataset, Series, with_unit
from funcreg.curves.holes import Continuity, Hole, continuity_of, continuity_of_sparse
from funcreg.curves.names import UNNAMED_CHANNEL
from funcreg.curves.resampling import Coverage, coverage_of
from funcreg.errors import counted, listing
from funcreg.journal import Journal
from funcreg.limits import check_size

FEWEST_POINTS = 4  # fewer numbers in a row are as likely to be covariates as a curve
PHASE_DECIMALS = 12  # so that a whole cycle less rounding error is a whole cycle


@dataclass(frozen=True, kw_only=True)
class Trajectories:
    stamps: np.ndarray  # the time of each value: points; or curves x points, padded with NaN
    values: np.ndarray  # curves x channels x points, NaN in the gaps
    channels: list[str]
    channel_labels: list[str]
    axis_label: str = "t"
    axis_unit: str = ""
    spans: np.ndarray | None = None  # curves x 2: each one's first and last stamp, with or without a value
    triggers: dict[str, Series] = field(default_factory=dict)  # the channels that only --cut reads, as recorded

    # Where steps have dropped or cut curves.
    rows: np.ndarray | None = None  # curves: the row of the dataset that each is from
    cycles: np.ndarray | None = None  # curves: which cycle of its recording each is, from 1

    # What steps have found, for later steps and for the models.
    sparse_axis: np.ndarray | None = None  # points: the axis of the results, where curves keep their own stamps
    least_angles: dict[int, float] = field(default_factory=dict)  # of each unwrapped channel, as it was recorded
    n_rotation_channels: int = 0  # the first ones: 4 of a quaternion, or 3 of a rotation vector
    extents: dict[str, np.ndarray] = field(default_factory=dict)  # each curve's duration or length, if normalised
    omitted: tuple[Hole, ...] = ()  # the holes between the windows that were asked for
    period: float | None = None
    origin: float = 0.0  # of a cycle: where the unit axis, and so the first knot, lies
    has_timing: bool = False  # the last channel is not measured: it says how much later each aligned point comes

    @staticmethod
    def of_one_channel(t: np.ndarray, values: np.ndarray, omitted: tuple[Hole, ...] = ()) -> "Trajectories":
        return Trajectories(
            stamps=t,
            values=values[:, None],
            channels=[UNNAMED_CHANNEL],
            channel_labels=[UNNAMED_CHANNEL],
            omitted=omitted,
        )

    @property
    def t(self) -> np.ndarray:
        """The axis of the results."""
        return self.stamps if self.sparse_axis is None else self.sparse_axis

    @property
    def is_sparse(self) -> bool:
        return self.sparse_axis is not None

    @property
    def n_measured(self) -> int:
        """The number of channels before any timing."""
        return len(self.channels) - 1 if self.has_timing else len(self.channels)

    @property
    def is_cyclic(self) -> bool:
        return self.period is not None

    @property
    def times(self) -> np.ndarray:
        """The time of each value, curves x points."""
        return np.broadcast_to(self.stamps, self.values[:, 0].shape)

    @property
    def is_seen(self) -> np.ndarray:
        """Curves x points: whether any channel has a value."""
        return ~np.isnan(self.values).all(1)

    @property
    def span(self) -> float:
        return self.period or float(self.t[-1] - self.t[0])

    @cached_property
    def coverage(self) -> Coverage:
        return coverage_of(self.stamps, self.values)

    @cached_property
    def continuity(self) -> Continuity:
        if self.is_sparse:
            return continuity_of_sparse(self.stamps, self.period).omitting(self.omitted)
        return continuity_of(self.t, self.period).omitting(self.omitted)

    @property
    def windows(self) -> list[slice]:
        """The parts of the axis that were asked for, between which nothing may be smoothed or joined."""
        return Continuity(self.omitted).pieces(self.t)

    @property
    def unit_holes(self) -> np.ndarray:
        """The holes between those windows on the unit axis: holes x (start, end)."""
        return self.on_unit_axis(np.array(self.omitted).reshape(-1, 2))

    @property
    def rows_read(self) -> np.ndarray:
        return np.arange(len(self.values)) if self.rows is None else self.rows

    def take(self, curves: np.ndarray) -> "Trajectories":
        return replace(
            self,
            stamps=self.stamps if self.stamps.ndim == 1 else self.stamps[curves],
            values=self.values[curves],
            spans=None if self.spans is None else self.spans[curves],
            triggers={name: series.take(curves) for name, series in self.triggers.items()},
            rows=self.rows_read[curves],
            cycles=None if self.cycles is None else self.cycles[curves],
            extents={name: extent[curves] for name, extent in self.extents.items()},
        )

    def packed(self, is_kept: np.ndarray) -> "Trajectories":
        """Each curve with only its kept points (curves x points), moved to the left. The stamps are padded with NaN."""
        order = np.argsort(~is_kept, axis=1, kind="stable")[:, : is_kept.sum(1).max()]
        return replace(
            self,
            stamps=np.take_along_axis(np.where(is_kept, self.stamps, np.nan), order, axis=1),
            values=np.take_along_axis(self.values, order[:, None], axis=2),
        )

    def without(self, is_left_out: np.ndarray, reason: str, dataset: Dataset, journal: Journal) -> "Trajectories":
        """The other curves. A warning names those left out, by their rows in `dataset`."""
        if not is_left_out.any():
            return self
        if is_left_out.all():
            raise dataset.error(f"every curve is one {reason}.")
        left_out = np.flatnonzero(is_left_out)
        journal.warn(f"Left out {counted(len(left_out), 'curve')} {reason}: {dataset.labels(left_out)}.")
        return self.take(np.flatnonzero(~is_left_out))

    def on_unit_axis(self, t: np.ndarray) -> np.ndarray:
        if self.is_cyclic:
            return ((t - self.origin) / self.span).round(PHASE_DECIMALS) % 1
        return (t - self.t[0]) / self.span


def as_recorded(dataset: Dataset, channels: list[str] | None = None) -> Trajectories:
    """A dataset's series, side by side as channels. If only some are `channels`, the others are triggers."""
    channels = channels or list(dataset.series)
    series = [dataset.series[name] for name in channels]
    first = series[0]
    if not all(np.array_equal(own.t, first.t, equal_nan=True) for own in series):
        raise dataset.error(f"{listing(channels)} lie on different axes. Choose one with --value.")
    for name, own in dataset.series.items():
        if np.isnan(own.values).all():
            raise dataset.error(f"'{name}' holds no values. Choose the others with --value.")
    check_size(len(dataset), first.values.shape[1], len(series), any_length=True)  # the readers judge the length
    return Trajectories(
        stamps=first.t,
        # One channel needs no copy.
        values=first.values[:, None] if len(series) == 1 else np.stack([own.values for own in series], axis=1),
        channels=channels,
        channel_labels=[with_unit(name, own.unit) for name, own in zip(channels, series)],
        axis_label=first.axis_label,
        axis_unit=first.axis_unit,
        spans=first.spans,
        triggers={name: own for name, own in dataset.series.items() if name not in channels},
    )


def without_empty_curves(dataset: Dataset, journal: Journal, names: list[str] | None = None) -> Dataset:
    is_empty = np.all([np.isnan(dataset.series[name].values).all(1) for name in names or dataset.series], axis=0)
    if is_empty.all():
        raise dataset.error("the curves are empty; they hold no values.")
    if not is_empty.any():
        return dataset
    journal.warn(
        f"Left out {counted(is_empty.sum(), 'curve')} with no values: {dataset.labels(np.flatnonzero(is_empty))}."
    )
    return dataset.take(np.flatnonzero(~is_empty))
