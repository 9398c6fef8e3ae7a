"""The arithmetic that formulas and conditions share. Its syntax tree is walked here, so it never runs as code."""

import ast
import operator
from collections.abc import Callable

import numpy as np

from funcreg.errors import InputError

Value = np.ndarray | float | str  # a column, or a constant

FUNCTIONS: dict[str, Callable[[Value], Value]] = {
    "I": lambda values: values,
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
}
OPERATORS: dict[type, Callable[..., Value]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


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


def operands_of(node: ast.expr) -> list[ast.expr] | None:
    """What a constant or an operation is computed from. None for any other kind of node."""
    match node:
        case ast.Constant(value=int() | float() | str()):
            return []
        case ast.BinOp(left, operation, right) if type(operation) in OPERATORS:
            return [left, right]
        case ast.Compare(left, [comparison], [right]) if type(comparison) in OPERATORS:
            return [left, right]
        case ast.UnaryOp(sign, operand) if type(sign) in OPERATORS:
            return [operand]
        case ast.BinOp(op=ast.BitXor()):
            raise InputError("Write a power with ** in place of ^, as in I(age ** 2).")
    return None


def computed(node: ast.expr, value_of: Callable[[ast.expr], Value]) -> Value:
    """A constant or an operation, given a way to the values of its operands."""
    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.Constant(value=str(text)):
            return text
        case ast.BinOp(left, operation, right):
            return OPERATORS[type(operation)](np.asarray(value_of(left), float), np.asarray(value_of(right), float))
        case ast.Compare(left, [comparison], [right]):
            return OPERATORS[type(comparison)](value_of(left), value_of(right))
    assert isinstance(node, ast.UnaryOp)
    return OPERATORS[type(node.op)](value_of(node.operand))
