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


@dataclass(frozen=True, kw_only=True)
class Regression:
    y: np.ndarray  # rows
    family: Family
    rows: Rows
    predictors: Predictors
    is_local: bool  # the step size varies along the axis
    noise_sd: float | None  # where it is known

    @property
    def tau_names(self) -> list[str]:
        fields = self.predictors.fields
        return [f"tau[{field.name}]" for field in fields] if len(fields) > 1 else ["tau"]

    def account(
        self,
        coefficients: np.ndarray,
        scales: dict[str, np.ndarray],
        priors: dict[str, Prior],
        verdict: Verdict,
        further: Sequence[str] = (),
    ) -> Account:
        """From the draws of the covariates' coefficients, and of each named scale. `further` are sentences."""
        names = [f"{name} (covariate)" if name in scales else name for name in self.predictors.coding.names]
        step_size = f"varied between {N_WINDOWS} windows of the axis" if self.is_local else "was constant"
        sentences = [f"Each coefficient curve had a second-order random-walk prior whose step size {step_size}."]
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
    folder = "mixed" if regression.predictors.groupings else regression.family.model
    if isinstance(regression.family, LinkFamily) and regression.predictors.measure == "images":
        folder = "mixed"  # it integrates out an image's hundreds of coefficients, which stan/glm.stan would sample
    return import_module(f"funcreg.models.scalar.{folder}.model").MODEL


def scalar_priors(written: tuple[str, ...], defaults: dict[str, Prior]) -> dict[str, Prior]:
    """The user's priors over the defaults. Where there are several fields, `tau` stands for them all."""
    chosen = parse_priors(written)
    if "tau" in chosen and "tau" not in defaults:
        every_tau = [name for name in defaults if name.startswith("tau[")]
        chosen = dict.fromkeys(every_tau, chosen.pop("tau")) | chosen
    return with_defaults(chosen, defaults)


def exponential(mean: float) -> Prior:
    return Prior("gamma", 1, 1 / mean)
