"""The options for planning a study from pilot curves."""

from dataclasses import dataclass

from funcreg.options.curves import PreparationOptions
from funcreg.options.declaring import TEXT, WINDOW, Command, Group, Option, Rule, is_finite
from funcreg.options.fitting import GroupingOptions, InferenceOptions, OutputOptions
from funcreg.options.reading import ReadOptions

_NOT_ZERO = Rule("a number other than 0", lambda size: is_finite(size) and size != 0)
_SHARE = Rule("a share from 0.5 to 0.99, such as 0.8", lambda share: is_finite(share) and 0.5 <= share <= 0.99)


@dataclass(frozen=True, kw_only=True)
class PlanOptions(Group):
    """The planned study"""

    formula: str | None = Option(
        "The pilot's predictors, which the study will have too.",
        "TEXT",
        rule=TEXT,
        default_in_words="two groups, each like the whole pilot",
    ).with_default()
    term: str | None = Option(
        'The difference or slope to find, as in "speed: fast - slow".', "NAME", default_in_words="the first"
    ).with_default()
    effect: float | None = Option(
        "The smallest difference, or slope, worth finding, in the curves' units.",
        "SIZE",
        default_in_words="the pilot's own",
        kind=float,
        rule=_NOT_ZERO,
    ).with_default()
    effect_between: tuple[float, float] | None = Option(
        "Where the effect lies.", "LOW HIGH", default_in_words="everywhere", kind=float, n_values=2, rule=WINDOW
    ).with_default()
    effect_channel: str | None = Option("The channel that has it, where there are several.", "NAME").with_default()
    target: float = Option("The share of studies that should find it.", "P", kind=float, rule=_SHARE).with_default(0.8)


@dataclass(frozen=True, kw_only=True)
class Power(Command):
    plan: PlanOptions
    preparation: PreparationOptions
    inference: InferenceOptions
    output: OutputOptions
    grouping: GroupingOptions
    reading: ReadOptions
