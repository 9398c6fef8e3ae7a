"""The largest inputs that funcreg takes. docs/limits.md states the same numbers."""

from funcreg.errors import InputError

LIMITS = {
    "curves": 1_000_000,
    "points a curve": 100_000,
    "pixels an image": 65_536,
    "channels": 256,
    "values": 500_000_000,
    "bytes in a file": 8_000_000_000,
    "columns of the design": 200,
    "reported terms": 500,
    "points a curve in the kernel model": 500,
    "coefficients in the kernel model": 600,
    "classes": 20,
    "points a curve in a surface": 5_000,
    "cells of a surface": 1_000_000,
    "levels of a grouping in a scalar regression": 2_000,
    "rows or points, whichever are fewer, in a scalar regression": 5_000,
}


def check_limit(what: str, amount: int, remedy: str = "Average, thin or split the data first.") -> None:
    if amount > LIMITS[what]:
        raise InputError(f"Too many {what}: {amount:,}, where the limit is {LIMITS[what]:,}. {remedy}")


def check_size(n_curves: int, n_points: int, n_channels: int = 1, *, any_length: bool = False) -> None:
    """A recording that is to be cut may have any length: its cycles are the curves."""
    check_limit("curves", n_curves)
    if not any_length:
        check_limit("points a curve", n_points, "Average, thin or split the data first, or make cycles with --cut.")
    check_limit("channels", n_channels, "Choose some with --value.")
    check_limit("values", n_curves * n_points * n_channels)
