"""The code of one factor of a formula, as a syntax tree."""

import ast
from typing import TypeGuard

from funcreg.errors import InputError
from funcreg.numerics.arithmetic import written_name


def parse_code(code: str) -> ast.expr:
    try:
        return ast.parse(code.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError):
        raise InputError(f"'{code}' in the formula cannot be read. Put a column's name in `backticks`.") from None


def is_call_of(node: ast.AST, *functions: str) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and ast.unparse(node.func) in functions


def names_in(code: str) -> set[str]:
    """The columns that a code names. Functions, settings and the levels in quotes are none."""
    return _names_below(parse_code(code))


def _names_below(node: ast.AST) -> set[str]:
    if isinstance(node, ast.expr) and (name := written_name(node)):
        return {name}
    operands = node.args[:1] if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
    return {name for operand in operands for name in _names_below(operand)}
