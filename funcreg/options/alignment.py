"""The options of `align`."""

from dataclasses import dataclass

from funcreg.options.curves import PreparationOptions
from funcreg.options.declaring import Command, Group, Option
from funcreg.options.fitting import OutputOptions
from funcreg.options.reading import ReadOptions


@dataclass(frozen=True, kw_only=True)
class TemplateOptions(Group):
    """Aligning new curves"""

    like: str | None = Option(
        "An earlier alignment: prepare these curves as those were, and align them to the same shape.", "FOLDER"
    ).with_default()


@dataclass(frozen=True, kw_only=True)
class AlignCommand(Command):
    template: TemplateOptions
    preparation: PreparationOptions
    output: OutputOptions
    reading: ReadOptions
