"""How a text file is written: its encoding, and what separates its cells."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from funcreg.io.header.finding import HEAD_ROWS
from funcreg.options.reading import ReadOptions

ENCODINGS = ["utf_8", "utf_16", "cp1252", "utf_16_le", "utf_16_be"]  # of those that fit a file, the first is taken
SEPARATORS = [",", ";", "\t", " ", "|"]
SEPARATOR_WORDS = {"tab": "\t", "\\t": "\t", "space": " "}  # as --separator takes them

# The search for the separator is slow, so it gets a small sample.
CHARACTERS_SAMPLED = 20_000
MOST_LINES_SAMPLED = 12
FEWEST_LINES_SAMPLED = 2  # it compares lines with each other
CHARACTERS_A_LINE_SAMPLED = 10_000
LONGEST_USUAL_CELL = 50  # characters: a mark that comes more rarely does not separate the cells of a long line
SEPARATORS_BY_PRECEDENCE = "\t;|, "  # each may stand inside the cells that an earlier one separates

CHARACTERS_IN_THE_HEAD = 1_000_000  # each cell of the first lines is looked at, so long lines must be fewer
FEWEST_LINES_IN_THE_HEAD = 8  # a header, its units, and rows enough to compare them with


@dataclass(frozen=True, kw_only=True)
class Dialect:
    encoding: str
    separator: str

    @property
    def is_spaced(self) -> bool:
        """Whether any run of spaces and tabs separates two cells."""
        return self.separator == " "

    def split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """The cells of each row."""
        if self.is_spaced:
            lines = (line.replace("\t", " ").strip() for line in lines)
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True)


def dialect_of(path: Path, options: ReadOptions) -> Dialect:
    encoding = encoding_of(path, options)
    separator = stated_separator(options) or _separator(first_lines(path, encoding))
    return Dialect(encoding=encoding, separator=separator)


def encoding_of(path: Path, options: ReadOptions) -> str:
    return options.encoding or _encoding(path)


def stated_separator(options: ReadOptions) -> str | None:
    return options.separator and SEPARATOR_WORDS.get(options.separator, options.separator)


def first_lines(path: Path, encoding: str, n_skipped: int = 0) -> list[str]:
    """The lines in which the header is looked for.

    Of long ones, twice as many as hold CHARACTERS_IN_THE_HEAD, so that any titles are at most half of them.
    """
    with path.open(encoding=encoding) as stream:
        lines = list(islice(stream, n_skipped))
        n_characters = 0
        while n_characters < CHARACTERS_IN_THE_HEAD and len(lines) < HEAD_ROWS and (line := stream.readline()):
            lines.append(line)
            n_characters += len(line)
        n_wanted = min(max(2 * len(lines), FEWEST_LINES_IN_THE_HEAD), HEAD_ROWS)
        return lines + list(islice(stream, n_wanted - len(lines)))


def _encoding(path: Path) -> str:
    from charset_normalizer import from_path

    matches = from_path(path, cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False)
    fitting = [name for match in matches for name in match.could_be_from_charset]
    encoding = min(fitting, key=ENCODINGS.index, default="utf_8")
    return "utf_8_sig" if encoding == "utf_8" else encoding  # which drops a byte order mark, if there is one


def _separator(lines: list[str]) -> str:
    sample = _sample(lines)
    candidates = [mark for mark in SEPARATORS if mark in sample]
    if candidates in ([","], [";"], ["\t"]):
        return candidates[0]

    from clevercsv import Detector  # which takes as long to load as a small fit to sample

    found = Detector().detect(sample, delimiters=SEPARATORS, method="consistency")
    return found.delimiter if found and found.delimiter else ","


def _sample(lines: list[str]) -> str:
    """A few of the later lines, which a title has left behind."""
    filled = [line for line in lines if line.strip()]
    longest = max(map(len, filled), default=1)
    n_lines = min(CHARACTERS_SAMPLED // longest, MOST_LINES_SAMPLED)
    n_lines = max(n_lines, FEWEST_LINES_SAMPLED)
    middle = len(filled) // 2
    return "".join(_shortened(filled[middle : middle + n_lines]))


def _shortened(lines: list[str]) -> list[str]:
    """Very long lines are cut after equally many cells, going by the first separator that fills them all."""
    if all(len(line) <= CHARACTERS_A_LINE_SAMPLED for line in lines):
        return lines
    for separator in SEPARATORS_BY_PRECEDENCE:
        n_cells = min(line.count(separator, 0, CHARACTERS_A_LINE_SAMPLED) for line in lines)
        if n_cells >= CHARACTERS_A_LINE_SAMPLED / LONGEST_USUAL_CELL:
            return [separator.join(line.split(separator, n_cells)[:n_cells]) + "\n" for line in lines]
    return lines
