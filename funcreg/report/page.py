"""report.html, and a fit's summary in a notebook. Jinja escapes every value that goes into them."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from funcreg.engine.priors import Prior
from funcreg.report.numbers import number, readable
from funcreg.results.fit import Fit

TEMPLATES = Path(__file__).parent / "templates"
NORMAL_95 = 1.96


@dataclass(frozen=True, kw_only=True)
class Section:
    """A further table of results."""

    title: str
    words: str
    table: pd.DataFrame


@dataclass(frozen=True, kw_only=True)
class Answer:
    heading: str
    sentences: dict[str, str]  # by term
    facts: list[str]
    sections: list[Section]


class Picture(NamedTuple):
    name: str
    caption: str
    address: str  # holds its data
    width: int  # in pixels
    is_folded: bool


def report_page(fit: Fit, answer: Answer, pictures: list[Picture], *, model: str, methods: str) -> str:
    provenance = fit.provenance
    account = fit.posterior.account
    # A report gets shared, and the path of its input should not be.
    file_name = Path(provenance.source).name
    return _rendered(
        "report.html",
        fit,
        answer,
        figures=pictures,
        source=file_name,
        notes=[note.replace(provenance.source, file_name) for note in provenance.notes],
        model=model,
        priors=[(name, _in_words(prior), account.meanings[name]) for name, prior in account.priors.items()],
        methods=methods,
    )


def notebook_summary(fit: Fit, answer: Answer) -> str:
    return _rendered("notebook.html", fit, answer)


def rendered(template: str, **values: object) -> str:
    import jinja2

    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True, trim_blocks=True)
    return templates.get_template(template).render(**values)


def _rendered(template: str, fit: Fit, answer: Answer, **more: object) -> str:
    return rendered(
        template,
        heading=answer.heading,
        answers=answer.sentences.items(),
        facts=answer.facts,
        sections=answer.sections,
        warnings=fit.provenance.warnings,
        regions=readable(fit.regions()) if fit.effects else None,
        parameters=readable(fit.parameters()),
        verdict=fit.posterior.account.verdict.sentence,
        **more,
    )


def _in_words(prior: Prior) -> str:
    if prior.family != "lognormal":
        return str(prior)
    low = math.exp(prior.first - NORMAL_95 * prior.second)
    high = math.exp(prior.first + NORMAL_95 * prior.second)
    return f"{prior}: 95% from {number(low)} to {number(high)}"
