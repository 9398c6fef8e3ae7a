"""The options of the command that has curves on both sides."""

from dataclasses import dataclass, replace

from funcreg.options.declaring import TEXT, Command, Group, Option
from funcreg.options.fitting import GroupingOptions, InferenceOptions, OutputOptions, PriorOptions
from funcreg.options.preparation import RecordingOptions
from funcreg.options.reading import ReadOptions


@dataclass(frozen=True, kw_only=True)
class SurfaceOptions(Group):
    """Curves from curves"""

    formula: str | None = Option(
        'As in "knee ~ A(hip) + group", or "post ~ arm + same(pre)".', "TEXT", rule=TEXT, required=True
    ).with_default()
    prior: tuple[str, ...] = replace(
        PriorOptions.declared()["prior"], help='A prior on a surface\'s size, as in "tau[hip]=lognormal(0,1)".'
    ).with_default()


@dataclass(frozen=True, kw_only=True)
class FitFunctionOnFunction(Command):
    model: SurfaceOptions
    preparation: RecordingOptions
    inference: InferenceOptions
    output: OutputOptions
    grouping: GroupingOptions
    reading: ReadOptions
