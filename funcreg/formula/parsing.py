"""A formula's text as its terms. patsy does the algebra, and nothing here evaluates anything."""

import ast
import keyword
import re
import tokenize
from collections.abc import Iterable
from dataclasses import dataclass

import patsy

from funcreg.errors import InputError

MOST_CHARACTERS = 2000
MOST_PRODUCTS = 12


@dataclass(frozen=True)
class Formula:
    response: str | None
    terms: list[tuple[str, ...]]  # of covariates: each the codes of its factors
    intercept: bool
    functions: list[str]  # the code inside each A(...)
    offsets: list[str]

    @property
    def codes(self) -> list[str]:
        return list(dict.fromkeys(code for term in self.terms for code in term))


def parse_formula(text: str, columns: Iterable[str], intercept_by_default: bool = True) -> Formula:
    quoted = _with_names_quoted(text, columns)
    # patsy expands products before anything can count the terms.
    if len(text) > MOST_CHARACTERS or re.sub(r"\w\([^()]*\)", "", quoted).count("*") > MOST_PRODUCTS:
        raise InputError(f"The formula is too long: the limits are {MOST_CHARACTERS} characters and {MOST_PRODUCTS} *.")
    try:
        description = patsy.ModelDesc.from_formula(quoted)
        if not intercept_by_default:
            description = patsy.ModelDesc.from_formula(re.sub(r"~|^(?!.*~)", r"\g<0> 0 + ", quoted, count=1))
    except (patsy.PatsyError, SyntaxError, tokenize.TokenError, RecursionError, AssertionError) as error:
        reason = getattr(error, "message", "") or "check its brackets and quotes"
        raise InputError(f"The formula '{text}' cannot be read: {reason}.") from None
    responses = [factor.code for term in description.lhs_termlist for factor in term.factors]
    if len(responses) > 1:
        raise InputError(f"The formula '{text}' has {len(responses)} responses. Put one before the ~.")
    terms, wrapped = [], {"A": list[str](), "offset": list[str]()}
    for term in description.rhs_termlist:
        codes = tuple(factor.code for factor in term.factors)
        calls = [(code, node) for code in codes if isinstance(node := parse_code(code), ast.Call)]
        special = [(code, node) for code, node in calls if ast.unparse(node.func) in wrapped]
        if special and (len(codes) > 1 or len(special[0][1].args) != 1 or special[0][1].keywords):
            raise InputError(f"'{special[0][0]}' takes one argument, and cannot be part of an interaction.")
        if special:
            wrapped[ast.unparse(special[0][1].func)].append(ast.unparse(special[0][1].args[0]))
        elif codes:
            terms.append(codes)
    has_intercept = patsy.INTERCEPT in description.rhs_termlist
    return Formula(responses[0] if responses else None, terms, has_intercept, wrapped["A"], wrapped["offset"])


def parse_code(code: str) -> ast.expr:
    try:
        return ast.parse(code.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError):
        raise InputError(f"'{code}' in the formula cannot be read. Put a column's name in `backticks`.") from None


def written_name(node: ast.expr) -> str | None:
    """The column that a node names, as `age` or as `Q("age")`."""
    match node:
        case ast.Name(id=name) | ast.Call(func=ast.Name(id="Q"), args=[ast.Constant(value=str(name))]):
            return name
    return None


def _with_names_quoted(text: str, columns: Iterable[str]) -> str:
    """Names with spaces or units, written as they are or in backticks, as Q("...")."""
    awkward = [
        name for name in columns if (not name.isidentifier() or keyword.iskeyword(name)) and re.search(r"[^\W\d]", name)
    ]
    names = "|".join(map(re.escape, sorted(awkward, key=len, reverse=True))) or "(?!)"
    pattern = rf"""`(?P<ticked>[^`]*)`|"[^"]*"|(?<!\w)'[^']*'|(?<![\w.])(?P<bare>{names})(?!\w)"""

    def quote(found: re.Match[str]) -> str:
        name = found["ticked"] or found["bare"]
        return f"Q({name!r})" if name else found[0]

    return re.sub(pattern, quote, text, flags=re.IGNORECASE)
