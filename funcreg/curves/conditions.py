"""The conditions of --where and --cut: the arithmetic of I(), with and, or, not and in.

The logic has three values, as in SQL: a truth is 1 or 0, or NaN where a missing value leaves it open.
"""

import ast
import re
from collections.abc import Mapping
from functools import reduce
from itertools import pairwise

import numpy as np
import pandas as pd

from funcreg.errors import InputError, listing, not_found
from funcreg.numerics.arithmetic import FUNCTIONS, OPERATORS, Value, computed, function_name, operands_of, written_name

Columns = Mapping[str, np.ndarray]  # by their names as written; text is held as objects
_TRUTHS_IN_WORDS = {"true": "1", "false": "0"}


class Condition:
    def __init__(self, option: str, text: str) -> None:
        self.as_written = f'{option} "{text}"'
        self.names: list[str] = []
        code = re.sub(r"`([^`]*)`", lambda found: f"Q({found[1]!r})", text.strip())
        try:
            self._node = ast.parse(code, mode="eval").body
            self._check(self._node)
        except InputError:
            raise
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise self.error(
                "it cannot be read. Write == for equality, text in 'quotes', and a name with spaces in `backticks`."
            ) from None
        if not self.names:
            raise self.error("it names no column.")

    def error(self, message: object) -> InputError:
        return InputError(f"{self.as_written}: {message}")

    def truth(self, columns: Columns) -> np.ndarray:
        try:
            with np.errstate(all="ignore"):
                return self._truth(self._node, columns)
        except InputError:
            raise
        except (TypeError, ValueError, OverflowError, RecursionError):
            text = [f"'{name}'" for name in self.names if columns[name].dtype == object]
            reason = f"{listing(text)} holds text" if text else "it mixes text with numbers"
            raise self.error(f"it cannot be computed, since {reason}.") from None

    def refuse_unknown_labels(self, columns: Columns) -> None:
        """With a mistyped label, `!=` would keep every row."""
        for node in ast.walk(self._node):
            if not isinstance(node, ast.Compare) or isinstance(node.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                continue
            sides = [node.left, *_items(node.comparators[0])]
            names = [name for name in map(_name_of, sides) if name and columns[name].dtype == object]
            labels = [side.value for side in sides if isinstance(side, ast.Constant) and isinstance(side.value, str)]
            for name in names:
                known = pd.Series(columns[name]).dropna().unique()
                if unknown := [label for label in labels if label not in known]:
                    raise self.error(not_found(name, unknown[0], known))

    def thresholds(self, name: str, columns: Columns) -> tuple[float, ...]:
        """The fixed numbers that a channel, or its absolute value, is compared with in one recording."""
        found = []
        for node in ast.walk(self._node):
            if not isinstance(node, ast.Compare) or isinstance(node.ops[0], ast.In | ast.NotIn):
                continue
            for pair in pairwise([node.left, *node.comparators]):
                for side, other in (pair, pair[::-1]):
                    if signs := _signs_of(name, side):
                        level = _as_numbers(self._value(other, columns))
                        if level.size == 1:
                            found += [sign * level.item() for sign in signs]
        return tuple(found)

    def _check(self, node: ast.expr) -> None:
        """Refuse all that a condition may not hold, and note the columns that it uses."""
        name = _name_of(node)
        if name is None:
            for operand in self._operands(node):
                self._check(operand)
        elif name not in self.names:
            self.names.append(name)

    def _operands(self, node: ast.expr) -> list[ast.expr]:
        match node:
            case ast.BoolOp(values=parts):
                return parts
            case ast.UnaryOp(ast.Not(), operand):
                return [operand]
            case ast.Compare(left, [ast.In() | ast.NotIn()], [right]):
                return [left, *_items(right)]
            case ast.Compare(left, comparisons, others) if all(type(own) in OPERATORS for own in comparisons):
                return [left, *others]
            case ast.Call(args=[argument], keywords=[]) if function_name(node) in FUNCTIONS:
                return [argument]
        operands = operands_of(node)
        if operands is None:
            raise self.error(
                f"it cannot use '{ast.unparse(node)}'. It may hold columns, numbers, arithmetic, comparisons, "
                f"the words and, or, not and in, and these functions: {listing(FUNCTIONS, len(FUNCTIONS))}."
            )
        return operands

    def _truth(self, node: ast.expr, columns: Columns) -> np.ndarray:
        truth = _as_numbers(self._value(node, columns))
        if not (np.isin(truth, [0, 1]) | np.isnan(truth)).all():
            raise self.error(f"'{ast.unparse(node)}' is neither true nor false. Compare it with a value.")
        return truth

    def _value(self, node: ast.expr, columns: Columns) -> Value:
        if name := _name_of(node):
            return columns[name]
        match node:
            case ast.BoolOp(operation, parts):
                join = _both if isinstance(operation, ast.And) else _either
                return reduce(join, [self._truth(part, columns) for part in parts])
            case ast.UnaryOp(ast.Not(), operand):
                return 1 - self._truth(operand, columns)
            case ast.Compare(left, [ast.In() | ast.NotIn() as membership], [right]):
                value = self._value(left, columns)
                matches = [_compared(ast.Eq(), value, self._value(item, columns)) for item in _items(right)]
                is_among = reduce(_either, matches)
                return is_among if isinstance(membership, ast.In) else 1 - is_among
            case ast.Compare(left, comparisons, others):
                pairs = pairwise(self._value(side, columns) for side in (left, *others))
                return reduce(_both, [_compared(own, *pair) for own, pair in zip(comparisons, pairs)])
            case ast.Call(args=[argument]):
                return FUNCTIONS[function_name(node)](self._value(argument, columns))
        return computed(node, lambda operand: self._value(operand, columns))


def _name_of(node: ast.expr) -> str | None:
    """Names with dots, such as Force.Fz1, are common in recordings."""
    if isinstance(node, ast.Attribute) and (stem := _name_of(node.value)):
        return f"{stem}.{node.attr}"
    return written_name(node)


def _signs_of(name: str, side: ast.expr) -> tuple[int, ...]:
    """A comparison of `x` has one threshold on x, that of `abs(x)` one of each sign, and any other has none."""
    if isinstance(side, ast.Call) and function_name(side) == "abs" and _name_of(side.args[0]) == name:
        return (1, -1)
    return (1,) if _name_of(side) == name else ()


def _items(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.List | ast.Tuple | ast.Set) and node.elts else [node]


def _is_text(value: Value) -> bool:
    return np.asarray(value).dtype.kind in "OU"


def _as_numbers(value: Value) -> np.ndarray:
    """Text such as 007 or TRUE is a number where it meets one. Any other raises a ValueError."""
    if not _is_text(value):
        return np.asarray(value, float)
    cells = pd.Series(np.ravel(value), dtype="str").str.lower().replace(_TRUTHS_IN_WORDS)
    return pd.to_numeric(cells).to_numpy(float).reshape(np.shape(value))


def _compared(comparison: ast.cmpop, left: Value, right: Value) -> np.ndarray:
    is_open = pd.isna(left) | pd.isna(right)
    if _is_text(left) and _is_text(right):
        sides = [np.asarray(side, str) for side in (left, right)]
    else:
        sides = [_as_numbers(side) for side in (left, right)]
    return np.where(is_open, np.nan, OPERATORS[type(comparison)](*sides))


def _both(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.where((first == 0) | (second == 0), 0, first * second)


def _either(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return 1 - _both(1 - first, 1 - second)
