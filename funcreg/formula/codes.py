"""The code of one factor of a formula, as a syntax tree."""

import ast

from funcreg.errors import InputError


def parse_code(code: str) -> ast.expr:
    try:
        return ast.parse(code.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError):
        raise InputError(f"'{code}' in the formula cannot be read. Put a column's name in `backticks`.") from None


def written_name(node: ast.expr) -> str | None:
    """The column that a node names, as `age` or as `Q("age")`."""
    match node:
        case ast.Name(id=name):
            return name
        case ast.Call(func=ast.Name(id="Q"), args=[ast.Constant(value=str(name))]):
            return name
    return None


def function_name(call: ast.Call) -> str:
    return ast.unparse(call.func).removeprefix("np.")


def names_in(code: str) -> set[str]:
    """The columns that a code names. Functions, settings and the levels in quotes are none."""
    return _names_below(parse_code(code))


def _names_below(node: ast.AST) -> set[str]:
    if isinstance(node, ast.expr) and (name := written_name(node)):
        return {name}
    operands = node.args[:1] if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
    return {name for operand in operands for name in _names_below(operand)}
