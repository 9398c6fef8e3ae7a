"""The steps that there are, and their order."""

from funcreg.curves.aligned import prepare_aligned
from funcreg.curves.dataset import Dataset
from funcreg.curves.steps.align import Align
from funcreg.curves.steps.branch import OneBranch
from funcreg.curves.steps.common_axis import CommonAxis
from funcreg.curves.steps.common_rate import CommonRate
from funcreg.curves.steps.cycle import CloseCycle
from funcreg.curves.steps.fold import Fold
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
from funcreg.journal import Journal
from funcreg.options.curves import PreparationOptions

# Chosen by options and by the data, and applied in this order.
OPTION_STEPS: tuple[type[OptionStep], ...] = (
    Fold,
    UnitQuaternions,
    Unwrap,
    CommonRate,
    Normalise,
    KeepSparse,
    CommonAxis,
    ObservedTimes,
    OneBranch,
    Align,
    RotationVectors,
    CloseCycle,
)
# Written inside A(...), and applied from the inside out.
FORMULA_STEPS: tuple[type[FormulaStep], ...] = (StandardNormalVariate, ScatterCorrection, SavitzkyGolay)


def prepare(dataset: Dataset, options: PreparationOptions, journal: Journal) -> tuple[Trajectories, list[Step]]:
    """The curves as the models take them, and the learned steps that prepare any others alike."""
    if dataset.aligned:
        return prepare_aligned(dataset, dataset.aligned, OPTION_STEPS, options, journal)
    asked = [kind.asked_for(options) for kind in OPTION_STEPS]
    return learn_steps([step for step in asked if step], as_recorded(dataset), Context(dataset, journal))
