"""Telling timing from amplitude. It sees the curves alone, and never their groups."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from funcreg.curves.dataset import with_unit
from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.trajectories import Trajectories
from funcreg.errors import counted, listing
from funcreg.numerics.linear import chunks, evenly
from funcreg.numerics.registration import Template, composed, find_warps, learn_template, way_back
from funcreg.numerics.shapes import centred, scale_of, shapes_of, smoothing_widths, standardised
from funcreg.numerics.shared_shape import share_a_shape
from funcreg.numerics.stored import State, entry
from funcreg.numerics.warps import Axis, Interpolant, Warps
from funcreg.options.curves import PreparationOptions

TIMING = "timing"  # the name of the channel that is added
FEWEST_POINTS = 8  # of a curve: with fewer, its level, size and timing can match nearly anything
LEAST_SEEN = 0.3  # of the axis
FEWEST_CURVES = 3
MOST_LEARNING_CURVES = 1000  # more would not improve the template
LEAST_LIKENESS = 0.5  # the share of a curve's variance that the template must explain, or the curve is not moved
LEAST_MATCHED = 0.5  # of the curves, or the template stands for none
# Narrow peaks that lie far apart have no clear mean. They are aligned if nearly all then match as noise never does.
CLOSE_LIKENESS = 0.9
NEARLY_ALL = 0.9
FEWEST_FOR_CLOSE_MATCHES = 6
WORKING_COPIES = 40  # of a chunk of curves: small chunks stay in the processor's cache
FAR_ROUND = 0.4  # of a cycle: a shift that is nearly as well read the other way round


@dataclass(frozen=True)
class Align(OptionStep):
    name = "align"
    by: str  # shift or warp
    channels: list[str] = field(default_factory=list)  # that it takes
    kept: list[str] = field(default_factory=list)  # that it gives: at first, all of those and the timing
    widths: np.ndarray = field(default_factory=lambda: np.empty(0))  # channels: of the smoothing, in points
    template: Template = Template(mean=np.empty(0), agreement=np.empty(0), noise=0)
    centring: np.ndarray = field(default_factory=lambda: np.empty(0))  # points: what makes the mean timing zero

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        return cls(options.align) if options.align in ("shift", "warp") else None

    def learn(self, curves: Trajectories, context: Context) -> Self | None:
        _refuse_what_has_no_timing(curves, context)
        warps = self._warps(curves)
        values = _learning_curves(curves.values)
        if len(values) < FEWEST_CURVES:
            _warn_of_no_alignment(f"fewer than {FEWEST_CURVES} have enough points and are not flat", context)
            return None
        widths = smoothing_widths(standardised(values), curves.is_cyclic)
        shapes = shapes_of(values, widths, curves.is_cyclic)
        is_shared = share_a_shape(values, shapes, warps.axis)
        if is_shared.any():
            shapes[:, ~is_shared] = 0
        template = learn_template(shapes, warps)
        delays, likeness = find_warps(shapes, template, warps)
        is_matched = likeness >= LEAST_LIKENESS
        has_a_shape = is_shared.any() or (not curves.is_cyclic and _match_closely(likeness))
        if not has_a_shape or is_matched.mean() < LEAST_MATCHED:
            _warn_of_no_alignment("they share no shape that stands out from their noise", context)
            return None
        return replace(
            self,
            channels=curves.channels,
            kept=[*curves.channels, TIMING],
            widths=widths,
            template=template,
            centring=way_back(delays[is_matched].mean(0), warps.axis),
        )

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        warps = self._warps(curves)
        n_curves, n_channels, n_points = curves.values.shape
        values = np.empty((n_curves, n_channels + 1, n_points))
        is_moved = np.empty(n_curves, bool)
        for part in chunks(n_curves, WORKING_COPIES * n_channels * n_points):
            recorded = curves.values[part]
            delays, is_moved[part] = self._delays(recorded, warps)
            aligned = self._read_at(recorded, delays, warps.axis)
            values[part, :-1] = np.where(is_moved[part, None, None], aligned, recorded)
            values[part, -1] = delays
        self._tell(values[:, -1], is_moved, warps.axis, context)
        with_timing = replace(
            curves,
            values=values,
            channels=[*curves.channels, TIMING],
            channel_labels=[*curves.channel_labels, with_unit(TIMING, curves.axis_unit.partition(" since")[0])],
            has_timing=True,
        )
        return with_channels(with_timing, self.kept)

    def in_words(self) -> str:
        moved = "shifted along the axis" if self.by == "shift" else "warped smoothly along the axis"
        return (
            f"Without regard to any covariate, each curve was {moved} to match the mean shape, by penalised least "
            "squares with a free level and size in each channel. Its timing is how much later than on average each "
            "point of that shape comes."
        )

    def state(self) -> State:
        return {
            "by": self.by,
            "channels": self.channels,
            "kept": self.kept,
            "widths": self.widths,
            "template": self.template.mean,
            "agreement": self.template.agreement,
            "noise": self.template.noise,
            "centring": self.centring,
        }

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(
            by=entry(state, "by", str),
            channels=entry(state, "channels", list),
            kept=entry(state, "kept", list),
            widths=entry(state, "widths", np.ndarray),
            template=Template(
                mean=entry(state, "template", np.ndarray),
                agreement=entry(state, "agreement", np.ndarray),
                noise=entry(state, "noise", float),
            ),
            centring=entry(state, "centring", np.ndarray),
        )

    def _warps(self, curves: Trajectories) -> Warps:
        axis = axis_of(curves)
        return Warps.shifts(axis) if self.by == "shift" else Warps.smooth(axis)

    def _delays(self, values: np.ndarray, warps: Warps) -> tuple[np.ndarray, np.ndarray]:
        """Curves x points, and which curves they move. The others have a delay of zero."""
        shapes = shapes_of(values, self.widths, warps.axis.period is not None)
        delays, likeness = find_warps(shapes, self.template, warps)
        is_moved = (likeness >= LEAST_LIKENESS) & _has_enough_points(values)
        return np.where(is_moved[:, None], composed(delays, self.centring, warps.axis), 0), is_moved

    def _read_at(self, values: np.ndarray, delays: np.ndarray, axis: Axis) -> np.ndarray:
        """A gap moves with its curve. Where a curve is moved off the axis, it goes on as the template does."""
        times = axis.t + delays
        aligned, is_seen = Interpolant(axis, values).at(times, cubic=True)
        aligned[~is_seen] = np.nan
        is_off = axis.is_off(times)
        if not is_off.any():
            return aligned
        mean = self.template.mean
        scaled = scale_of(centred(np.nan_to_num(aligned), is_seen), centred(mean, is_seen)) * mean
        for curve, channel in np.argwhere(is_off.any(1)[:, None] & is_seen.any(2)):
            seen = is_seen[curve, channel]
            off = is_off[curve]
            residual = aligned[curve, channel, seen] - scaled[curve, channel, seen]
            aligned[curve, channel, off] = scaled[curve, channel, off] + np.interp(axis.t[off], axis.t[seen], residual)
        return aligned

    def _tell(self, delays: np.ndarray, is_moved: np.ndarray, axis: Axis, context: Context) -> None:
        journal = context.journal
        journal.note(f"Each curve is aligned by a {self.by}. The channel '{TIMING}' says how much later it comes.")
        if not is_moved.all():
            left = np.flatnonzero(~is_moved)
            journal.warn(
                f"Not aligned, and given a timing of zero: {counted(len(left), 'curve')} too flat, too short or too "
                f"unlike the mean shape ({context.dataset.labels(left)})."
            )
        if axis.is_off(axis.t + delays).any():
            journal.note("Where a curve is moved past what was recorded, it is continued along the mean shape.")
        if axis.period and np.abs(delays.mean(1)).max() > FAR_ROUND * axis.period:
            journal.warn(
                "Some curves are nearly half a cycle from the mean timing, where late cannot be told from early. "
                "The aligned curves hold, but a mean or a difference of their timing may not."
            )


def axis_of(curves: Trajectories) -> Axis:
    holes = curves.continuity.holes
    if curves.period and not curves.continuity.is_closed:
        holes += ((float(curves.t[-1]), float(curves.t[0]) + curves.period),)
    return Axis(t=curves.t, period=curves.period, holes=holes)


def with_channels(curves: Trajectories, kept: list[str]) -> Trajectories:
    """Some channels of aligned curves, in their own order."""
    if kept == curves.channels:
        return curves
    positions = [curves.channels.index(name) for name in kept]
    return replace(
        curves,
        values=curves.values[:, positions],
        channels=kept,
        channel_labels=[curves.channel_labels[position] for position in positions],
        has_timing=curves.has_timing and TIMING in kept,
    )


def _refuse_what_has_no_timing(curves: Trajectories, context: Context) -> None:
    error = context.dataset.error
    if curves.is_sparse or len(curves.t) < FEWEST_POINTS:
        raise error(
            f"the curves have too few points to be aligned: the median one has "
            f"{np.median(curves.coverage.n_points):g}, which cannot tell a later curve from a higher or lower one. "
            "Fit them without aligning."
        )
    if curves.n_rotation_channels:
        raise error(
            "rotations cannot be aligned. Align joint angles or positions, or use --normalise distance, which "
            "removes the pace of a rotation."
        )
    if TIMING in curves.channels:
        raise error(
            f"aligning adds a channel '{TIMING}', and there is one already among {listing(curves.channels)}. "
            "Rename it, or choose the others with --value."
        )


def _warn_of_no_alignment(reason: str, context: Context) -> None:
    context.journal.warn(f"The curves are not aligned, and have no timing, since {reason}. They stay as they are.")


def _has_enough_points(values: np.ndarray) -> np.ndarray:
    n_seen = (~np.isnan(values)).any(1).sum(1)
    return n_seen >= max(FEWEST_POINTS, LEAST_SEEN * values.shape[2])


def _learning_curves(values: np.ndarray) -> np.ndarray:
    """Those that can show a shape. Of many, an even choice by their peaks, so that the rows' order does not count."""
    highest = np.fmax.reduce(values, axis=2)
    varies = (highest > np.fmin.reduce(values, axis=2)).any(1)
    usable = np.flatnonzero(varies & _has_enough_points(values))
    by_peak = usable[np.argsort(np.nansum(highest[usable], axis=1), kind="stable")]
    return values[by_peak[evenly(len(usable), MOST_LEARNING_CURVES)]]


def _match_closely(likeness: np.ndarray) -> bool:
    return len(likeness) >= FEWEST_FOR_CLOSE_MATCHES and bool((likeness >= CLOSE_LIKENESS).mean() >= NEARLY_ALL)
