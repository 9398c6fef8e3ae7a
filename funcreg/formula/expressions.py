"""The value of one factor of a formula. Its syntax tree is walked here, so a formula never runs as code."""

import ast
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import pandas as pd
import patsy

from funcreg.curves.dataset import column_values, holds_text
from funcreg.curves.names import resolve
from funcreg.errors import InputError, listing
from funcreg.formula.codes import parse_code
from funcreg.formula.whole_splines import LESS_CONSTANT, WHOLE_SPLINES
from funcreg.io.cells import label_of
from funcreg.limits import check_limit
from funcreg.numerics.arithmetic import FUNCTIONS, Value, computed, function_name, operands_of, written_name

# These learn from the training rows, and are replayed on new ones.
LEARNING = {name: getattr(patsy, name) for name in ("center", "standardize", "scale", "bs", "cr", "cc")}
CODINGS = ("Treatment", "Sum", "Helmert", "Poly", "Diff")
ALLOWED = ("C", "Q", *FUNCTIONS, *LEARNING)


class _Transform(Protocol):
    """One of patsy's transforms, once it has learned from the training rows."""

    transform: Callable[..., np.ndarray]


class Expression:
    """A factor's code, checked against the training table."""

    def __init__(self, code: str, training: pd.DataFrame) -> None:
        self.code = code
        self.columns: list[str] = []
        self.stated_levels: list[str] | None = None
        self.coding: str | None = None  # one of CODINGS, if the code states it
        self.coding_settings: list[tuple[str | None, Any]] = []  # each with its keyword, if it has one
        self._node = parse_code(code)
        self._known = list(training.columns)
        self._learned: dict[ast.Call, _Transform] = {}
        self._check(self._node)

    @property
    def name(self) -> str:
        """The column's own name where the code does no more than name it."""
        node = self._node
        if isinstance(node, ast.Call) and function_name(node) == "C" and node.args:
            node = node.args[0]
        if written_name(node):
            return self.columns[0]
        text = ast.unparse(node).replace(f", constraints={LESS_CONSTANT!r}", "")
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
            holds_labels = values.dtype.kind in "bOU"  # truth values, objects or text
            if holds_labels:
                return np.array([label_of(value) for value in values], object)
            return values.astype(float).reshape(len(table), -1)
        except InputError:
            raise
        except (TypeError, ValueError, IndexError, OverflowError, NotImplementedError, patsy.PatsyError) as error:
            reason = self._reason(error, table)
            raise InputError(f"'{self.code}' in the formula cannot be computed: {reason}.") from None

    def _reason(self, error: Exception, table: pd.DataFrame) -> str:
        """Why the code could not be computed, in the user's terms."""
        for column in self.columns:
            if holds_text(table[column]):
                return f"'{column}' holds text"
        first_line = str(error).splitlines()[0]
        if "outermost knots" in first_line:
            return "a value lies outside the range it was fitted on"
        return first_line

    def _check(self, node: ast.expr) -> None:
        """Refuse all that a formula may not hold, and note the columns that it uses."""
        name = written_name(node)
        if name:
            column = resolve(name, self._known)
            if column not in self.columns:
                self.columns.append(column)
            return
        operands = _operands(node)
        if isinstance(node, ast.Call):
            if function_name(node) == "C":
                self._read_factor_settings(node)
            else:
                _check_transform_settings(node)
        for operand in operands:
            self._check(operand)

    def _read_factor_settings(self, call: ast.Call) -> None:
        """The settings of C(column, contrast, levels), by position or by name."""
        by_position = list(zip(("contrast", "levels"), call.args[1:]))
        by_name = [(keyword.arg, keyword.value) for keyword in call.keywords]
        for name, setting in [*by_position, *by_name]:
            coding = function_name(setting) if isinstance(setting, ast.Call) else ast.unparse(setting)
            if name == "levels":
                self.stated_levels = [label_of(level) for level in np.atleast_1d(_literal(setting))]
            elif name != "contrast" or coding not in CODINGS:
                raise InputError(f"C() cannot take '{coding}'. It takes levels=[...] and one of {listing(CODINGS)}.")
            else:
                self._read_coding(coding, setting)

    def _read_coding(self, coding: str, node: ast.expr) -> None:
        self.coding = coding
        if isinstance(node, ast.Call):
            self.coding_settings = [(None, _literal(argument)) for argument in node.args]
            self.coding_settings += [(keyword.arg, _literal(keyword.value)) for keyword in node.keywords]

    def _value(self, node: ast.expr, table: pd.DataFrame) -> Value:
        name = written_name(node)
        if name:
            return column_values(table[resolve(name, self._known)])
        if isinstance(node, ast.Call):
            return self._call_value(node, table)
        return computed(node, lambda operand: self._value(operand, table))

    def _call_value(self, call: ast.Call, table: pd.DataFrame) -> Value:
        function = function_name(call)
        argument = self._value(call.args[0], table)
        if function == "C":
            return np.asarray(argument, object)
        if function in FUNCTIONS:
            return FUNCTIONS[function](argument)
        arguments, keywords = literal_arguments(call)
        if function in WHOLE_SPLINES:
            arguments, keywords = _centred(arguments, keywords)
        if call not in self._learned:
            learner = LEARNING[function].__patsy_stateful_transform__()
            learner.memorize_chunk(argument, *arguments, **keywords)
            learner.memorize_finish()
            self._learned[call] = learner
        return self._learned[call].transform(argument, *arguments, **keywords)


def literal_arguments(call: ast.Call) -> tuple[list[Any], dict[str, Any]]:
    """A call's arguments after the first, which must be plain values."""
    arguments = [_literal(node) for node in call.args[1:]]
    keywords = {str(keyword.arg): _literal(keyword.value) for keyword in call.keywords}
    return arguments, keywords


def _centred(arguments: list[Any], keywords: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """The settings of cr() or cc(). patsy counts df after the constraint, so one less keeps the knots in place."""
    if keywords.get("constraints") != LESS_CONSTANT:
        return arguments, {"constraints": "center"} | keywords  # as saved fits have it
    keywords = keywords | {"constraints": "center"}
    if arguments and arguments[0] is not None:
        arguments = [arguments[0] - 1, *arguments[1:]]
    if keywords.get("df") is not None:
        keywords["df"] -= 1
    return arguments, keywords


def _operands(node: ast.expr) -> list[ast.expr]:
    """What a node is computed from. Any kind of node that is not listed here is refused."""
    # A proper Q("name") is a column, and never gets here.
    if isinstance(node, ast.Call) and node.args and function_name(node) in ALLOWED and function_name(node) != "Q":
        return node.args[:1]
    operands = operands_of(node)
    if operands is not None:
        return operands
    what = ast.unparse(node.func if isinstance(node, ast.Call) else node)
    raise InputError(
        f"A formula cannot use '{what}'. It may hold columns, numbers, arithmetic, comparisons and "
        f"these transforms: {listing(ALLOWED, most=len(ALLOWED))}."
    )


def _check_transform_settings(call: ast.Call) -> None:
    function = function_name(call)
    arguments, keywords = literal_arguments(call)
    if function in FUNCTIONS and (arguments or keywords):
        raise InputError(f"'{function}' in the formula takes one argument.")
    # A spline's size is checked before its basis is built. Its first setting is df.
    sizes = [*arguments[:1], keywords.get("df"), keywords.get("degree")]
    largest = max((size for size in sizes if isinstance(size, int)), default=0)
    check_limit("columns of the design", largest, "Lower df.")


def _literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise InputError(f"A formula cannot use '{ast.unparse(node)}' as a setting. Give a plain value.") from None
