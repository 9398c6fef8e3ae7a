"""How a text file is written: its encoding, and what separates its cells."""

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


@dataclass(frozen=True, kw_only=True)
class Dialect:
    encoding: str
    separator: str

    @property
    def is_spaced(self) -> bool:
        """Whether any run of spaces and tabs separates two cells."""
        return self.separator == " "


def dialect_of(path: Path, options: ReadOptions) -> Dialect:
    encoding = options.encoding or _encoding(path)
    if options.separator:
        separator = SEPARATOR_WORDS.get(options.separator, options.separator)
    else:
        separator = _separator(first_lines(path, encoding))
    return Dialect(encoding=encoding, separator=separator)


def first_lines(path: Path, encoding: str) -> list[str]:
    with path.open(encoding=encoding) as stream:
        return list(islice(stream, HEAD_ROWS))


def _encoding(path: Path) -> str:
    from charset_normalizer import from_path

    matches = from_path(path, cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False)
    fitting = [name for match in matches for name in match.could_be_from_charset]
    encoding = min(fitting, key=ENCODINGS.index, default="utf_8")
    return "utf_8_sig" if encoding == "utf_8" else encoding  # which drops a byte order mark, if there is one


def _separator(lines: list[str]) -> str:
    from clevercsv import Detector

    found = Detector().detect(_sample(lines), delimiters=SEPARATORS, method="consistency")
    return found.delimiter if found and found.delimiter else ","


def _sample(lines: list[str]) -> str:
    """A few of the later lines, which a title has left behind."""
    filled = [line for line in lines if line.strip()]
    longest = max(map(len, filled), default=1)
    n_lines = min(CHARACTERS_SAMPLED // longest, MOST_LINES_SAMPLED)
    n_lines = max(n_lines, FEWEST_LINES_SAMPLED)
    middle = len(filled) // 2
    return "".join(filled[middle : middle + n_lines])
