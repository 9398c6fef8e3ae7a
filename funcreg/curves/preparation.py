"""Preparing curves for a fit: all the steps, in their order."""

from collections.abc import Sequence

from funcreg.curves.aligned import prepare_aligned
from funcreg.curves.dataset import Dataset
from funcreg.curves.steps.align import Align
from funcreg.curves.steps.baseline import Baseline
from funcreg.curves.steps.between import Between
from funcreg.curves.steps.branch import OneBranch
from funcreg.curves.steps.common_axis import CommonAxis
from funcreg.curves.steps.common_rate import CommonRate
from funcreg.curves.steps.cut import Cut
from funcreg.curves.steps.cycle import CloseCycle
from funcreg.curves.steps.derivative import Derivative
from funcreg.curves.steps.divide import DivideBy
from funcreg.curves.steps.fold import Fold
from funcreg.curves.steps.frame_rate import FrameRate
from funcreg.curves.steps.from_start import FromStart
from funcreg.curves.steps.labels import Relabel
from funcreg.curves.steps.lowpass import LowPass
from funcreg.curves.steps.msc import ScatterCorrection
from funcreg.curves.steps.normalise import Normalise
from funcreg.curves.steps.observed_times import ObservedTimes
from funcreg.curves.steps.quaternions import UnitQuaternions
from funcreg.curves.steps.rotation_vectors import RotationVectors
from funcreg.curves.steps.savgol import SavitzkyGolay
from funcreg.curves.steps.snv import StandardNormalVariate
from funcreg.curves.steps.sparse import KeepSparse
from funcreg.curves.steps.step import Context, FormulaStep, OptionStep, Step, learn_steps
from funcreg.curves.steps.unwrap import Unwrap
from funcreg.curves.trajectories import Trajectories, as_recorded
from funcreg.errors import InputError, listing
from funcreg.journal import Journal
from funcreg.options.curves import PreparationOptions
from funcreg.options.preparation import RecordingOptions

# Chosen by options and by the data, and applied in this order. --where comes before them all, as the rows are read.
OPTION_STEPS: tuple[type[OptionStep], ...] = (
    FrameRate,
    FromStart,
    Fold,
    UnitQuaternions,
    Unwrap,
    LowPass,
    DivideBy,
    Derivative,
    Cut,
    CommonRate,
    Normalise,
    KeepSparse,
    CommonAxis,
    ObservedTimes,
    OneBranch,
    Baseline,
    Align,
    Between,
    RotationVectors,
    CloseCycle,
    Relabel,
)
# Those among them that curves take as predictors, which have their own way with gaps, cycles and labels.
PREDICTOR_STEPS: tuple[type[OptionStep], ...] = (
    FrameRate,
    FromStart,
    LowPass,
    DivideBy,
    Derivative,
    Cut,
    CommonRate,
    Normalise,
    CommonAxis,
    Baseline,
    Between,
)
# Written inside A(...), and applied from the inside out.
FORMULA_STEPS: tuple[type[FormulaStep], ...] = (StandardNormalVariate, ScatterCorrection, SavitzkyGolay)


def prepare(
    dataset: Dataset, options: PreparationOptions, journal: Journal, channels: list[str] | None = None
) -> tuple[Trajectories, list[Step]]:
    """The curves as the models take them, and the learned steps that prepare any others alike.

    Steps may drop or cut curves: `settled` gives their rows. Series that are no `channels` serve only to cut.
    """
    if dataset.aligned:
        return prepare_aligned(dataset, dataset.aligned, OPTION_STEPS, options, journal)
    return learn_steps(steps_asked_for(options), as_recorded(dataset, channels), Context(dataset, journal))


def prepare_predictor(
    dataset: Dataset, functions: list[str], options: RecordingOptions, journal: Journal
) -> tuple[Trajectories, list[Step]]:
    curves = as_recorded(dataset, functions)
    return learn_steps(predictor_steps(curves, options), curves, Context(dataset, journal))


def predictor_steps(curves: Trajectories, options: RecordingOptions) -> list[Step]:
    has_own_times = curves.stamps.ndim == 2
    if has_own_times and not options.is_normalised and curves.coverage.is_sparse:
        raise InputError(f"The curves of {listing(curves.channels)} are sparse. Put them on one axis first.")
    kinds = list(PREDICTOR_STEPS)
    if not options.is_normalised:
        kinds.remove(CommonRate)
    has_a_window = options.baseline or options.between
    if not (options.points or options.cut or (has_own_times and has_a_window)):
        kinds.remove(CommonAxis)
    return steps_asked_for(PreparationOptions(**vars(options)), kinds)


def steps_asked_for(options: PreparationOptions, kinds: Sequence[type[OptionStep]] | None = None) -> list[Step]:
    """Of these kinds, or of all, with nothing learned yet."""
    asked = [kind.asked_for(options) for kind in (OPTION_STEPS if kinds is None else kinds)]
    return [step for step in asked if step]
