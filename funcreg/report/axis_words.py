"""Words for an axis whose data gave it no name, or only a letter."""

from collections.abc import Sequence

from funcreg.curves.names import UNNAMED_CHANNEL, split_unit
from funcreg.curves.timing import TIMING
from funcreg.formula.terms import Term

UNNAMED_AXIS = "t"


def axis_words(label: str) -> str:
    """The axis of a table's numbered columns need not be a time."""
    return "position along the curve" if label == UNNAMED_AXIS else label


def channel_words(labels: Sequence[str]) -> list[str]:
    """A lone x is "value", and among others it is "x value"."""
    measured = [label for label in labels if split_unit(label)[0] != TIMING]
    if measured == [UNNAMED_CHANNEL]:
        return ["value" if label == UNNAMED_CHANNEL else label for label in labels]
    return [f"{label} value" if len(label) == 1 else label for label in labels]


def effect_words(term: Term, channel: str, reference: str) -> str:
    if term.kind == "mean":
        return f"{channel} less {reference}"
    slopes = [effect.variable for effect in term.effects if effect.is_slope]
    n_factors = len(term.effects) - len(slopes)
    if not slopes:
        return f"{'difference' if n_factors == 1 else 'difference of differences'} in {channel}"
    return f"{'difference in ' if n_factors else ''}change in {channel} per unit {' and '.join(slopes)}"
