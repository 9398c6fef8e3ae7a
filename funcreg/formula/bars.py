"""Groupings written into a formula as lme4 writes them: `(1 | item)`, `(x | subject)`, `(1 | clinic / subject)`."""

import ast
import io
import tokenize
from dataclasses import dataclass

from funcreg.errors import InputError
from funcreg.formula.codes import parse_code
from funcreg.numerics.arithmetic import written_name

_BARS = ("|", "||")


@dataclass(frozen=True)
class Bars:
    rest: str  # the formula without them
    groupings: list[tuple[str, ...]]  # each the names of the columns whose combinations are its levels


def without_bars(text: str) -> Bars:
    """What stands before a bar is not kept, since every term that varies within a grouping gets a random slope."""
    groupings = []
    while (bracket := _first_bar(text)) is not None:
        start, bar, end = bracket
        before = text[:start].rstrip()
        after = text[end + 1 :].lstrip()
        if before[-1:] not in ("", "~", "+") or after[:1] not in ("", "+", "-"):
            raise InputError(f"'{text[start : end + 1]}' must be a term of its own, as in condition + (1 | item).")
        groupings += _groupings(text[bar:end].lstrip("| "))
        if before.endswith("+"):
            text = f"{before.removesuffix('+')} {after}"
        else:  # it was the first term; if also the only one, the intercept remains
            text = f"{before} {after.removeprefix('+') or '1'}"
    return Bars(text, groupings)


def _first_bar(text: str) -> tuple[int, int, int] | None:
    """The positions of (, | and ) for the first bar outside quotes."""
    opened = []
    bar = 0
    start_before_bar = None
    for token in tokenize.generate_tokens(io.StringIO(text.replace("\n", " ")).readline):
        position = token.start[1]
        if token.string == "(":
            opened.append(position)
        elif token.string in _BARS and start_before_bar is None:
            if not opened:
                raise InputError("Put brackets around a grouping in the formula, as in condition + (1 | item).")
            bar = position
            start_before_bar = opened[-1]
        elif token.string == ")" and opened:
            start = opened.pop()
            if start == start_before_bar:
                return start, bar, position
    return None


def _groupings(code: str) -> list[tuple[str, ...]]:
    # Python has no : operator. Its ** stands in, since that too binds more tightly than /.
    tokens = tokenize.generate_tokens(io.StringIO(code).readline)
    as_python = " ".join("**" if token.string == ":" else token.string for token in tokens)
    return _expanded(parse_code(as_python), code)


def _expanded(node: ast.expr, code: str) -> list[tuple[str, ...]]:
    """`a:b` is one grouping, and `a/b` is both `a:b` and `a`. The innermost comes first."""
    match node:
        case ast.BinOp(left, ast.Pow(), right):
            return [first + second for first in _expanded(left, code) for second in _expanded(right, code)]
        case ast.BinOp(left, ast.Div(), right):
            outer = _expanded(left, code)
            return [outer[0] + inner for inner in _expanded(right, code)] + outer
    name = written_name(node)
    if name is None:
        raise InputError(f"'{code.strip()}' after the bar must name a column, or columns joined by : or /.")
    return [(name,)]
