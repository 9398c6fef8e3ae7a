"""The options that every fit takes."""

from dataclasses import dataclass
from os import PathLike

from funcreg.options.declaring import POSITIVE, Group, Option, Rule, is_finite, whole_number

FIGURE_FORMATS = ("png", "pdf", "svg")
LOWEST_LEVEL = 0.5
HIGHEST_LEVEL = 0.999  # beyond it, a quantile would rest on one or two draws

SEED = Option("The seed of all random numbers.", "N", kind=int, rule=whole_number(0, 2**32 - 1))
PERIOD = Option("The length of a cyclic axis.", "LENGTH", kind=float, rule=POSITIVE)
_LEVEL = Rule(
    f"a share from {LOWEST_LEVEL} to {HIGHEST_LEVEL}, such as 0.95",
    lambda level: is_finite(level) and LOWEST_LEVEL <= level <= HIGHEST_LEVEL,
)


@dataclass(frozen=True, kw_only=True)
class InferenceOptions(Group):
    """Inference"""

    level: float = Option("The probability that intervals and bands hold.", "P", kind=float, rule=_LEVEL).with_default(
        0.95
    )
    seed: int = SEED.with_default(1)
    method: str = Option(
        "Full sampling, or the quick approximation for many fits.",
        default_in_words="nuts; laplace for calibrate and power",
        choices=("nuts", "laplace"),
    ).with_default("nuts")


@dataclass(frozen=True, kw_only=True)
class GroupingOptions(Group):
    """Groupings"""

    random: tuple[str, ...] = Option(
        "A further grouping, such as items, clinics or sessions; none keeps the subjects alone.",
        "COL",
        default_in_words="found from the data",
        repeats=True,
    ).with_default()


def _as_written(priors: object) -> object:
    if isinstance(priors, dict):
        return [f"{parameter}={prior}" for parameter, prior in priors.items()]
    return priors


@dataclass(frozen=True, kw_only=True)
class PriorOptions(Group):
    """What the options of every model include."""

    prior: tuple[str, ...] = Option(
        'A prior in your units, as in "rho=gamma(5,15)".', "TEXT", repeats=True, from_python=_as_written
    ).with_default()
    prior_only: bool = Option("Draw from the prior alone.", kind=bool).with_default(False)


@dataclass(frozen=True, kw_only=True)
class OutputOptions(Group):
    """Output"""

    out: str | PathLike[str] | None = Option(
        "The results folder.", "DIR", default_in_words="the file's name, with -fit or the like added"
    ).with_default()
    no_plots: bool = Option("Write no figures and no report.", kind=bool).with_default(False)
    figure_format: str = Option("The format of the files in figures/.", choices=FIGURE_FORMATS).with_default("png")
