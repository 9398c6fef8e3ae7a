"""Parsing a functional predictor: its name and preparing steps inside A(...), or a column inside lags(...)."""

import ast
import re
from dataclasses import dataclass

from funcreg.curves.preparation import FORMULA_STEPS
from funcreg.curves.steps.step import FormulaStep, Step
from funcreg.curves.trajectories import FEWEST_POINTS
from funcreg.errors import InputError
from funcreg.formula.codes import is_call_of, parse_code
from funcreg.formula.expressions import literal_arguments
from funcreg.formula.parsing import LAGS
from funcreg.numerics.arithmetic import written_name


@dataclass(frozen=True, kw_only=True)
class Lags:
    """A column's values from `first` to `last` rows earlier. A negative lag is a later row."""

    column: str
    first: int
    last: int


def mentions_lags(formula: str | None) -> bool:
    """Before the table is read, which decides how to read it."""
    return re.search(rf"(?<![\w`]){LAGS}\s*\(", formula or "") is not None


def parse_lags(code: str) -> Lags | None:
    """None for any other function."""
    node = parse_code(code)
    if not is_call_of(node, LAGS):
        return None
    column = written_name(node.args[0]) if node.args else None
    ends, keywords = literal_arguments(node)
    if column is None or keywords or len(ends) != 2 or any(type(end) is not int for end in ends):
        raise InputError(
            f"'{code}' is wrong: give a column, and its first and last lag in whole rows, as in lags(sound, 0, 19)."
        )
    first, last = ends
    if last - first + 1 < FEWEST_POINTS:
        raise InputError(f"'{code}' must run upwards, over at least {FEWEST_POINTS} lags.")
    return Lags(column=column, first=first, last=last)


def parse_function(code: str) -> tuple[str, list[Step]]:
    """`savgol(snv(x), deriv=1)` as the function's name and its steps, first step first."""
    kinds = {kind.name: kind for kind in FORMULA_STEPS}
    node = parse_code(code)
    steps: list[Step] = []
    while (name := written_name(node)) is None:
        called = ast.unparse(node.func if isinstance(node, ast.Call) else node)
        if not (isinstance(node, ast.Call) and node.args and called in kinds):
            raise InputError(
                f"A(...) cannot use '{called}'. It takes a function's name, inside {_joined([*kinds], 'or')}."
            )
        steps.insert(0, _step(kinds[called], node))
        node = node.args[0]
    return name, steps


def _step(kind: type[FormulaStep], call: ast.Call) -> Step:
    arguments, keywords = literal_arguments(call)
    given = dict(zip(kind.defaults, arguments))
    given |= {kind.synonyms.get(name, name): value for name, value in keywords.items()}
    are_known = given.keys() <= kind.defaults.keys()
    are_all_used = len(given) == len(arguments) + len(keywords)
    if not (are_known and are_all_used and all(type(value) is int for value in given.values())):
        allowed = f"the whole numbers {_joined([*kind.defaults], 'and')}, each once" if kind.defaults else "no settings"
        raise InputError(f"'{ast.unparse(call)}' is wrong: {kind.name} takes {allowed}.")
    return kind(**{**kind.defaults, **given})


def _joined(words: list[str], conjunction: str) -> str:
    *others, last = words
    return f"{', '.join(others)} {conjunction} {last}" if others else last
