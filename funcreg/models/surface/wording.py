"""What the methods paragraph says of the model."""

from funcreg.models.curve.wording import design_sentences
from funcreg.models.surface.problem import SurfaceProblem
from funcreg.models.surface.stacking import Stack
from funcreg.models.surface.walks import COMPONENTS, Order

TAU_MEANING = "size of a curve's effect, as a multiple of the errors' size"
BANDS = (
    "bands hold a whole curve or surface at once. Their standard errors come from the independent units' "
    "leverage-corrected residual curves and from what shrinking may have missed, and their multipliers from simulated "
    "normal studies and a bootstrap-t"
)
PRIORS: dict[Order, str] = {
    2: "a second-order random walk",
    1: "a first-order random walk",
    0: "white noise",
    COMPONENTS: "curves that vary as the predictor's do",
}


def description(problem: SurfaceProblem, stack: Stack) -> str:
    sentences = []
    if problem.rows.whole:
        mix = ", ".join(f"{PRIORS[order]} ({share:.0%})" for order, share in stack.shares.items())
        sentences.append(
            f"Each coefficient surface is an average over four priors along its predictor's axis: {mix}. Their sizes "
            "were learned from the response's principal components, and the fits stacked by their errors on units "
            f"that were left out. The bands take what the data cannot show to be {PRIORS[stack.assumed.order]}."
        )
    if not problem.is_seen.all():
        sentences.append("Gaps in the response were filled with the fit plus the curve's interpolated residual.")
    if problem.design.groupings:
        sentences.append(
            "Rows were weighted as if each level of a grouping had a random curve of its own. For the effects of "
            f"curves, fits that weigh all rows alike got {stack.ungrouped_share:.0%} of the weight in stacking."
        )
    sentences += design_sentences(problem.design, has_random_effects=False)
    smoothing = "Along the response's axis, estimates are cubic splines wherever those fit within their errors."
    return " ".join([*sentences, smoothing])
