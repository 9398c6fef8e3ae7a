"""A formula's text as its terms. patsy does the algebra, and nothing here evaluates anything."""

import ast
import keyword
import re
import tokenize
from collections.abc import Iterable
from dataclasses import dataclass, field

import patsy

from funcreg.errors import InputError
from funcreg.formula.bars import without_bars
from funcreg.formula.codes import is_call_of, parse_code
from funcreg.formula.whole_splines import with_constants_apart

# patsy expands products before anything can count the terms, and each * may double them.
MOST_CHARACTERS = 2000
MOST_PRODUCTS = 12
WRAPPERS = ("A", "offset")  # calls that say what kind of term their argument is
LAGS = "lags"  # a function with no A(...) around it

_INNERMOST_CALL = r"\w\([^()]*\)"
_START_OF_RIGHT_SIDE = r"~|^(?!.*~)"  # the ~, or the very start if there is none
_LETTER = r"[^\W\d]"
_IN_BACKTICKS = r"`(?P<ticked>[^`]*)`"
_IN_DOUBLE_QUOTES = r'"[^"]*"'
_IN_SINGLE_QUOTES = r"(?<!\w)'[^']*'"  # after a letter, it is an apostrophe
_NEVER = r"(?!)"


@dataclass(frozen=True)
class Formula:
    response: str | None
    terms: list[tuple[str, ...]]  # of covariates: each the codes of its factors
    intercept: bool
    functions: list[str]  # the code inside each A(...), and each whole lags(...)
    offsets: list[str]
    groupings: list[tuple[str, ...]]  # as in (1 | item): each the names of its columns
    curves_by: dict[str, str] = field(default_factory=dict)  # as in A(x) * group: each function's factor

    @property
    def codes(self) -> list[str]:
        return list(dict.fromkeys([*(code for term in self.terms for code in term), *self.curves_by.values()]))

    @property
    def response_codes(self) -> list[str]:
        return response_codes(self.response) if self.response else []


@dataclass(frozen=True)
class _Wrapped:
    wrapper: str  # A or offset
    code: str  # what stands inside it
    by: str | None = None  # the code of the factor that it is crossed with


def parse_formula(text: str, columns: Iterable[str], intercept_by_default: bool = True) -> Formula:
    description, groupings = _described(text, columns, intercept_by_default)
    response = _response(description, text)
    terms: list[tuple[str, ...]] = []
    inside: dict[str, list[str]] = {wrapper: [] for wrapper in WRAPPERS}
    curves_by: dict[str, str] = {}
    for term in description.rhs_termlist:
        codes = tuple(factor.code for factor in term.factors)
        _refuse_sums_of_truths(codes)
        wrapped = _wrapped(codes)
        if wrapped:
            inside[wrapped.wrapper].append(wrapped.code)
            if wrapped.by and curves_by.setdefault(wrapped.code, wrapped.by) != wrapped.by:
                raise _crossed_twice(wrapped.code)
        else:
            terms += with_constants_apart(codes)
    return Formula(
        response=response,
        terms=[term for term in dict.fromkeys(terms) if term],
        intercept=() in terms,
        functions=list(dict.fromkeys(inside["A"])),
        offsets=inside["offset"],
        groupings=groupings,
        curves_by=curves_by,
    )


def response_codes(response: str) -> list[str]:
    """The response itself; or, of Surv(time, event), those two."""
    node = parse_code(response)
    if not (isinstance(node, ast.Call) and ast.unparse(node.func).lower() == "surv"):
        return [response]
    by_name = {keyword.arg: keyword.value for keyword in node.keywords}
    arguments = [*node.args, *(by_name.pop(name) for name in ("time", "event") if name in by_name)]
    if len(arguments) != 2 or by_name:
        raise InputError(
            f"'{response}' must be Surv(time, event), where event is 1 if the time ended in it and 0 if it was "
            "censored. Late entry and intervals cannot be fitted."
        )
    return [ast.unparse(argument) for argument in arguments]


