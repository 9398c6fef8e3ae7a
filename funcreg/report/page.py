"""report.html, and a fit's summary in a notebook. Jinja escapes every value that goes into them."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from funcreg.engine.priors import Prior
from funcreg.report.numbers import number

TEMPLATES = Path(__file__).parent / "templates"
NORMAL_95 = 1.96


@dataclass(frozen=True, kw_only=True)
class Section:
    """A further table of results."""

    title: str
    words: str
    table: pd.DataFrame


class Picture(NamedTuple):
    name: str
    caption: str
    address: str  # holds its data
    width: int  # in pixels
    is_folded: bool


def rendered(template: str, **values: object) -> str:
    import jinja2

    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True, trim_blocks=True)
    return templates.get_template(template).render(**values)


def prior_in_words(prior: Prior) -> str:
    if prior.family != "lognormal":
        return str(prior)
    low = math.exp(prior.first - NORMAL_95 * prior.second)
    high = math.exp(prior.first + NORMAL_95 * prior.second)
    return f"{prior}: 95% from {number(low)} to {number(high)}"
