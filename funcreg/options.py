"""Every option of the commands and functions, with its default and its check."""

import math
import numbers
from dataclasses import dataclass, field, fields
from os import PathLike
from typing import Any, Self

from funcreg.errors import InputError, listing, not_found

CHOICES: dict[str, tuple[str, ...]] = {
    "layout": ("wide", "long", "columns"),
    "header": ("yes", "no"),
    "decimal": (".", ","),
    "dates": ("dayfirst", "monthfirst"),
    "method": ("nuts", "laplace"),
    "figure_format": ("png", "pdf", "svg"),
    "residual": ("adaptive", "kernel"),
    "normalise": ("time", "distance", "none"),
    "rotation": ("quaternion", "none"),
    "angle": ("degrees", "radians", "none"),
    "family": ("gaussian", "bernoulli", "poisson"),
    "measure": ("curves", "matrix", "points", "intervals", "fourier"),
    "smoothness": ("local", "uniform"),
}
REPEATABLE = ("curve", "value", "missing", "key", "prior", "angle_channel")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    curve: tuple[str, ...] = ()
    time: str | None = None
    value: tuple[str, ...] = ()
    layout: str | None = None
    header: str | None = None
    skip: int | None = None
    axes: str | None = None
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    dates: str | None = None
    missing: tuple[str, ...] = ()
    covariates: Any = field(default=None, repr=False)  # a path or a DataFrame
    key: tuple[str, ...] = ()
    subject: str | None = None

    @classmethod
    def of(cls, keywords: dict[str, Any]) -> Self:
        """Options from a caller's keywords. None means the default, and one item may stand for a list."""
        known = [option.name for option in fields(cls)]
        given = {}
        for name, value in keywords.items():
            if name not in known:
                raise not_found("option", name, known)
            if name == "prior" and isinstance(value, dict):
                value = [f"{parameter}={prior}" for parameter, prior in value.items()]
            if name in REPEATABLE and value is not None:
                value = (str(value),) if isinstance(value, str | numbers.Real) else tuple(map(str, value))
            if name == "header" and isinstance(value, bool):
                value = "yes" if value else "no"
            if value is not None:
                given[name] = value
        return cls(**given)

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name, None) not in (None, *choices):
                raise _wrong(name, getattr(self, name), f"one of {listing(choices)}")
        if self.skip is not None:
            check_count("skip", self.skip, 0, 150)
        if self.axes is not None and sorted(self.axes.split(",")) != ["channel", "curve", "time"]:
            raise _wrong("axes", self.axes, "curve, time and channel in some order, as in time,channel,curve")


@dataclass(frozen=True, kw_only=True)
class FitOptions(ReadOptions):
    period: float | None = None
    seed: int = 1
    level: float = 0.95
    method: str = "nuts"
    prior: tuple[str, ...] = ()
    prior_only: bool = False
    out: str | PathLike[str] | None = None
    no_plots: bool = False
    figure_format: str = "png"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("seed", self.seed, 0, 2**32 - 1)
        if not (is_finite(self.level) and 0.5 <= self.level <= 0.999):
            raise _wrong("level", self.level, "a share from 0.5 to 0.999, such as 0.95")
        _check_positive("period", self.period)


@dataclass(frozen=True, kw_only=True)
class CurveOptions(FitOptions):
    residual: str | None = None
    knots: int | str | None = None
    normalise: str | None = None
    rotation: str | None = None
    angle: str | None = None
    angle_channel: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.knots not in (None, "none") and not str(self.knots).isdecimal():
            raise _wrong("knots", self.knots, "a count of interior knots, or none")


@dataclass(frozen=True, kw_only=True)
class ComparisonOptions(CurveOptions):
    equivalent_within: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_positive("equivalent_within", self.equivalent_within)


@dataclass(frozen=True, kw_only=True)
class ScalarOptions(FitOptions):
    family: str | None = None
    event: str | None = None
    measure: str | None = None
    domain: tuple[float, float] | None = None
    noise_sd: float | None = None
    smoothness: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.noise_sd is not None and not (is_finite(self.noise_sd) and self.noise_sd >= 0):
            raise _wrong("noise_sd", self.noise_sd, "zero or a positive number")
        ends = self.domain
        if ends is not None and not (len(ends) == 2 and all(map(is_finite, ends)) and ends[0] < ends[1]):
            raise _wrong("domain", ends, "two numbers, the lower one first")


def check_count(name: str, value: object, least: int, most: int) -> None:
    if not (isinstance(value, numbers.Integral) and least <= int(value) <= most):
        raise _wrong(name, value, f"a whole number from {least} to {most:,}")


def is_finite(value: object) -> bool:
    return isinstance(value, numbers.Real) and math.isfinite(value)


def _check_positive(name: str, value: float | None) -> None:
    if value is not None and not (is_finite(value) and value > 0):
        raise _wrong(name, value, "a positive number")


def _wrong(name: str, value: object, needed: str) -> InputError:
    return InputError(f"--{name.replace('_', '-')} is {value!r}, but must be {needed}.")
