"""The numbers of a JCAMP-DX table: plain, packed, squeezed, as differences, or with repeats counted."""

import re

import numpy as np

# A letter stands for a number's sign and first digit, and says what the number is.
SQUEEZED = dict(zip("@ABCDEFGHI", "0123456789")) | {letter: f"-{at}" for at, letter in enumerate("abcdefghi", 1)}
DIFFERENCES = dict(zip("%JKLMNOPQR", "0123456789")) | {letter: f"-{at}" for at, letter in enumerate("jklmnopqr", 1)}
COUNTS = dict(zip("STUVWXYZs", "123456789"))

CHECK_TOLERANCE = 1e-12  # relative: differences with decimals add up with rounding errors

_DIGITS = r"(?:\d+\.?\d*|\.\d+)"
_PLAIN = re.compile(rf"[-+]?{_DIGITS}(?:[eE][-+]?\d+)?|\?")
_COMPRESSED = re.compile(rf"[-+]?{_DIGITS}(?:[eE][-+]\d\d+)?|[@%A-Za-s]\d*\.?\d*|\?")
_BETWEEN_NUMBERS = re.compile(r"[\s,;]*")

Line = tuple[int, str]  # its number in the file, and its text


class DamagedTable(ValueError):
    """The message starts with the row."""


def pairs(lines: list[Line]) -> np.ndarray:
    """The form (XY..XY): all its numbers, in their order."""
    return np.array([_number(word) for line in lines for word in _words(line, _PLAIN)])


def ordinates(lines: list[Line], most: int) -> np.ndarray:
    """The form (X++(Y..Y)), where each line starts with its x. Decoding stops just beyond `most` values."""
    pattern = _PLAIN if all(_is_plain(text) for _, text in lines) else _COMPRESSED
    values: list[float] = []
    is_checked = False  # after a line that ends in a difference, the next repeats its last value
    for line in lines:
        own, ends_in_difference = _decoded(line, _words(line, pattern)[1:], most)
        if is_checked and own:
            # Some writers close the table with a check of zero.
            is_closing = line is lines[-1] and own == [0]
            if not is_closing and not np.isclose(own[0], values[-1], rtol=CHECK_TOLERANCE):
                raise DamagedTable(f"row {line[0]}: its check value {own[0]:g} is not the {values[-1]:g} before it")
            own = own[1:]
        values += own
        is_checked = ends_in_difference
        if len(values) > most:
            break
    return np.array(values)


def _is_plain(text: str) -> bool:
    """In `2500E12`, which has no second number otherwise, the E is a digit and no exponent."""
    return len(_PLAIN.findall(text)) > 1 and bool(_BETWEEN_NUMBERS.fullmatch(_PLAIN.sub("", text)))


def _words(line: Line, pattern: re.Pattern[str]) -> list[str]:
    number, text = line
    rest = pattern.sub("", text)
    if not _BETWEEN_NUMBERS.fullmatch(rest):
        raise DamagedTable(f"row {number}: '{rest.strip(' ,;')[:1]}' is no part of a number")
    return pattern.findall(text)


def _number(word: str) -> float:
    return np.nan if word == "?" else float(word)


def _decoded(line: Line, words: list[str], most: int) -> tuple[list[float], bool]:
    """A line's values, and whether the last was a difference."""
    values: list[float] = []
    difference = None
    for word in words:
        letter = word[0]
        rest = word[1:]
        if not values and (letter in COUNTS or letter in DIFFERENCES):
            raise DamagedTable(f"row {line[0]}: '{word}' follows no value")
        if letter in COUNTS:
            # The count includes the value or difference that it follows.
            room = most + 2 - len(values)  # for a check value, and for one too many to show a damaged count
            n_more = min(int(COUNTS[letter] + rest) - 1, room)
            values += (values[-1] + (difference or 0) * np.arange(1, n_more + 1)).tolist()
        elif letter in DIFFERENCES:
            difference = float(DIFFERENCES[letter] + rest)
            values.append(values[-1] + difference)
        else:
            difference = None
            values.append(_number(SQUEEZED.get(letter, letter) + rest))
    return values, difference is not None
