"""The options of the commands that have curves as the response."""

from dataclasses import dataclass

from funcreg.errors import InputError
from funcreg.options.declaring import POSITIVE, TEXT, Command, Group, Option, Rule, is_finite, whole_number
from funcreg.options.features import FeatureOptions
from funcreg.options.fitting import PERIOD, GroupingOptions, InferenceOptions, OutputOptions, PriorOptions
from funcreg.options.preparation import RecordingOptions
from funcreg.options.reading import ReadOptions

# Each is a folder of funcreg/models/curve. The first that can take the data is the default.
CURVE_MODELS = ("adaptive", "kernel")

NO_LONGER_EVENTS = "aligning reads curves between their points, and their timing is no event"

_KNOTS = Rule("a count of interior knots, or none", lambda knots: knots == "none" or str(knots).isdecimal())


@dataclass(frozen=True, kw_only=True)
class ComparisonOptions(Group):
    """The comparison"""

    formula: str | None = Option(
        'The predictors, as in "speed * group + age".', "TEXT", rule=TEXT, required=True
    ).with_default()
    equivalent_within: float | None = Option(
        "Also report where a difference is surely smaller than this.", "SIZE", kind=float, rule=POSITIVE
    ).with_default()


@dataclass(frozen=True, kw_only=True)
class ReferenceOptions(Group):
    """A mean against a value"""

    against: float | None = Option(
        "Report where the mean lies above or below this value.", "VALUE", kind=float, rule=Rule("a number", is_finite)
    ).with_default()


@dataclass(frozen=True, kw_only=True)
class PreparationOptions(RecordingOptions):
    """Preparing the curves"""

    rotation: str | None = Option(
        "The columns w, x, y, z are a rotation.", choices=("quaternion", "none")
    ).with_default()
    angle: str | None = Option(
        "The values are angles that wrap.", choices=("degrees", "radians", "none")
    ).with_default()
    angle_channel: tuple[str, ...] = Option(
        "A channel that is an angle, where not all are.", "COL", repeats=True
    ).with_default()
    period: float | None = PERIOD.with_default()
    align: str | None = Option(
        "Separate timing from amplitude, by moving each curve as a whole or by warping its axis.",
        default_in_words="none; warp for the command align",
        choices=("shift", "warp", "none"),
    ).with_default()


@dataclass(frozen=True, kw_only=True)
class CurveModelOptions(PriorOptions):
    """The model for curves"""

    family: str | None = Option(
        "The kind of value: measurements, 0 and 1, or counts.",
        default_in_words="bernoulli for curves of 0 and 1, else gaussian",
        choices=("gaussian", "bernoulli", "poisson"),
    ).with_default()
    scale: str = Option(
        "Report probabilities and rates, or with link their log odds and logarithms.", choices=("response", "link")
    ).with_default("response")
    residual: str | None = Option(
        "The covariance model.", default_in_words="adaptive; kernel for sparse curves", choices=CURVE_MODELS
    ).with_default()
    knots: int | str | None = Option(
        "The spline's interior knots, or none for no smoothing.",
        "N|none",
        default_in_words="chosen from the data",
        rule=_KNOTS,
    ).with_default()


@dataclass(frozen=True, kw_only=True)
class ShuffleOptions(Group):
    """Shuffling"""

    repeats: int = Option("The number of shuffles.", "N", kind=int, rule=whole_number(1, 100_000)).with_default(200)
    term: str | None = Option("The variable to shuffle.", "NAME", default_in_words="the formula's first").with_default()


@dataclass(frozen=True, kw_only=True)
class CurveCommand(Command):
    preparation: PreparationOptions
    model: CurveModelOptions
    inference: InferenceOptions
    output: OutputOptions
    grouping: GroupingOptions
    reading: ReadOptions

    def __post_init__(self) -> None:
        if self.preparation.align in ("shift", "warp") and self.model.family not in (None, "gaussian"):
            raise InputError(f"--family {self.model.family} cannot go with --align: {NO_LONGER_EVENTS}.")


@dataclass(frozen=True, kw_only=True)
class CurveFitCommand(CurveCommand):
    features: FeatureOptions


@dataclass(frozen=True, kw_only=True)
class FitMean(CurveFitCommand):
    reference: ReferenceOptions


@dataclass(frozen=True, kw_only=True)
class FitFunctionOnScalar(CurveFitCommand):
    comparison: ComparisonOptions


@dataclass(frozen=True, kw_only=True)
class Calibrate(CurveCommand):
    comparison: ComparisonOptions
    shuffling: ShuffleOptions