def _described(
    text: str, columns: Iterable[str], intercept_by_default: bool
) -> tuple[patsy.ModelDesc, list[tuple[str, ...]]]:
    quoted = _with_names_quoted(text, columns)
    # Inside a call, * is arithmetic and adds no terms.
    n_products = re.sub(_INNERMOST_CALL, "", quoted).count("*")
    if len(text) > MOST_CHARACTERS or n_products > MOST_PRODUCTS:
        raise InputError(f"The formula is too long: the limits are {MOST_CHARACTERS} characters and {MOST_PRODUCTS} *.")
    if re.search(r"-\s*offset\(", quoted):  # to patsy, that takes away a term that is not there
        raise InputError("An offset cannot be subtracted in a formula. Write + offset(-x) for - offset(x).")
    try:
        bars = without_bars(quoted)
        # Read as written in any case, so that a complaint is about the user's own text.
        description = patsy.ModelDesc.from_formula(bars.rest)
        if intercept_by_default:
            return description, bars.groupings
        without_intercept = re.sub(_START_OF_RIGHT_SIDE, r"\g<0> 0 + ", bars.rest, count=1)
        return patsy.ModelDesc.from_formula(without_intercept), bars.groupings
    except (patsy.PatsyError, SyntaxError, tokenize.TokenError, RecursionError, AssertionError) as error:
        reason = getattr(error, "message", "") or "check its brackets and quotes"
        raise InputError(f"The formula '{text}' cannot be read: {reason}.") from None


def _response(description: patsy.ModelDesc, text: str) -> str | None:
    responses = [factor.code for term in description.lhs_termlist for factor in term.factors]
    if len(responses) > 1:
        raise InputError(f"The formula '{text}' has {len(responses)} responses. Put one before the ~.")
    return responses[0] if responses else None


def _refuse_sums_of_truths(codes: tuple[str, ...]) -> None:
    """To patsy, the sum of two comparisons is their `or`, where most people mean a count."""
    for code in codes:
        for node in ast.walk(parse_code(code)):
            match node:
                case ast.BinOp(ast.Compare(), ast.Add(), ast.Compare()):
                    raise InputError(f"'{code}' adds comparisons. To count them, write each as 1 * (a > b).")


def _wrapped(codes: tuple[str, ...]) -> _Wrapped | None:
    """The A(...) or offset(...) that a term is, or None for a term of covariates."""
    for code in codes:
        node = parse_code(code)
        if len(codes) > 1 and is_call_of(node, "A", LAGS):
            return _crossed(code, [other for other in codes if other != code])
        if is_call_of(node, LAGS):
            return _Wrapped(wrapper="A", code=ast.unparse(node))
        if is_call_of(node, *WRAPPERS):
            if len(codes) > 1 or len(node.args) != 1 or node.keywords:
                raise InputError(f"'{code}' takes one argument, and cannot be part of an interaction.")
            return _Wrapped(wrapper=ast.unparse(node.func), code=ast.unparse(node.args[0]))
    return None


def _crossed(code: str, others: list[str]) -> _Wrapped:
    """A curve in an interaction with one factor."""
    curve = _wrapped((code,))
    assert curve is not None
    if len(others) > 1:
        raise _crossed_twice(curve.code)
    (factor,) = others
    if _wrapped((factor,)):
        raise InputError(f"'{code}' can be in an interaction with a factor, but not with '{factor}'.")
    return _Wrapped(wrapper=curve.wrapper, code=curve.code, by=factor)


def _crossed_twice(code: str) -> InputError:
    return InputError(f"'{code}' can have a curve for each level of one factor. Join the factors into one column.")


def _needs_quotes(name: str) -> bool:
    """A name without a letter is left alone: in a formula, it is a number."""
    is_python_name = name.isidentifier() and not keyword.iskeyword(name)
    return not is_python_name and re.search(_LETTER, name) is not None


def _with_names_quoted(text: str, columns: Iterable[str]) -> str:
    """Names with spaces or units, written as they are or in backticks, as Q("...")."""
    # Longest first, since one name may begin with another.
    awkward = sorted(filter(_needs_quotes, columns), key=len, reverse=True)
    any_name = "|".join(re.escape(name) for name in awkward) or _NEVER
    bare_name = rf"(?<![\w.])(?P<bare>{any_name})(?!\w)"
    # Text in quotes is matched only so that the names inside it are passed over.
    pattern = "|".join([_IN_BACKTICKS, _IN_DOUBLE_QUOTES, _IN_SINGLE_QUOTES, bare_name])

    def quote(found: re.Match[str]) -> str:
        name = found["ticked"] or found["bare"]
        return f"Q({name!r})" if name else found[0]

    return re.sub(pattern, quote, text, flags=re.IGNORECASE)
