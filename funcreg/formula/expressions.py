"""The value of one factor of a formula. Its syntax tree is walked here, so a formula never runs as code."""

import ast
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import patsy

from funcreg.curves.names import resolve
from funcreg.errors import InputError, listing
from funcreg.formula.parsing import parse_code, written_name
from funcreg.io.cells import label_of
from funcreg.limits import check_limit

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "I": lambda values: values,
    **{name: getattr(np, name) for name in ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "sin", "cos")},
}
# These learn from the training rows, and are replayed on new ones.
LEARNING = {name: getattr(patsy, name) for name in ("center", "standardize", "scale", "bs", "cr", "cc")}
CODINGS = ("Treatment", "Sum", "Helmert", "Poly", "Diff")
ALLOWED = ("C", "Q", *FUNCTIONS, *LEARNING)
_OPERATORS: dict[type, Callable[..., Any]] = {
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


class Expression:
    """A factor's code, checked against the training table."""

    def __init__(self, code: str, training: pd.DataFrame) -> None:
        self.code = code
        self.columns: list[str] = []
        self.stated_levels: list[str] | None = None
        self.reference: str | None = None
        self._node = parse_code(code)
        self._known = list(training.columns)
        self._learned: dict[ast.AST, Any] = {}
        self._check(self._node)

    @property
    def name(self) -> str:
        """The column's own name where the code does no more than name it."""
        node = self._node
        if isinstance(node, ast.Call) and _function_name(node) == "C" and node.args:
            node = node.args[0]
        if written_name(node):
            return self.columns[0]
        text = ast.unparse(node)
        for column in self.columns:
            text = text.replace(f"Q({column!r})", column)
        return text

    def values(self, table: pd.DataFrame) -> np.ndarray:
        """Labels (as objects), or rows x columns of numbers. The first table given is the one learned from."""
        try:
            with np.errstate(all="ignore"):
                values = np.asarray(self._value(self._node, table))
            if values.ndim == 0 or len(values) != len(table):
                raise ValueError("it uses no column")
            if values.dtype.kind in "bOU":
                return np.array([label_of(value) for value in values], object)
            return values.astype(float).reshape(len(table), -1)
        except InputError:
            raise
        except (TypeError, ValueError, IndexError, OverflowError, NotImplementedError, patsy.PatsyError) as error:
            text = [column for column in self.columns if table[column].dtype.kind == "O"]
            reason = f"'{text[0]}' holds text" if text else str(error).splitlines()[0]
            reason = "a value lies outside the range it was fitted on" if "outermost knots" in reason else reason
            raise InputError(f"'{self.code}' in the formula cannot be computed: {reason}.") from None

    def _check(self, node: ast.expr) -> None:
        if name := written_name(node):
            column = resolve(name, self._known)
            self.columns += [column] * (column not in self.columns)
            return
        match node:
            case ast.Constant(value=int() | float() | str()):
                children: list[ast.expr] = []
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
                children = [left, right]
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                children = [operand]
            case ast.Call(args=[first, *_]) if _function_name(node) in ALLOWED and _function_name(node) != "Q":
                self._check_settings(node)
                children = [first]
            case ast.BinOp(op=ast.BitOr()):
                raise InputError("Leave random effects out of the formula: name the subjects' column with --subject.")
            case ast.BinOp(op=ast.BitXor()):
                raise InputError("Write a power with ** in place of ^, as in I(age ** 2).")
            case _:
                what = ast.unparse(node.func if isinstance(node, ast.Call) else node)
                raise InputError(
                    f"A formula cannot use '{what}'. It may hold columns, numbers, arithmetic, comparisons and "
                    f"these transforms: {listing(ALLOWED, 30)}."
                )
        for child in children:
            self._check(child)

    def _check_settings(self, call: ast.Call) -> None:
        if _function_name(call) != "C":
            arguments, keywords = literal_arguments(call)
            if _function_name(call) in FUNCTIONS and (arguments or keywords):
                raise InputError(f"'{_function_name(call)}' in the formula takes one argument.")
            sizes = [*arguments[:1], keywords.get("df"), keywords.get("degree")]
            check_limit(
                "columns of the design", max([0, *(size for size in sizes if isinstance(size, int))]), "Lower df."
            )
            return
        for name, setting in [*zip(("contrast", "levels"), call.args[1:]), *((k.arg, k.value) for k in call.keywords)]:
            coding = _function_name(setting) if isinstance(setting, ast.Call) else ast.unparse(setting)
            if name == "levels":
                self.stated_levels = [label_of(level) for level in np.atleast_1d(_literal(setting))]
            elif name != "contrast" or coding not in CODINGS:
                raise InputError(f"C() cannot take '{coding}'. It takes levels=[...] and one of {listing(CODINGS)}.")
            elif coding == "Treatment" and isinstance(setting, ast.Call):
                for reference in [*setting.args, *(keyword.value for keyword in setting.keywords)]:
                    self.reference = label_of(_literal(reference))

    def _value(self, node: ast.expr, table: pd.DataFrame) -> Any:
        if name := written_name(node):
            column = table[resolve(name, self._known)]
            return column.to_numpy(object if column.dtype.kind == "O" else float)
        match node:
            case ast.Constant(value=int() | float() as number):
                return float(number)
            case ast.Constant(value=text):
                return text
            case ast.BinOp(left, op, right):
                return _OPERATORS[type(op)](*(np.asarray(self._value(part, table), float) for part in (left, right)))
            case ast.Compare(left, [comparison], [right]):
                return _OPERATORS[type(comparison)](self._value(left, table), self._value(right, table))
            case ast.UnaryOp(sign, operand):
                return _OPERATORS[type(sign)](self._value(operand, table))
        assert isinstance(node, ast.Call)
        function, argument = _function_name(node), self._value(node.args[0], table)
        if function == "C":
            return np.asarray(argument, object)
        if function in FUNCTIONS:
            return FUNCTIONS[function](argument)
        arguments, keywords = literal_arguments(node)
        if function in ("cr", "cc"):
            # Otherwise these bases hold a constant, which the intercept holds too.
            keywords.setdefault("constraints", "center")
        if node not in self._learned:
            self._learned[node] = LEARNING[function].__patsy_stateful_transform__()
            self._learned[node].memorize_chunk(argument, *arguments, **keywords)
            self._learned[node].memorize_finish()
        return self._learned[node].transform(argument, *arguments, **keywords)


def literal_arguments(call: ast.Call) -> tuple[list[Any], dict[str, Any]]:
    """A call's arguments after the first, which must be plain values."""
    return [_literal(node) for node in call.args[1:]], {str(k.arg): _literal(k.value) for k in call.keywords}


def _literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise InputError(f"A formula cannot use '{ast.unparse(node)}' as a setting. Give a plain value.") from None


def _function_name(call: ast.Call) -> str:
    return ast.unparse(call.func).removeprefix("np.")
