"""What a model with curves as predictors takes, and how one is found."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module

import numpy as np

from funcreg.engine.priors import Prior, parse_priors, with_defaults
from funcreg.engine.sampling import Run
from funcreg.engine.verdict import Verdict
from funcreg.families.family import Family, LinkFamily
from funcreg.journal import Journal
from funcreg.models.posterior import BANDS_FROM_DRAWS, Account, meanings_of
from funcreg.models.scalar.blocks import N_WINDOWS
from funcreg.models.scalar.images.words import for_images
from funcreg.models.scalar.posterior import ScalarPosterior
from funcreg.models.scalar.predictors import Predictors, Rows
from funcreg.numerics.domains import Image
from funcreg.options.fitting import PriorOptions

PRIORS_IN_WORDS = {
    2: "a second-order random-walk prior whose step size",
    1: "a first-order random-walk prior whose step size",
    0: "a ridge prior, independent from point to point about a straight line, whose size",
}


@dataclass(frozen=True, kw_only=True)
class Regression:
    y: np.ndarray  # rows
    family: Family
    rows: Rows
    predictors: Predictors
    is_local: bool  # the step size varies along the axis
    noise_sd: float | None  # where it is known
    order: int = 2  # of the random walk that the predictors' domains carry
    why_this_order: str = ""  # a sentence, if the data chose it
    ratio_scores: np.ndarray | None = None  # of a rough prior: how well each ratio of tau to sigma predicts
    first_taus: tuple[float, ...] = ()  # where a fit with groupings starts, if the usual place would miss the signal

    def account(
        self,
        coefficients: np.ndarray,
        scales: dict[str, np.ndarray],
        priors: dict[str, Prior],
        verdict: Verdict,
        further: Sequence[str] = (),
    ) -> Account:
        """From the draws of the covariates' coefficients, and of each named scale. `further` are sentences."""
        names = [f"{name} (covariate)" if name in scales else name for name in self.predictors.coefficient_names]
        size = f"varied between {N_WINDOWS} windows of the axis" if self.is_local else "was constant"
        sentences = [f"Each coefficient curve had {PRIORS_IN_WORDS[self.order]} {size}."]
        if self.why_this_order:
            sentences.append(self.why_this_order)
        if self.ratio_scores is not None:
            sentences.append(
                "The ratio of tau to sigma was also weighted by the likelihood of its leave-one-out errors."
            )
        sentences += further
        if self.noise_sd is not None:
            sentences.append(f"The noise's standard deviation was fixed at {scales['sigma'][0]:.3g}.")
        account = Account(
            model=self.family.name,
            parameters=dict(zip(names, coefficients.T)) | scales,
            priors=priors,
            meanings=meanings_of(priors),
            verdict=verdict,
            description=" ".join(sentences),
            bands=BANDS_FROM_DRAWS,
        )
        domain = self.predictors.domains[0]
        return for_images(account, domain, sentences[1:]) if isinstance(domain, Image) else account


ScalarModel = Callable[[Regression, PriorOptions, Run, Journal], ScalarPosterior]


def model_for(regression: Regression) -> ScalarModel:
    family = regression.family
    predictors = regression.predictors
    # The mixed model integrates out an image's hundreds of coefficients, which stan/glm.stan would sample.
    is_glm_of_images = isinstance(family, LinkFamily) and predictors.measure == "images"
    is_mixed = (predictors.groupings or is_glm_of_images) and not family.fits_groupings
    folder = "mixed" if is_mixed else family.model
    return import_module(f"funcreg.models.scalar.{folder}.model").MODEL


def scalar_priors(written: tuple[str, ...], defaults: dict[str, Prior]) -> dict[str, Prior]:
    """The user's priors over the defaults. Where there are several fields, `tau` stands for them all."""
    chosen = parse_priors(written)
    if "tau" in chosen and "tau" not in defaults:
        every_tau = [name for name in defaults if name.startswith("tau[")]
        chosen = dict.fromkeys(every_tau, chosen.pop("tau")) | chosen
    return with_defaults(chosen, defaults)


def exponential(mean: float) -> Prior:
    """The exponential prior with this mean."""
    return Prior("gamma", 1, 1 / mean)
