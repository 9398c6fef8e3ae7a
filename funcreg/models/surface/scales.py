"""Having Stan sample each surface's tau."""

import numpy as np

from funcreg.engine.priors import Prior
from funcreg.engine.sampling import Run, sample
from funcreg.engine.verdict import Verdict
from funcreg.models.surface.ridge import Evidence
from funcreg.numerics.linear import even_probabilities

N_TAUS = 8  # quantiles of the draws that the coefficients are averaged over


def sampled_scales(evidence: list[Evidence], priors: list[Prior], run: Run) -> tuple[np.ndarray, Verdict]:
    """Draws of log tau, with a column for each of the `evidence`."""
    start = {"log_tau": np.array([own.best_log_tau for own in evidence])}
    drawn = sample("surface", stan_data(evidence, priors), start, run)
    return drawn.draws["log_tau"], drawn.verdict


def stan_data(evidence: list[Evidence], priors: list[Prior]) -> dict[str, object]:
    """A direction with no information adds nothing, so surfaces with fewer are padded."""
    n_directions = max(len(own.information) for own in evidence)
    padding = [(0, n_directions - len(own.information)) for own in evidence]
    return {
        "n_surfaces": len(evidence),
        "n_components": len(evidence[0].weight),
        "n_directions": n_directions,
        "dof": evidence[0].dof,
        "weight": evidence[0].weight,
        "information": [np.pad(own.information, pad) for own, pad in zip(evidence, padding)],
        "squares": [np.pad(own.squares, ((0, 0), pad)) for own, pad in zip(evidence, padding)],
        "rest": [own.rest for own in evidence],
        "prior": [prior.for_stan(1) for prior in priors],
    }


def quantiles_of(log_taus: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A few rows that stand for all the draws. The columns are independent, so they are paired at random."""
    return rng.permuted(np.quantile(log_taus, even_probabilities(N_TAUS), axis=0), axis=0)
