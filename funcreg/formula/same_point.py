"""`same(pre)` in a formula: a curve that acts on the response at the same point of the axis."""

import ast
from dataclasses import replace

from funcreg.errors import InputError
from funcreg.formula.codes import is_call_of, parse_code
from funcreg.formula.parsing import Formula


def without_same(formula: Formula) -> tuple[Formula, list[str]]:
    """The rest of the formula, and the code inside each same(...)."""
    terms = []
    inside = []
    for term in formula.terms:
        calls = [node for code in term for node in ast.walk(parse_code(code)) if is_call_of(node, "same")]
        if not calls:
            terms.append(term)
            continue
        match [parse_code(code) for code in term]:
            case [ast.Call(args=[argument], keywords=[]) as call] if is_call_of(call, "same"):
                inside.append(ast.unparse(argument))
            case _:
                raise InputError(
                    f"'{':'.join(term)}' is wrong: same(...) takes one curve, and is a term by itself. "
                    "It cannot be part of an interaction."
                )
    return replace(formula, terms=terms), inside
