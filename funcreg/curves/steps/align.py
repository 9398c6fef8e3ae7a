"""Curve registration, which separates timing from amplitude. It sees the curves alone, and never their groups."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from funcreg.curves.dataset import with_unit
from funcreg.curves.steps.cycle import CloseCycle, check_period
from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.timing import TIMING, axis_of
from funcreg.curves.trajectories import Trajectories
from funcreg.curves.units import without_origin
from funcreg.errors import counted, listing
from funcreg.journal import Journal
from funcreg.numerics.aligner import FEWEST_POINTS, Aligner, Outcome, are_on_or_off, learn_aligner
from funcreg.numerics.flats import flats_of
from funcreg.numerics.linear import evenly
from funcreg.numerics.registration import Template
from funcreg.numerics.stored import State, entry
from funcreg.numerics.warps import Axis, Warps
from funcreg.options.curves import PreparationOptions

FAR_ROUND = 0.4  # of a cycle: a shift that is nearly as well read the other way round
NEARLY_AS_WIDE = 0.1  # of a cycle: between the two widest stretches that hold no shift, where either may be the back
WHY_NOT_MOVED = {
    Outcome.UNLIKE: "too flat, too short or too unlike the mean shape",
    Outcome.UPSIDE_DOWN: "more like the mean shape when turned upside down",
    Outcome.TOO_FAR: "matched only at the furthest that a curve can be moved",
}
NEARLY_ALL_LEFT = 0.99  # of the variance
LITTLE_LEFT = 0.1  # of the variance: a warp that leaves less has done well enough
FAR_LESS = 1 / 3  # of the variance that a warp leaves
N_TRIED_WITH_A_SHIFT = 50  # curves, which are enough to show so plain a difference


@dataclass(frozen=True)
class Align(OptionStep):
    name = "align"
    by: str  # shift or warp
    period: float | None = None
    aligner: Aligner | None = None
    pole: np.ndarray = field(default_factory=lambda: np.empty(0))  # the quaternion on whose side rotations are put
    flats: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))  # stretches that cannot show a warp

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        if options.align not in ("shift", "warp"):
            return None
        cycle = CloseCycle.asked_for(options)
        return cls(options.align, cycle.period if cycle else None)

    def learn(self, curves: Trajectories, context: Context) -> Self | None:
        _refuse_what_has_no_timing(curves, context)
        check_period(curves.t, self.period)
        step = replace(self, pole=_pole_of(curves.values[:, :4])) if curves.n_rotation_channels else self
        aligner = learn_aligner(step._values(curves), self._warps(curves))
        if aligner is None:
            context.journal.warn(
                "The curves are not aligned, and have no timing: they are too few, too flat or too noisy to show a "
                "shape that they share. They stay as they are."
            )
            return None
        step._tell_limits(curves, aligner, context.journal)
        if self.by == "warp":
            step = replace(step, flats=flats_of(aligner.template, self._warps(curves).axis))
        return replace(step, aligner=aligner)

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        assert self.aligner is not None
        warps = self._warps(curves)
        values, outcomes = self.aligner.with_delays(self._values(curves), warps)
        self._tell_outcomes(values[:, -1], outcomes, warps.axis, context)
        return replace(
            curves,
            values=values,
            channels=[*curves.channels, TIMING],
            channel_labels=[*curves.channel_labels, with_unit(TIMING, without_origin(curves.axis_unit))],
            has_timing=True,
        )

    def in_words(self) -> str:
        moved = "shifted along the axis" if self.by == "shift" else "warped smoothly along the axis"
        return (
            f"Without regard to any covariate, each curve was {moved} to match the mean shape, by penalised least "
            "squares with a free level and size in each channel. Its timing is how much later than on average each "
            "point of that shape comes."
        )

    def state(self) -> State:
        aligner = self.aligner
        assert aligner is not None
        return {
            "by": self.by,
            "period": self.period,
            "pole": self.pole,
            "flats": self.flats,
            "widths": aligner.widths,
            "template": aligner.template.mean,
            "agreement": aligner.template.agreement,
            "noise": aligner.template.noise,
            "centring": aligner.centring,
            "least_likeness": aligner.least_likeness,
            "variance_left": aligner.variance_left,
        }

    @classmethod
    def restored(cls, state: State) -> Self:
        template = Template(
            mean=entry(state, "template", np.ndarray),
            agreement=entry(state, "agreement", np.ndarray),
            noise=entry(state, "noise", float),
        )
        aligner = Aligner(
            widths=entry(state, "widths", np.ndarray),
            template=template,
            centring=entry(state, "centring", np.ndarray),
            least_likeness=entry(state, "least_likeness", float),
            variance_left=entry(state, "variance_left", float),
        )
        period = None if state["period"] is None else entry(state, "period", float)
        return cls(
            by=entry(state, "by", str),
            period=period,
            aligner=aligner,
            pole=entry(state, "pole", np.ndarray),
            flats=entry(state, "flats", np.ndarray),
        )

    def _warps(self, curves: Trajectories) -> Warps:
        axis = axis_of(replace(curves, period=self.period))
        return Warps.shifts(axis) if self.by == "shift" else Warps.smooth(axis)

    def _tell_limits(self, curves: Trajectories, aligner: Aligner, journal: Journal) -> None:
        if aligner.variance_left > NEARLY_ALL_LEFT:
            journal.note(
                f"Aligning leaves {aligner.variance_left:.0%} of the variance: these curves differ mostly in level, "
                "size or shape, which it keeps."
            )
        if self._a_shift_does_far_better(curves, aligner):
            journal.warn(
                "A shift matches these curves far better than a warp, which holds their ends in place. The warp "
                "misses some of their timing, and takes it for amplitude. Use --align shift."
            )
        if are_on_or_off(curves.values).all():
            journal.warn(
                "The curves hold only 0 and 1. Once aligned they have fractions too, and are fitted as measurements: "
                "a mean is the share that is 1, but its band may pass 0 or 1."
            )

    def _a_shift_does_far_better(self, curves: Trajectories, aligner: Aligner) -> bool:
        if self.by == "shift" or self.period or aligner.variance_left < LITTLE_LEFT:
            return False
        few = self._values(curves)[evenly(len(curves.values), N_TRIED_WITH_A_SHIFT)]
        shifted = learn_aligner(few, Warps.shifts(axis_of(curves)))
        return shifted is not None and shifted.variance_left < FAR_LESS * aligner.variance_left

    def _values(self, curves: Trajectories) -> np.ndarray:
        """A quaternion and its negative are one rotation, but opposite shapes."""
        if not curves.n_rotation_channels:
            return curves.values
        values = curves.values.copy()
        is_opposite = np.nansum(values[:, :4], axis=2) @ self.pole < 0
        values[is_opposite, :4] *= -1
        return values

    def _tell_outcomes(self, delays: np.ndarray, outcomes: np.ndarray, axis: Axis, context: Context) -> None:
        journal = context.journal
        journal.note(f"Each curve is aligned by a {self.by}. The channel '{TIMING}' says how much later it comes.")
        for outcome, reason in WHY_NOT_MOVED.items():
            left = np.flatnonzero(outcomes == outcome)
            if len(left):
                journal.warn(
                    f"Not aligned: {counted(len(left), 'curve')} {reason}: {context.dataset.labels(left)}. "
                    "Their timing is unknown: a gap where curves are fitted or compared, and zero elsewhere."
                )
        if axis.is_off(axis.t + delays).any():
            journal.note("Where a curve is moved past what was recorded, it is continued along the mean shape.")
        if axis.period and _may_be_read_the_other_way(delays.mean(1) / axis.period):
            journal.warn(
                "Some curves are nearly half a cycle from the others, where late cannot be told from early. "
                "The aligned curves hold, but a mean or a difference of their timing may not."
            )


def _may_be_read_the_other_way(shifts: np.ndarray) -> bool:
    """The shifts are in cycles."""
    in_order = np.sort(shifts)
    widest_within = np.diff(in_order).max(initial=0)
    round_the_back = 1 - np.ptp(in_order)
    return bool(np.abs(shifts).max() > FAR_ROUND or round_the_back < widest_within + NEARLY_AS_WIDE)


def _pole_of(quaternions: np.ndarray) -> np.ndarray:
    """The mean rotation over all curves and times: the leading eigenvector of the sum of q q', which ignores signs."""
    totals = np.nansum(quaternions, axis=2)
    return np.linalg.eigh(totals.T @ totals).eigenvectors[:, -1]


def _refuse_what_has_no_timing(curves: Trajectories, context: Context) -> None:
    error = context.dataset.error
    if curves.is_sparse or len(curves.t) < FEWEST_POINTS:
        raise error(
            f"the curves are too sparse to align: the median one has {np.median(curves.coverage.n_points):g} points, "
            "which cannot tell a later curve from a higher or lower one. Fit them without aligning."
        )
    if TIMING in curves.channels:
        raise error(
            f"aligning adds the channel '{TIMING}', and there is one already among {listing(curves.channels)}. "
            "Rename it, or choose the others with --value."
        )
