"""The options of the commands that have curves as predictors."""

from dataclasses import dataclass

from funcreg.options.declaring import TEXT, WINDOW, Command, Group, Option, Rule, is_finite
from funcreg.options.fitting import PERIOD, GroupingOptions, InferenceOptions, OutputOptions, PriorOptions
from funcreg.options.preparation import RecordingOptions, Window
from funcreg.options.reading import ReadOptions

# Each is a file of funcreg/families. The first that suits a response is its default.
FAMILIES = ("survival", "bernoulli", "categorical", "negative-binomial", "poisson", "gaussian", "ordinal")

_NOT_NEGATIVE = Rule("zero or a positive number", lambda value: is_finite(value) and value >= 0)
_ENDS = Rule(WINDOW.needs, lambda ends: WINDOW.holds(ends) and ends[0] != ends[1])


@dataclass(frozen=True, kw_only=True)
class ResponseOptions(Group):
    """The response"""

    formula: str | None = Option(
        'As in "y ~ A(cca) + A(rcst) + sex".',
        "TEXT",
        rule=TEXT,
        default_in_words="y, or the only number, on all curves",
    ).with_default()
    family: str | None = Option(
        "The likelihood.", default_in_words="told from the response", choices=FAMILIES
    ).with_default()
    event: str | None = Option(
        "The value of a binary response, or of the status in Surv(time, status), that is the event.", "VALUE"
    ).with_default()
    noise_sd: float | None = Option(
        "The standard deviation of the noise, where it is known.", "SD", kind=float, rule=_NOT_NEGATIVE
    ).with_default()


@dataclass(frozen=True, kw_only=True)
class PredictorOptions(Group):
    """The predictors"""

    measure: str | None = Option(
        "What a row records.",
        default_in_words="told from the headers",
        choices=("curves", "matrix", "points", "intervals", "fourier", "images"),
    ).with_default()
    domain: tuple[float, float] | None = Option(
        "The axis of a measured signal.", "LOW HIGH", kind=float, n_values=2, rule=_ENDS
    ).with_default()
    period: float | None = PERIOD.with_default()

    # No option of its own: the windows of --between, each of which has its own part of beta.
    windows: tuple[Window, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ScalarModelOptions(PriorOptions):
    """The regression model"""

    smoothness: str | None = Option(
        "Beta's prior: a second-order walk whose step size varies along the axis or is just one, or a rougher prior.",
        default_in_words="chosen from the data if Gaussian; local for counts; else uniform",
        choices=("local", "uniform", "first-order", "ridge"),
    ).with_default()


@dataclass(frozen=True, kw_only=True)
class FoldOptions(Group):
    """Folds"""

    folds: int | None = Option("The number of folds.", "N", default_in_words="10", kind=int).with_default()
    fold_column: str | None = Option("A column that gives each row's fold.", "COL").with_default()


@dataclass(frozen=True, kw_only=True)
class FitScalarOnFunction(Command):
    response: ResponseOptions
    preparation: RecordingOptions
    predictors: PredictorOptions
    model: ScalarModelOptions
    inference: InferenceOptions
    output: OutputOptions
    grouping: GroupingOptions
    reading: ReadOptions


@dataclass(frozen=True, kw_only=True)
class CrossValidate(FitScalarOnFunction):
    folding: FoldOptions
