"""The options of `compare`. All else is as the norm was fitted."""

from dataclasses import dataclass

from funcreg.options.declaring import Command
from funcreg.options.fitting import OutputOptions
from funcreg.options.reading import ReadOptions


@dataclass(frozen=True, kw_only=True)
class Compare(Command):
    output: OutputOptions
    reading: ReadOptions
