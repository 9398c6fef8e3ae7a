"""Splines whose basis holds a constant, as patsy's cr() and cc() do unless they are constrained.

Such a basis spans what a constant and the centred basis span. So `0 + cr(age)` is fitted as `1 + centred cr(age)`,
and `g:cr(age)` as `g + g:centred cr(age)`: the curves that patsy's columns give, with no column to spare.
"""

import ast
from itertools import product

from funcreg.errors import InputError
from funcreg.formula.codes import parse_code
from funcreg.numerics.arithmetic import function_name

WHOLE_SPLINES = ("cr", "cc")
# In a variable's code: the basis of this df, less its constant. In a saved code, no constraint at all means "center".
LESS_CONSTANT = "less its constant"
POSITION_OF_CONSTRAINTS = 5  # after x, df, knots and the two bounds

Term = tuple[str, ...]


def with_constants_apart(term: Term) -> list[Term]:
    """The terms that span what this one does. The empty term is the intercept."""
    choices = [(None, _less_constant(code)) if _holds_constant(code) else (code,) for code in term]
    return [tuple(code for code in chosen if code) for chosen in product(*choices)]


def _holds_constant(code: str) -> bool:
    node = parse_code(code)
    if any(_is_whole_spline(inner) for inner in ast.walk(node) if inner is not node):
        raise InputError(f"'{code}' computes with a spline's basis. Write the spline as a factor of its own.")
    return _is_whole_spline(node)


def _is_whole_spline(node: ast.AST) -> bool:
    if not (isinstance(node, ast.Call) and function_name(node) in WHOLE_SPLINES):
        return False
    constraints = [ast.unparse(keyword.value) for keyword in node.keywords if keyword.arg == "constraints"]
    return constraints in ([], ["None"]) and len(node.args) <= POSITION_OF_CONSTRAINTS


def _less_constant(code: str) -> str:
    call = parse_code(code)
    assert isinstance(call, ast.Call)
    others = [keyword for keyword in call.keywords if keyword.arg != "constraints"]
    call.keywords = [*others, ast.keyword("constraints", ast.Constant(LESS_CONSTANT))]
    return ast.unparse(call)
