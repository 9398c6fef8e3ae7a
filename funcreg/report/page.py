"""report.html, and a fit's summary in a notebook. Jinja escapes every value that goes into them."""

import math
from pathlib import Path
from typing import Any

import jinja2

from funcreg.engine.priors import Prior
from funcreg.report.methods import MEANINGS, methods_paragraph, model_description
from funcreg.report.sentences import answers, further_facts, heading, number, readable
from funcreg.results.fit import Fit

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"), autoescape=True, trim_blocks=True
)


def write_report(fit: Fit, folder: Path, figure_format: str) -> None:
    figures = fit.plot()
    pictures = figures.save(folder / "figures", figure_format)
    page = _TEMPLATES.get_template("report.html").render(
        **_answer(fit),
        figures=[(figures.captions[name], picture) for name, picture in pictures.items()],
        source=Path(fit.record.source).name,
        notes=[note.replace(fit.record.source, Path(fit.record.source).name) for note in fit.record.notes],
        model=model_description(fit),
        priors=[
            (name, _in_words(prior), MEANINGS[name.partition("[")[0]]) for name, prior in fit.outcome.priors.items()
        ],
        methods=methods_paragraph(fit),
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def notebook_summary(fit: Fit) -> str:
    return _TEMPLATES.get_template("notebook.html").render(**_answer(fit))


def _in_words(prior: Prior) -> str:
    if prior.family != "lognormal":
        return str(prior)
    low, high = (number(math.exp(prior.first + 1.96 * side * prior.second)) for side in (-1, 1))
    return f"{prior}: 95% from {low} to {high}"


def _answer(fit: Fit) -> dict[str, Any]:
    return {
        "heading": heading(fit),
        "answers": answers(fit),
        "facts": further_facts(fit),
        "warnings": fit.record.warnings,
        "regions": None if fit.record.kind == "mean" else readable(fit.regions()),
        "parameters": readable(fit.parameters()),
        "verdict": fit.outcome.verdict.sentence,
    }
