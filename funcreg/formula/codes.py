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
