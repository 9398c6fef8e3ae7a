"""Sentences of the methods paragraph that the models for curves share."""

from funcreg.curves.trajectories import Trajectories
from funcreg.errors import listing
from funcreg.formula.design import Design
from funcreg.formula.strata import Stratum
from funcreg.numerics.splines import SplineBasis

MOST_NAMED = 20


def kernel_in_words(trajectories: Trajectories) -> str:
    return f"a {'periodic' if trajectories.is_cyclic else 'squared-exponential'} kernel with white noise"


def design_sentences(design: Design, has_random_effects: bool) -> list[str]:
    sentences = []
    if design.groupings and has_random_effects:
        sentences += [_random_effects(stratum) for stratum in design.strata if stratum.name]
    if design.groupings:
        independent = [f"the {stratum.n_units} levels of {stratum.name}" for stratum in design.independent_strata]
        crossed = ", which were crossed, so that their variances were added" if len(independent) > 1 else ""
        sentences.append(f"The independent units were {' and '.join(independent)}{crossed}.")
    if design.origins:
        sentences.append(f"{listing(design.origins, MOST_NAMED)} entered as deviations from each subject's own mean.")
    return sentences


def _random_effects(stratum: Stratum) -> str:
    slopes = f" and random slopes for {listing(stratum.slopes, MOST_NAMED)}" if stratum.slopes else ""
    return f"Each {stratum.name} had a random intercept{slopes}."


def smoothing_sentence(basis: SplineBasis | None) -> str:
    if basis is None:
        return "Estimates were not smoothed."
    return f"Estimates are {'cyclic ' if basis.cyclic else ''}cubic splines with {basis.n_interior} interior knots."
