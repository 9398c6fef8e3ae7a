"""What every model hands back beside its posterior."""

from dataclasses import dataclass

import numpy as np

from funcreg.engine.priors import Prior
from funcreg.engine.verdict import Verdict


@dataclass(frozen=True)
class Outcome:
    model: str  # adaptive, kernel, gaussian, bernoulli or poisson
    parameters: dict[str, np.ndarray]  # each one's draws in the user's units, chain after chain
    priors: dict[str, Prior]  # in the user's units
    verdict: Verdict
