"""The figures of a regression on images."""

from collections.abc import Iterator

import numpy as np

from funcreg.report.drawing import (
    Drawing,
)
from funcreg.report.predictor_words import term_title
from funcreg.report.scalar_figures import fitted_drawing
from funcreg.report.surface_figures import SurfaceWords, surface_drawing
from funcreg.results.image_fit import ImageFit

MOST_OPEN_SURFACES = 3


def image_drawings(fit: ImageFit) -> Iterator[Drawing]:
    response = fit.response
    meaning = f"effect of a pixel on {response.family.effect_in_words(response.name)}"
    for position, term in enumerate(fit.reported, 1):
        name = "beta" if len(fit.reported) == 1 else f"beta-{position}"
        title = term_title(term, fit.predictors.field_of(term))
        words = SurfaceWords(s="row of pixels", t="column of pixels", values=meaning, title=title)
        table = fit.surface(term.name)
        if fit.provenance.prior_only:
            table = table.assign(mean=_typical(fit.draws(term.name)).ravel())
        drawing = surface_drawing(name, table, words, fit.provenance.level, is_image=True)
        if fit.provenance.prior_only:
            drawing = drawing._replace(caption="One draw from the prior, of the median size.")
        yield drawing._replace(is_folded=position > MOST_OPEN_SURFACES)
    if not fit.provenance.prior_only:
        yield fitted_drawing(fit)


def _typical(draws: np.ndarray) -> np.ndarray:
    """The mean of a prior's draws would show only the few of its heavy tail."""
    return draws[np.argsort(draws.std((1, 2)))[len(draws) // 2]]
