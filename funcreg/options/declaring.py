"""How an option is declared. The keywords, the command line and the manual's table all come from that."""

import math
import numbers
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self, get_type_hints

from funcreg.errors import InputError, listing, not_found


@dataclass(frozen=True)
class Rule:
    needs: str  # completes "must be ..."
    holds: Callable[[Any], bool]


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None = None
    default_in_words: str | None = None  # where the default is no plain value
    kind: type = str  # of the text on the command line; bool makes a flag
    n_values: int = 1
    choices: tuple[str, ...] = ()
    repeats: bool = False
    required: bool = False
    instead_of_repeating: str = ""  # where people may try to repeat it, what they should do
    rule: Rule | None = None
    from_python: Callable[[Any], Any] | None = None  # takes the further spellings that a keyword may have

    def with_default(self, default: object = None) -> Any:
        """The field of a group that holds this option."""
        return field(default=() if self.repeats else default, metadata={"option": self})

    def read(self, name: str, value: Any) -> Any:
        """A caller's value, checked. One item may stand for a list."""
        value = _as_builtin(value)
        if self.from_python:
            value = self.from_python(value)
        if self.instead_of_repeating and isinstance(value, list | tuple):
            if len(value) > 1:
                raise InputError(f"{flag_of(name)} is given {len(value)} times. {self.instead_of_repeating}")
            return self.read(name, value[0]) if value else None
        if self.repeats and self.n_values == 1:
            items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
            value = tuple(str(item) for item in items)
        if self.kind is bool and value not in (True, False):
            raise _wrong(name, value, "True or False")
        if self.choices and value not in self.choices:
            raise _wrong(name, value, f"one of {listing(self.choices)}")
        if self.rule:
            for item in value if self.repeats else [value]:
                check(name, item, self.rule)
        return value


@dataclass(frozen=True, kw_only=True)
class Group:
    """The few options that one part of the library takes."""

    @classmethod
    def declared(cls) -> dict[str, Option]:
        return {own.name: own.metadata["option"] for own in fields(cls) if "option" in own.metadata}

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """From a caller's keywords, where None means the default."""
        declared = cls.declared()
        _refuse_unknown(keywords, declared)
        return cls(**{name: declared[name].read(name, value) for name, value in keywords.items() if value is not None})


@dataclass(frozen=True, kw_only=True)
class Command:
    """All the options of a command: each field is a group."""

    @classmethod
    def groups(cls) -> dict[str, type[Group]]:
        return get_type_hints(cls)

    @classmethod
    def declared(cls) -> dict[str, Option]:
        return {name: option for group in cls.groups().values() for name, option in group.declared().items()}

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        _refuse_unknown(keywords, cls.declared())
        chosen = {}
        for name, group in cls.groups().items():
            chosen[name] = group.of({key: keywords[key] for key in group.declared() if key in keywords})
        return cls(**chosen)


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def default_of(group: type[Group], name: str) -> str | None:
    """The default as the help and the manual state it."""
    value = getattr(group(), name)
    has_no_value = value is None or value is False or value == ()
    return group.declared()[name].default_in_words or (None if has_no_value else str(value))


def is_finite(value: object) -> bool:
    return isinstance(value, numbers.Real) and math.isfinite(value)


def whole_number(least: int, most: int) -> Rule:
    return Rule(
        f"a whole number from {least} to {most:,}",
        lambda value: isinstance(value, numbers.Integral) and least <= int(value) <= most,
    )


def is_window(ends: Any) -> bool:
    if not (isinstance(ends, Collection) and len(ends) == 2 and all(map(is_finite, ends))):
        return False
    low, high = ends
    return bool(low <= high)


POSITIVE = Rule("a positive number", lambda value: is_finite(value) and value > 0)
TEXT = Rule("text", lambda value: isinstance(value, str))
WINDOW = Rule("two numbers, the lower one first", is_window)


def check(name: str, value: object, rule: Rule) -> None:
    if not rule.holds(value):
        raise _wrong(name, value, rule.needs)


def _as_builtin(value: Any) -> Any:
    """NumPy's scalars and arrays as Python's own, which JSON can hold. NumPy is not imported, as --help needs none."""
    if hasattr(type(value), "tolist"):
        return value.tolist()
    if isinstance(value, list):
        return [_as_builtin(item) for item in value]
    if isinstance(value, tuple):
        return tuple(_as_builtin(item) for item in value)
    return value


def _refuse_unknown(keywords: Mapping[str, Any], declared: Mapping[str, Option]) -> None:
    for name in keywords:
        if name not in declared:
            raise not_found("option", name, declared)


def _wrong(name: str, value: object, needed: str) -> InputError:
    return InputError(f"{flag_of(name)} is {reprlib.repr(value)}, but must be {needed}.")
