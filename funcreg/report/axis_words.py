"""Words for an axis whose data gave it no name, or only a letter."""

from collections.abc import Sequence

from funcreg.formula.terms import Term

UNNAMED_AXIS = "t"
UNNAMED_CHANNEL = "x"


def axis_words(label: str) -> str:
    """The axis of a table's numbered columns need not be a time."""
    return "position along the curve" if label == UNNAMED_AXIS else label


def channel_words(labels: Sequence[str]) -> list[str]:
    if list(labels) == [UNNAMED_CHANNEL]:
        return ["value"]
    return [f"{label} value" if len(label) == 1 else label for label in labels]


def effect_words(term: Term, channel: str, reference: str) -> str:
    if term.kind == "mean":
        return f"{channel} less {reference}"
    if term.kind == "slope":
        return f"change in {channel} per unit {' and '.join(own.variable for own in term.effects if own.is_slope)}"
    return f"difference in {channel}"
