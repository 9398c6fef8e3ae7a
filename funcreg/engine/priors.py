"""Priors as users write them, in their units, and as the Stan programs take them."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from funcreg.errors import InputError, not_found

# The codes of stan/functions/priors.stan.
FAMILY_CODES = {"lognormal": 1, "normal": 2, "gamma": 3, "cauchy": 4, "inv_gamma": 5}
_WRITTEN = re.compile(r"\s*(?P<name>[^=~]+?)\s*[=~]\s*(?P<family>\w+)\s*\((?P<arguments>[^()]*)\)\s*")


@dataclass(frozen=True)
class Prior:
    family: str
    first: float
    second: float

    @staticmethod
    def around(median: float, log_sd: float) -> "Prior":
        return Prior("lognormal", math.log(median), log_sd)

    def for_stan(self, unit: float) -> list[float]:
        """The prior of x / unit, as a row of the programs' prior tables."""
        arguments = {
            "lognormal": (self.first - math.log(unit), self.second),
            "gamma": (self.first, self.second * unit),
            "inv_gamma": (self.first, self.second / unit),
        }.get(self.family, (self.first / unit, self.second / unit))
        return [FAMILY_CODES[self.family], *arguments]

    def __str__(self) -> str:
        if (self.family, self.first) == ("gamma", 1):
            return f"exponential({self.second:.4g})"
        return f"{self.family}({self.first:.4g}, {self.second:.4g})"


def parse_priors(written: Iterable[str]) -> dict[str, Prior]:
    return dict(_parse(text) for text in written)


def with_defaults(chosen: dict[str, Prior], defaults: dict[str, Prior]) -> dict[str, Prior]:
    for name in chosen.keys() - defaults.keys():
        raise not_found("prior in this model called", name, defaults)
    return defaults | chosen


def _parse(text: str) -> tuple[str, Prior]:
    found = _WRITTEN.fullmatch(text)
    if not found:
        raise InputError(f"The prior '{text}' cannot be read. Write it like \"rho=gamma(5,15)\".")
    family = found["family"].lower().removeprefix("half_")
    if family not in (*FAMILY_CODES, "exponential"):
        raise not_found("prior family", family, (*FAMILY_CODES, "exponential"))
    try:
        arguments = [float(part) for part in found["arguments"].split(",")]
        prior = Prior("gamma", 1, *arguments) if family == "exponential" else Prior(family, *arguments)
    except (TypeError, ValueError):
        needed = "one number, the rate" if family == "exponential" else "two numbers"
        raise InputError(f"The prior '{text}' needs {needed} in its brackets.") from None
    shape_is_wrong = prior.family.endswith("gamma") and prior.first <= 0
    if not math.isfinite(prior.first + prior.second) or prior.second <= 0 or shape_is_wrong:
        raise InputError(f"The prior '{text}' needs finite numbers, and a positive scale, shape and rate.")
    if found["name"] != "a" and prior.family == "normal" and prior.first + 2 * prior.second < 0:
        raise InputError(f"The prior '{text}' lies below zero. For a prior on the logarithm, use lognormal.")
    return found["name"], prior
