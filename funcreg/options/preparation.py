"""The options that lead from recordings to curves, be they the response or predictors."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from funcreg.limits import LIMITS
from funcreg.options.declaring import POSITIVE, WINDOW, Group, Option, Rule, whole_number

Window = tuple[float, float]

FEWEST_STATED_POINTS = 4
HIGHEST_DERIVATIVE = 4
_JOIN = "Join the conditions with and, or with or."


def _as_windows(value: Any) -> tuple[Any, ...]:
    """One pair stands for a list of it."""
    is_a_list = isinstance(value, Collection) and all(isinstance(item, Iterable) for item in value)
    return tuple(value) if is_a_list else (value,)


_TEXT = Rule("text", lambda value: isinstance(value, str) and bool(value.strip()))


@dataclass(frozen=True, kw_only=True)
class RecordingOptions(Group):
    """Preparing the predictors"""

    where: str | None = Option(
        "Keep the rows where this holds, as in \"speed != 'normal' and age > 18\".",
        "CONDITION",
        instead_of_repeating=_JOIN,
        rule=_TEXT,
    ).with_default()
    frame_rate: float | None = Option(
        "The frames a second, which turn an axis of frames into seconds.", "HZ", kind=float, rule=POSITIVE
    ).with_default()
    lowpass: float | None = Option(
        "The cutoff of a zero-lag Butterworth filter.", "HZ", kind=float, rule=POSITIVE
    ).with_default()
    derivative: int | None = Option(
        "Take this derivative along the axis.", "N", kind=int, rule=whole_number(0, HIGHEST_DERIVATIVE)
    ).with_default()
    divide_by: str | None = Option(
        "Divide each curve by this column, such as body mass.",
        "COL",
        instead_of_repeating="Make one column of their product.",
        rule=_TEXT,
    ).with_default()
    cut: str | None = Option(
        'Make a curve of each stretch where this holds, as in "Fz > 20".',
        "CONDITION",
        instead_of_repeating=_JOIN,
        rule=_TEXT,
    ).with_default()
    whole_cycles: bool = Option(
        "With --cut, a curve runs from the start of one stretch to the start of the next.", kind=bool
    ).with_default(False)
    normalise: str | None = Option(
        "Compare curves at equal shares of their duration or path; none keeps the axis.",
        default_in_words="time, with --cut",
        choices=("time", "distance", "none"),
    ).with_default()
    points: int | None = Option(
        "The number of points of the common axis.",
        "N",
        default_in_words="chosen from the data",
        kind=int,
        rule=whole_number(FEWEST_STATED_POINTS, LIMITS["points a curve"]),
    ).with_default()
    baseline: Window | None = Option(
        "Subtract each curve's own mean over this window.", "LOW HIGH", kind=float, n_values=2, rule=WINDOW
    ).with_default()
    between: tuple[Window, ...] = Option(
        "Keep this window of the axis, with its ends.",
        "LOW HIGH",
        kind=float,
        n_values=2,
        repeats=True,
        rule=WINDOW,
        from_python=_as_windows,
    ).with_default()
    axis_label: str | None = Option("The words for the axis in figures.", "TEXT", rule=_TEXT).with_default()
    value_label: tuple[str, ...] = Option(
        "The words for the values in figures: once, or once for each channel.", "TEXT", repeats=True
    ).with_default()

    @property
    def is_normalised(self) -> bool:
        if self.normalise is None:
            return self.cut is not None
        return self.normalise != "none"

    @property
    def takes_any_lengths(self) -> bool:
        """Whether the curves may differ in length as they are read."""
        return bool(self.normalise or self.cut or self.between)
