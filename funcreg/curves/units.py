"""Units of measurement, which must agree wherever numbers are pooled or held to one margin."""

from collections.abc import Iterable

from funcreg.curves.names import UNNAMED_CHANNEL, split_unit
from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError

_SPELLINGS = {
    "s": ("sec", "secs", "second", "seconds"),
    "ms": ("msec", "millisecond", "milliseconds"),
    "min": ("mins", "minute", "minutes"),
    "h": ("hr", "hrs", "hour", "hours"),
    "days": ("d", "day"),
    "deg": ("°", "degree", "degrees"),
    "rad": ("radian", "radians"),
    "m": ("meter", "meters", "metre", "metres"),
    "cm-1": ("1/cm", "cm^-1", "cm⁻¹"),
}
_USUAL_SPELLING = {other: usual for usual, others in _SPELLINGS.items() for other in others}
_SECONDS = {"us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "days": 86_400.0}
_ANGLES = ("deg", "rad")
_LENGTHS = ("um", "mm", "cm", "m", "km", "in", "ft", "px", "pixel", "pixels")
_QUANTITIES = ("absorbance", "transmittance", "reflectance", "kubelka-munk")  # spectrometers give these as units

Stated = tuple[str, str]  # where a unit is stated, and the unit; which is empty if none is


def two_that_differ(units: Iterable[Stated]) -> tuple[Stated, Stated] | None:
    """The first two units that are not one unit spelt in two ways."""
    by_meaning: dict[str, Stated] = {}
    for place, unit in units:
        if unit not in ("", "-"):
            by_meaning.setdefault(_meaning(unit), (place, unit))
    distinct = list(by_meaning.values())
    return (distinct[0], distinct[1]) if len(distinct) > 1 else None


def without_origin(unit: str) -> str:
    """`days since 2020-01-01` as `days`, which is the unit of a difference of times."""
    return unit.partition(" since")[0]


def seconds_in(unit: str) -> float | None:
    """None if it is no unit of time."""
    return _SECONDS.get(_meaning(unit))


def is_angular(unit: str) -> bool:
    """Whether it is that of an angle, or of an angle's rate of change."""
    return _meaning(unit.partition("/")[0]) in _ANGLES


def is_length(unit: str) -> bool:
    return _meaning(unit) in _LENGTHS


def quantity_of(name: str, unit: str) -> str:
    """What a function is called in a sentence. A spectrum has no name but x, and its unit says what it is."""
    return unit if name == UNNAMED_CHANNEL and _meaning(unit) in _QUANTITIES else name


def refuse_mixed_units(what: str, units: Iterable[Stated]) -> None:
    if pair := two_that_differ(units):
        (place, unit), (other_place, other_unit) = pair
        raise InputError(
            f"The unit of {what} is {unit} in {place}, but {other_unit} in {other_place}. Convert them to one unit."
        )


def refuse_changed_unit(what: str, fitted_unit: str, new_unit: str) -> None:
    refuse_mixed_units(what, [("the fit", fitted_unit), ("the new curves", new_unit)])


def refuse_one_margin(curves: Trajectories, margin: float | None) -> None:
    if margin is not None:
        _refuse_one_number(curves, f"--equivalent-within {margin:g}")


def refuse_one_reference(curves: Trajectories, against: float) -> None:
    if curves.n_rotation_channels:
        raise InputError("--against is a number, which no rotation can be compared with. Leave it out.")
    if against:  # zero is the same in every unit
        _refuse_one_number(curves, f"--against {against:g}")


def _refuse_one_number(curves: Trajectories, option: str) -> None:
    """It has a unit, so it serves only channels that share one."""
    if curves.has_timing and curves.n_measured:
        raise InputError(
            f"{option} cannot serve both the values and their timing. Run align, and fit the channels of its result "
            "apart, chosen with --value."
        )
    units = [(name, split_unit(label)[1]) for name, label in zip(curves.channels, curves.channel_labels)]
    if curves.n_rotation_channels:
        # Beside a rotation in degrees, the other channels are positions or forces.
        units = [(name, unit or "a unit of its own") for name, unit in units[curves.n_rotation_channels :]]
        units.insert(0, ("the rotation", "degrees"))
    if pair := two_that_differ(units):
        (channel, unit), (other_channel, other_unit) = pair
        raise InputError(
            f"{option} cannot serve both '{channel}', in {unit}, and '{other_channel}', in {other_unit}. "
            "Fit the channels of each unit apart, chosen with --value, with a number for each."
        )


def _meaning(unit: str) -> str:
    """Dates count from each file's own first one, which does not change their unit."""
    lowered = without_origin(unit).replace(" ", "").lower().replace("µ", "u").replace("μ", "u")
    return _USUAL_SPELLING.get(lowered, lowered)
