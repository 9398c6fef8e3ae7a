"""Respells the options in a message as Python's keywords: `--normalise time` becomes `normalise="time"`.

Only a declared option that stands as a word of its own is respelt. What is in quotes, or part of a file's or a term's
name, is the user's own text.
"""

import re
from collections.abc import Callable

from funcreg.options.commands import GROUPS
from funcreg.options.declaring import Option

_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
_QUOTED = r"""(?<!\w)'.*?'(?!\w)|(?<!\w)".*?"(?!\w)"""
_PATH_BEFORE = r"[/\\][^\s,;:]*(?<!\.) --"  # as in runs/first --level
_PATH_AFTER = r"(?:[ =][\w.-]+){0,2}(?:\.[A-Za-z]\w{1,6}\b|[/\\]\w)"  # as in --level 2.csv
_MINUS = " - "  # between the levels of a difference
_FLAG = rf"(?<![^\s(])(?<!{_MINUS})--[a-z]+(?:-[a-z]+)*(?![\w-]|{_MINUS}|{_PATH_AFTER})"
_USERS_TEXT_OR_FLAG = re.compile(rf"{_QUOTED}|{_PATH_BEFORE}|(?P<flag>{_FLAG})")
_ENDS_WORD = r"(?![\w-])"
_ENDS_CLAUSE = r"(?=[.,;](?:\s|$)|$)"


def with_keywords(message: str) -> str:
    pieces = []
    position = 0
    while found := _USERS_TEXT_OR_FLAG.search(message, position):
        pieces.append(message[position : found.start()])
        words, n_used = _respelt(found["flag"], message[found.end() :]) if found["flag"] else (found[0], 0)
        pieces.append(words)
        position = found.end() + n_used
    return "".join(pieces) + message[position:]


def _respelt(flag: str, rest: str) -> tuple[str, int]:
    """The keyword with any value that follows the flag, and the number of characters that the value took."""
    name = flag.removeprefix("--").replace("-", "_")
    # Commands may give one name different choices, as they do `family`.
    options = [group.declared()[name] for group in GROUPS if name in group.declared()]
    if not options:
        return flag, 0
    if options[0].kind is bool:
        return f"{name}=True", 0
    for pattern, in_python in _kinds_of_value(options):
        if value := re.match(rf"(?:\s|=)({pattern})", rest):
            return f"{name}={in_python(value[1])}", value.end()
    return f"`{name}=`", 0


def _kinds_of_value(options: list[Option]) -> list[tuple[str, Callable[[str], str]]]:
    """For each way in which a message may give this option's value: its pattern, and how Python writes it."""
    if options[0].n_values == 2:
        return [(rf"{_NUMBER} {_NUMBER}", lambda ends: f"({ends.replace(' ', ', ')})")]
    choices = [re.escape(choice) for option in options for choice in option.choices]
    choice = f"(?:{'|'.join([*choices, 'none'])}){_ENDS_WORD}"
    kinds: list[tuple[str, Callable[[str], str]]] = [
        (rf"{choice}(?: or {choice})*", _each_in_quotes),
        (rf"{_NUMBER}{_ENDS_WORD}", str),
        (r'".*?"', str),
    ]
    if placeholder := options[0].metavar:
        kinds.append((re.escape(placeholder.split("|")[0]) + _ENDS_WORD, str))
    if options[0].kind is str and not choices:
        word = r"\w+(?:[.,_-]\w+)*"
        kinds.append((rf"{word}(?: or \w+(?:,\w+)+)?{_ENDS_CLAUSE}", _each_in_quotes))
    return kinds


def _each_in_quotes(alternatives: str) -> str:
    return " or ".join(f'"{value}"' for value in alternatives.split(" or "))
