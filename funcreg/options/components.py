"""The options of `components`."""

from dataclasses import dataclass

from funcreg.options.curves import PreparationOptions
from funcreg.options.declaring import TEXT, Command, Group, Option, Rule, is_finite, whole_number
from funcreg.options.fitting import SEED, GroupingOptions, InferenceOptions, OutputOptions
from funcreg.options.reading import ReadOptions

MOST_MODES_ASKED_FOR = 20
RELIABILITY = Rule("a share between 0 and 1, such as 0.9", lambda share: is_finite(share) and 0 < share < 1)


@dataclass(frozen=True, kw_only=True)
class VariationOptions(Group):
    """Modes and reliability"""

    formula: str | None = Option('Effects to take off first, as in "speed + age".', "TEXT", rule=TEXT).with_default()
    modes: int | None = Option(
        "The most modes of each level.",
        "N",
        default_in_words="those that hold 99% of its variance, up to 10",
        kind=int,
        rule=whole_number(1, MOST_MODES_ASKED_FOR),
    ).with_default()
    weigh_channels: str | None = Option(
        "Give each channel the same variance, or keep their sizes.",
        default_in_words="those of one unit keep their sizes",
        choices=("equally", "as-recorded"),
    ).with_default()
    target_icc: float = Option(
        "The reliability that the mean of a subject's trials should reach.", "P", kind=float, rule=RELIABILITY
    ).with_default(0.9)
    level: float = InferenceOptions.declared()["level"].with_default(InferenceOptions.level)
    seed: int = SEED.with_default(InferenceOptions.seed)


@dataclass(frozen=True, kw_only=True)
class FindComponents(Command):
    variation: VariationOptions
    preparation: PreparationOptions
    output: OutputOptions
    grouping: GroupingOptions
    reading: ReadOptions
