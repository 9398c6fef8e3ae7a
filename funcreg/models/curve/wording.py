"""Sentences of the methods paragraph that the models for curves share."""

from funcreg.curves.trajectories import Trajectories
from funcreg.errors import listing
from funcreg.models.curve.model import CurveProblem
from funcreg.numerics.splines import SplineBasis

MOST_NAMED = 20


def kernel_in_words(trajectories: Trajectories) -> str:
    return f"a {'periodic' if trajectories.is_cyclic else 'squared-exponential'} kernel with white noise"


def design_sentences(problem: CurveProblem, random_slopes: list[str]) -> list[str]:
    design = problem.design
    sentences = []
    if problem.has_subjects:
        slopes = f", with random intercepts and random slopes for {listing(random_slopes, MOST_NAMED)}"
        sentences.append(f"The {design.n_units} subjects were the independent units{slopes if random_slopes else ''}.")
    if design.origins:
        sentences.append(f"{listing(design.origins, MOST_NAMED)} entered as deviations from each subject's own mean.")
    if design.within_names and len(design.between.names) > 1:
        between = listing(dict.fromkeys(design.between.owners()[1:]), MOST_NAMED)
        sentences.append(
            f"Every effect within subjects could depend on {between}, and is averaged over it unless stated."
        )
    return sentences


def smoothing_sentence(basis: SplineBasis | None) -> str:
    if basis is None:
        return "Estimates were not smoothed."
    return f"Estimates are {'cyclic ' if basis.cyclic else ''}cubic splines with {basis.n_interior} interior knots."
