"""Priors as users write them, in their units, and as the Stan programs take them."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from funcreg.errors import InputError, not_found

# The codes of stan/functions/priors.stan.
FAMILY_CODES = {"lognormal": 1, "normal": 2, "gamma": 3, "cauchy": 4, "inv_gamma": 5}
WRITTEN_FAMILIES = (*FAMILY_CODES, "exponential")  # the last is kept as a gamma of shape 1
SIGNED_PARAMETER = "a"  # the spline's coefficients; all the others are scales, and positive
SDS_BELOW_ZERO = 2  # a normal prior centred further down than this was surely meant for a logarithm
# name=family(arguments), or with ~ for =
_WRITTEN = re.compile(r"\s*(?P<name>[^=~]+?)\s*[=~]\s*(?P<family>\w+)\s*\((?P<arguments>[^()]*)\)\s*")


@dataclass(frozen=True)
class Prior:
    """A distribution, with its two arguments in Stan's order."""

    family: str
    first: float
    second: float

    @staticmethod
    def around(median: float, log_sd: float) -> "Prior":
        return Prior(family="lognormal", first=math.log(median), second=log_sd)

    def for_stan(self, unit: float) -> list[float]:
        """The prior of x / unit, as a row of the programs' prior tables."""
        code = FAMILY_CODES[self.family]
        if self.family == "lognormal":
            return [code, self.first - math.log(unit), self.second]
        if self.family == "gamma":
            return [code, self.first, self.second * unit]
        if self.family == "inv_gamma":
            return [code, self.first, self.second / unit]
        return [code, self.first / unit, self.second / unit]

    def __str__(self) -> str:
        if self.family == "gamma" and self.first == 1:
            return f"exponential({self.second:.4g})"
        return f"{self.family}({self.first:.4g}, {self.second:.4g})"


def parse_priors(written: Iterable[str]) -> dict[str, Prior]:
    return dict(_parse(text) for text in written)


def with_defaults(chosen: dict[str, Prior], defaults: dict[str, Prior]) -> dict[str, Prior]:
    for name in chosen:
        if name not in defaults:
            raise not_found("prior in this model called", name, defaults)
    return defaults | chosen


def _parse(text: str) -> tuple[str, Prior]:
    """The name of the parameter, and its prior."""
    found = _WRITTEN.fullmatch(text)
    if not found:
        raise InputError(f"The prior '{text}' cannot be read. Write it like \"rho=gamma(5,15)\".")
    family = found["family"].lower().removeprefix("half_")
    if family not in WRITTEN_FAMILIES:
        raise not_found("prior family", family, WRITTEN_FAMILIES)
    prior = _prior_of(family, found["arguments"], text)
    _refuse_impossible(prior, found["name"], text)
    return found["name"], prior


def _prior_of(family: str, arguments: str, text: str) -> Prior:
    try:
        numbers = [float(part) for part in arguments.split(",")]
    except ValueError:
        numbers = []
    if family == "exponential":
        if len(numbers) != 1:
            raise InputError(f"The prior '{text}' needs one number, the rate in its brackets.")
        return Prior(family="gamma", first=1, second=numbers[0])
    if len(numbers) != 2:
        raise InputError(f"The prior '{text}' needs two numbers in its brackets.")
    return Prior(family=family, first=numbers[0], second=numbers[1])


def _refuse_impossible(prior: Prior, name: str, text: str) -> None:
    is_finite = math.isfinite(prior.first + prior.second)
    shape_is_wrong = prior.family in ("gamma", "inv_gamma") and prior.first <= 0
    if not is_finite or prior.second <= 0 or shape_is_wrong:
        raise InputError(f"The prior '{text}' needs finite numbers, and a positive scale, shape and rate.")
    lies_below_zero = prior.family == "normal" and prior.first + SDS_BELOW_ZERO * prior.second < 0
    if lies_below_zero and name != SIGNED_PARAMETER:
        raise InputError(f"The prior '{text}' lies below zero. For a prior on the logarithm, use lognormal.")
