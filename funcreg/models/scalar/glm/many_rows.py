"""With many rows, Stan samples from the likelihood's quadratic expansion, and the exact one reweights its draws."""

from dataclasses import replace

import numpy as np

from funcreg.engine.sampling import Run, Sample, StanStart, sample
from funcreg.engine.verdict import N_DRAWS
from funcreg.families.family import LinkFamily
from funcreg.models.scalar.glm.working_fit import WorkingFit
from funcreg.numerics.linear import chunks, even_probabilities

COSTLY_DESIGN = 100_000  # values: with fewer, Stan takes about a second over the exact likelihood
LEAST_EFFICIENCY = 0.8  # the weights' effective share of the draws; with less, the expansion is not near enough
NO_EXPANSION: dict[str, object] = {"n_expanded": 0, "slope": [], "information": []}


def sample_expanded(
    family: LinkFamily, y: np.ndarray, working: WorkingFit, data: dict[str, object], start: StanStart, run: Run
) -> Sample | None:
    """None where the rows are few, or the likelihood is too far from its expansion."""
    design = np.asarray(data["design"])
    if design.size < COSTLY_DESIGN or run.method != "nuts" or data["prior_only"]:
        return None
    white = working.whiten(design)
    information = white.T @ white
    slope = design.T @ (working.weights * working.response)
    without_rows = {"n_rows": 0, "y": [], "eta_offset": [], "design": []}
    expansion = {"n_expanded": len(slope), "slope": slope, "information": information}
    drawn = sample("glm", data | without_rows | expansion, start, replace(run, quiet=True), derived=("field",))

    theta = np.hstack([drawn.draws["fixed"], drawn.draws["field"]])  # draws x columns of the design
    log_weights = ((theta @ information) * theta).sum(1) / 2 - theta @ slope
    offset = np.asarray(data["eta_offset"])
    for part in chunks(len(y), N_DRAWS):
        log_weights += family.log_density(y[part, None], offset[part, None] + design[part] @ theta.T).sum(0)
    weights = np.exp(log_weights - log_weights.max())
    efficiency = weights.mean() ** 2 / (weights**2).mean()
    return _resampled(drawn, weights) if drawn.verdict.converged and efficiency >= LEAST_EFFICIENCY else None


def _resampled(drawn: Sample, weights: np.ndarray) -> Sample:
    """Systematic resampling, which keeps the draws in the order of their chains."""
    kept = np.searchsorted(weights.cumsum() / weights.sum(), even_probabilities(N_DRAWS))
    statistics = {name: own[kept] for name, own in drawn.verdict.statistics.items()}
    draws = {name: own[kept] for name, own in drawn.draws.items()}
    return Sample(draws=draws, verdict=replace(drawn.verdict, statistics=statistics))
