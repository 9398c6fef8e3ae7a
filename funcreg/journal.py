"""What a run read, inferred and warned of: said as it happens, and kept for the report."""

import logging
from dataclasses import dataclass, field

from funcreg.spelling import for_the_caller

LOGGER = logging.getLogger("funcreg")


@dataclass
class Journal:
    """What is kept has the command line's spelling, so that a results folder is the same whoever made it."""

    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    quiet: bool = False

    def note(self, sentence: str) -> None:
        self._add(self.notes, logging.INFO, sentence)

    def warn(self, sentence: str) -> None:
        self._add(self.warnings, logging.WARNING, sentence)

    def _add(self, sentences: list[str], level: int, sentence: str) -> None:
        if sentence not in sentences:
            sentences.append(sentence)
            if not self.quiet:
                LOGGER.log(level, for_the_caller(sentence))
