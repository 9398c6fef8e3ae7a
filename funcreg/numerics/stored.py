"""What a saved fit can hold. Steps and domains describe themselves in these terms."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias, TypeVar

import numpy as np

Stored: TypeAlias = "bool | int | float | str | np.ndarray | Sequence[Stored] | Mapping[str, Stored] | None"
State: TypeAlias = Mapping[str, Stored]

Kind = TypeVar("Kind")


def entry(state: State, key: str, kind: type[Kind]) -> Kind:
    """One entry of a state that was read from a file, which must be of this kind."""
    value = state[key]
    if not isinstance(value, kind):
        raise TypeError(f"'{key}' is no {kind.__name__}")
    return value
