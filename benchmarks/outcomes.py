"""Bands for classes, censored times and negative binomial counts, with and without subjects.

python -m benchmarks.outcomes [REPEATS]
"""

import logging
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd

import funcreg
from benchmarks.scoring import band_holds, print_header, print_row, rounded
from benchmarks.workloads import smooth_curves

T = np.linspace(0, 1, 30)
BETA = 5 * np.sin(2 * np.pi * T)
FAMILIES = ("ordinal", "categorical", "survival", "negative-binomial")


@dataclass(frozen=True, kw_only=True)
class Study:
    n_subjects: int
    n_each: int
    level_sd: float = 1.0
    filter_sd: float = 0.0  # of a subject's own beta
    within: float = 1.0  # how much a subject's curves vary, against 1 between subjects
    size: float = 1.0  # of the population's beta

    def sample(self, rng: np.random.Generator, family: str) -> funcreg.Curves:
        subject = np.arange(self.n_subjects).repeat(self.n_each)
        values = self.within * smooth_curves(rng, len(subject), len(T), 0.08)
        if self.within < 1:
            values += smooth_curves(rng, self.n_subjects, len(T), 0.08)[subject]

        def eta(size: float) -> np.ndarray:
            own = size * BETA + self.filter_sd * smooth_curves(rng, self.n_subjects, len(T), 0.2)
            return np.trapezoid(values * own[subject], T) + rng.normal(0, self.level_sd, self.n_subjects)[subject]

        labels = {"subject": [f"s{number}" for number in subject]} if self.n_each > 1 else {}
        etas = np.column_stack([eta(self.size), eta(0), eta(-self.size)])
        return funcreg.Curves(values, T, outcomes(rng, family, etas) | labels)


STUDIES = {
    "300 independent rows": Study(n_subjects=300, n_each=1, level_sd=0),
    "100 subjects of 3 rows": Study(n_subjects=100, n_each=3),
    "25 subjects with one curve each, no effect": Study(n_subjects=25, n_each=8, within=0.3, size=0),
    "8 observers with their own beta, no effect": Study(n_subjects=8, n_each=50, filter_sd=4, size=0),
}


def outcomes(rng: np.random.Generator, family: str, etas: np.ndarray) -> dict[str, np.ndarray]:
    """Only unordered classes use more than the first eta."""
    eta = etas[:, 0]
    if family == "categorical":
        return {"y": np.array(["a", "b", "c"])[(etas + rng.gumbel(size=etas.shape)).argmax(1)]}
    if family == "ordinal":
        return {"y": np.digitize(eta + rng.logistic(size=len(eta)), [-1, 0, 1.5])}
    if family == "survival":
        event = 10 * (rng.exponential(size=len(eta)) / np.exp(eta)) ** (1 / 1.5)
        leaving = rng.uniform(0, 30, len(eta))
        return {"y": np.minimum(event, leaving), "died": event < leaving}
    return {"y": rng.poisson(np.exp(1 + eta) * rng.gamma(2, 0.5, len(eta)))}


def formula_for(family: str) -> str:
    return "Surv(y, died) ~ A(x)" if family == "survival" else "y ~ A(x)"


def figures_of(study: Study, family: str, rng: np.random.Generator) -> dict[str, float]:
    fit = funcreg.fit_scalar_on_function(
        study.sample(rng, family), formula_for(family), family=family, method="laplace"
    )
    curve = fit.curve(fit.terms[0])
    truth = study.size * BETA
    return {
        "band holds": band_holds(curve, truth),
        "intervals hold": (curve["lower"].le(truth) & curve["upper"].ge(truth)).mean(),
        "size over the truth": curve["mean"] @ BETA / (BETA @ BETA) if study.size else np.nan,
    }


def main(repeats: int) -> None:
    logging.getLogger("funcreg").setLevel(logging.ERROR)
    print_header("study", "family", "band holds", "intervals hold", "size over the truth")
    for name, study in STUDIES.items():
        for family in FAMILIES:
            rng = np.random.default_rng(1)
            means = pd.DataFrame(figures_of(study, family, rng) for _ in range(repeats)).mean()
            print_row(name, family, *rounded(means, 2))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
