"""Parts that come in several kinds. Their record names its kind, from a fixed list, so opening one runs nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from funcreg.numerics.stored import State
from funcreg.store.files import Record

Part = TypeVar("Part", covariant=True)


@dataclass(frozen=True)
class Kind(Generic[Part]):
    name: str
    of: type
    write: Callable[[Any], State]  # takes an instance of that class
    read: Callable[[Record], Part]


def to_record(part: object, kinds: Sequence[Kind[object]]) -> State:
    (kind,) = (kind for kind in kinds if type(part) is kind.of)
    return {"kind": kind.name, **kind.write(part)}


def from_record(record: Record, kinds: Sequence[Kind[Part]]) -> Part:
    by_name = {kind.name: kind for kind in kinds}
    return by_name[record["kind"]].read(record)
